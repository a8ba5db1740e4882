"""Hypothesis chooses the shapes, the types and the indices, and NumPy says what is right."""

import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import assert_as_numpy, assert_same

import kronwave as kw

SHAPES = hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)
DTYPES = st.sampled_from(["f4", "f8", "i4", "i8", "?"])
INT32 = st.integers(-(2**31), 2**31 - 1) | st.sampled_from([-(2**31), 2**31 - 1, -1, 0, 1, 2, 46341, 65536])


def counting(shape, dtype="f4"):
    return (np.arange(np.prod(shape, dtype=int)) * 7 % 11 - 4).astype(dtype).reshape(shape)


@given(st.data(), SHAPES)
def test_basic_indices_read_and_write(data, shape):
    index = data.draw(hnp.basic_indices(shape, allow_newaxis=True))

    def function(x):
        picked = x[index] * 1
        x[index] = 100 + picked
        return picked, x

    assert_as_numpy(function, counting(shape))


@given(st.data(), hnp.array_shapes(min_dims=1, max_dims=4, max_side=4))
def test_arrays_of_indices_among_other_parts(data, shape):
    arrays = data.draw(hnp.integer_array_indices(shape, result_shape=hnp.array_shapes(max_dims=2, max_side=3)))
    index = ()
    for array in arrays:
        index += data.draw(st.sampled_from([(array,), (array,), (0,), (slice(None, None, -1),), (None, array)]))

    def function(x):
        picked = x[index] * 1
        x[index] = -picked
        return picked, x

    assert_as_numpy(function, counting(shape))
    x = kw.asarray(counting(shape))
    x[tuple(kw.asarray(part) if isinstance(part, np.ndarray) else part for part in index)] *= -1
    assert_same(x, function(counting(shape))[1])


@given(st.data(), SHAPES)
def test_a_reshaped_slice_is_a_view_only_where_numpys_is(data, shape):
    index, x = data.draw(hnp.basic_indices(shape, allow_newaxis=True)), counting(shape)
    own = kw.asarray(x)
    for array in (x, own):
        array[index].ravel()[...] = 50
        picked = array[index][..., None]
        picked.reshape(len(picked), picked.size // max(len(picked), 1))[...] += 1
        picked.T.reshape(picked.size)[...] += 2
    assert_same(own, x)


@given(hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, min_side=0), DTYPES, DTYPES, st.data())
def test_operators_broadcast_and_promote(shapes, left, right, data):
    function = data.draw(st.sampled_from([operator.add, operator.mul, operator.lt, np.maximum, np.logical_or]))
    number = data.draw(st.sampled_from([2, 0.5, True, np.float32(3), np.int64(3)]))
    x, y = (counting(shape, dtype) for shape, dtype in zip(shapes.input_shapes, (left, right), strict=True))
    assert_as_numpy(lambda a, b: (function(a, b), function(number, a)), x, y)


@given(
    st.data(), hnp.array_shapes(max_dims=4, max_side=4), DTYPES, st.sampled_from(["sum", "mean", "max", "min", "any"])
)
def test_reductions(data, shape, dtype, name):
    settings = {"axis": data.draw(st.none() | hnp.valid_tuple_axes(len(shape))), "keepdims": data.draw(st.booleans())}
    assert_as_numpy(lambda x: getattr(x, name)(**settings), counting(shape, dtype))


@given(st.lists(st.text("abcd", max_size=3), min_size=1, max_size=4), st.data())
def test_einsum(terms, data):
    lengths = {"a": 2, "b": 3, "c": 1, "d": 4}
    letters = data.draw(st.permutations(sorted(set("".join(terms)))))
    subscripts = ",".join(terms) + "->" + "".join(letters[: data.draw(st.integers(0, 4))])
    operands = [counting([lengths[letter] for letter in term]) for term in terms]
    assert_same(kw.einsum(subscripts, *operands), np.einsum(subscripts, *operands))


@given(INT32, INT32, st.sampled_from([operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod]))
def test_int32_wraps_as_numpys_and_wider_integers_are_right_or_refused(a, b, function):
    with np.errstate(all="ignore"):
        narrow, wide = (function(np.array([a], dtype), np.array([b], dtype)) for dtype in ("i4", "i8"))
    assert_same(function(kw.asarray([a], "i4"), kw.asarray([b], "i4")), narrow)
    assert_right_or_refused(lambda: function(kw.asarray([a]), kw.asarray([b])), wide.item())


@given(st.lists(INT32, min_size=3, max_size=3), st.integers(-40, 40), st.integers(0, 70))
def test_sums_extremes_and_powers_of_integers_are_exact(entries, base, exponent):
    x = kw.asarray(entries)
    assert (x.max().item(), x.argmin().item()) == (max(entries), np.argmin(entries))
    assert_right_or_refused(x.sum, sum(entries))
    assert_right_or_refused(lambda: kw.asarray(base) ** kw.asarray(exponent), base**exponent)


def assert_right_or_refused(compute, wanted):
    if -(2**31) <= wanted < 2**31:
        assert compute().item() == wanted
    else:
        with pytest.raises(OverflowError):
            compute()


@given(st.sampled_from(["f4", "f8"]), st.data())
def test_remainders_are_exact(dtype, data):
    floats = hnp.from_dtype(np.dtype(dtype), allow_nan=False, allow_infinity=False, allow_subnormal=False)
    x, y = (data.draw(hnp.arrays(dtype, 16, elements=floats.filter(bool))) for _ in range(2))
    wanted = x % y
    is_normal = (wanted == 0) | (abs(wanted) > np.finfo(dtype).tiny / np.finfo(dtype).eps)
    assert (kw.remainder(x, y) == wanted)[is_normal].all()


@given(st.sampled_from([2, 26, 65521, 2**32 - 5, 2**32]), st.lists(st.integers(), min_size=8, max_size=8))
def test_residues_are_exact(modulus, entries):
    a, b = np.array(entries, object).reshape(2, 2, 2)
    x = kw.asarray(a.tolist(), kw.Mod(modulus))
    got = (x @ b.tolist() - entries[0] * x**3).sum(0)
    assert got.tolist() == ((a @ b - entries[0] * a**3).sum(0) % modulus).tolist()
