"""How entries go in and come out."""

import copy
import pickle
import warnings

import numpy as np
import pytest
from support import assert_same

import kronwave as kw

BASE = np.arange(24.0).reshape(4, 6)
UNALIGNED = np.frombuffer(b"\0" + BASE.tobytes(), offset=1)
FIELD = np.array([(1, 2.5), (2, 3.5)], "u1,f4")["f1"]


@pytest.mark.parametrize(
    "host",
    [
        BASE.T,
        BASE[::-1, ::2],
        BASE.astype(">f8"),
        BASE.astype(">i2"),
        np.broadcast_to(BASE[0], (3, 6)),
        UNALIGNED,
        FIELD,
        BASE[:0],
        np.frombuffer(b"12345", "f4", count=0, offset=1),
        np.array(2.5),
        np.array([0, 2], "u1").view(bool),
        np.ones((1,) * 32, "u8"),
    ],
)
def test_any_layout_goes_in(host):
    wanted = host != 0 if host.dtype == bool else host.astype(host.dtype.newbyteorder("="))
    assert_same(kw.asarray(host), wanted)
    assert_same(kw.jit(lambda x: x)(host), wanted)


def test_the_host_and_the_device_share_nothing():
    host = np.zeros(2, "f4")
    x = kw.asarray(host)
    host[0], np.asarray(x)[1] = 1, 2
    assert x.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("entries", "dtype", "error", "words"),
    [
        ([2**31], None, ValueError, "floats.*Mod"),
        ([2**63, -1], None, ValueError, "floats.*Mod"),
        ([np.nan], "i4", ValueError, "int32"),
        ([1e300], "f4", ValueError, "too large"),
        ([0.5], kw.Mod(7), ValueError, "fractions"),
        ([2.0**60], kw.Mod(7), ValueError, "rounded"),
        ([1j], "f8", TypeError, "complex"),
        (["1"], "f8", TypeError, "no <U1"),
        ([None], None, TypeError, "entries"),
        (np.ma.array([1.0], mask=[True]), None, TypeError, "masked"),
        (np.ones((1,) * 33), None, ValueError, "32 axes"),
        ([[1], [1, 2]], None, ValueError, "inhomogeneous"),
    ],
)
def test_what_cannot_be_held_is_refused(entries, dtype, error, words):
    with pytest.raises(error, match=words):
        kw.asarray(entries, dtype)


def test_integers_become_floats_in_matrix_operations():
    assert_same(kw.linalg.det([[2**40, 0], [0, 2]]), np.float64(2**41))
    assert_same(kw.asarray([[1, 2]]) @ np.array([3, 4]), np.array([11.0]))


def test_products_of_integers_that_are_rounded_get_a_warning():
    fibonacci = kw.asarray([[1, 1], [1, 0]])
    assert np.linalg.matrix_power(fibonacci, 70)[0, 1] == 190392490709135.0
    for power in (np.linalg.matrix_power, kw.jit(lambda a, n: np.linalg.matrix_power(a, n))):
        with pytest.warns(kw.PrecisionWarning, match=r"2\*\*53"):
            power(fibonacci, 90)


def test_int32_that_is_widened_no_longer_wraps():
    x = kw.asarray([100000], "i4")
    for wide in (kw.asarray(x, "i8"), x.astype(int), x.astype("i8", copy=False)):
        with pytest.raises(OverflowError):
            wide * wide


def test_an_array_may_be_a_count_outside_jit():
    x = kw.asarray([3, 1, 0])
    assert (np.roll(x, x[1]).tolist(), np.repeat(x, x).tolist(), np.delete(x, x.argmax()).tolist()) == (
        [0, 3, 1],
        [3, 3, 3, 1],
        [1, 0],
    )


def test_residues():
    x = kw.asarray([[1, 2, 3], [2, 4, 6]], kw.Mod(7))
    assert (x.dtype, np.asarray(x).dtype) == (kw.Mod(7), np.uint32)
    assert (x / 3 * 3 == x).all() and (x + np.array([2**40, -1, 0])).tolist() == [[3, 1, 3], [4, 3, 6]]
    assert np.linalg.matrix_rank(x) + 1 == 2 and kw.linalg.rref(x).tolist() == [[1, 2, 3], [0, 0, 0]]
    basis = kw.linalg.null_space(x)
    assert basis.shape == (3, 2) and not (x @ basis).any() and kw.jit(kw.linalg.null_space)(x).shape == (3, 3)
    assert x.astype(int).sum() == 18 and kw.eye(2, dtype=kw.Mod(7)).tolist() == [[1, 0], [0, 1]]
    for mixed in (lambda: x * 0.5, lambda: x + kw.ones(3, kw.Mod(5)), lambda: x < 1, lambda: np.exp(x)):
        with pytest.raises(TypeError):
            mixed()
    with pytest.raises(np.linalg.LinAlgError):
        1 / (x - 1)
    with pytest.raises(OverflowError):
        kw.asarray([-1], kw.Mod(2**32)).astype(int)


def test_it_prints_and_converts_as_numpys():
    for host in (np.float32([[1.5, 2], [3, 4]]), np.arange(5000, dtype="i4").reshape(50, 100), np.zeros((0, 3), "f4")):
        text = repr(kw.asarray(host))
        assert (str(kw.asarray(host)), text.split("]")[0]) == (
            str(host),
            repr(host).replace("array", "Array").split("]")[0],
        )
    x = kw.asarray(np.float32(2.5))
    assert (repr(x), f"{x:.2f}", float(x), int(x), bool(x), [7, 8][kw.asarray(1)]) == (
        "Array(2.5, dtype=float32)", "2.50", 2.5, 2, True, 8
    )  # fmt: skip
    with pytest.raises(ValueError, match="ambiguous"):
        bool(kw.ones(2))
    assert x != "a" and not hasattr(x, "sort") and 2.5 in x


def test_it_is_copied_and_pickled():
    x = kw.asarray([1, 2], kw.Mod(5))
    for other in (copy.copy(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x))):
        other[0] = 4
        assert (other.dtype, other.tolist(), x.tolist()) == (x.dtype, [4, 2], [1, 2])


def test_without_f64_there_is_one_warning(configured):
    assert not configured(portable=True).f64
    assert_same(kw.jit(lambda x, y: x * y)(np.float32(3), 0.5), np.float32(1.5))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert_same(kw.linalg.inv(np.eye(2)) + kw.asarray([0.0]) / kw.asarray([2]), np.eye(2, dtype="f4"))
    assert [(type(warning.message), warning.filename) for warning in caught] == [(kw.PrecisionWarning, __file__)]
    assert kw.asarray([2**24 + 1, 2**30]).sum() == 2**24 + 1 + 2**30
    with pytest.raises(ValueError, match="too large"):
        kw.asarray([1e300])


def test_bad_options_leave_the_old_ones_in_force(configured):
    x = kw.ones(2, "f4")
    for options, error in [({"adapter": "no such card"}, kw.DeviceError), ({"max_memory": "lots"}, ValueError)]:
        with pytest.raises(error):
            configured(**options)
    configured(max_memory="1MiB", max_work=1e9)
    with pytest.raises(MemoryError):
        kw.zeros(2**20, "f4")
    assert (x + 1).tolist() == [2, 2]


@pytest.mark.parametrize("other", [[4, 2, 1], 2, np.float32(2.5), range(3)], ids=repr)
def test_a_product_of_truth_values_and_numbers_has_numbers(other):
    mask = np.array([True, False, True])
    for got in (np.dot(kw.asarray(mask), other), kw.jit(lambda own: np.dot(own, other))(mask)):
        assert got.tolist() == np.dot(mask, other).tolist()


@pytest.mark.parametrize(
    "function",
    [
        lambda i: i.astype(i.dtype) ** 2,
        lambda i: np.ones_like(i, dtype=i.dtype) * 100_000 * 100_000,
        lambda _: kw.asarray(-1).astype(np.uint32),
        lambda _: kw.asarray(2**30) * 4,
        lambda _: kw.fori_loop(0, 1, lambda i, x: x + (i - 1).astype(np.uint32), 0.0),
    ],
)
def test_integers_that_numpy_holds_in_more_bits_never_wrap(function):
    wide = np.array([100_000])
    assert (kw.asarray(wide).astype(np.int32) ** 2).tolist() == (wide.astype(np.int32) ** 2).tolist()
    for own in (function, kw.jit(function)):
        with pytest.raises(kw.IntegerOverflowError):
            own(kw.asarray(wide))


def test_an_integer_of_no_axes_is_a_count_outside_jit():
    two, v = kw.asarray(2), kw.ones(3, "f4")
    assert (np.tile(v, (two, 1)).shape, np.pad(v, (0, two)).shape, [0.5] * two) == ((2, 3), (5,), [0.5, 0.5])
