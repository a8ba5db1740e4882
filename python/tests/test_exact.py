"""Wide moduli, bits, binary fields and fractions, against Python's own integers."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import kronwave as kw

RNG = np.random.default_rng(16)


@pytest.mark.parametrize("m", [2**32 + 15, 2**63, 2**64 - 59, 2**64])
def test_wide_residues_come_from_any_integers(m):
    for entries in (
        np.array([-(2**63), -1, 2**63 - 1]),
        np.array([0, 2**64 - 1], np.uint64),
        np.array([-(2**99), 2**99], object),
        np.float32([-3, 5]),
        np.int8(-1),
    ):
        x = kw.asarray(entries, dtype=kw.Mod(m))
        got = np.asarray(x * x * (2**64 + 3) - x)
        assert (got.dtype, x.itemsize) == (np.uint64, 8)
        assert got.ravel().tolist() == [(int(e) ** 2 * (2**64 + 3) - int(e)) % m for e in np.ravel(entries)]


def test_a_wide_residue_is_no_index_unless_it_fits():
    ring = kw.Mod(2**64)
    assert kw.asarray([7], dtype=ring).astype(np.int32).tolist() == [7]
    assert np.append(kw.asarray([7], dtype=ring), [2**63 + 1]).tolist() == [7, 2**63 + 1]
    with pytest.raises(OverflowError):
        kw.asarray([2**32 + 7], dtype=ring).astype(np.int32)


def test_a_loop_jumps_a_generator():
    step = kw.jit(lambda x: kw.fori_loop(0, 100, lambda i, x: x * 6364136223846793005 + i, x))
    x = 42
    for i in range(100):
        x = (x * 6364136223846793005 + i) % 2**64
    assert step(kw.asarray([42], dtype=kw.Mod(2**64))).tolist() == [x]


@pytest.mark.parametrize("shape", [(5,), (3, 0), (2, 63), (2, 70, 65), (64, 128)])
def test_packed_bytes_are_numpys(shape):
    bits = RNG.integers(0, 2, shape, np.uint8)
    x = kw.from_packbits(np.packbits(bits, axis=-1), shape[-1])
    np.testing.assert_array_equal(np.asarray(x), bits)
    np.testing.assert_array_equal(kw.packbits(x + 1), np.packbits(1 - bits, axis=-1))
    np.testing.assert_array_equal(kw.packbits(x[::-1]), np.packbits(bits[::-1], axis=-1))


def test_bits_are_reduced_and_solved():
    host = RNG.integers(0, 2, (90, 40)) @ RNG.integers(0, 2, (40, 130)) % 2
    a = kw.asarray(host, dtype=kw.Mod(2))
    pivots, rank = kw.linalg.pivots(a), int(np.linalg.matrix_rank(a))
    assert np.count_nonzero(np.asarray(pivots) >= 0) == rank
    np.testing.assert_array_equal(np.asarray(a[:, pivots[:rank]] @ kw.linalg.rref(a)[:rank]), host)
    assert kw.linalg.null_space(a).shape == (130, 130 - rank)
    np.testing.assert_array_equal(np.asarray(a @ kw.linalg.solve_any(a, host[:, -1])), host[:, -1])
    with pytest.raises(kw.SingularError, match="inconsistent"):
        kw.linalg.solve_any(a, np.eye(90, dtype=int))


def test_a_binary_field_has_its_own_arithmetic():
    aes = kw.GF(2**8, poly=0x11B)
    assert aes != kw.GF(2**8) == kw.GF(256, 0x11D)
    mix = kw.asarray([np.roll([2, 3, 1, 1], k) for k in range(4)], dtype=aes)
    assert np.linalg.inv(mix)[0].tolist() == [14, 11, 13, 9]
    assert (mix @ [0xDB, 0x13, 0x53, 0x45]).tolist() == [0x8E, 0x4D, 0xA1, 0xBC]
    assert kw.jit(lambda x: (x**-1, x.sum(), x[0, :3].mean()))(mix)[0][0].tolist() == [0x8D, 0xF6, 1, 1]


def test_bad_rings_and_elements_are_refused():
    for make in (lambda: kw.Mod(2**64 + 1), lambda: kw.GF(12), lambda: kw.GF(-2), lambda: kw.GF(256, 0x101)):
        with pytest.raises(ValueError, match=r"2\*\*|reducible"):
            make()
    for entry in (16, -1, 2**32, 2**70):
        with pytest.raises(ValueError, match="not an element"):
            kw.asarray([entry], dtype=kw.GF(16))
    with pytest.raises(TypeError, match="cannot be mixed"):
        kw.asarray([1], dtype=kw.GF(16)) + kw.asarray([1], dtype=kw.Mod(16))
    with pytest.raises(TypeError, match="integers and fractions"):
        kw.exact.det(kw.asarray([[3]], dtype=kw.GF(16)))
    with pytest.raises(kw.ShapeError):
        kw.from_packbits(np.uint8([[1, 2]]), 8)


def test_exact_results_are_pythons_numbers():
    assert kw.exact.det((30 * np.eye(30, dtype=int) - 1)[1:, 1:]) == 30**28
    assert kw.last_report().submissions == 1
    assert kw.exact.det([[[2**63, 0.5], [Decimal("0.1"), -1]], [[1, 2], [2, 4]]]).tolist() == [
        -(2**63) - Fraction(1, 20),
        0,
    ]
    hilbert = np.array([[Fraction(1, i + j + 1) for j in range(9)] for i in range(9)])
    assert (hilbert @ kw.exact.inv(hilbert) == np.eye(9, dtype=int)).all()
    assert kw.exact.solve(np.float32([[3]]), np.array([2**64 - 1], np.uint64)).tolist() == [(2**64 - 1) // 3]


@pytest.mark.parametrize("entry", [0.1, np.float32(0.1), 2.0**53, np.longdouble(1) / 3, np.nan, np.inf])
def test_a_rounded_float_is_no_exact_number(entry):
    with pytest.raises(ValueError, match="Fraction"):
        kw.exact.det([[entry]])
