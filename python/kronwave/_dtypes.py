"""Element types, NumPy's rules for mixing them, and host arrays in the form that the device takes."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from ._device import context
from ._errors import IntegerOverflowError, PrecisionWarning, calling_line
from ._native import field_polynomial

HostArray: TypeAlias = npt.NDArray[Any]
# NumPy's name for a type, a modulus, or the order and the polynomial of a binary field.
Code: TypeAlias = str | int | tuple[int, int]
MAX_AXES = 32
# It equals int32, but keeps `dtype=x.dtype` from making an array that wraps of one that does not.
_WIDE_DTYPE = np.dtype("int32", metadata={"wide": True})
_COMPLEX_OF: dict[Code, str] = {"float32": "complex64", "float64": "complex128"}
_REAL_OF: dict[Code, str] = {"complex64": "float32", "complex128": "float64"}


class Mod:
    """The dtype of the integers mod m, for m from 2 to 2**64. On the host they are `uint32`, or `uint64` above 2**32.

    >>> x = kw.asarray([[3, 3], [2, 5]], dtype=kw.Mod(26))
    >>> np.linalg.inv(x)
    Array([[15, 17],
           [20,  9]], dtype=Mod(26))
    """

    __slots__ = ("_modulus",)

    def __init__(self, modulus: int) -> None:
        self._modulus = operator.index(modulus)
        if not 2 <= self._modulus <= 2**64:
            raise ValueError("a modulus is an integer from 2 to 2**64")

    @property
    def modulus(self) -> int:
        return self._modulus

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mod) and other._modulus == self._modulus

    def __hash__(self) -> int:
        return hash(self._modulus)

    def __repr__(self) -> str:
        return f"Mod({self._modulus})"


class GF:
    """The dtype of the field GF(2**k), for k up to 16. An element is the integer whose bits are its coefficients, and
    is `uint32` on the host. `poly` is an irreducible polynomial of degree k, and Conway's if it is left out.

    >>> kw.asarray([0x57], dtype=kw.GF(2**8, poly=0x11B)) * 0x83
    Array([193], dtype=GF(2**8, poly=0x11b))
    """

    __slots__ = ("_order", "_poly")

    def __init__(self, order: int, poly: int | None = None) -> None:
        self._order = operator.index(order)
        if not (0 <= self._order < 2**64 and (poly is None or 0 <= operator.index(poly) < 2**64)):
            raise ValueError("a field has the order 2**k for k from 1 to 16, and a polynomial of degree k")
        self._poly = field_polynomial(self._order, poly)

    @property
    def order(self) -> int:
        return self._order

    @property
    def poly(self) -> int:
        return self._poly

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GF) and other._poly == self._poly

    def __hash__(self) -> int:
        return hash((self._order, self._poly))

    def __repr__(self) -> str:
        return f"GF(2**{self._order.bit_length() - 1}, poly={self._poly:#x})"


DTypeLike: TypeAlias = npt.DTypeLike | Mod | GF | None


class Kind(NamedTuple):
    """An element type, with what NumPy's rules need to know besides."""

    code: Code
    # It stands for a Python number, which takes the type of the arrays that it meets.
    is_weak: bool = False
    # It stands for an integer of more than 32 bits, so a result that would wrap is refused.
    is_wide: bool = False

    @property
    def is_exact(self) -> bool:
        """Whether it is that of residues or of a binary field."""
        return not isinstance(self.code, str)

    @property
    def has_two_words(self) -> bool:
        """Whether it is that of residues that are `uint64` on the host."""
        return isinstance(self.code, int) and self.code > 2**32

    @property
    def is_float(self) -> bool:
        """Whether it is a real float."""
        return self.code in _COMPLEX_OF

    @property
    def is_complex(self) -> bool:
        return self.code in _REAL_OF

    @property
    def is_inexact(self) -> bool:
        return self.is_float or self.is_complex

    @property
    def is_integer(self) -> bool:
        return self.code == "int32"

    @property
    def is_bool(self) -> bool:
        return self.code == "bool"

    @property
    def drops_imaginary(self) -> bool:
        """Whether a complex number that is cast to it loses its imaginary part."""
        return not self.is_complex and not self.is_bool

    @property
    def strong(self) -> Kind:
        return self._replace(is_weak=False) if self.is_weak else self

    @property
    def real(self) -> Kind:
        """The kind of its real part."""
        return self._replace(code=_REAL_OF[self.code]) if self.is_complex else self

    @property
    def complex(self) -> Kind:
        """The complex kind that has the precision of an inexact one."""
        return self._replace(code=_COMPLEX_OF[self.real.code])

    @property
    def dtype(self) -> np.dtype[Any] | Mod | GF:
        if isinstance(self.code, tuple):
            return GF(*self.code)
        return Mod(self.code) if isinstance(self.code, int) else _WIDE_DTYPE if self.is_wide else np.dtype(self.code)


BOOL, INT32, FLOAT32, FLOAT64 = Kind("bool"), Kind("int32"), Kind("float32"), Kind("float64")
WIDE, WEAK_INT = Kind("int32", is_wide=True), Kind("int32", is_weak=True, is_wide=True)


def double() -> Kind:
    """float64, or float32 with one warning if the adapter has nothing wider."""
    own = context()
    if own.adapter.f64:
        return FLOAT64
    if not own.has_warned_of_f64:
        own.has_warned_of_f64 = True
        message = f"{own.adapter.name} offers no float64, so float32 takes its place, and complex64 that of complex128"
        calling_line().warn(PrecisionWarning(message))
    return FLOAT32


def kind_of_number(number: complex) -> Kind:
    if isinstance(number, complex):
        return kind_of_number(0.0).complex
    if isinstance(number, bool):
        return Kind("bool", is_weak=True)
    return WEAK_INT if isinstance(number, int) else Kind("float64" if context().adapter.f64 else "float32", True)


def kind_of_dtype(dtype: DTypeLike) -> Kind:
    if isinstance(dtype, Mod):
        return Kind(dtype.modulus)
    if isinstance(dtype, GF):
        return Kind((dtype.order, dtype.poly))
    own = np.dtype(dtype)
    match own.kind, own.itemsize:
        case "f", 2 | 4:
            return FLOAT32
        case "f", 8:
            return double()
        case "c", 8:
            return FLOAT32.complex
        case "c", 16:
            return double().complex
        case "i", 4 if own.metadata != _WIDE_DTYPE.metadata:
            return INT32
        case "i" | "u", _:
            return WIDE
        case "b", _:
            return BOOL
    raise TypeError(
        f"kronwave has no {own}; its types are float32, float64, complex64, complex128, bool, int32, Mod and GF"
    )


def kind_of_host(array: HostArray) -> Kind:
    if array.dtype != object:
        return kind_of_dtype(array.dtype)
    if all(isinstance(entry, int | np.integer) for entry in array.flat):
        return WIDE
    if all(isinstance(entry, int | float | np.integer | np.floating) for entry in array.flat):
        return double()
    if all(isinstance(entry, int | float | complex | np.number) for entry in array.flat):
        return double().complex
    raise TypeError("the entries of an array must be numbers or truth values")


def promoted_kind(kinds: Sequence[Kind]) -> Kind:
    """The type in which these meet."""
    rings = {kind for kind in kinds if kind.is_exact}
    if rings:
        if clash := [kind for kind in kinds if kind.is_inexact] or list(rings)[1:]:
            ring = next(iter(rings)).dtype
            raise TypeError(f"{ring} cannot be mixed with {clash[0].dtype}; convert one of them with astype")
        return rings.pop()
    if any(kind.is_complex for kind in kinds):
        return promoted_kind([kind.real for kind in kinds]).complex
    strong = [kind for kind in kinds if not kind.is_weak]
    if not strong:
        return max(kinds, key=lambda kind: (kind.is_float, kind.is_integer))
    if FLOAT32 in strong and all(kind in (FLOAT32, BOOL) for kind in strong):
        return FLOAT32
    if any(kind.is_float for kind in kinds):
        return double()
    if INT32 in strong and WIDE not in strong:
        return INT32
    return WIDE if any(kind.is_integer for kind in kinds) else BOOL


def number_kind(kind: Kind) -> Kind:
    """The type in which integers and truth values take part in work that needs floats or residues."""
    if kind.is_inexact or kind.is_exact:
        return kind
    return kind_of_number(0.0) if kind.is_weak else double()


def discarding_imaginary(wanted: Kind, is_python_number: bool) -> Warning:
    """NumPy's warning for a cast of complex numbers to a real type. As in NumPy, Python's own are refused."""
    if is_python_number or wanted.is_exact:
        raise TypeError(f"a complex number cannot become {wanted.dtype}; take its real part or its absolute value")
    return np.exceptions.ComplexWarning("Casting complex values to real discards the imaginary part")


def host_array(entries: object) -> HostArray:
    """As `np.asarray`, but Python's integers never become floats, and a mask is not dropped."""
    if type(entries) is np.ndarray:
        return entries
    if isinstance(entries, np.ndarray) and hasattr(entries, "mask"):
        raise TypeError("kronwave has no masked arrays; use filled() first")
    array = np.asarray(entries)
    if array.dtype.kind == "f" and isinstance(entries, list | tuple) and (abs(array) >= float(2**53)).any():
        return np.array(entries, dtype=object)
    return array


def as_kind(array: HostArray, kind: Kind) -> HostArray:
    """An array as the device takes this type: converted, aligned, contiguous and in the machine's byte order."""
    if array.ndim > MAX_AXES:
        raise ValueError(f"an array has at most {MAX_AXES} axes, and this has {array.ndim}")
    if array.dtype.kind not in "fciub":
        kind_of_host(array)
    if isinstance(kind.code, int):
        array = _residues(array, kind.code)
    elif isinstance(kind.code, tuple):
        array = _field_elements(array, kind.code[0])
    elif kind.is_bool:
        # A byte of NumPy's truth values may be anything.
        array = np.asarray(array.view(np.uint8) if array.dtype == bool else array) != 0
    elif array.dtype != kind.code:
        array = _integers(array) if kind.is_integer else _floats(array, kind.code)
    array = np.asarray(array, order="C")
    # NumPy calls every empty array aligned.
    return array if array.flags.aligned and array.size else array.copy()


def _integers(array: HostArray) -> HostArray:
    low, high = (np.asarray(end).item() for end in (array.min(), array.max())) if array.size else (0, 0)
    if not -(2**31) - 1 < low <= high < 2**31:
        raise IntegerOverflowError(
            "these integers do not fit in int32; convert them to floats, or compute exactly with dtype=kw.Mod(m)"
        )
    return array.astype(np.int32, order="C")


def _floats(array: HostArray, name: str) -> HostArray:
    try:
        with np.errstate(over="raise"):
            return array.astype(name, order="C")
    except (FloatingPointError, OverflowError):
        raise ValueError(f"an entry is too large for {name}; scale the data") from None


def _residues(array: HostArray, modulus: int) -> HostArray:
    """The library reduces entries of the host's type for itself."""
    host = np.uint32 if modulus <= 2**32 else np.uint64
    if array.dtype == object:
        return np.array([entry % modulus for entry in _whole_numbers(array)], host).reshape(array.shape)
    if array.dtype.kind == "f":
        _check_whole(array)
    elif np.can_cast(array.dtype, host):
        return array.astype(host, order="C", copy=False)
    wide = array.astype(np.uint64 if array.dtype.kind == "u" else np.int64, copy=False)
    if modulus < 2**63:
        return np.asarray(wide % modulus).astype(host)
    # No magnitude passes the modulus, so adding that once is enough, and the sum may wrap.
    words = wide.astype(np.uint64)
    return np.add(words, np.uint64(modulus % 2**64), out=words, where=wide < 0)


def _field_elements(array: HostArray, order: int) -> HostArray:
    if array.dtype == object:
        array = np.array(_whole_numbers(array), object).reshape(array.shape)
    elif array.dtype.kind == "f":
        _check_whole(array)
    for end in (array.min(), array.max()) if array.size else ():
        if not 0 <= int(end) < order:
            raise ValueError(f"{int(end)} is not an element of the field; those are from 0 to {order - 1}")
    return array.astype(np.uint32, order="C", copy=False)


def _whole_numbers(objects: HostArray) -> list[int]:
    _check_whole(np.array([entry for entry in objects.flat if isinstance(entry, float | np.floating)], float))
    return [int(entry) for entry in objects.flat]


def _check_whole(floats: HostArray) -> None:
    exact = min(2.0 ** (np.finfo(floats.dtype).nmant + 1), 2.0**63)
    if not ((floats == np.floor(floats)) & (abs(floats) < exact)).all():
        raise ValueError(
            "residues are made of integers, and these floats are fractions, or so large that they are rounded"
        )
