"""Quick methods that stand only where a check allows it, on inputs where they stand and where they do not."""

import warnings

import numpy as np
import pytest
from support import assert_same

import kronwave as kw
from kronwave import linalg

# A batch of so many matrices of order 8 is large enough for a quick way.
MANY = 8192


def normal(rng, dtype, *shape):
    return (rng.normal(size=shape) + (1j * rng.normal(size=shape) if dtype[0] == "c" else 0)).astype(dtype)


def assert_each_close(got, wanted, roundings):
    errors = abs(got - wanted).max((-2, -1)) / abs(wanted).max((-2, -1))
    assert errors.max() < roundings * np.finfo(got.dtype).eps


def exponentials(a):
    small = a.astype(complex) / 2**8
    term = excess = small
    for degree in range(2, 20):
        term = term @ small / degree
        excess = excess + term
    for _ in range(8):
        excess = 2 * excess + excess @ excess
    return excess + np.eye(a.shape[-1])


@pytest.mark.parametrize("dtype", ["f4", "c8"])
def test_exponentials_stand_on_a_bound_or_run_again(rng, dtype):
    a = normal(rng, dtype, MANY, 8, 8)
    a[0], a[1] = 0, a[1] * 1e-20
    assert_each_close(linalg.expm(a), exponentials(a), 50)
    assert kw.last_report().submissions == 1
    a[7] = np.triu(a[7], 1) * 300
    assert_each_close(linalg.expm(a), exponentials(a), 50)
    assert kw.last_report().submissions == 2


def test_a_large_batch_still_warns_of_an_exponential_that_lost_its_digits(rng):
    a = normal(rng, "f4", MANY, 8, 8)
    a[5] = (a[5] - a[5].T) * 1e6
    with pytest.warns(kw.LinAlgWarning, match="exponential"):
        linalg.expm(a)


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_least_squares_substitute_unless_a_value_is_small(rng, dtype):
    a, b = normal(rng, dtype, MANY, 20, 8), normal(rng, dtype, MANY, 20, 2)
    b[3] = 0
    fit = kw.jit(lambda a, b, rcond=None: linalg.lstsq(a, b, rcond)[:2])

    def check(submissions, rcond=None):
        x = np.linalg.pinv(a.astype(complex), rcond or 1e-6) @ b
        got, residuals = fit(a, b, rcond)
        assert kw.last_report().submissions == submissions and not got[3].any()
        assert_each_close(got[4:], x[4:], 500)
        assert_same(residuals, (abs(a @ x - b) ** 2).sum(-2).astype(residuals.dtype))

    check(1)
    a[9] = np.linalg.qr(a[9]).Q * np.r_[np.ones(7), 1e-3]
    check(2, 0.01)
    a[9, :, 2] = 0
    check(2)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("order", [1, 4, 9, 150])
def test_complex_inverses_of_any_scale_and_phase(rng, dtype, order):
    unitary = np.linalg.qr(normal(rng, "c16", 3, order, order)).Q
    unitary[1] = 1j * np.eye(order)[rng.permutation(order)]
    scales = 2.0 ** rng.integers(-50, 50, (3, order, 1))
    inverse = linalg.inv((unitary * scales).astype(dtype))
    assert kw.last_report().submissions == 1
    assert_each_close((inverse * scales.swapaxes(1, 2)).astype(dtype), unitary.conj().swapaxes(1, 2), 100)


@pytest.mark.parametrize("order", [3, 40])
def test_a_singular_complex_matrix_spoils_only_itself(rng, order):
    a = (np.round(normal(rng, "c8", 40, order, order) * 4) + 64 * np.eye(order)).astype("c8")
    a[17, 1] = a[17, 0] * (2 + 3j)
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        linalg.inv(a)
    inverses = kw.jit(linalg.inv, errors="nan")(a)
    assert kw.last_report().failed == [17] and np.isnan(inverses[17]).all()
    assert_same(np.delete(inverses, 17, 0), np.linalg.inv(np.delete(a, 17, 0)))


def test_the_failed_members_of_a_huge_batch_are_fetched_when_there_are_some():
    a, factor = np.tile(np.eye(2, dtype="f4"), (70_001, 1, 1)), kw.jit(linalg.cholesky, errors="nan")
    for failed in [], [0, 70_000], [], [33]:
        given = a.copy()
        given[failed] *= -1
        assert np.flatnonzero(np.isnan(factor(given)).any((1, 2))).tolist() == kw.last_report().failed == failed


@pytest.mark.parametrize(("radius", "shear"), [(0.5, 0), (0.5, 30), (0.99999, 0)])
def test_lyapunov_is_refined_where_powers_swell_or_last(rng, radius, shear):
    a = np.linalg.qr(rng.normal(size=(6, 6))).Q * radius
    if shear:
        a = np.diag(np.full(6, radius)) + np.diag([shear, 0, shear, 0, 1], 1)
    q = rng.normal(size=(6, 6))
    wanted = np.linalg.solve(np.eye(36) - np.kron(a, a), q.ravel()).reshape(6, 6)
    assert_each_close(linalg.solve_discrete_lyapunov(a, q), wanted, 50 / (1 - radius))
    assert kw.last_report().submissions == 1


def test_the_largest_singular_values_do_not_drift(rng):
    a = normal(rng, "f4", 200, 200)
    assert_each_close(linalg.svdvals(a)[None], np.linalg.svd(a.astype(float), compute_uv=False)[None], 12)


def test_least_squares_near_the_end_of_the_range_take_the_sure_way(rng):
    a, b = normal(rng, "f4", MANY, 12, 8), normal(rng, "f4", MANY, 12, 2)
    a[5], b[5] = np.eye(12, 8) * 100, np.eye(12, 2) * 2.5e38
    assert_each_close(kw.jit(lambda a, b: linalg.lstsq(a, b)[0])(a, b)[5], np.eye(8, 2) * 2.5e36, 4)


def test_a_triangular_solution_is_judged_against_its_largest_column():
    t = np.eye(8, dtype="f4") * 0.02 + np.tril(np.full((8, 8), 0.7, "f4"), -1)
    b = np.stack([np.ones(8), t.sum(1)], 1).astype("f4")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_each_close(linalg.solve_triangular(t, b, lower=True), np.linalg.solve(t.astype(float), b), 10)
