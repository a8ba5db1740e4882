// Finds the pivots of a panel of bits, and its reducers. A workgroup owns one matrix.
//
// It builds the reduced echelon basis of the free rows' words, in which the pivot of a word is its lowest bit. That basis
// does not depend on the rows that are chosen, so any row will do. Each word carries a combination, whose bit j says
// that the pivot row of column j is in its sum.
{% include "common/prelude.wgsl" %}
{% include "common/bit_panel.wgsl" %}

const CHUNK = 4u * THREADS;

@group(0) @binding(2) var<storage, {{ read }}> slab: array<u32>;
@group(0) @binding(3) var<storage, read_write> reducers: array<u32>;
@group(0) @binding(4) var<storage, read_write> state: array<u32>;

// These hold a word, its combination and its row.
var<workgroup> basis: array<Elem4, 32>;
var<workgroup> offer: Elem4;
// The last thread that had a word to offer.
var<workgroup> finder: atomic<u32>;
var<workgroup> earlier_rank: u32;
var<workgroup> pivot_words: array<u32, 32u * MOST_WIDTH>;

// All ones where the word has this bit.
fn where_set(words: Elem4, bit: u32) -> Elem4 { return Elem4() - ((words >> Elem4(bit)) & Elem4(1u)); }

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let own_slab = p.slab + group * p.rows * p.width;
    let own_state = p.state + group * p.size;
    if thread == 0u {
        earlier_rank = state[own_state + RANK];
        atomicStore(&finder, 0u);
    }
    if thread < 32u { basis[thread] = Elem4(); }
    let rank = workgroupUniformLoad(&earlier_rank);
    let most = min(p.count, p.rows - rank);
    let chunks = ceil_div(p.rows, CHUNK);

    var mask = 0u;
    var own = Elem4();
    for (var turn = 0u; turn < chunks; turn++) {
        if countOneBits(mask) == most { break; }
        // In a dense matrix, the free rows start at about the rank.
        let rows = (rank / CHUNK + turn) % chunks * CHUNK + thread + Elem4(0u, 1u, 2u, 3u) * THREADS;
        let near = min(rows, Elem4(p.rows - 1u));
        let taken = Elem4({% for q in "xyzw" %}state[own_state + p.row_pivots + near.{{ q }}], {% endfor %}) | (rows - near);
        let loaded = Elem4({% for q in "xyzw" %}slab[own_slab + near.{{ q }} * p.width + p.word], {% endfor %});
        var words = select(Elem4(), loaded, taken == Elem4());
        var combinations = Elem4();
        if any((words & Elem4(mask)) != Elem4()) {
{% for bit in range(32) %}
            { let has = where_set(words, {{ bit }}u); words ^= has & basis[{{ bit }}].xxxx; combinations ^= has & basis[{{ bit }}].yyyy; }
{% endfor %}
        }
        for (var found = 0u; found < 32u; found++) {
            var mine = Elem4();
{% for q in "wzyx" %}
            mine = select(mine, Elem4(words.{{ q }}, combinations.{{ q }}, rows.{{ q }}, 0u), words.{{ q }} != 0u);
{% endfor %}
            if mine.x != 0u { atomicStore(&finder, thread); }
            workgroupBarrier();
            if thread == atomicLoad(&finder) { offer = mine; }
            let pivot = workgroupUniformLoad(&offer);
            if pivot.x == 0u { break; }
            let column = countTrailingZeros(pivot.x);
            let combination = pivot.y | (1u << column);
            mask |= 1u << column;
            combinations ^= where_set(words, column) & Elem4(combination);
            words ^= where_set(words, column) & pivot.xxxx;
            own ^= where_set(own.xxxx, column) & Elem4(pivot.x, combination, 0u, 0u);
            own = select(own, Elem4(pivot.x, combination, pivot.z, 0u), thread == column);
        }
        if thread < 32u { basis[thread] = own; }
        workgroupBarrier();
    }

    if thread < p.count {
        let column = p.first + thread;
        let before = rank + countOneBits(mask & ((1u << thread) - 1u));
        if own.x == 0u {
            state[own_state + p.free + column - before] = column + 1u;
        } else {
            state[own_state + p.pivot_rows + column] = own.z + 1u;
            state[own_state + p.row_pivots + own.z] = column + 1u;
            state[own_state + p.order + before] = own.z + 1u;
            state[own_state + p.columns + before] = column + 1u;
        }
    }
    if thread == 0u {
        state[own_state + RANK] = rank + countOneBits(mask);
        state[own_state + MASK] = mask;
    }
    for (var at = thread; at < 32u * p.width; at += THREADS) {
        pivot_words[at] = slab[own_slab + basis[at / p.width].z * p.width + at % p.width];
    }
    workgroupBarrier();
    for (var at = thread; at < 32u * p.width; at += THREADS) {
        let combination = basis[at / p.width].y;
        var sum = 0u;
        for (var bit = 0u; bit < 32u; bit++) {
            sum ^= select(0u, pivot_words[bit * p.width + at % p.width], ((combination >> bit) & 1u) == 1u);
        }
        reducers[p.reducers + group * 32u * p.width + at] = select(sum, (sum & ~mask) | combination, at % p.width == p.word);
    }
}
