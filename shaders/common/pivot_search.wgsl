// The search for a pivot. A key holds an entry's score above its row, so one maximum finds both.
// `ballots` has a word for each step of each team, and must start at 0.
const ROW_MASK = {{ 2 ** row_bits - 1 }}u;

var<workgroup> ballots: array<atomic<u32>, {{ ballots }}>;

fn key_of(x: Elem, row: u32) -> u32 {
    return (score(x) & ~ROW_MASK) | row;
}

// Every thread of the team calls this.
fn vote(ballot: u32, key: u32) {
{% if subgroups and teams == 1 %}
    if subgroupMax(key) == key { atomicMax(&ballots[ballot], key); }
{% else %}
    atomicMax(&ballots[ballot], key);
{% endif %}
}
