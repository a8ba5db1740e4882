"""The exceptions and the warnings, and the line of the user's program that they name."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Sequence
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

__all__ = [
    "ConvergenceWarning", "DeviceError", "Error", "IntegerOverflowError", "InvalidValueWarning", "KronwaveWarning",
    "LinAlgWarning", "NonFiniteError", "OutOfRangeError", "PrecisionWarning", "ShapeError", "SingularError",
    "TracedError",
]  # fmt: skip

_LIBRARIES = tuple(os.path.dirname(file) + os.sep for file in (__file__, np.__file__))


class Source(NamedTuple):
    """A line of the user's program."""

    file: str
    line: int
    namespace: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"

    def warn(self, warning: Warning) -> None:
        module, shown = self.namespace.get("__name__", self.file), self.namespace.setdefault("__warningregistry__", {})
        warnings.warn_explicit(warning, type(warning), self.file, self.line, module, shown)


def calling_frame() -> FrameType:
    """The innermost frame that is outside this package and NumPy."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_LIBRARIES):
        frame = frame.f_back
    return frame


def calling_line() -> Source:
    frame = calling_frame()
    return Source(frame.f_code.co_filename, frame.f_lineno, frame.f_globals)


class Error(Exception):
    """The base of this package's own exceptions. `members` has the positions in a batch that one is about."""

    is_located = False

    def __init__(self, message: str, members: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.members = list(members)

    def locate(self) -> None:
        """Puts the caller's line before the message, unless that has a line already."""
        if not self.is_located:
            self.args, self.is_located = (f"{calling_line()}: {self}",), True


class SingularError(Error, np.linalg.LinAlgError):
    """A matrix has no inverse or no Cholesky factor, an equation has no unique solution, the iteration of `eigh` or
    `svd` has not converged, or a divisor mod m is no unit."""


class NonFiniteError(Error, np.linalg.LinAlgError, OverflowError):
    """A matrix operation was given NaN or an infinity, or a result of finite entries is out of range."""


class IntegerOverflowError(Error, ValueError, OverflowError):
    """An integer does not fit in 32 bits."""


class ShapeError(Error, np.linalg.LinAlgError):
    """The shapes do not suit an operation. Like every `LinAlgError`, it is a `ValueError`."""


class OutOfRangeError(Error, ValueError, IndexError):
    """An index does not suit its array."""


class TracedError(Error, TypeError):
    """Python needs the entries of an array that is being traced, and so has none yet."""


class DeviceError(Error, RuntimeError):
    """There is no adapter, or its driver has failed."""


class KronwaveWarning(RuntimeWarning):
    """The base of this package's warnings. `members` has the positions in a batch that one is about."""

    def __init__(self, message: str, members: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.members = list(members)


class ConvergenceWarning(KronwaveWarning):
    """A loop used up its steps while its condition still held."""


class LinAlgWarning(KronwaveWarning):
    """The result of a matrix operation may be inaccurate."""


class InvalidValueWarning(KronwaveWarning):
    """An elementwise operation made NaN of operands that were not NaN."""


class PrecisionWarning(KronwaveWarning):
    """The adapter has no float64, or integers have grown past what floats hold exactly."""
