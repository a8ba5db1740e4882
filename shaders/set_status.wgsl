// Makes a status word start afresh in each round of a loop. It has no gate, since it is how an inner gate learns that
// the loop around it has stopped.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    // The word becomes 0, or a copy of the word `source` if that is not word 0.
    word: u32, source: u32,
}

@compute @workgroup_size(1)
fn main() {
    atomicStore(&status[p.word], select(atomicLoad(&status[p.source]), 0u, p.source == 0u));
}
