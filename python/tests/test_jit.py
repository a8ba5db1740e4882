import collections
import concurrent.futures
import inspect
import math
import pickle

import numpy as np
import pytest
from support import assert_same

import kronwave as kw


def counted(function, **options):
    traces = []
    return kw.jit(lambda *given, **named: traces.append(1) or function(*given, **named), **options), traces


def test_shapes_types_and_static_arguments_make_a_trace_and_floats_do_not():
    scaled, traces = counted(lambda x, factor, mode=None: x * factor)
    x = np.ones(2, "f4")
    for arguments, count in [
        ((x, 0.5), 1),
        ((x, 3.0), 1),
        ((kw.asarray(x), -0.0), 1),
        ((x, 2), 2),
        ((x, True), 3),
        ((x[:1], 2), 4),
        ((x.astype(float), 2), 5),
        ((x, 2, "a"), 6),
        ((x, np.float64(2)), 7),
    ]:
        assert_same(scaled(*arguments), np.asarray(arguments[0]) * arguments[1])
        assert len(traces) == count


def test_a_float_argument_behaves_as_pythons():
    def function(x, dt):
        return (
            x * (dt * dt / 2),
            x * np.sqrt(dt),
            x * (dt > 0),
            x.astype(int) * dt,
            dt**2,
            (dt > 0) + (dt < 1),
            x * round(dt),
        )

    assert_same(kw.jit(function)(np.ones(2, "f4"), 0.1), function(np.ones(2, "f4"), 0.1), 1e-7)


def test_nests_go_in_and_come_out():
    Pair = collections.namedtuple("Pair", "a b")
    x = np.arange(2.0)
    got = kw.jit(
        lambda p, *, more: {"p": Pair(p.b[0], p.a), "same": [more["x"]] * 2, "rest": (None, "a", 3, np.ones(1))}
    )(Pair(x, [x + 1]), more={"x": x + 2})
    assert type(got["p"]) is Pair and got["rest"][:3] == (None, "a", 3)
    assert_same([*got["p"], *got["same"], got["rest"][3]], [x + 1, x, x + 2, x + 2, np.ones(1)])
    assert not np.shares_memory(*got["same"])
    assert kw.jit(lambda: None)() is None


def test_results_are_on_the_side_of_the_arguments():
    total = kw.jit(lambda x, y: (x + y).sum())
    assert type(total(np.ones(2), np.ones(2))) is np.float64
    assert type(total(np.ones(2), kw.ones(2))) is kw.Array
    assert type(kw.sum([1.0, 2.0])) is np.float64


def test_the_cache_is_bounded():
    shifted, traces = counted(lambda x, n: x + n)
    for n in [*range(100), 99, 0]:
        assert shifted(np.float32(1), n) == n + 1
    assert len(traces) == 101


def test_jit_within_jit_is_one_submission():
    inner = kw.jit(lambda x: x @ x)
    assert_same(kw.jit(lambda x: inner(inner(x) + 1))(np.eye(2)), np.array([[5.0, 4], [4, 5]]))
    assert kw.last_report().submissions == 1


def test_no_result_is_changed_by_a_later_call_in_any_thread():
    doubled, traces = counted(lambda x: (x * 2, x))

    def chain(start):
        results = [doubled(kw.full(3, start, "f4"))]
        for _ in range(10):
            results.append(doubled(results[-1][0]))
        return [(twice.tolist(), same.tolist()) for twice, same in results]

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for start, got in enumerate(pool.map(chain, range(8))):
            assert got == [([start * 2 ** (k + 1)] * 3, [start * 2**k] * 3) for k in range(11)]
    assert len(traces) == 1


def test_the_last_report_is_the_threads_own():
    kw.ones(1, "f4")
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        assert pool.submit(kw.last_report).result().submissions == 0
    assert kw.last_report().dispatches > 0


def store_in_host_array(x):
    out = np.zeros(2)
    out[0] = x[0]
    return out


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: x if x.sum() > 0 else -x, "np.where .* kw.while_loop"),
        (lambda x: max(x), "np.where"),
        (np.asarray, "kw.asarray"),
        (lambda x: np.array([x[0], 1]), "kw.array"),
        (lambda x: math.sqrt(x[0]), "ufuncs"),
        (store_in_host_array, "kw.zeros"),
        (lambda x: object(), "results are arrays"),
    ],
)
def test_what_needs_the_entries_is_a_type_error(function, words):
    with pytest.raises(TypeError, match=words):
        kw.jit(function)(np.ones(2))


def test_a_traced_array_that_escapes_is_refused():
    escaped = []
    kw.jit(lambda x: escaped.append(x) or x)(np.ones(2))
    for use in (lambda: escaped[0] + 1, lambda: kw.jit(lambda y: y + escaped[0])(1.0)):
        with pytest.raises(TypeError, match="has ended"):
            use()


def test_an_object_that_could_change_is_no_argument():
    with pytest.raises(TypeError, match="not set"):
        kw.jit(lambda x, options: x)(np.ones(2), set())


BATCH = np.stack([np.eye(2), np.zeros((2, 2)), np.eye(2), np.ones((2, 2))]).astype("f4")


def test_errors_and_warnings_name_the_users_line():
    def function(a):
        b = a + 0
        return np.linalg.inv(b), np.log(b - 0.5) if a.ndim == 2 else None

    line = inspect.getsourcelines(function)[1] + 2
    for called in (function, kw.jit(function)):
        with pytest.raises(np.linalg.LinAlgError, match=rf"test_jit.py, line {line}\b.*singular") as raised:
            called(kw.asarray(BATCH))
        assert raised.value.members == [1, 3]
        with pytest.raises(ValueError, match=rf"test_jit.py, line {line}\b"):
            called(kw.ones((2, 3)))
        with pytest.warns(RuntimeWarning, match="NaN") as caught:
            called(kw.asarray(BATCH[0]))
        assert (caught[0].filename, caught[0].lineno) == (__file__, line)


def test_with_nan_a_failed_member_spoils_only_itself():
    got = kw.jit(errors="nan")(lambda a: np.linalg.inv(a).sum((1, 2)))(BATCH)
    assert_same(got, np.float32([2, np.nan, 2, np.nan]))
    assert kw.last_report().failed == [1, 3]
    with pytest.warns(kw.LinAlgWarning, match="no NaN"):
        kw.jit(np.linalg.inv, errors="nan")(kw.asarray(BATCH, kw.Mod(7)))


def test_a_function_works_again_after_it_has_failed():
    picked = kw.jit(lambda a, i: np.linalg.inv(a)[i])
    for arguments, error in [
        ((BATCH[1], np.array(0)), np.linalg.LinAlgError),
        ((BATCH[0], np.array(2)), IndexError),
        ((BATCH[0] * np.nan, np.array(0)), ValueError),
    ]:
        with pytest.raises(error):
            picked(*arguments)
        assert picked(BATCH[0], np.array(1)).tolist() == [0, 1]


@pytest.mark.parametrize("side", [np.asarray, kw.asarray])
@pytest.mark.parametrize(
    "function",
    [
        np.linalg.det,
        np.linalg.inv,
        lambda a: a @ a,
        lambda a: np.linalg.solve(np.eye(2, dtype="f4"), a),
        lambda a: kw.fori_loop(0, 5, lambda _, x: x @ a, a),
    ],
)
@pytest.mark.parametrize("entry", [(0, 0), (0, 1)])
def test_nan_in_a_matrix_is_named_or_spoils_only_its_member(side, function, entry):
    batch = np.stack([np.eye(2, dtype="f4")] * 3)
    sound = np.asarray(function(kw.asarray(batch)))
    batch[(1, *entry)] = np.nan
    with pytest.raises(kw.NonFiniteError, match=r"has NaN at index \[1, "):
        kw.jit(function)(side(batch))
    got = np.asarray(kw.jit(function, errors="nan")(side(batch)))
    assert np.isnan(got[1]).any() and (got[::2] == sound[::2]).all()


def test_with_nan_a_member_that_overflows_spoils_only_itself():
    batch = np.float32([2, 1e30, 3])[:, None, None]
    got = kw.jit(lambda a: np.linalg.matrix_power(a @ a, 2), errors="nan")(batch)
    assert_same(got.ravel(), np.float32([16, np.nan, 81]))
    assert kw.last_report().failed == [1]


def test_numpys_errstate_silences_new_nan():
    def quiet(x):
        with np.errstate(invalid="ignore"):
            return np.sqrt(x)

    assert np.isnan(quiet(-kw.ones(1))) and np.isnan(kw.jit(quiet)(-1.0))


@kw.jit
def halved(x):
    return x / 2


def test_a_function_is_pickled():
    assert pickle.loads(pickle.dumps(halved)) is halved
    assert pickle.loads(pickle.dumps(kw.jit(abs)))(-2.0) == 2


def test_an_object_that_can_be_called_is_no_argument():
    class Layer:
        def __call__(self, x):
            return x

    applied = kw.jit(lambda function, x: function(x))
    assert [applied(function, np.float32(-2)) for function in (abs, np.abs, kw.abs, kw.jit(abs))] == [2] * 4
    with pytest.raises(TypeError, match="not Layer"):
        applied(Layer(), np.float32(2))


def test_the_first_caller_does_not_silence_later_ones():
    root = kw.jit(np.sqrt)
    with np.errstate(invalid="ignore"):
        root(np.float32([-1]))
    with pytest.warns(kw.InvalidValueWarning):
        root(np.float32([-1]))


def test_a_sum_that_overflows_spoils_only_its_member():
    x = np.float32([[1, 2], [3e38, 3e38], [np.inf, 1]])
    sums, running = kw.jit(lambda x: (x.sum(1), x.cumsum(1)), errors="nan")(x)
    np.testing.assert_array_equal(sums, [3, np.nan, np.inf])
    np.testing.assert_array_equal(running, [[1, 3], [np.nan, np.nan], [np.inf, np.inf]])
    assert kw.last_report().failed == [1]


def test_a_large_result_takes_the_memory_only_of_one_that_is_gone():
    x, doubled = np.ones(2**20, "f4"), kw.jit(lambda x, factor: x * factor)
    part = doubled(x, 2.0)[5:]
    dropped = doubled(x, 3.0).ctypes.data
    latest = doubled(x, 4.0)
    latest[0] = 5
    assert latest.ctypes.data == dropped and (latest[1:] == 4).all() and (part == 2).all()
