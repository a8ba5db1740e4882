"""Makes a function of traced arrays into one that also runs at once, outside a trace."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from typing import Any, ParamSpec

from . import _trees
from ._arguments import Inputs, with_placeholders
from ._array import Array, Result
from ._device import context
from ._dtypes import host_array, kind_of_number
from ._errors import Error
from ._primitives import fresh, has_arrays
from ._program import Program, Traced
from ._trace import Trace, thread

P = ParamSpec("P")

# The most programs that are kept for all operations together.
MOST_PROGRAMS = 256
# A program whose constants have more bytes is not kept, since they would outlast the arrays that they are for.
MOST_CONSTANT_BYTES = 1 << 16


@functools.lru_cache(MOST_PROGRAMS)
def _cached(key: Hashable) -> list[Program]:
    """A place for the program of a key."""
    return []


def operation(function: Callable[P, Any], is_always_on_device: bool = False) -> Callable[P, Result]:
    """The parameters that are annotated as `ArrayLike` or `Matrices`, or as sequences of those, are its operands.

    A list that is given for one is an array, and a float is an input. Other arguments are part of the trace, so an
    `Array` is read for them, unless it is within an index.
    """
    code, annotations = getattr(function, "__wrapped__", function).__code__, function.__annotations__
    names = code.co_varnames[: code.co_argcount]
    rest = code.co_varnames[code.co_argcount + code.co_kwonlyargcount :][:1] if code.co_flags & 4 else ("",)
    operands = {name for name, text in annotations.items() if "ArrayLike" in text or "Matrices" in text}
    sequences = {name for name in operands if annotations[name].startswith("Sequence")}
    takes_floats = any("Matrices" in text for text in annotations.values())

    def at_once(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        given = [*zip(names + rest * (len(arguments) - len(names)), arguments, strict=False), *keywords.items()]
        inputs = Inputs()
        inputs.fallback = kind_of_number(0.0).strong if takes_floats else None
        for position, (name, x) in enumerate(given):
            if name not in operands:
                if name != "index" and has_arrays(x):
                    given[position] = name, _trees.mapped(_read, x)
                continue
            is_listed = isinstance(x, list | tuple | range)
            for item in x if is_listed and name in sequences else (x,):
                if type(item) is Array and item._kind.is_exact:
                    inputs.fallback = item._kind
            if is_listed:
                given[position] = name, [_listed(item) for item in x] if name in sequences else _listed(x)
        key = function, context(), *[(name, inputs.key(x, name in operands)) for name, x in given]

        def body(trace: Trace) -> Any:
            types = iter(inputs.types)
            own = [with_placeholders(trace, types, x, name in operands, None) for name, x in given]
            called: Callable[..., Any] = function
            return called(*own[: len(arguments)], **dict(zip(keywords, own[len(arguments) :], strict=True)))

        cached = _cached(key)
        if cached:
            program = cached[0]
        else:
            traced = Traced(body, has_lines=False)
            program = Program(traced, force=False, stays_loaded=False)
            if traced.trace.uploaded <= MOST_CONSTANT_BYTES:
                cached[:] = [program]
        return program.run(inputs.arrays, inputs.is_on_device or is_always_on_device)

    @functools.wraps(function)
    def own(*arguments: P.args, **keywords: P.kwargs) -> Any:
        try:
            if thread.trace is None:
                return at_once(arguments, keywords)
            return _trees.mapped(fresh, function(*arguments, **keywords))
        except Error as error:
            error.locate()
            raise

    return own


def creation(function: Callable[P, Any]) -> Callable[P, Array]:
    """An operation whose result is on the device whatever its arguments are."""
    return operation(function, is_always_on_device=True)


def _read(leaf: Any) -> Any:
    return leaf.__array__()[()] if type(leaf) is Array else leaf


def _listed(x: Any) -> Any:
    return host_array(x) if isinstance(x, list | tuple | range) and not has_arrays(x) else x
