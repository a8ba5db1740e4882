"""What an array holds, and how a write to it reaches its views.

Nothing on the device or in a graph ever changes. A write gives an array a new value, and a view works its own out again
when it finds that the array which it shows has been written to.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from . import _native
from ._device import context
from ._dtypes import Kind
from ._errors import TracedError
from ._trace import Scope, thread

S = TypeVar("S", bound="Storage")

# A write replaces the whole array, so threads that write to different parts of it must take turns.
_writing = threading.RLock()


class Viewing(NamedTuple):
    """One step from an array to a view of it."""

    get: Callable[[Any], Any]
    # The array with the entries of the view replaced; none if the view is read-only.
    put: Callable[[Any, Any], Any] | None
    earlier: Viewing | None


class Storage:
    __slots__ = (
        "__weakref__",
        "_handle",
        "_kind",
        "_root",
        "_scope",
        "_shape",
        "_strides",
        "_version",
        "_viewing",
    )

    def __init__(
        self, handle: _native.Buffer | _native.Value, kind: Kind, shape: tuple[int, ...], scope: Scope | None = None
    ) -> None:
        self._handle, self._kind, self._shape, self._scope = handle, kind, shape, scope
        # How often the root has been written to. For a view, that is as of its handle.
        self._version = 0
        self._root: Storage | None = None
        self._viewing: Viewing | None = None
        # Those that NumPy's view would have, in entries. They decide whether a reshape is a view or a copy.
        self._strides: tuple[int, ...] | None = None

    def _current(self) -> _native.Buffer | _native.Value:
        root = self._root
        if root is None or root._version == self._version:
            return self._handle
        version, shown = root._version, root
        for step in self._steps():
            shown = step.get(shown)
        # A view from outside a trace must not keep a traced value.
        if (shown._scope is None) == (self._scope is None):
            self._handle, self._version = shown._handle, version
        return shown._handle

    def _steps(self) -> list[Viewing]:
        steps, step = [], self._viewing
        while step:
            steps.append(step)
            step = step.earlier
        return steps[::-1]

    def _owner(self) -> Storage:
        return self if self._root is None else self._root

    def _become_view(self: S, base: Storage, version: int, viewing: Viewing, strides: tuple[int, ...]) -> S:
        self._root, self._version, self._viewing, self._strides = base._owner(), version, viewing, strides
        return self

    def _update(self, changed: Callable[[], Storage]) -> None:
        """Replaces all entries by those of an array of the same shape and type, which may be made from this one."""
        # A forked child fails here, where it might otherwise wait for the lock.
        context()
        with _writing if thread.trace is None else contextlib.nullcontext():
            self._write(changed())

    def _write(self, value: Storage) -> None:
        root, steps = self._owner(), self._steps()
        if root._scope is not (thread.trace and thread.trace.scope):
            raise TracedError(
                "a traced function or the body of a loop cannot change an array from outside it; pass the array "
                "in, and return its new value"
            )
        shown = [root]
        for step in steps[:-1]:
            shown.append(step.get(shown[-1]))
        for step in reversed(steps):
            if step.put is None:
                raise ValueError("assignment destination is read-only")
            value = step.put(shown.pop(), value)
        root._handle = value._current()
        root._version += 1
