"""The one device of the process, which is opened by the first call that needs it."""

from __future__ import annotations

import atexit
import os
import threading
import weakref
from typing import Any, NamedTuple

from . import _native

__all__ = ["Adapter", "configure", "devices", "release_memory"]


class Adapter(NamedTuple):
    """A GPU or a software driver. `max_memory` is in bytes, and `number` is what `configure` takes as `adapter`."""

    name: str
    backend: str
    number: int | None
    driver: str
    software: bool
    f64: bool
    matrix_units: bool
    max_memory: int


class Context:
    """A device under one set of options."""

    def __init__(self, earlier: Context | None, options: dict[str, Any]) -> None:
        self.options = options
        self.device: _native.Device = _native.Device(earlier.device if earlier else None, **options)
        self.adapter = Adapter(**self.device.adapter())
        self.has_warned_of_f64 = False
        # The large programs that keep their buffers for the next call, with their bytes. The latest is the last.
        self._loaded: weakref.WeakKeyDictionary[_native.Program, int] = weakref.WeakKeyDictionary()
        self._lock = threading.Lock()

    def keep_loaded(self, program: _native.Program, size: int) -> None:
        """Lets a program keep its buffers, and takes those of others beyond an eighth of the memory."""
        with self._lock:
            self._loaded.pop(program, None)
            self._unload_beyond(self.adapter.max_memory // 8)
            self._loaded[program] = size

    def release_memory(self) -> None:
        with self._lock:
            self._unload_beyond(0)
        self.device.release_memory()

    def _unload_beyond(self, room: int) -> None:
        for program, size in reversed(list(self._loaded.items())):
            room -= size
            if room < 0:
                del self._loaded[program]
                program.unload()


_DEFAULTS = {"adapter": None, "portable": False, "fast": False, "max_memory": None, "max_work": None}
_UNCHANGED: Any = object()
_context: Context | None = None
_opening = threading.Lock()


def context() -> Context:
    return _context or _configured({})


def _configured(changes: dict[str, Any]) -> Context:
    global _context
    with _opening:
        earlier = _context
        options = (earlier.options if earlier else _DEFAULTS) | changes
        if earlier and earlier.options == options:
            return earlier
        _context = Context(earlier, options)
        if earlier:
            earlier.release_memory()
        return _context


def _forget_parent() -> None:
    """A child that tries to open a device of its own is told why it cannot."""
    global _context, _opening
    _context, _opening = None, threading.Lock()
    _native.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parent)


@atexit.register
def _before_exit() -> None:
    """After Ctrl-C, or for a daemon thread, the driver may still be at work, and would crash as it is unloaded."""
    if _context:
        _context.device.before_exit()


def devices() -> list[Adapter]:
    """Every adapter that could be opened. The first is the default.

    >>> kw.devices()[0].number
    0
    """
    return [Adapter(**fields) for fields in _native.adapters()]


def configure(
    *,
    adapter: Adapter | str | int | None = _UNCHANGED,
    portable: bool = _UNCHANGED,
    fast: bool = _UNCHANGED,
    max_memory: int | str | None = _UNCHANGED,
    max_work: float | None = _UNCHANGED,
) -> Adapter:
    """Opens the device with these options, and returns its adapter. Options that are left out keep their values.

    `adapter` is part of a name, a number from `devices()`, or a back end such as `"vulkan"`. Arrays do not move to
    another adapter. `portable` keeps to WebGPU's default limits and features. `fast` lets float32 products use the
    matrix units, with a normwise error bound. `max_memory` is the budget of a call, in bytes or as text such as
    `"64MiB"`. `max_work` splits submissions at about so many multiply-adds, to spare a display's watchdog.

    >>> kw.configure(max_memory="64MiB").max_memory
    67108864
    >>> _ = kw.configure(max_memory=None)
    """
    given = {"adapter": adapter, "portable": portable, "fast": fast, "max_memory": max_memory, "max_work": max_work}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not _UNCHANGED}
    if changes.get("adapter") is not None:
        changes["adapter"] = str(adapter.number if isinstance(adapter, Adapter) else adapter)
    for name in ("max_memory", "max_work"):
        if not isinstance(changes.get(name), str | None):
            changes[name] = int(changes[name])
            if not 0 <= changes[name] < 2**64:
                raise ValueError(f"{name} must be from 0 to 2**64 - 1")
    return _configured(changes).adapter


def release_memory() -> None:
    """Gives the driver back the buffers that are kept for reuse. Arrays and functions stay usable."""
    if _context:
        _context.release_memory()
