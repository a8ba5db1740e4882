"""The graph that a thread's operations are being added to, in place of running."""

from __future__ import annotations

import dis
import re
import sys
import threading
import weakref
from collections.abc import Hashable
from types import FrameType
from typing import NamedTuple

import numpy as np

from . import _native
from ._device import context
from ._dtypes import HostArray, Kind
from ._errors import Source, TracedError, calling_frame, calling_line


def ignores_invalid() -> bool:
    return np.geterr()["invalid"] == "ignore"


class Scope:
    """A function or the body of a loop. An array can be changed only in the scope that made it."""

    __slots__ = ("graph",)

    def __init__(self, graph: _native.Graph) -> None:
        self.graph = graph


class Notice(NamedTuple):
    """A warning that a run may give. Without a source, it names the line that calls."""

    category: type[Warning]
    message: str
    source: Source | None

    def give(self) -> None:
        (self.source or calling_line()).warn(self.category(self.message))


class Trace:
    def __init__(self, has_lines: bool) -> None:
        self.context = context()
        self.graph = _native.Graph("float64" if self.context.adapter.f64 else "float32")
        self.scope = Scope(self.graph)
        # The arrays for the placeholders that follow those of the arguments.
        self.constants: list[_native.Buffer] = []
        self.lines = Lines()
        # Whether the function itself ignores new NaNs. What its caller does is looked at in each call.
        self.ignores_invalid, self._caller_ignores = False, ignores_invalid()
        # The bytes of the host arrays among the constants.
        self.uploaded = 0
        # Scalar truth values, each with the warning for a run in which it holds.
        self.doubts: list[tuple[_native.Value, Notice]] = []
        # The warnings for every run.
        self.notices: list[Notice] = []
        self.outermost = self.scope
        self._has_lines = has_lines
        self._captured: dict[Hashable, _native.Value] = {}
        self._outdated: list[_OutdatedArray] = []

    def at_calling_line(self) -> _native.Graph:
        """The graph, which is told where the next operation stands."""
        if self._has_lines:
            self.graph.set_line(self.lines.number(calling_line()))
            self.ignores_invalid |= ignores_invalid() and not self._caller_ignores
        return self.graph

    def warn(self, warning: Warning) -> None:
        """Has each run give a warning. It is given once, however often the body of a loop is traced."""
        if (notice := self._notice(warning)) not in self.notices:
            self.notices.append(notice)

    def warn_if(self, condition: _native.Value, warning: Warning) -> None:
        self.doubts.append((condition, self._notice(warning)))

    def _notice(self, warning: Warning) -> Notice:
        return Notice(type(warning), str(warning), calling_line() if self._has_lines else None)

    def captured(self, entries: _native.Buffer | HostArray, kind: Kind, shape: tuple[int, ...]) -> _native.Value:
        """An array that is no argument, with the entries that it has now."""
        key = entries if isinstance(entries, _native.Buffer) else (kind.code, shape, entries.tobytes())
        if key not in self._captured:
            if not isinstance(entries, _native.Buffer):
                self.uploaded += entries.nbytes
                entries = self.context.device.upload(kind.code, entries)
            self._captured[key] = self.graph.placeholder(kind.code, shape, None)[0]
            self.constants.append(entries)
        return self._captured[key]

    def replace_host_array(self, array: HostArray) -> None:
        self._outdated.append(_OutdatedArray(array))

    def check_host_arrays(self) -> None:
        outdated, self._outdated = self._outdated, []
        for array in outdated:
            if not array.went_at_once:
                raise TracedError(
                    f"a traced value was written to a NumPy array at {array.source}, which cannot hold it; make that "
                    "array with kw.zeros, kw.asarray or np.zeros_like(x)"
                )


class _OutdatedArray:
    """After `total += traced` the name has a traced array, and the host array that it had is out of date. That is
    harmless only if the same statement drops the last reference to it."""

    def __init__(self, array: HostArray) -> None:
        while isinstance(array.base, np.ndarray):
            array = array.base
        self.source, self.went_at_once = calling_line(), False
        frame = calling_frame()
        statement = _rest_of_statement(frame)

        def note(_: object) -> None:
            self.went_at_once = sys._getframe(1) is frame and frame.f_lasti in statement

        self._reference = weakref.ref(array, note)


def _rest_of_statement(frame: FrameType) -> range:
    """The offsets in the bytecode from a running in-place operator to the store of its result. A call has none."""
    running, *later = (own for own in dis.get_instructions(frame.f_code) if own.offset >= frame.f_lasti)
    if not (running.opname.startswith("INPLACE_") or (running.opname == "BINARY_OP" and running.argrepr.endswith("="))):
        return range(0)
    return range(running.offset + 1, next(own.offset for own in later if own.opname.startswith("STORE_")) + 1)


class Lines:
    """The lines of the user's program that a graph has operations from. It knows each by its position here."""

    def __init__(self) -> None:
        self.sources: list[Source] = []
        self._numbers: dict[tuple[str, int], int] = {}

    def number(self, source: Source) -> int:
        number = self._numbers.setdefault(source[:2], len(self.sources))
        if number == len(self.sources):
            self.sources.append(source)
        return number

    def spelled_out(self, message: str) -> str:
        return re.sub(r"\bline (\d+)", lambda match: str(self.sources[int(match[1])]), message)


class _Thread(threading.local):
    trace: Trace | None = None


thread = _Thread()


def current_trace() -> Trace:
    """The trace, for code that runs only within one."""
    assert thread.trace is not None
    return thread.trace
