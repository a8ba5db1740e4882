// Moves the entries in a slab's pivot rows out of the lines outside it, leaving zeros. Applying the
// slab's transform to those lines is then one accumulating product. A thread owns one entry.
{% include "common/prelude.wgsl" %}
{% include "common/book.wgsl" %}

struct Params {
    step: Step,
    book: Book,
    batch: u32, count: u32, first: u32, steps: u32,
    lines: u32, lines_batch: u32, leads: u32, leads_batch: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> book: array<u32>;
@group(0) @binding(3) var<storage, read_write> lines: array<Elem>;
@group(0) @binding(4) var<storage, read_write> leads: array<Elem>;

@compute @workgroup_size(THREADS)
fn main(place: Place) {
    if idle(place) { return; }
    let index = group_of(place) * THREADS + place.thread;
    let step = index % p.steps;
    let line = index / p.steps % p.count;
    let matrix = index / p.steps / p.count;
    if matrix >= p.batch { return; }
    let leader = book[page_of(matrix) + PIVOT_ROWS + p.first + step];
    var lead = ZERO;
    if leader != 0u {
        let at = p.lines + matrix * p.lines_batch + line * pitch() + leader - 1u;
        lead = lines[at];
        lines[at] = ZERO;
    }
    leads[p.leads + matrix * p.leads_batch + line * p.steps + step] = lead;
}
