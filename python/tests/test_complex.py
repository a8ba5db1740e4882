"""Complex numbers, in every function that has a meaning for them."""

import itertools
import pickle
import warnings

import numpy as np
import pytest
from numpy.exceptions import ComplexWarning
from support import assert_as_numpy, assert_same

import kronwave as kw

RNG = np.random.default_rng(3)


def normal(*shape):
    return RNG.normal(size=shape) + 1j * RNG.normal(size=shape)


ARRAYS = {
    "a": normal(4, 4) + 3 * np.eye(4),
    "b": normal(4, 3).astype("c8"),
    "t": normal(2, 3, 4),
    "v": normal(4),
    "r": RNG.normal(size=4).astype("f4"),
    "j": np.array([2, 0, -1, 1], "i4"),
    "m": np.array([True, False, False, True]),
    "e": np.zeros((0, 4), "c16"),
    "n": np.array([complex(np.nan, 1), complex(np.nan, -np.inf), complex(np.inf, 2), 3j, 1]),
}

FORMULAS = """
a + v, 2 - a, b * 0.1, 1 / b, a / v, r * 1j, j + 1j, m * 2j, b.T * j, b * np.complex128(2), -a, +a, v - [1, 2j, 3, 4], abs(b), np.abs(v, dtype=float)
b ** 2, v ** -3, v ** 0.5, v ** 1.5, v ** 2j, 2 ** v, 1j ** j, r ** (1 + 1j), a ** v, v ** j, v ** 0, np.float_power(b, 2), np.square(b), np.reciprocal(v), np.sign(v * m)
v.real, b.imag, v.conj(), np.conjugate(b), np.angle(b), np.angle(v, True), np.angle(j), np.real(j), j.imag, m.imag, np.iscomplex(n), np.isreal(n), np.isreal(j), np.sqrt((abs(r) + 0j) * -1)
a == a.T, v != v[1], n == 1, np.logical_and(v * m, 1j), np.logical_not(v * m), np.where(v * m, v, r), np.where(m, 1j, r), np.isclose(a, a + 1e-3j * m), np.allclose(v, v.conj()), np.array_equal(n, n, True)
np.isnan(n), np.isinf(n), np.isfinite(n), np.nan_to_num(n, posinf=9, neginf=-9), np.isclose(n, n), np.isclose(n, n, equal_nan=True), np.round(a, 1), np.round(a * 100, -1), np.rint(b)
np.add(r, r, dtype=complex), np.multiply.outer(v, j), np.divide(v, j, out=np.zeros_like(v), where=j != 0), np.add(r, 1, out=np.zeros_like(v)), np.add.reduce(a)
t.sum(), t.sum((0, 2), keepdims=True), r.sum(dtype="c8"), e.sum(0), e.prod(0), t.prod(1), t.mean(1), t.var(0), b.std(ddof=1), np.average(t, 2, v), np.count_nonzero(n), (v * m).all(), (1j * j).any()
t.cumsum(1), t.cumprod(-1), np.nansum(n[[0, 3, 4]]), np.nanmean(n[[0, 3, 4]]), a.trace(), np.diff(t, 2), np.trapezoid(a, v, axis=0), np.polyval(v, a), np.polyval(r, 1j)
np.cov(a), np.cov(v, r), np.cov(t[0], rowvar=False), np.cov(v), np.corrcoef(t[1]), np.corrcoef(v)
t.T, t.reshape(6, -1), np.broadcast_to(v, (2, 4)), a.diagonal(1), np.concatenate([a, b], 1), np.stack([r[0], 1j]), np.block([[a, b], [b.T, np.eye(3)]]), np.roll(t, 5), np.tile(v, 2), np.pad(v, 1, constant_values=1j), np.diag(v), np.tril(t)
t[1, ::-1], v[j], a[j, j], v[j[0]], np.take_along_axis(a, abs(a).argmax(1, keepdims=True), 1), np.repeat(v, 2), np.meshgrid(v, r), np.delete(v, 1)
np.zeros_like(b), np.ones_like(b), np.full_like(v, 2j), np.full(2, 1j, like=v), np.eye(2, dtype="c8", like=v), np.arange(3, dtype=complex, like=v), np.linspace(v[0], 2, 5), np.array([[r[0], 1j]], like=v)
a.astype("c8"), b.astype(complex), j.astype("c8"), m.astype(complex), r.astype(complex), (1j * j).astype(bool)
a @ b, a @ r, r @ b, j @ a, v @ v, e.T @ e, np.dot(1j, r), np.dot(r, t.mT), np.inner(t, a), np.vdot(a, a.T), np.vdot(r, v), np.vecdot(t, v), np.outer(v, v), np.kron(v, a), np.cross(b, b[0])
np.tensordot(t, r, 1), np.einsum("i,ij,j", v, a, r), np.einsum("ii", a), np.einsum("ij,ij->ij", a, a)
np.linalg.inv(a), np.linalg.solve(a, r), np.linalg.solve(a.real, b), np.linalg.det(a), tuple(np.linalg.slogdet(a)), np.linalg.matrix_power(a, -2), np.linalg.multi_dot([v, a, b])
np.linalg.norm(t), np.linalg.norm(v, 1), np.linalg.norm(t, np.inf, -1), np.linalg.norm(v, 3), np.linalg.norm(v * m, 0), np.linalg.norm(b, 1), np.linalg.vector_norm(t, axis=(0, 1))
""".strip().splitlines()  # noqa: E501


def function_of(formula):
    return eval(f"lambda {', '.join(ARRAYS)}: ({formula})")


@pytest.mark.parametrize("formula", FORMULAS, ids=range(len(FORMULAS)))
def test_formulas(formula):
    assert_as_numpy(function_of(formula), *ARRAYS.values())


REFUSED = """
v < 1; np.maximum(v, 0); np.fmin(v, v); v.clip(0, 1); r.clip(1j); v.max(); v.argmin(); np.ptp(v); np.nanmax(v); v // 2
v % 2; np.floor(v); np.ceil(v); np.trunc(v); np.cbrt(v); np.hypot(v, 1); np.arctan2(r, v); np.logaddexp(v, v)
np.signbit(v); np.copysign(r, v); np.heaviside(v, 0); np.deg2rad(v); v & v; round(v[0]); np.add(v, v, dtype=float)
np.add(r, v, out=r); r.__imul__(1j); r.fill(1j); np.take(r, v); v.astype(kw.Mod(7)); j.astype(kw.Mod(7)) * 1j
kw.asarray(np.array([1j]), kw.Mod(7)); np.fabs(v); setattr(r, "imag", 1)
"""


@pytest.mark.parametrize("formula", REFUSED.strip().replace("\n", "; ").split("; "))
def test_what_has_no_meaning_is_a_type_error(formula):
    for called in (function_of(formula), kw.jit(function_of(formula))):
        with pytest.raises(TypeError, match="complex|imaginary|truth values"):
            called(*map(kw.asarray, ARRAYS.values()))


ELEMENTARY = """sqrt exp expm1 log log1p log2 log10 exp2 sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh
    arctanh""".split()  # noqa: SIM905


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("name", ELEMENTARY)
def test_elementary_functions_have_numpys_branch_cuts(name, dtype):
    sizes = [0.0, 1e-20, 0.3, 1, 2.5, 20] + [1e25] * name.startswith(("arc", "log", "sqrt"))
    parts = sizes + [-size for size in sizes]
    z = np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)
    with np.errstate(all="ignore"):
        wanted = getattr(np, name)(z)
    # NumPy's own log1p loses the digits of small arguments.
    wanted = np.where(abs(z) < 1e-10, z, wanted) if name == "log1p" else wanted
    z, wanted = z[np.isfinite(wanted)], wanted[np.isfinite(wanted)]
    got, eps = np.asarray(getattr(np, name)(kw.asarray(z))), np.finfo(dtype).eps
    assert got.dtype == dtype
    np.testing.assert_allclose(got, wanted, 30 * eps, 1e-30)


def test_types_mix_by_numpys_rules():
    operands = [np.ones(1, dtype) for dtype in ("?", "i4", "i8", "f4", "f8", "c8", "c16")] + [True, 2, 0.5, 1j]

    def types(*traced):
        for (x, y), (own, other) in zip(*(itertools.product(o, o) for o in (operands, traced)), strict=True):
            if np.iscomplexobj(x):
                assert np.result_type(own * other) == np.result_type(x * y), (x, y)
        return traced[0]

    kw.jit(types).explain(*operands)


def test_a_complex_argument_is_weak_data():
    traces = []

    @kw.jit
    def scaled(x, z):
        traces.append(z)
        return x * z, x * z.real, x * z.conjugate(), x * abs(z), x * z.imag

    for z in (1j, 3 - 4j):
        assert_same(scaled(ARRAYS["r"], z), scaled.__wrapped__(ARRAYS["r"], z))
    assert sum(isinstance(z, kw.Array) for z in traces) == 1
    assert kw.jit(lambda x: (x, 1j))(1.0)[1] == 1j


def test_the_parts_are_views():
    def written(z, r):
        real, imag = z.real, z.imag
        z[0] = 1j
        z.real *= 2
        imag[1:, 0] = r[1:]
        z.T.imag.reshape(2, 2, 4)[0] += 1
        real.ravel()[:] = 0
        z[2].real = 7
        z[abs(z) > 7] = 2
        z += r
        return z, real, imag

    assert_as_numpy(lambda z, r: written(z.copy(), r), ARRAYS["a"], ARRAYS["r"])
    with pytest.raises(ValueError, match="read-only"):
        kw.ones(2).imag[0] = 1


def assigned(x, index, value):
    x = x.copy()
    x[index] = value
    return x


@pytest.mark.parametrize(
    "formula",
    [
        "v.astype('f4')",
        "(v * 3).astype('i4')",
        "np.asarray(ARRAYS['v'], float, like=v)",
        "v.sum(dtype=float)",
        "assigned(r, slice(None), v)",
        "assigned(r, [1, 0], ARRAYS['v'][:2])",
        "assigned(r, m, v[:1])",
    ],
)
def test_a_cast_to_real_warns_at_every_call(formula):
    function = function_of(formula)
    with pytest.warns(ComplexWarning):
        wanted = function(*ARRAYS.values())
    for called in [function, kw.jit(function)] * 2:
        with pytest.warns(ComplexWarning) as caught:
            assert_same(called(*map(kw.asarray, ARRAYS.values())), wanted)
        assert [warning.filename in (__file__, "<string>") for warning in caught] == [True]


def test_arrays_print_pickle_and_become_numbers():
    z = kw.asarray([1 + 2j, -3j], "c8")
    assert repr(z) == "Array([ 1.+2.j, -0.-3.j], dtype=complex64)" and f"{z[0]:.1f}" == "1.0+2.0j"
    assert (complex(z[0]), complex(z.real[0]), bool(z[1]), z.itemsize, z.tolist()) == (
        1 + 2j,
        1,
        True,
        8,
        [1 + 2j, -3j],
    )
    assert np.iscomplexobj(z) and np.isrealobj(z.real) and not kw.iscomplexobj([1.0])
    assert_same(pickle.loads(pickle.dumps(z)), np.asarray(z))
    assert_same(kw.asarray([2**70, 1j]), np.array([2.0**70, 1j]))
    assert_same(kw.asarray(ARRAYS["a"].astype(">c16").T), ARRAYS["a"].T)
    for convert in (float, int):
        with pytest.raises(TypeError, match="complex"):
            convert(z[0])


def test_loops_carry_complex_numbers():
    v, r = ARRAYS["v"], ARRAYS["r"]
    assert_same(kw.fori_loop(0, 3, lambda i, x: x * 1j + i, r), r * -1j + (2 + 1j))
    assert_same(kw.scan(lambda total, x: (total + x, total.conj()), 0.0, v), (v.sum(), (v.cumsum() - v).conj()))
    assert_same(kw.while_loop(lambda z: abs(z) > 1, lambda z: z / 2j, np.array([3j, 0.5])), np.array([-0.75j, 0.5]))


def test_our_own_functions():
    (a, b, c), power = normal(3, 3, 3) / 5, np.linalg.matrix_power
    whole = sum(np.kron(power(a, k), power(b, k)) for k in range(3))
    assert_same([kw.kron_sum(a, b), kw.kron_sum_apply(a, b, 3, c)], [whole, (whole @ c.ravel()).reshape(3, 3)])
    assert_same(kw.iterate(a, c[0], 2), np.stack([a @ c[0], a @ a @ c[0]]))
    assert_same([kw.vecmat(c[0], a), kw.matvec(a, c[0])], [c[0].conj() @ a, a @ c[0]])
    x, y = kw.linalg.solve_stein(a, b, c), kw.linalg.solve_discrete_lyapunov(a, c)
    assert_same([a @ x @ b + c, a @ y @ a.conj().T + c], [x, y])


def test_without_f64_there_is_one_warning(configured):
    configured(portable=True)
    assert_same(kw.jit(lambda x, z: x * z)(np.float32(3), 1j), np.complex64(3j))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert_same(kw.asarray([1j]) + kw.asarray([2]) + np.ones(1), np.complex64([3 + 1j]))
    assert [type(warning.message) for warning in caught] == [kw.PrecisionWarning]
    with pytest.raises(ValueError, match="too large"):
        kw.asarray([1e300j])
