import numpy as np
import pytest
from support import assert_same

import kronwave as kw

# Fewer than four steps are always replayed.
BOTH_WAYS = pytest.mark.parametrize("steps", [3, 9])


@BOTH_WAYS
def test_the_counter_is_an_index_and_a_python_number(steps):
    def body(i, state):
        state["kept"][i - 1] = state["x"] * i
        return {"x": state["x"] + rows[(2 * i) % 3] / i, "kept": state["kept"], "count": state["count"] + i // 2}

    rows = kw.asarray(np.float32([[1, 2], [3, 4], [5, 6]]))
    first = {"count": 0, "kept": np.zeros((steps, 2), "f4"), "x": np.float32(0)}
    got = kw.fori_loop(1, steps + 1, body, first)
    rows, wanted = np.asarray(rows), first
    for i in range(1, steps + 1):
        wanted = body(i, wanted)
    assert_same([got[name] for name in wanted], list(wanted.values()))


def test_bounds_may_be_empty_or_traced():
    assert kw.fori_loop(3, 3, lambda i, x: x + 1, np.float32(5)) == 5
    triangle = kw.jit(lambda n: kw.fori_loop(0, n, lambda i, total: total + i, 0))
    assert [triangle(np.array(n)) for n in (0, 1, 100)] == [0, 0, 4950]
    with pytest.raises(OverflowError, match="round 12"):
        kw.fori_loop(1, 20, lambda i, product: product * i, 1)


@BOTH_WAYS
@pytest.mark.parametrize("reverse", [False, True])
def test_scan_keeps_each_step(steps, reverse, rng):
    xs = rng.normal(size=(steps, 2)).astype("f4"), np.arange(steps)
    total, (sums, none, large) = kw.scan(lambda t, x: (t + x[0], (t + x[0], None, x[1] > 1)), 0.0, xs, reverse=reverse)
    order = slice(None, None, -1 if reverse else 1)
    assert none is None
    assert_same([total, sums, large], [xs[0].sum(0), xs[0][order].cumsum(0)[order], xs[1] > 1])


def test_scan_takes_a_length_alone_or_no_steps():
    assert kw.scan(lambda x, _: (2 * x, x), 1, None, length=5)[1].tolist() == [1, 2, 4, 8, 16]
    last, kept = kw.scan(lambda x, row: (x + row, x), np.ones(2), np.zeros((0, 2)))
    assert (last.tolist(), kept.shape) == ([1, 1], (0, 2))
    with pytest.raises(ValueError, match="one length"):
        kw.scan(lambda x, _: (x, x), 1.0, (np.ones(2), np.ones(3)))


@BOTH_WAYS
@pytest.mark.parametrize("shape", [(), (1,), (3,)])
def test_a_while_loop_may_use_exactly_its_steps(steps, shape):
    count = kw.jit(lambda end: kw.while_loop(lambda x: x < end, lambda x: x + 1, end * 0, max_steps=steps))
    for end in (0, 1, steps):
        assert_same(count(np.full(shape, end, "f4")), np.full(shape, end, "f4"))
    with pytest.warns(kw.ConvergenceWarning, match="test_loops.py"):
        assert_same(count(np.full(shape, steps + 1, "f4")), np.full(shape, steps, "f4"))


@BOTH_WAYS
@pytest.mark.parametrize("body", [np.linalg.inv, lambda a: a / a, lambda a: kw.linalg.solve_stein(a + 1, a + 1, a + 1)])
def test_a_body_that_never_runs_fails_nothing(steps, body):
    for a, axes in ((np.zeros((1, 1), "f4"), None), (np.zeros((2, 1, 1), "f4"), (1, 2))):
        assert_same(kw.while_loop(lambda x: x.sum(axes) > 0, body, a, max_steps=steps), a)  # noqa: B023


def test_members_stop_on_their_own_and_the_warning_lists_the_rest():
    def collatz(n):
        step = lambda s: (np.where(s[0] % 2 == 0, s[0] // 2, 3 * s[0] + 1), s[1] + 1)  # noqa: E731
        return kw.while_loop(lambda s: s[0] != 1, step, (n, np.zeros_like(n)), max_steps=20)[1]

    with pytest.warns(kw.ConvergenceWarning) as caught:
        assert collatz(kw.asarray([1, 6, 27, 9])).tolist() == [0, 8, 20, 19]
    assert caught[0].message.members == [2]


def test_loops_nest():
    def halvings(i, total):
        return total + kw.while_loop(lambda s: s[0] >= 1, lambda s: (s[0] / 2, s[1] + 1), (i * 1.0, 0))[1]

    assert kw.fori_loop(0, 9, halvings, 0) == sum(i.bit_length() for i in range(9))


def test_a_small_loop_is_one_kernel():
    def filtered(a, ys):
        return kw.scan(lambda x, y: (np.linalg.solve(a, x) + 0.5 * y, x.sum((1, 2))), a[..., :1], ys)

    def counted(x, rate):
        return kw.while_loop(lambda s: (s[1] < 50) & (s[0].max() > 0), lambda s: (s[0] * rate, s[1] + 1), (x, 0))

    assert "resident" in kw.jit(filtered).explain(np.ones((40, 3, 3), "f4"), np.ones(20, "f4"))
    assert "resident" in kw.jit(counted).explain(np.ones(5, "f4"), 0.5)


@pytest.mark.parametrize(
    ("body", "error", "words"),
    [
        (lambda i, x: np.concatenate([x, x]), ValueError, "keep its shape"),
        (lambda i, x: x.sum(), ValueError, "keep its shape"),
        (lambda i, x: x[None], ValueError, "keeps growing"),
        (lambda i, x: (x, x), TypeError, "structure"),
        (lambda i, x: None, TypeError, "structure"),
        (lambda i, x: x + x[i], IndexError, "reaches 4"),
        (lambda i, x: x + np.ones(5)[i], TypeError, "asarray"),
        (lambda i, x: x[:i], TypeError, "slice"),
    ],
)
def test_mistakes_are_refused_and_leave_the_trace_usable(body, error, words):
    @kw.jit
    def function(x):
        with pytest.raises(error, match=words):
            kw.fori_loop(0, 5, body, x)
        return x + 1

    assert function(np.zeros(2, "f4")).tolist() == [1, 1]


def test_a_type_may_reach_the_parts_of_a_long_state_one_by_one():
    x = np.float32([1, 2])
    last = kw.fori_loop(0, 9, lambda _, past: (past[-1] + x, *past[:-1]), (0.0,) * 8)
    assert_same(last, [2 * x] + [x] * 7)
