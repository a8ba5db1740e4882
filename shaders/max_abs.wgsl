// The largest absolute value along each line of a batch of matrices, as a log magnitude (ring/float.wgsl). Entries may
// first be divided by other arrays of log magnitudes, or multiplied if `weighted`, and then scaled. A team of `lanes`
// threads owns a run of one line; results meet by atomicMax, so they must start at 0.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    batch: u32, lines: u32, length: u32,
    // Whether neighbouring threads take neighbouring lines, rather than neighbouring entries of a line.
    across: u32,
    lanes: u32, run: u32, out: u32, out_batch: u32,
    // The offset, then the strides between matrices, lines and entries.
    x: vec4<u32>, divisor0: vec4<u32>, divisor1: vec4<u32>,
    out_line: u32,
    // The log magnitude of a factor for all entries.
    factor: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> x: array<Elem>;
{% for divisor in range(divisors) %}
@group(0) @binding({{ divisor + 3 }}) var<storage, {{ read }}> divisor{{ divisor }}: array<u32>;
{% endfor %}
@group(0) @binding({{ divisors + 3 }}) var<storage, read_write> out: array<atomic<u32>>;

var<workgroup> highest: array<atomic<u32>, THREADS>;

// `log_magnitude` puts every subnormal at the least normal's size, which would spoil a ratio.
fn exact_log_magnitude(x: Elem) -> u32 {
    let lifted = log_magnitude(x * power_of_two(64));
    return select(log_magnitude(x), max(lifted, 64u << 16u) - (64u << 16u), exponent_field(x) == 0);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let teams = THREADS / p.lanes;
    let team = select(thread / p.lanes, thread % teams, p.across != 0u);
    let lane = select(thread % p.lanes, thread / teams, p.across != 0u);
    let runs = ceil_div(p.length, p.run);
    let wanted = group / runs * teams + team;
    let index = min(wanted, p.batch * p.lines - 1u);
    let matrix = index / p.lines;
    let line = index % p.lines;
    let start = group % runs * p.run;
    let end = min(start + p.run, p.length);

    var best = 0u;
    for (var k = start + lane; k < end; k += 4u * p.lanes) {
{% for ahead in range(4) %}
        {
            let at = vec4(1u, matrix, line, min(k + {{ ahead }}u * p.lanes, end - 1u));
            let own = {{ "exact_log_magnitude" if divisors else "log_magnitude" }}(x[dot(at, p.x)]);
            var ratio = i32(own + p.factor - LOG_MAGNITUDE_OF_ONE);
{% for divisor in range(divisors) %}
            ratio {{ "-" if weighted else "+" }}= i32(LOG_MAGNITUDE_OF_ONE) - i32(divisor{{ divisor }}[dot(at, p.divisor{{ divisor }})]);
{% endfor %}
            best = max(best, select(u32(clamp(ratio, 1, i32(INFINITE_LOG_MAGNITUDE))), own, own == 0u || own == INFINITE_LOG_MAGNITUDE));
        }
{% endfor %}
    }

    atomicStore(&highest[thread], 0u);
    workgroupBarrier();
    atomicMax(&highest[team], best);
    workgroupBarrier();
    if lane == 0u && wanted == index {
        atomicMax(&out[p.out + matrix * p.out_batch + line * p.out_line], atomicLoad(&highest[team]));
    }
}
