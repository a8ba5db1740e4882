"""`jit`: a function as one submission."""

from __future__ import annotations

import functools
import sys
import threading
import types
from collections.abc import Callable, Hashable
from typing import Any, Generic, Literal, ParamSpec, TypeVar, overload

from . import _trees
from ._arguments import Inputs, with_placeholders
from ._array import Array
from ._device import context
from ._errors import calling_line
from ._primitives import fresh
from ._program import Program, Traced
from ._trace import Trace, thread

P = ParamSpec("P")
R = TypeVar("R")
Errors = Literal["raise", "nan"]

# The most traces that a function keeps.
MOST_TRACES = 32


class _Entry:
    """The program for one key. Threads that need it at the same time wait for one of them to trace it."""

    def __init__(self, key: Hashable) -> None:
        self.program: Program | None = None
        self.lock = threading.RLock()


class Function(Generic[P, R]):
    """What `jit` returns."""

    def __init__(self, function: Callable[P, R], errors: Errors) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function: Callable[..., R] = function
        self._force = errors == "nan"
        self._entry = functools.lru_cache(MOST_TRACES)(_Entry)

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> R:
        if thread.trace is not None:
            return self._on_copies(*_trees.mapped(_copied, (arguments, keywords)))
        inputs = Inputs()
        entry = self._entry((context(), inputs.key(arguments, True), inputs.key(keywords, True) if keywords else None))
        if entry.program is None:
            with entry.lock:
                if entry.program is None:
                    entry.program = Program(self._traced(inputs, arguments, keywords), self._force, stays_loaded=True)
        results: R = entry.program.run(inputs.arrays, inputs.is_on_device)
        return results

    def explain(self, *arguments: P.args, **keywords: P.kwargs) -> str:
        """The operations, dispatches and memory of a call with these arguments. Nothing is compiled or run.

        >>> print(kw.jit(lambda x: 1 / x + x * x).explain(np.ones(3, "float32")))  # doctest: +ELLIPSIS
        input x                  a vector of 3
        formula                  a vector of 3        elementwise ×1
        ...
        """
        inputs = Inputs()
        inputs.key((arguments, keywords), True)
        return self._traced(inputs, arguments, keywords).explain(self._force)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """One that is a decorator's result has taken its function's name, and is pickled by that."""
        name = getattr(self, "__qualname__", "")
        is_named = getattr(sys.modules.get(self.__module__), name, None) is self
        return name if is_named else (jit, (self._function, "nan" if self._force else "raise"))

    def __repr__(self) -> str:
        return f"jit({self._function!r})"

    def _traced(self, inputs: Inputs, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Traced:
        code = getattr(self._function, "__code__", None)
        names = dict(enumerate(code.co_varnames[: code.co_argcount] if code else ()))

        def body(trace: Trace) -> R:
            own = functools.partial(with_placeholders, trace, iter(inputs.types), is_data=True)
            positional = tuple(own(x, name=names.get(position)) for position, x in enumerate(arguments))
            return self._on_copies(positional, {name: own(x, name=name) for name, x in keywords.items()})

        return Traced(body, has_lines=True)

    def _on_copies(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> R:
        """The caller never sees a write to an argument, so one that is not returned either is likely a mistake."""
        before = {id(leaf): leaf for leaf in _arrays((arguments, keywords))}
        results = self._function(*arguments, **keywords)
        returned = {id(leaf._owner()) for leaf in _arrays(results)}
        stored = [leaf for leaf in _arrays((arguments, keywords)) if id(leaf) not in before]
        written = [leaf for leaf in before.values() if leaf._version]
        if any(id(leaf._owner()) not in returned for leaf in stored + written):
            message = "this function writes to an argument, but under jit that is a copy; return it, or copy() it first"
            if not returned:
                raise TypeError(message)
            calling_line().warn(UserWarning(message))
        return results


def _arrays(tree: Any) -> list[Array]:
    return [leaf for leaf in _trees.leaves(tree) if isinstance(leaf, Array)]


def _copied(leaf: Any) -> Any:
    return fresh(leaf) if isinstance(leaf, Array) else leaf


@overload
def jit(function: Callable[P, R], errors: Errors = "raise") -> Function[P, R]: ...
@overload
def jit(*, errors: Errors = "raise") -> Callable[[Callable[P, R]], Function[P, R]]: ...
def jit(function: Any = None, errors: Errors = "raise") -> Any:
    """Makes a NumPy function run as one submission. It is traced once for each set of shapes and types.

    Arguments and results may be tuples, lists and dicts of arrays. A float or a complex number is data. An int, a
    string or `None` is part of the trace, and so is everything that the function reads from outside itself. Results are
    `Array`s if any argument is one, and otherwise NumPy's. With `errors="nan"`, a member of a batch that has no result
    becomes NaN, and `last_report().failed` lists it.

    >>> @kw.jit
    ... def root(a):
    ...     x = a
    ...     for _ in range(8):
    ...         x = (x + a / x) / 2
    ...     return x
    >>> root(np.array([4, 81], "float32"))
    array([2., 9.], dtype=float32)
    """
    if errors not in ("raise", "nan"):
        raise ValueError(f'errors is "raise" or "nan", not {errors!r}')
    if function is None:
        return functools.partial(jit, errors=errors)
    if not callable(function):
        raise TypeError(f"jit takes a function, not {type(function).__name__}")
    return Function(function, errors)
