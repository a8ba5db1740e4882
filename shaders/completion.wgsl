// The last step of every submission. It counts that in status word 0, so that the host can tell one
// that the driver dropped from one that finished.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    increment: u32,
}

@compute @workgroup_size(1)
fn main() {
    atomicAdd(&status[0], p.increment);
}
