"""Products. Every contraction is a batch of the library's matrix products."""

from __future__ import annotations

import functools
import inspect
import itertools
import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, ParamSpec

import numpy as np

from . import _trees
from ._array import OPERATORS, Array, ArrayLike, Matrices, Result, implements
from ._creation import shape_of
from ._dtypes import number_kind, promoted_kind
from ._errors import PrecisionWarning, ShapeError
from ._operation import operation
from ._primitives import as_array, call, converted, kind_of, numbers, promoted, value_of
from ._reductions import axes_of
from ._strides import strides_of
from ._trace import current_trace
from ._ufuncs import written
from ._views import moveaxis, shaped, view

__all__ = [
    "cross", "dot", "einsum", "inner", "kron", "matmul", "matvec", "outer", "tensordot", "vdot", "vecdot", "vecmat",
]  # fmt: skip


P = ParamSpec("P")


def matrices(*operands: ArrayLike) -> list[Array]:
    return numbers(*map(as_array, operands))


def _factors(*operands: ArrayLike) -> list[Array]:
    """As `matrices`, but a real factor of a complex product stays real, which halves the work."""
    arrays = list(map(as_array, operands))
    kind = number_kind(promoted_kind([array._kind for array in arrays]))
    return [converted(array, kind if array._kind.is_complex else kind.real) for array in arrays]


def product(function: Callable[P, Array]) -> Callable[P, Result]:
    """An operation that only adds and multiplies. It makes truth values of truth values, as NumPy's does, and warns if
    integers have been rounded."""

    signature = inspect.signature(function)

    @functools.wraps(function)
    def own(*arguments: P.args, **keywords: P.kwargs) -> Array:
        result, trace = function(*arguments, **keywords), current_trace()
        given = signature.bind(*arguments, **keywords).arguments
        operands = [x for name, x in given.items() if function.__annotations__[name] == "Matrices"]
        kinds = [kind_of(leaf) for leaf in _trees.leaves(operands)]
        if not result._kind.is_float or any(kind.is_float for kind in kinds):
            return result
        if kinds and all(kind.is_bool for kind in kinds):
            return result != 0
        if trace.scope is trace.outermost:
            digits = np.finfo(result.dtype).nmant + 1
            message = (
                f"a product of integers reaches 2**{digits}, beyond which {result.dtype} rounds; kw.Mod(m) is exact"
            )
            trace.warn_if(value_of((abs(result) >= 2**digits).any()), PrecisionWarning(message))
        return result

    return operation(own)


@product
def _product(x1: Matrices, x2: Matrices) -> Array:
    return call("matmul", *_factors(x1, x2))


@implements(np.matmul, np.linalg.matmul)
def matmul(x1: Matrices, x2: Matrices, *, out: Any = None) -> Result:
    """`x1 @ x2`, over batches. Integers become floats, and NaN and infinities are refused.

    >>> kw.matmul(np.ones((2, 3), "float32"), np.ones(3, "float32"))
    array([3., 3.], dtype=float32)
    """
    result = _product(x1, x2)
    return result if out is None else written(out[0] if isinstance(out, tuple) else out, result)


OPERATORS[np.matmul] = _product


class _Labelled(NamedTuple):
    """An array with a label for each axis."""

    array: Array
    labels: tuple[Hashable, ...]

    def grouped(self, *groups: Sequence[Hashable]) -> Array:
        """With one axis for each group of labels."""
        lengths = dict(zip(self.labels, self.array.shape, strict=True))
        ordered = self.array.transpose([self.labels.index(label) for group in groups for label in group])
        return ordered.reshape([math.prod(lengths[label] for label in group) for group in groups])

    def without_repeats(self) -> _Labelled:
        for first, second in itertools.combinations(range(len(self.labels)), 2):
            if self.labels[first] == self.labels[second]:
                others = [label for axis, label in enumerate(self.labels) if axis not in (first, second)]
                diagonal = call("diagonal", self.array, 0, first, second)
                return _Labelled(diagonal, (*others, self.labels[first])).without_repeats()
        return self

    def summed_but_for(self, needed: set[Hashable]) -> _Labelled:
        axes = tuple(axis for axis, label in enumerate(self.labels) if label not in needed)
        return _Labelled(self.array.sum(axes), tuple(filter(needed.__contains__, self.labels))) if axes else self


def _contracted(a: _Labelled, b: _Labelled, needed: set[Hashable], lengths: dict[Hashable, int]) -> _Labelled:
    a, b = a.summed_but_for(needed | {*b.labels}), b.summed_but_for(needed | {*a.labels})
    shared = [label for label in a.labels if label in b.labels]
    batch, depth = [label for label in shared if label in needed], [label for label in shared if label not in needed]
    rows, columns = ([label for label in own.labels if label not in shared] for own in (a, b))
    leading = [[label] for label in batch]
    left, right = a.grouped(*leading, rows, depth), b.grouped(*leading, depth, columns)
    labels = (*batch, *rows, *columns)
    result = call("matmul" if depth else "multiply", left, right)
    return _Labelled(result.reshape([lengths[label] for label in labels]), labels)


def _summed(operands: list[_Labelled], result: Sequence[Hashable]) -> Array:
    """The product of the operands, summed over the labels that the result lacks. The smallest product goes first."""
    lengths: dict[Hashable, int] = {}
    for label, length in (pair for own in operands for pair in zip(own.labels, own.array.shape, strict=True)):
        if len({lengths.setdefault(label, length), length} - {1}) > 1:
            raise ShapeError(f"axes that are paired must have one length, not {lengths[label]} and {length}")
        lengths[label] = length if length != 1 else lengths[label]
    pending = []
    for array, labels in operands:
        broadcast = tuple(axis for axis, label in enumerate(labels) if array.shape[axis] != lengths[label])
        kept = tuple(label for axis, label in enumerate(labels) if axis not in broadcast)
        pending.append(_Labelled(array.squeeze(broadcast), kept).without_repeats())

    def needed_after(pair: tuple[int, int]) -> set[Hashable]:
        return {*result, *(label for other, own in enumerate(pending) if other not in pair for label in own.labels)}

    def size(pair: tuple[int, int]) -> int:
        return math.prod(
            map(lengths.__getitem__, needed_after(pair) & {*pending[pair[0]].labels, *pending[pair[1]].labels})
        )

    while len(pending) > 1:
        pair = min(itertools.combinations(range(len(pending)), 2), key=size)
        pending[pair[0]] = _contracted(pending[pair[0]], pending[pair[1]], needed_after(pair), lengths)
        del pending[pair[1]]
    return pending[0].summed_but_for(set(result)).grouped(*([label] for label in result))


def _labels(text: str, skipped: int) -> tuple[Hashable, ...]:
    """The axes of an ellipsis are labelled by their distance from its end, so that they broadcast."""
    before, ellipsis, after = text.partition("...")
    if (
        not all(letter.isascii() and letter.isalpha() for letter in before + after)
        or skipped < 0
        or (skipped and not ellipsis)
    ):
        raise ValueError(f"the subscripts {text!r} do not suit their array")
    return (*before, *range(skipped, 0, -1), *after)


def _parsed(subscripts: str, ranks: Sequence[int]) -> tuple[list[tuple[Hashable, ...]], tuple[Hashable, ...]]:
    """The labels of each operand, and those of the result."""
    written_terms, arrow, written_result = subscripts.replace(" ", "").partition("->")
    terms = written_terms.split(",")
    if len(terms) != len(ranks):
        raise ValueError(f"{subscripts!r} has {len(terms)} operands, and {len(ranks)} are given")
    skipped = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    counts = Counter(written_terms)
    once = "..." + "".join(sorted(letter for letter, count in counts.items() if letter.isalpha() and count == 1))
    labels = list(map(_labels, terms, skipped))
    result = _labels(written_result if arrow else once, max(skipped))
    if len(set(result)) < len(result) or not set(result) <= {label for own in labels for label in own}:
        raise ValueError(f"each subscript of the result in {subscripts!r} must be in an operand, and be there once")
    return labels, result


@product
def _einsum(subscripts: str, *operands: Matrices) -> Array:
    arrays = matrices(*operands) if len(operands) > 1 else list(map(as_array, operands))
    labels, result = _parsed(subscripts, [array.ndim for array in arrays])
    return _summed(list(map(_Labelled, arrays, labels)), result)


@implements(np.einsum)
def einsum(subscripts: str, *operands: Matrices, optimize: Any = True) -> Result:
    """As NumPy's `einsum`, as a chain of matrix products whose order it chooses.

    >>> kw.einsum("bij,bj->bi", np.ones((2, 1, 3), "float32"), np.ones((2, 3), "float32"))
    array([[3.],
           [3.]], dtype=float32)
    """
    if not isinstance(subscripts, str):
        raise TypeError("einsum takes its subscripts as a string")
    if len(operands) != 1:
        return _einsum(subscripts, *operands)
    x = shaped(operands[0])
    [labels], kept = _parsed(subscripts, [x.ndim])
    if set(labels) != set(kept):
        return _einsum(subscripts, x)
    pairs = list(zip(labels, strides_of(x), strict=True))
    strides = tuple(sum(stride for own, stride in pairs if own == label) for label in kept)
    return view(x, lambda base: _einsum(subscripts, base), None, lambda _: strides)


def _paired(a: Array, b: Array, a_axes: Sequence[int], b_axes: Sequence[int]) -> Array:
    """The other axes of `a`, and then those of `b`."""
    a_axes, b_axes = axes_of(a_axes, a.ndim), axes_of(b_axes, b.ndim)
    if [a.shape[axis] for axis in a_axes] != [b.shape[axis] for axis in b_axes]:
        raise ShapeError(f"the axes {a_axes} of {a.shape} do not match the axes {b_axes} of {b.shape}")
    partners = dict(zip(b_axes, a_axes, strict=True))
    left, right = tuple(range(a.ndim)), tuple(partners.get(axis, a.ndim + axis) for axis in range(b.ndim))
    return _summed([_Labelled(a, left), _Labelled(b, right)], [label for label in left + right if label not in a_axes])


@implements(np.tensordot, np.linalg.tensordot)
@product
def tensordot(a: Matrices, b: Matrices, axes: Any = 2) -> Array:
    pairs: Any = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    x, y = _factors(a, b)
    return _paired(x, y, shape_of(pairs[0]), shape_of(pairs[1]))


@implements(np.dot)
@product
def dot(a: Matrices, b: Matrices) -> Array:
    x, y = _factors(a, b)
    if not x.ndim or not y.ndim:
        return x * y
    return call("matmul", x, y) if y.ndim <= 2 else _paired(x, y, [-1], [-2])


@implements(np.inner)
@product
def inner(a: Matrices, b: Matrices) -> Array:
    x, y = matrices(a, b)
    return _paired(x, y, [-1], [-1]) if x.ndim and y.ndim else x * y


@implements(np.vdot)
@product
def vdot(a: Matrices, b: Matrices) -> Array:
    x, y = _factors(a, b)
    return call("matmul", x.conj().ravel(), y.ravel())


@implements(np.vecdot, np.linalg.vecdot)
@product
def vecdot(x1: Matrices, x2: Matrices, *, axis: int = -1) -> Array:
    x, y = (moveaxis(own, axis, -1) for own in _factors(x1, x2))
    return call("matmul", x.conj()[..., None, :], y[..., None])[..., 0, 0]


@implements(getattr(np, "matvec", None))
@product
def matvec(x1: Matrices, x2: Matrices) -> Array:
    """The product of each matrix of a batch with its vector."""
    a, v = _factors(x1, x2)
    return call("matmul", a, v[..., None])[..., 0]


@implements(getattr(np, "vecmat", None))
@product
def vecmat(x1: Matrices, x2: Matrices) -> Array:
    """The product of the conjugate of each vector of a batch with its matrix."""
    v, a = _factors(x1, x2)
    return call("matmul", v.conj()[..., None, :], a)[..., 0, :]


@implements(np.outer, np.linalg.outer)
@operation
def outer(a: ArrayLike, b: ArrayLike) -> Array:
    return as_array(a).ravel()[:, None] * as_array(b).ravel()


@implements(np.kron)
@product
def kron(a: Matrices, b: Matrices) -> Array:
    return call("kron", *matrices(a, b))


@implements(np.cross, np.linalg.cross)
@operation
def cross(a: ArrayLike, b: ArrayLike, *, axis: int = -1) -> Array:
    x, y = (moveaxis(own, axis, -1) for own in promoted(as_array(a), as_array(b)))
    if x.shape[-1] != 3 or y.shape[-1] != 3:
        raise ShapeError(f"cross takes vectors of 3 entries, not of {x.shape[-1]} and {y.shape[-1]}")
    parts = [x[..., i] * y[..., j] - x[..., j] * y[..., i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return call("stack", parts, axis)
