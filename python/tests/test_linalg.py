"""Factorisations, and what follows from them. Factors that are not unique are judged by their products."""

from functools import partial

import numpy as np
import pytest
from support import assert_as_numpy, assert_same

import kronwave as kw
from kronwave import linalg

DTYPES = pytest.mark.parametrize("dtype", ["f4", "c16"])


@pytest.fixture
def draw(rng, dtype):
    def normal(*shape):
        return (rng.normal(size=shape) + (1j * rng.normal(size=shape) if dtype[0] == "c" else 0)).astype(dtype)

    return normal


def adjoint(a):
    return a.conj().mT


def identity_like(a):
    return np.broadcast_to(np.eye(a.shape[-1], dtype=a.dtype), a.shape)


@DTYPES
def test_only_the_named_triangle_of_a_hermitian_matrix_is_read(draw):
    def results(a):
        values, vectors = np.linalg.eigh(a, "U")
        return (
            (np.linalg.cholesky(a), np.linalg.cholesky(a, upper=True)),
            (np.linalg.eigvalsh(a), values, vectors * values[..., None, :] @ adjoint(vectors)),
            (np.linalg.svd(a, compute_uv=False, hermitian=True), np.linalg.pinv(a, hermitian=True)),
            np.linalg.matrix_rank(np.tril(np.ones_like(a)), hermitian=True),
        )

    a = draw(2, 3, 3)
    assert_as_numpy(results, a + 9 * identity_like(a))


@DTYPES
@pytest.mark.parametrize("shape", [(2, 4, 3), (3, 4)])
def test_qr_and_svd(draw, shape):
    def results(a):
        (q, r), whole = np.linalg.qr(a), np.linalg.qr(a, "complete")
        (u, s, vh), full = np.linalg.svd(a, full_matrices=False), np.linalg.svd(a)
        return (
            (q @ r, abs(q), abs(np.linalg.qr(a, "r")), whole.Q @ whole.R, adjoint(whole.Q) @ whole.Q),
            (
                u * s[..., None, :] @ vh,
                full.S,
                np.linalg.svdvals(a),
                full.U @ adjoint(full.U),
                full.Vh @ adjoint(full.Vh),
            ),
        )

    assert_as_numpy(results, draw(*shape))


@DTYPES
@pytest.mark.parametrize("shape", [(2, 4, 3), (3, 4)])
def test_lu(draw, shape):
    a = draw(*shape)
    p, lower, upper = linalg.lu(a)
    assert p.dtype == a.real.dtype and not np.triu(lower, 1).any() and not np.tril(upper, -1).any()
    assert_same(p @ lower @ upper, a)
    assert_same(linalg.lu(a, p_indices=True), (p.argmax(-1), lower, upper))
    assert_same(linalg.lu(kw.asarray(a), True), (p @ lower, upper))


@DTYPES
def test_solve_triangular(draw):
    a, b = draw(2, 3, 3), draw(3, 2)
    a += 4 * identity_like(a)
    for trans, turned in (("N", lambda x: x), (1, np.matrix_transpose), ("C", adjoint)):
        assert_same(linalg.solve_triangular(a, b, trans, check_finite=False), np.linalg.solve(turned(np.triu(a)), b))
        got = linalg.solve_triangular(a, b[:, 0], trans, lower=True, unit_diagonal=True)
        assert_same(got, np.linalg.solve(turned(np.tril(a, -1) + identity_like(a)), b[:, 0]))


@DTYPES
def test_lstsq_has_numpys_four_results(draw):
    tall, b = draw(5, 3), draw(5, 2)
    deficient = tall * np.float32([1, 1, 0])
    for given in (tall, b), (tall, b[:, 0], -1), (deficient, b), (tall, b, 0.9), (tall.T, b[:3]), (tall[:3], b[:3]):
        wanted = np.linalg.lstsq(*given)
        assert_same(linalg.lstsq(*given), wanted, 1e-3)
        got = np.linalg.lstsq(kw.asarray(given[0]), *given[1:])
        assert kw.last_report().submissions == 1 and all(isinstance(result, kw.Array) for result in got)
        assert_same(got, wanted, 1e-3)


def test_lstsq_keeps_every_residual_of_a_batch_or_under_jit(rng):
    a, b = rng.normal(size=(2, 5, 3)) * [[[1, 1, 1]], [[1, 1, 0]]], rng.normal(size=(2, 5, 1))
    x, residuals, rank, s = linalg.lstsq(a, b)
    assert_same((x, rank, s), (np.linalg.pinv(a) @ b, np.array([3, 2]), np.linalg.svdvals(a)))
    assert_same(residuals, ((a @ x - b) ** 2).sum(-2))
    assert_same(kw.jit(np.linalg.lstsq)(a[1], b[1], -1.0)[1], residuals[1])


@DTYPES
def test_tolerances_are_for_each_matrix_and_never_widen_the_type(draw):
    def results(a, tolerance):
        rank, pinv = np.linalg.matrix_rank, np.linalg.pinv
        ranks = rank(a), rank(a, tolerance), rank(a, rtol=tolerance), rank(a, 4.0), rank(a[0, 0]), rank(a[0, 0] * 0)
        return (
            *map(np.asarray if isinstance(a, np.ndarray) else kw.asarray, ranks),
            pinv(a, tolerance),
            pinv(a, rtol=0.5),
        )

    a = np.linalg.qr(draw(2, 4, 3)).Q * np.float32([8, 2, 0.5])
    assert_as_numpy(results, a, np.array([0.1, 0.7]))


@DTYPES
def test_norms_and_conditions_of_every_order(draw):
    def results(a):
        norms = [np.linalg.norm(a, order, (2, 0), keepdims=order == 2) for order in (2, -2, "nuc")]
        return *norms, *(np.linalg.cond(a, p) for p in (None, 2, -2, 1, -1, np.inf, -np.inf, "fro", "nuc"))

    a = draw(2, 3, 3)
    assert_as_numpy(results, a + 3 * identity_like(a)[:, ::-1])


def test_the_condition_of_a_singular_matrix_is_infinite_and_a_vast_one_is_doubted():
    a = np.array([np.zeros((2, 2)), [[1, 0], [0, 0]], np.eye(2)])
    assert_as_numpy(lambda a: [np.linalg.cond(a, p) for p in (None, -2, 1, "fro")], a)
    with pytest.warns(kw.LinAlgWarning, match="condition"):
        assert linalg.cond([[1, 1], [1, 1 + 2**-52]], 1) > 1e15
    assert_same(linalg.cond(np.float32([[1, 1], [1, 1.001]]) * 1e-37, 1), np.float32(4004), 1e-3)


@DTYPES
def test_null_space(draw):
    a = draw(2, 2, 4)
    a[1, 1] = 0
    basis, padded = linalg.null_space(a), kw.jit(linalg.null_space)(a)
    assert (basis.shape, padded.shape) == ((2, 4, 3), (2, 4, 4)) and abs(a @ padded).max() < 1e-5
    assert_same(adjoint(padded) @ padded, np.array([np.diag([1, 1, 0, 0]), np.diag([1, 1, 1, 0])], a.dtype))
    assert linalg.null_space(a[0].T).shape == (2, 0) and linalg.null_space(a[0].T, 0.999).shape == (2, 1)


@DTYPES
def test_expm(draw):
    a = draw(2, 3, 3)
    values, vectors = np.linalg.eig(a.astype(complex))
    wanted = vectors * np.exp(values)[..., None, :] @ np.linalg.inv(vectors)
    assert_same(linalg.expm(a), wanted if np.iscomplexobj(a) else wanted.real.astype(a.dtype))


def test_integers_and_matrices_without_entries():
    def results(i, e):
        la = np.linalg
        of_none = la.qr(e, "complete"), la.svd(e), la.eigh(e[:, :0]), la.cholesky(e[:, :0]), la.pinv(e)
        return la.cholesky(i), la.eigvalsh(i), la.matrix_rank(i), la.pinv(i), *of_none

    assert_as_numpy(results, np.array([[2, 1], [1, 2]]), np.zeros((0, 2)))
    assert [linalg.null_space(np.zeros(shape)).shape for shape in ((0, 2), (2, 0))] == [(2, 2), (0, 0)]


def test_each_is_one_submission_and_an_unread_result_costs_nothing(rng):
    a = kw.asarray(rng.normal(size=(2, 3, 3)).astype("f4") + 9 * np.eye(3, dtype="f4"))
    for name in ("cholesky", "lu", "qr", "eigh", "svd", "pinv", "matrix_rank", "cond", "expm"):
        getattr(linalg, name)(a)
        assert kw.last_report().submissions == 1, name

    def cost(function):
        kw.jit(function)(a)
        return kw.last_report().dispatches, kw.last_report().device_bytes

    assert cost(lambda a: np.linalg.svd(a).S) == cost(np.linalg.svdvals)
    assert cost(lambda a: np.linalg.eigh(a).eigenvalues) == cost(np.linalg.eigvalsh)
    assert cost(lambda a: np.linalg.qr(a).R) < cost(np.linalg.qr)


def test_a_matrix_that_is_not_positive_definite_is_named_or_becomes_nan():
    a = np.float32([np.eye(2), [[1, 2], [2, 1]]])
    with pytest.raises(kw.SingularError, match="positive definite") as raised:
        linalg.cholesky(a)
    lower = kw.jit(np.linalg.cholesky, errors="nan")(a)
    assert raised.value.members == kw.last_report().failed == [1]
    assert (lower[0] == a[0]).all() and np.isnan(lower[1, 1]).all()
    for options in ({}, {"tol": 0.1}, {"rtol": 0.1}):
        assert kw.jit(partial(linalg.matrix_rank, **options), errors="nan")(lower).tolist() == [2, -1]


@pytest.mark.parametrize(
    ("formula", "error", "words"),
    [
        ("cholesky(a[:1])", kw.ShapeError, "square"),
        ("eigh(a[0], 'U')", kw.ShapeError, "square"),
        ("cond(a[:1], 1)", kw.ShapeError, "square"),
        ("svd(a[0])", kw.ShapeError, "svd"),
        ("lstsq(a, a[:1])", kw.ShapeError, "lstsq"),
        ("eigh(a, 'X')", ValueError, "UPLO"),
        ("qr(a, 'full')", ValueError, "mode"),
        ("cond(a, 3)", ValueError, "order"),
        ("solve_triangular(a, a, 3)", ValueError, "trans"),
        ("pinv(a, 0.1, rtol=0.1)", ValueError, "both"),
        ("matrix_rank(a, 0.1, rtol=0.1)", ValueError, "both"),
        ("pinv(a, 0.1j)", TypeError, "real"),
        ("solve_triangular(a * 0, a)", kw.SingularError, "singular"),
        ("svd(a * np.nan)", kw.NonFiniteError, "NaN"),
        ("qr(kw.asarray(a, kw.Mod(5)))", TypeError, "float"),
        ("cond(kw.asarray(a, kw.Mod(5)), 1)", TypeError, "float"),
        ("matrix_rank(kw.asarray(a, kw.Mod(5)), 0.1)", TypeError, "exact"),
    ],
)
def test_mistakes(formula, error, words):
    with pytest.raises(error, match=words):
        eval(f"linalg.{formula}", globals() | {"a": np.eye(2)})
