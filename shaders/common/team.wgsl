// What the factorisations share. A team of `down` by `across` threads owns a matrix, which it keeps in `held`, and a workgroup
// has one team or several. A thread that is `alone` in its team needs no barriers. With `in_storage`, a matrix is too large
// for workgroup memory, and the one team of a workgroup works on it where it is to be stored.
//
// `p.teams` has `down` and `across`, which are powers of two, then the entries of `held` for each team, and the number of
// matrices.
{% include "common/scalar.wgsl" %}

const THREADS = {{ threads }}u;
const TEAM_WORDS = 4u;

var<workgroup> held: array<Scalar, {{ memory }}>;
var<workgroup> team_words: array<atomic<u32>, TEAM_WORDS * {{ most_teams }}u>;

struct Place {
    // The workgroup's first matrix, and its number of teams.
    first: u32, teams: u32,
    // The team's matrix, and whether that is in the batch. A team past its end repeats the last one, and stores nothing.
    matrix: u32, is_real: bool,
    // Where the team's parts of `held` and of `team_words` start.
    base: u32, words: u32,
    lane: u32, lanes: u32, down: u32, across: u32,
}

fn place_of(group: u32, thread: u32) -> Place {
    let lanes = {{ "1u" if alone else "p.teams.x * p.teams.y" }};
    let teams = THREADS / lanes;
    let team = thread / lanes;
    let lane = thread % lanes;
    let wanted = group * teams + team;
    for (var word = thread; word < TEAM_WORDS * teams; word += THREADS) { atomicStore(&team_words[word], 0u); }
    return Place(
        group * teams, teams, min(wanted, p.teams.w - 1u), wanted < p.teams.w, team * p.teams.z, team * TEAM_WORDS,
        lane, lanes, lane % p.teams.x, lane / p.teams.x,
    );
}

// The first index from `start` on that belongs to the thread at `offset` among `count`.
fn first_from(start: u32, offset: u32, count: u32) -> u32 { return start + ((offset - start) & (count - 1u)); }

// For counts below 2^20, at a fraction of the cost of an integer division.
fn small_quotient(count: u32, divisor: u32) -> u32 { return u32((f32(count) + 0.5) * (1.0 / f32(divisor))); }
