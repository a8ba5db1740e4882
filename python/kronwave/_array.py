"""The array that users see. Its methods are NumPy's functions, which come back here to find their implementations."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt

from . import _native
from ._dtypes import DTypeLike, HostArray
from ._errors import TracedError
from ._storage import Storage

F = TypeVar("F", bound=Callable[..., Any])
Axes: TypeAlias = int | Sequence[int] | None
# An `Array` if any argument was one, and otherwise a NumPy array or scalar.
Result: TypeAlias = Any

# By NumPy's function or ufunc, or by Python's operator.
IMPLEMENTATIONS: dict[object, Any] = {}
# By ufunc. An operator differs from its ufunc in what it makes of Python's numbers.
OPERATORS: dict[np.ufunc, Callable[..., Any]] = {}

_HOST_ADVICE = (
    "a traced array has no entries yet, so it cannot become a NumPy array or a number, or be written into one. In "
    "place of np.asarray, np.array, np.zeros and math's functions, use kw.asarray, kw.array, kw.zeros and NumPy's "
    "ufuncs"
)
_BRANCH_ADVICE = (
    "Python's if, while, and, or, max and min cannot look at a traced value, which has no entries yet; use np.where to "
    "choose, and kw.while_loop to repeat. A float argument is traced too, and an int is not"
)


def implements(*functions: object) -> Callable[[F], F]:
    """Makes a function what NumPy's calls on an `Array`."""

    def register(own: F) -> F:
        IMPLEMENTATIONS.update(dict.fromkeys(functions, own))
        own.__doc__ = own.__doc__ or f"As NumPy's `{own.__name__}`, on the device."
        return own

    return register


def _is_foreign(other: object) -> bool:
    """Whether it is nothing that could become an array, so that its own operators are to be tried."""
    if isinstance(other, Array | int | float | complex | np.ndarray | np.generic | list | tuple | range):
        return False
    return not hasattr(other, "__array__") or getattr(other, "__array_ufunc__", True) is None


def _repeats(count: Array, other: object) -> bool:
    """Whether a product is Python's repetition of a sequence, as it is for one of NumPy's integers."""
    return not count._shape and count._kind.is_integer and isinstance(other, list | tuple)


def _unary(ufunc: np.ufunc) -> Callable[[Array], Array]:
    def method(self: Array) -> Array:
        result: Array = OPERATORS[ufunc](self)
        return result

    return method


def _binary(ufunc: np.ufunc, is_reflected: bool = False) -> Callable[[Array, ArrayLike], Array]:
    def method(self: Array, other: ArrayLike) -> Any:
        if _is_foreign(other) or (ufunc is np.multiply and _repeats(self, other)):
            return NotImplemented
        return OPERATORS[ufunc](*((other, self) if is_reflected else (self, other)))

    return method


def _in_place(ufunc: np.ufunc) -> Callable[[Array, ArrayLike], Array]:
    def method(self: Array, other: ArrayLike) -> Any:
        # An array of no axes stands for one of NumPy's scalars, which never change.
        if not self._shape or _is_foreign(other):
            return NotImplemented
        return IMPLEMENTATIONS[ufunc](self, other, out=self)

    return method


def _method(function: Callable[..., Any]) -> Callable[..., Array]:
    def method(self: Array, *arguments: Any, **keywords: Any) -> Array:
        result: Array = _called(function, (self, *arguments), keywords)
        return result

    method.__name__, method.__doc__ = function.__name__, f"As NumPy's `{function.__name__}` of this array."
    return method


def _called(function: Callable[..., Any], arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
    if function not in IMPLEMENTATIONS:
        raise TypeError(_lacking(f"{function.__module__}.{function.__name__}"))
    # With like=, NumPy passes its own defaults on.
    if keywords.get("device", "") is None:
        del keywords["device"]
    out = keywords.pop("out", None)
    result = IMPLEMENTATIONS[function](*arguments, **keywords)
    return result if out is None else IMPLEMENTATIONS["out"](out, result)


def _lacking(name: str) -> str:
    return f"kronwave has no {name}; to compute it on the CPU, read the array with np.asarray(x) outside kw.jit"


class _LackingAttribute(AttributeError, TypeError):
    """It is an `AttributeError` for the sake of `hasattr`."""


class Array(Storage):
    """An array on the device, which behaves as NumPy's does. Make one with `asarray`, and read it with `np.asarray`.

    >>> x = kw.asarray([[1.0, 2.0], [3.0, 4.0]], dtype="float32")
    >>> x[0] += 1
    >>> np.exp(x - x).sum(-1) @ x
    Array([10., 14.], dtype=float32)
    """

    __slots__ = ()
    __module__ = "kronwave"

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> Any:
        """A NumPy dtype, a `Mod` or a `GF`."""
        return self._kind.dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def itemsize(self) -> int:
        """The bytes of an entry on the host."""
        return 4 << self._kind.has_two_words if self._kind.is_exact else np.dtype(self.dtype).itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def T(self) -> Array:
        return self.transpose()

    @property
    def mT(self) -> Array:
        return _method(np.matrix_transpose)(self)

    @property
    def real(self) -> Array:
        """A view of the real parts."""
        return _method(np.real)(self)

    @real.setter
    def real(self, value: ArrayLike) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Array:
        """A view of the imaginary parts. For a real array it is read-only."""
        return _method(np.imag)(self)

    @imag.setter
    def imag(self, value: ArrayLike) -> None:
        if not self._kind.is_complex:
            raise TypeError(f"an array of {self.dtype} has no imaginary part to set")
        self.imag[...] = value

    @property
    def flat(self) -> Array:
        """A view of all entries in row-major order."""
        view: Array = IMPLEMENTATIONS["flat"](self)
        return view

    def reshape(self, *shape: Any, order: str = "C") -> Array:
        return _method(np.reshape)(self, shape[0] if len(shape) == 1 else shape, order=order)

    def transpose(self, *axes: Any) -> Array:
        return _method(np.transpose)(self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self, order: str = "C") -> Array:
        return self.ravel(order).copy()

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Array:
        return _method(np.astype)(self, dtype, copy=copy)

    def fill(self, value: ArrayLike) -> None:
        self[...] = value

    def conj(self) -> Array:
        return _unary(np.conjugate)(self) if self._kind.is_complex else self

    def item(self, *index: int) -> Any:
        return self.__array__().item(*index)

    def tolist(self) -> Any:
        return self.__array__().tolist()

    conjugate = conj
    copy, ravel, squeeze, swapaxes = _method(np.copy), _method(np.ravel), _method(np.squeeze), _method(np.swapaxes)
    sum, prod, mean, trace = _method(np.sum), _method(np.prod), _method(np.mean), _method(np.trace)
    max, min, argmax, argmin = _method(np.max), _method(np.min), _method(np.argmax), _method(np.argmin)
    any, all, var, std = _method(np.any), _method(np.all), _method(np.var), _method(np.std)
    cumsum, cumprod, clip, round = _method(np.cumsum), _method(np.cumprod), _method(np.clip), _method(np.round)
    dot, diagonal, take, repeat = _method(np.dot), _method(np.diagonal), _method(np.take), _method(np.repeat)

    __neg__, __pos__, __abs__ = _unary(np.negative), _unary(np.positive), _unary(np.absolute)
    __invert__ = _unary(np.invert)
    __lt__, __le__ = _binary(np.less), _binary(np.less_equal)
    __gt__, __ge__ = _binary(np.greater), _binary(np.greater_equal)
    __eq__, __ne__ = _binary(np.equal), _binary(np.not_equal)  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]
    __add__, __radd__, __iadd__ = _binary(np.add), _binary(np.add, True), _in_place(np.add)
    __sub__, __rsub__, __isub__ = _binary(np.subtract), _binary(np.subtract, True), _in_place(np.subtract)
    __mul__, __rmul__, __imul__ = _binary(np.multiply), _binary(np.multiply, True), _in_place(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _binary(np.divide), _binary(np.divide, True), _in_place(np.divide)
    __floordiv__, __rfloordiv__ = _binary(np.floor_divide), _binary(np.floor_divide, True)
    __ifloordiv__ = _in_place(np.floor_divide)
    __mod__, __rmod__, __imod__ = _binary(np.remainder), _binary(np.remainder, True), _in_place(np.remainder)
    __pow__, __rpow__, __ipow__ = _binary(np.power), _binary(np.power, True), _in_place(np.power)
    __matmul__, __rmatmul__, __imatmul__ = _binary(np.matmul), _binary(np.matmul, True), _in_place(np.matmul)
    __and__, __rand__, __iand__ = _binary(np.bitwise_and), _binary(np.bitwise_and, True), _in_place(np.bitwise_and)
    __or__, __ror__, __ior__ = _binary(np.bitwise_or), _binary(np.bitwise_or, True), _in_place(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _binary(np.bitwise_xor), _binary(np.bitwise_xor, True), _in_place(np.bitwise_xor)

    def __divmod__(self, other: ArrayLike) -> tuple[Array, Array]:
        return self // other, self % other

    def __round__(self, digits: int | None = None) -> Array:
        if digits is None and self._kind.is_complex:
            raise TypeError("a complex number cannot be rounded to an integer; use np.round")
        result = self.round().astype(int) if digits is None else self.round(digits)
        result._kind = result._kind._replace(is_weak=self._kind.is_weak)
        return result

    def __getitem__(self, index: Any) -> Array:
        picked: Array = IMPLEMENTATIONS[operator.getitem](self, index)
        return picked

    def __setitem__(self, index: Any, value: ArrayLike) -> None:
        IMPLEMENTATIONS[operator.setitem](self, index, value)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array of no axes has no length")
        return self._shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[position] for position in range(len(self)))

    def __contains__(self, value: ArrayLike) -> bool:
        return bool((self == value).any())

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and hasattr(np.ndarray, name):
            raise _LackingAttribute(_lacking(f"ndarray.{name}"))
        raise AttributeError(f"'Array' object has no attribute '{name}'")

    def __array_function__(
        self, function: Callable[..., Any], types: Collection[type], arguments: Sequence[Any], keywords: dict[str, Any]
    ) -> Any:
        return _called(function, arguments, dict(keywords))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **keywords: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        function = IMPLEMENTATIONS.get(ufunc if method == "__call__" else (ufunc, method))
        if function is None:
            raise TypeError(_lacking(name))
        return function(*operands, **keywords)

    def _read(self, advice: str) -> HostArray:
        if self._scope is None and isinstance(buffer := self._current(), _native.Buffer):
            return buffer.read()
        error = TracedError(advice)
        error.locate()
        raise error

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        if copy is False:
            raise ValueError("an array on the device cannot be read without a copy")
        return np.asarray(self._read(_HOST_ADVICE), dtype)

    def _only_entry(self, advice: str) -> Any:
        if self._scope is None and self.size != 1:
            raise TypeError(f"only an array of one entry can become a number, and this has {self.size}")
        return self._read(advice).item()

    def __bool__(self) -> bool:
        if self._scope is None and self.size != 1:
            raise ValueError(f"the truth value of an array of {self.size} entries is ambiguous; use any() or all()")
        return bool(self._only_entry(_BRANCH_ADVICE))

    def __float__(self) -> float:
        return float(self._only_entry(_HOST_ADVICE))

    def __complex__(self) -> complex:
        return complex(self._only_entry(_HOST_ADVICE))

    def __int__(self) -> int:
        return int(self._only_entry(_HOST_ADVICE))

    def __index__(self) -> int:
        if self._shape or not self._kind.is_integer:
            raise TypeError("only an integer array of no axes can be an index into a host array, or a size")
        advice = "a traced integer cannot be a size, a bound of a slice, or an index into a list or a NumPy array"
        return int(self._only_entry(f"{advice}; write kw.asarray(a)[i], or np.take(a, i + kw.arange(n)) for a window"))

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return IMPLEMENTATIONS[np.asarray], (self.__array__(), self.dtype)

    def __format__(self, spec: str) -> str:
        return format(self.__array__(), spec) if spec else str(self)

    def __str__(self) -> str:
        if self._scope is not None:
            return repr(self)
        return self._text() if self._shape else str(self.__array__())

    def __repr__(self) -> str:
        if self._scope is not None:
            return f"Array(<traced>, shape={self._shape}, dtype={self.dtype})"
        is_hidden = self.size > np.get_printoptions()["threshold"] or (self.size == 0 and self.ndim > 1)
        shape = f", shape={self._shape}" if is_hidden else ""
        return f"Array({self._text(separator=', ', prefix='Array(', suffix=',')}{shape}, dtype={self.dtype})"

    def _text(self, **layout: Any) -> str:
        """Of a large array, only the corners that are printed are read."""
        options = np.get_printoptions()
        if self.size <= options["threshold"]:
            return np.array2string(self.__array__(), **layout)
        corners, edge = self, options["edgeitems"]
        for axis, length in enumerate(self._shape):
            if length > 2 * edge + 1:
                corners = corners.take(np.r_[: edge + 1, -edge:0], axis)
        return np.array2string(corners.__array__(), threshold=0, **layout)


ArrayLike: TypeAlias = Array | npt.ArrayLike | Sequence[Any]
# The same, but integers become floats.
Matrices: TypeAlias = ArrayLike
