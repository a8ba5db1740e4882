"""Traces a function once, and runs what that gives."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _errors, _native, _trees
from ._array import Array
from ._dtypes import HostArray, Kind
from ._errors import Error, LinAlgWarning, NonFiniteError, TracedError, calling_line
from ._primitives import as_array, value_of
from ._trace import Trace, ignores_invalid, thread

# A program of at most so many bytes always keeps its buffers for the next call.
SMALL = 1 << 20


class Report(NamedTuple):
    """What a call took. `failed` has the positions in their batch of the members that `errors="nan"` let pass."""

    submissions: int
    dispatches: int
    device_ms: float
    device_bytes: int
    failed: list[int]


class _LastCall(threading.local):
    figures: tuple[int, int, float, int, list[int]] = (0, 0, 0.0, 0, [])


_last_call = _LastCall()


def keep_figures(figures: tuple[int, int, float, int, list[int]]) -> None:
    _last_call.figures = figures


def last_report() -> Report:
    """The figures of this thread's last call on the device. They are zero if it failed, or if there was none.

    >>> _ = kw.matmul(np.eye(2, dtype="float32"), np.ones(2, dtype="float32"))
    >>> kw.last_report().submissions
    1
    """
    return Report(*_last_call.figures)


class Output:
    """Stands for an array in the results of a traced function."""

    __slots__ = ("kind", "position", "shape")

    def __init__(self, position: int, kind: Kind, shape: tuple[int, ...]) -> None:
        self.position, self.kind, self.shape = position, kind, shape


class Traced:
    """The graph of a function. `body` is called within the trace, and makes the placeholders for its arguments."""

    def __init__(self, body: Callable[[Trace], Any], has_lines: bool) -> None:
        self.trace = Trace(has_lines)
        self.values: list[_native.Value] = []
        outer, thread.trace = thread.trace, self.trace
        try:
            results = body(self.trace)
            self.trace.check_host_arrays()
            self.results = _trees.mapped(self._output, results)
        except ValueError as error:
            # NumPy puts its own error over ours when it tries to store a traced scalar.
            if isinstance(error.__cause__, TracedError):
                raise error.__cause__ from None
            raise
        finally:
            thread.trace = outer

    def _output(self, leaf: Any) -> Any:
        if leaf is None or type(leaf) in (bool, int, float, complex, str):
            return leaf
        if not isinstance(leaf, Array | np.ndarray | np.generic):
            raise TypeError(f"results are arrays, or tuples, lists and dicts of them, not {type(leaf).__name__}")
        array = as_array(leaf)
        self.values.append(value_of(array))
        return Output(len(self.values) - 1, array._kind, array._shape)

    def explain(self, force: bool) -> str:
        return self.trace.context.device.explain(self.trace.graph, self.values, force)


class Program:
    """A compiled function. With `force` a failed member becomes NaN. If it `stays_loaded`, it keeps large buffers
    too."""

    def __init__(self, traced: Traced, force: bool, stays_loaded: bool) -> None:
        trace = traced.trace
        self._context, self._constants, self._lines = trace.context, trace.constants, trace.lines
        self._results, self._stays_loaded = traced.results, stays_loaded
        self._is_exact = any(isinstance(leaf, Output) and leaf.kind.is_exact for leaf in _trees.leaves(self._results))
        self._ignores_invalid, self._doubts = trace.ignores_invalid, [doubt[1] for doubt in trace.doubts]
        self._notices = trace.notices
        self._values = traced.values + [doubt[0] for doubt in trace.doubts]
        self._native = trace.context.device.compile(trace.graph, self._values, force)
        self._graph_to_spare = trace.graph if force else None

    def run(self, inputs: Sequence[_native.Buffer | HostArray], on_device: bool) -> Any:
        _last_call.figures = _LastCall.figures
        try:
            arrays, figures, doubts = self._run([*inputs, *self._constants], not on_device)
        except BaseException as error:
            self._native.unload()
            self._name_line(error)
            raise
        _last_call.figures = figures
        if figures[3] > SMALL:
            if self._stays_loaded:
                self._context.keep_loaded(self._native, figures[3])
            else:
                self._native.unload()
        if doubts or figures[4] or self._doubts or self._notices:
            self._warn(doubts, figures[4], arrays)

        def filled(leaf: Any) -> Any:
            if type(leaf) is not Output:
                return leaf
            array = arrays[leaf.position]
            if on_device:
                return Array(array, leaf.kind, leaf.shape)
            return array if leaf.shape else array[()]

        return filled(self._results) if type(self._results) is Output else _trees.mapped(filled, self._results)

    def _run(self, inputs: Sequence[_native.Buffer | HostArray], to_host: bool) -> Any:
        native = self._native
        try:
            return native.run(inputs, to_host)
        except MemoryError:
            self._context.release_memory()
        except NonFiniteError:
            # Sparing such members slows every matrix operation, so it starts only when there is one.
            if graph := self._graph_to_spare:
                graph.spare_non_finite()
                self._native, self._graph_to_spare = self._context.device.compile(graph, self._values, True), None
            elif native is self._native:
                raise
        return self._native.run(inputs, to_host)

    def _warn(self, doubts: list[tuple[str, str, int | None, list[int]]], failed: list[int], arrays: list[Any]) -> None:
        for notice in self._notices:
            notice.give()
        for name, message, line, members in doubts:
            if name != "InvalidValueWarning" or not (self._ignores_invalid or ignores_invalid()):
                source = calling_line() if line is None else self._lines.sources[line]
                source.warn(getattr(_errors, name)(self._lines.spelled_out(message), members))
        for notice, holds in zip(self._doubts, arrays[len(arrays) - len(self._doubts) :], strict=True):
            if holds.read() if isinstance(holds, _native.Buffer) else holds:
                notice.give()
        if failed and self._is_exact:
            message = "residues have no NaN, so the results of the members that failed mean nothing"
            calling_line().warn(LinAlgWarning(f"{message}; last_report().failed lists them", failed))

    def _name_line(self, error: BaseException) -> None:
        if isinstance(error, Error):
            message = self._lines.spelled_out(str(error))
            error.args, error.is_located = (message,), message != str(error)
            error.locate()
