"""Each of NumPy's functions, in the forms that people write."""

import numpy as np
import pytest
from support import assert_as_numpy, assert_same

import kronwave as kw

RNG = np.random.default_rng(2)
ARRAYS = {
    "a": RNG.normal(size=(4, 4)) + 3 * np.eye(4),
    "b": RNG.normal(size=(4, 3)).astype("f4"),
    "t": RNG.normal(size=(2, 3, 4)),
    "v": RNG.normal(size=4),
    "i": np.array([[3, -7, 0, 2], [1, 1, -2, 9]]),
    "j": np.array([2, 0, -1, 1], "i4"),
    "m": np.array([True, False, False, True]),
    "e": np.zeros((0, 4)),
}
HOST = np.arange(4.0)

FORMULAS = """
a + v, 2 - a, b * 0.1, 1 / b, b ** 2, 2 ** v, abs(b) ** 0.5, abs(a) ** v, -a, +a, HOST * a, a - [1, 2, 3, 4]
b * np.float64(2), b * np.float32(2), b.T * j, b.T * m, j * 2, j / 2, j + 0.5, m + m, m * 2, m * 1.5, i * j, j ** 3, 2 ** abs(j)
a // 0.3, a % -0.3, i // 2, i % -3, 7 // (j + 2), divmod(v, 0.5), -i, abs(i), np.sign(i), np.square(j), np.floor(i)
a > 0, a == a.T, 0 <= j, j != 1, m & (v > 0), m | False, ~m, m ^ (j > 0), np.logical_and(v, j), m < (j > 0)
np.maximum(a, 0), np.minimum(i, j), np.fmax(v, np.nan), np.clip(a, -1, v), a.clip(min=0), np.where(m, v, 0), np.where(j, 1, 2.5)
np.round(a, 2), np.round(a * 100, -1), np.isclose(a, a + 1e-7), np.nan_to_num(v / m), np.float_power(j + 2, 2)
np.add(b, b, dtype=float), np.add.reduce(a), np.multiply.outer(v, j), np.subtract.outer(v, v), np.add.accumulate(t, 1), np.maximum.reduce(t, axis=-1)
np.divide(v, j, out=np.zeros_like(v), where=j != 0), np.array_equal(a, a), np.array_equal(a, v), np.allclose(a, a.T)
t.sum(), t.sum(-1), t.sum((0, 2), keepdims=True), b.sum(dtype=float), i.sum(0), m.sum(), e.sum(0), e.prod(0), t.prod(1), i.prod(1)
t.mean(1), i.mean(), m.mean(), t.var(0), t.std((1, 2), ddof=1), np.average(t, 2, v * v), np.ptp(t, 0), np.count_nonzero(i, axis=1)
t.max(), t.min(1), i.max(0), (i * 2**27 + 1).min(), m.max(), t.argmax(), t.argmin(1), i.argmax(1), m.argmin(), t.argmax(-1, keepdims=True)
i.any(0), (t > -1).all((0, 1)), e.all(), t.cumsum(), t.cumsum(1), i.cumsum(1), m.cumsum(), t.cumprod(-1), j.cumprod()
np.nansum(np.where(m, a, np.nan)), np.nanmean(np.where(m, a, np.nan), 1), np.nanmax(np.where(m, v, np.nan)), np.nanmin(j)
a.trace(), np.trace(t, 1, 1, 2), np.linalg.trace(t), np.diff(t, 2), np.diff(i, axis=0), np.trapezoid(a, v, axis=0), np.polyval(v, a)
np.cov(a), np.cov(v, a[0]), np.cov(t[0], rowvar=False, bias=True), np.corrcoef(t[1]), np.cov(v)
t.T, t.mT, t.transpose(1, 0, 2), t.transpose((2, 0, 1)), v.T, t.swapaxes(0, -1), np.moveaxis(t, 0, -1), np.moveaxis(t, (0, 1), (2, 0))
t.reshape(6, -1), t.reshape((4, 6), order="F"), t.T.ravel(), t.flatten("F"), e.reshape(4, 0), v[:1].reshape(()), t[:1].squeeze(), np.expand_dims(v, (0, 2))
np.atleast_2d(v), np.atleast_1d(v[0]), np.broadcast_to(v, (2, 4)), np.broadcast_arrays(v, a), a.diagonal(1), t.diagonal(0, 1, 2), a.flat[::5]
np.concatenate([a, b], 1), np.concatenate((i, j), None), np.concatenate(t), np.stack([v, HOST], -1), np.stack([v[0], 1.0]), np.vstack([a, v]), np.hstack([v, 1])
np.column_stack([v, b]), np.block([[a, b], [b.T, np.eye(3)]]), np.append(v, 2), np.split(t, 2, -1), np.array_split(v, 3), np.split(v, [1, 3])
np.flip(t), np.fliplr(a), np.roll(t, 5), np.roll(t, (1, -1), (1, 2)), np.tile(v, (2, 2)), np.tile(i, 2), i.repeat(2, 1), np.repeat(v, [1, 0, 2, 1])
np.delete(a, 1, 0), np.pad(i, ((1, 0), (2, 1)), constant_values=5), np.pad(v, 2, "reflect"), np.meshgrid(v, b[0]), np.meshgrid(v, j[:2], indexing="ij")
np.diag(v), np.diag(j, -1), np.diag(a), np.tril(t), np.triu(i, 1), np.tril(a > 0, -1)
np.zeros_like(b), np.ones_like(i, float), np.full_like(v, 2), np.zeros_like(a, shape=(2,)), np.zeros(2, like=v), np.eye(2, 3, 1, like=v), np.arange(1, 9, 3, like=v)
np.arange(0, 1, 0.3, like=v), np.linspace(v[0], 2, 5), np.linspace(v, 1, 3, endpoint=False), np.full(2, 7, like=v), np.array([[v[0], 1], [0, v[1]]], like=v)
a.astype("f4"), (a * 3).astype(int), i.astype(bool), m.astype("f4"), j.astype(float), a.real, a.imag, a.conj(), np.shape(t), np.ndim(t), len(t), t.size
a @ b, HOST @ a, a @ v, v @ v, t @ a, e @ a, e.T @ e, a.dot(v), np.dot(t, t.mT), np.dot(2.0, a), np.inner(t, a), np.vdot(a, a), np.outer(j, j), np.kron(v, a)
np.tensordot(t, b.T), np.tensordot(t, a, 1), np.tensordot(v, v, 0), np.tensordot(t, t, ([0, 2], [0, 2])), np.vecdot(t, v), np.vecdot(b, a[:, :3], axis=0), np.cross(b, b[0])
np.einsum("ii", a), np.einsum("ii->i", a), np.einsum("ijk->kj", t), np.einsum("ba", b), np.einsum("i,ij,j", v, a, v), np.einsum("bij,bkj->bik", t, t), np.einsum("i,j", v, v)
np.einsum("...j,jk", t, b), np.einsum("i...,i...->...", a, b[:, :1]), np.einsum("ij,ij->ij", a, a[:1]), np.einsum("ii,ij,kl->j", a, b, a, optimize=True), np.einsum("ij->", i)
np.linalg.inv(a), np.linalg.solve(a, v), np.linalg.solve(a, b), np.linalg.det(a), tuple(np.linalg.slogdet(-a[:3, :3])), np.linalg.matrix_power(a, -2), np.linalg.multi_dot([v, a, b])
np.linalg.norm(t), np.linalg.norm(v, 1), np.linalg.norm(t, np.inf, -1), np.linalg.norm(v, 3), np.linalg.norm(j, 0), np.linalg.norm(b, "fro"), np.linalg.norm(b, 1), np.linalg.norm(t, -np.inf, (2, 0), True)
np.linalg.vector_norm(t, axis=(0, 1), ord=1), np.linalg.matrix_norm(t), np.linalg.det(i[:, :2]), np.linalg.inv(e[:, :0])
t[1], t[-1, 1:, ::-2], t[..., None, 0], t[:, 5:], t[1, 2, 3], v[j[0]], t[:, j[3]], v[j], a[[0, 2]], a[:, j], a[j, j], t[[0, 1], :, [1, 2]], t[0, :, j]
a[np.ix_([0, 1], [2, 3])], a[np.triu_indices(4)], a[HOST > 1], t[np.ones((2, 3), bool)], a[[]], a[None, j, ..., 0], np.take(t, j), a.take(1, 1), np.take_along_axis(a, a.argmax(1, keepdims=True), 1)
np.less(a, 1.25, dtype=bool), a.astype("f4").astype(None) + 1
m @ m, (a > 1) @ m, np.dot(m, a > 0), np.linalg.matrix_power(a > 1, 2), np.einsum("i,j", m, m)
list(b), sum(a), [row.sum() for row in t], np.stack([v, v]).sum()
""".strip().splitlines()  # noqa: E501


@pytest.mark.parametrize("formula", FORMULAS, ids=range(len(FORMULAS)))
@pytest.mark.filterwarnings("ignore::kronwave.InvalidValueWarning")
def test_formulas(formula):
    assert_as_numpy(eval(f"lambda {', '.join(ARRAYS)}: ({formula})"), *ARRAYS.values())


EDGES = [0.0, -0.0, 1e-30, 1e-5, 0.3, 0.5, 0.999, 1, 1.5, 2.5, 8, 25, 88, 1000, 1e12, 1e30, np.inf, np.nan]
UNARY = """sqrt exp expm1 log log1p log2 log10 exp2 sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh
    arctanh cbrt floor ceil trunc rint sign isnan isinf isfinite deg2rad rad2deg reciprocal square fabs""".split()  # noqa: SIM905
BINARY = "hypot logaddexp arctan2 copysign heaviside remainder floor_divide fmax fmin maximum".split()  # noqa: SIM905


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("name", UNARY + BINARY)
def test_elementary_functions_keep_their_digits_and_warn_only_of_new_nan(name, dtype):
    x = np.array(EDGES + [-edge for edge in EDGES[2:-1]], dtype)
    operands = [x] if name in UNARY else [own.ravel() for own in np.meshgrid(x, x)]
    with np.errstate(all="ignore"):
        wanted = getattr(np, name)(*operands)
    is_new = np.isnan(wanted) & ~np.isnan(operands).any(0)
    is_checked = ~is_new & ~((wanted != 0) & (abs(wanted) < np.finfo(dtype).tiny))
    got = np.asarray(getattr(np, name)(*(kw.asarray(own[is_checked]) for own in operands)))
    assert got.dtype == wanted.dtype
    np.testing.assert_allclose(got.astype(float), wanted[is_checked], 8 * np.finfo(dtype).eps)
    if is_new.any():
        with pytest.warns(kw.InvalidValueWarning):
            assert np.isnan(np.asarray(getattr(np, name)(*(kw.asarray(own[is_new]) for own in operands)))).all()


def test_logarithms_are_exact_at_the_powers_of_their_base():
    assert (kw.log10(10.0 ** np.arange(23)) == np.arange(23)).all()
    assert (kw.log2(np.float32(2) ** np.arange(-100, 100, dtype="f4")) == np.arange(-100, 100)).all()


def test_our_own_functions(rng):
    a, b, c = rng.normal(size=(3, 3, 3)) / 4
    power = np.linalg.matrix_power
    whole = sum(np.kron(power(a, k), power(b, k)) for k in range(5))
    assert_same(kw.kron_sum(a, b, 5), whole)
    assert_same(kw.kron_sum_rows(a, b, 5, 2, 4), whole[2:4])
    assert_same(kw.kron_sum_apply(a, b, 5, c), (whole @ c.ravel()).reshape(3, 3))
    assert_same(kw.iterate(a, c[0], steps=2, skip=1), np.stack([power(a, 2) @ c[0], power(a, 3) @ c[0]]))
    x, y = kw.linalg.solve_stein(a, b, c), kw.linalg.solve_discrete_lyapunov(a, c)
    assert_same([a @ x @ b + c, a @ y @ a.T + c], [x, y])


@pytest.mark.parametrize(
    ("formula", "name"),
    [
        ("np.fft.fft(v)", "fft"),
        ("np.sort(v)", "sort"),
        ("np.linalg.eig(a)", "eig"),
        ("np.gcd(j, j)", "gcd"),
        ("np.add.at(v, [0], 1)", "add.at"),
        ("v.argsort()", "argsort"),
        ("v.sum(initial=1)", "initial"),
        ("v[v > 0]", "where"),
        ("np.where(m)", "where"),
        ("j & 1", "truth values"),
        ("v.astype('U1')", "complex128"),
        ("np.linalg.qr(a, 'raw')", "raw"),
        ("kw.linalg.rref(a)", "prime"),
    ],
)
def test_what_is_lacking_is_a_type_error_that_names_it(formula, name):
    function = eval(f"lambda {', '.join(ARRAYS)}: {formula}")
    for called in (function, kw.jit(function)):
        with pytest.raises(TypeError, match=name):
            called(*map(kw.asarray, ARRAYS.values()))
