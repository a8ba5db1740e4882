"""Residues mod 2 to and from the bytes of NumPy's `packbits`."""

from __future__ import annotations

import operator

import numpy as np
import numpy.typing as npt

from . import _native
from ._array import Array, ArrayLike
from ._creation import asarray
from ._device import context
from ._dtypes import Kind, Mod
from ._errors import ShapeError, TracedError

__all__ = ["from_packbits", "packbits"]


def from_packbits(bytes: npt.ArrayLike, columns: int) -> Array:
    """The array mod 2 whose rows of so many entries `np.packbits(x, axis=-1)` made these bytes of.

    >>> kw.from_packbits(np.uint8([[0b10100000]]), 3)
    Array([[1, 0, 1]], dtype=Mod(2))
    """
    packed, columns = np.asarray(bytes), operator.index(columns)
    if packed.dtype != np.uint8:
        raise TypeError(f"packed bits are an array of uint8, not of {packed.dtype}")
    if columns < 0 or packed.shape[-1:] != (-(-columns // 8),):
        raise ShapeError(f"rows of {columns} bits do not make bytes of the shape {packed.shape}")
    shape = (*packed.shape[:-1], columns)
    return Array(context().device.upload_bits(packed.ravel(), shape), Kind(2), shape)


def packbits(x: ArrayLike) -> npt.NDArray[np.uint8]:
    """The bytes of `np.packbits(x, axis=-1)` for an array mod 2, on the host.

    >>> kw.packbits(kw.asarray([[1, 0, 1]], dtype=kw.Mod(2)))
    array([[160]], dtype=uint8)
    """
    if isinstance(x, Array) and x.dtype != Mod(2):
        raise TypeError(f"packbits takes an array of Mod(2), not of {x.dtype}")
    bits = asarray(x, Mod(2))
    if not isinstance(buffer := bits._current(), _native.Buffer):
        raise TracedError("packbits copies to the host; call it on the result of the jitted function")
    *leading, columns = bits.shape or (1,)
    return buffer.packbits().reshape(*leading, -(-columns // 8))
