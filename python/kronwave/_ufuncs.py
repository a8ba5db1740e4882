"""What NumPy's ufuncs have in common: their keywords, and the difference between a ufunc and its operator."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ._array import IMPLEMENTATIONS, OPERATORS, Array, ArrayLike, Result
from ._dtypes import DTypeLike, Kind, kind_of_dtype
from ._errors import ShapeError
from ._operation import operation
from ._primitives import NUMBERS, as_array, call, converted, fresh, kind_of, truths
from ._trace import thread


class Ufunc:
    """One of NumPy's ufuncs. It takes the keywords `out`, `dtype`, and with `out` also `where`."""

    def __init__(self, name: str, count: int, function: Callable[..., Array]) -> None:
        self.__name__, self.nin, self._function = name, count, function

    def __call__(
        self, *operands: ArrayLike, out: Any = None, where: ArrayLike = True, dtype: DTypeLike = None
    ) -> Result:
        if len(operands) != self.nin:
            raise TypeError(f"{self.__name__} takes {self.nin} operands, and is given {len(operands)}")
        out = out[0] if isinstance(out, tuple) else out
        if where is True:
            result = self._applied(operands, False, dtype)
        elif out is None:
            raise TypeError(f"{self.__name__} takes where= only with out=")
        else:
            result = _where_it_holds(self._function, dtype, where, out, *operands)
        return result if out is None else written(out, result)

    def as_operator(self, *operands: ArrayLike) -> Result:
        """Python's operators make a Python number of Python numbers, where a ufunc makes one of NumPy's."""
        return self._applied(operands, True, None)

    def outer(self, x: ArrayLike, y: ArrayLike) -> Result:
        return _outer(self._function, x, y)

    def _applied(self, operands: tuple[ArrayLike, ...], is_operator: bool, dtype: DTypeLike) -> Result:
        # A constant exponent decides how a power is computed, so it is no input.
        if self.__name__ == "power" and type(operands[1]) in NUMBERS and dtype is None:
            return _with_constant(self._function, is_operator, operands[1], operands[0])
        return _applied(self._function, is_operator, dtype, *operands)

    def __repr__(self) -> str:
        return f"<kronwave ufunc '{self.__name__}'>"


def ufunc(*originals: np.ufunc) -> Callable[[Callable[..., Array]], Ufunc]:
    """Makes a function of traced operands what NumPy's ufuncs call on an `Array`."""

    def register(function: Callable[..., Array]) -> Ufunc:
        own = Ufunc(originals[0].__name__, originals[0].nin, function)
        for original in originals:
            IMPLEMENTATIONS[original], IMPLEMENTATIONS[original, "outer"] = own, own.outer
            OPERATORS[original] = own.as_operator
        return own

    return register


def _result(function: Callable[..., Array], is_operator: bool, dtype: DTypeLike, operands: tuple[Any, ...]) -> Array:
    kind = None if dtype is None else kind_of_dtype(dtype)
    # For a comparison, the type is that of the result alone.
    if kind and not kind.is_bool:
        operands = tuple(converted(operand, _operand_kind(kind_of(operand), kind)) for operand in operands)
    is_weak = is_operator and all(kind_of(operand).is_weak for operand in operands)
    result = function(*operands)
    if kind and kind.code != result._kind.code:
        raise TypeError(f"this operation makes {result.dtype}, not {kind.dtype}; use astype")
    return fresh(result, result._kind._replace(is_weak=is_weak))


def _operand_kind(own: Kind, wanted: Kind) -> Kind:
    """`dtype=` never drops an imaginary part, though it may name the real result of a function such as `abs`."""
    if not own.is_complex:
        return wanted
    return wanted.complex if wanted.is_inexact else own


@operation
def _applied(function: Callable[..., Array], is_operator: bool, dtype: DTypeLike, *operands: ArrayLike) -> Array:
    return _result(function, is_operator, dtype, operands)


@operation
def _with_constant(function: Callable[..., Array], is_operator: bool, constant: object, x: ArrayLike) -> Array:
    return _result(function, is_operator, None, (x, constant))


@operation
def _where_it_holds(
    function: Callable[..., Array], dtype: DTypeLike, condition: ArrayLike, other: ArrayLike, *operands: ArrayLike
) -> Array:
    mask = truths(condition)
    harmless = [
        x if type(x) in NUMBERS else call("where", mask, as_array(x), converted(1, kind_of(x))) for x in operands
    ]
    kept = as_array(other)
    return call("where", mask, _like(_result(function, False, dtype, tuple(harmless)), kept._kind, None), kept)


@operation
def _outer(function: Callable[..., Array], x: ArrayLike, y: ArrayLike) -> Array:
    left, right = as_array(x), as_array(y)
    return function(left.reshape(left.shape + (1,) * right.ndim), right)


@operation
def _like(x: ArrayLike, kind: Kind, shape: tuple[int, ...] | None) -> Array:
    """A result in the type and the shape of the array that is to take it, under NumPy's rule `same_kind`."""
    if not _is_same_kind(own := kind_of(x), kind):
        raise TypeError(f"a result of {own.dtype} cannot be written to an array of {kind.dtype}; use astype")
    result = converted(x, kind)
    if shape is not None and np.broadcast_shapes(result.shape, shape) != shape:
        raise ShapeError(f"a result of the shape {result.shape} cannot be written to an array of {shape}")
    return result if shape is None else call("broadcast_to", result, shape)


def _is_same_kind(own: Kind, wanted: Kind) -> bool:
    if own.is_integer:
        return not wanted.is_bool
    if own.is_inexact and wanted.is_complex:
        return True
    return own.code == wanted.code or own.is_bool or (own.is_float and wanted.is_float)


def written(out: Any, result: Any) -> Any:
    """Carries out `out=`, which is also how NumPy does `host += array`."""
    if isinstance(out, Array):
        is_ready = isinstance(result, Array) and (result._kind.code, result.shape) == (out._kind.code, out.shape)
        value = result if is_ready else _like(result, out._kind, out.shape)
        out._update(lambda: IMPLEMENTATIONS[np.asarray](value, out.dtype))
    elif thread.trace is None:
        np.copyto(out, np.asarray(result))
    elif isinstance(out, np.ndarray):
        thread.trace.replace_host_array(out)
        return _like(result, kind_of(out), out.shape)
    else:
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    return out


IMPLEMENTATIONS["out"] = written
