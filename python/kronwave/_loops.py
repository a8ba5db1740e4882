"""Loops whose body is traced once, however many steps they take."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from . import _native, _trees
from ._array import Array
from ._dtypes import WEAK_INT, promoted_kind
from ._errors import ShapeError
from ._jit import Function
from ._primitives import as_array, call, converted, fresh, promoted, traced, truths, value_of
from ._trace import Scope, current_trace, thread

__all__ = ["fori_loop", "scan", "while_loop"]

State = TypeVar("State")

MOST_STEPS = 2**31 - 1
# A state may start as something that only broadcasts to what the body makes of it. The body is then traced again, so
# many times and once more for each part of the state, since a change may reach those one by one.
MOST_TRACES = 6


def _arrays(tree: Any) -> Any:
    return _trees.mapped(lambda leaf: None if leaf is None else fresh(promoted(leaf)[0]), tree)


def _values(tree: Any) -> list[_native.Value]:
    return [value_of(leaf) for leaf in _trees.leaves(tree) if leaf is not None]


def _types(tree: Any) -> Any:
    return _trees.mapped(lambda leaf: None if leaf is None else (leaf._kind, leaf.shape), tree)


def _with_values(tree: Any, values: list[Any]) -> Any:
    pending = iter(values)
    return _trees.mapped(lambda leaf: None if leaf is None else traced(next(pending), leaf._kind), tree)


def _like(model: Any, tree: Any) -> Any:
    def conformed(own: Array | None, leaf: Any) -> Array | None:
        return None if own is None else call("broadcast_to", converted(leaf, own._kind), own.shape)

    return _trees.mapped(conformed, model, tree)


class _Loop:
    """The traces of one loop's body."""

    def __init__(self, steps: range, first: Any) -> None:
        self._steps, self._trace = steps, current_trace()
        self.first = _arrays(first)
        self._traces = 0
        self._is_open = False

    def body(self, running: Array | None = None) -> _Loop:
        """A context that gives the counter and the state. Its trace is dropped unless it comes to `end`."""
        self._traces, self._running = self._traces + 1, running
        if self._traces > MOST_TRACES + len(_trees.leaves(self.first)):
            raise ShapeError("the state of a loop must keep its shapes and types, but it keeps growing")
        return self

    def __enter__(self) -> tuple[Array, Any]:
        trace, steps, first = self._trace, self._steps, _values(self.first)
        test = None if self._running is None else value_of(self._running)
        counter, *entering = trace.at_calling_line().begin_loop((steps.start, steps.stop, steps.step), first, test)
        self._outer, trace.scope, self._is_open = trace.scope, Scope(trace.graph), True
        return traced(counter, WEAK_INT), _with_values(self.first, entering)

    def __exit__(self, *_: object) -> None:
        self._trace.scope = self._outer
        if self._is_open:
            self._trace.graph.abandon_loop()

    def widen(self, following: Any) -> bool:
        """Gives the first state the shapes and types that it has after a step. Returns whether any has changed."""

        def widened(first: Array | None, leaf: Any) -> Array | None:
            if first is None:
                return None
            [other] = promoted(leaf)
            shape = first.shape if other._kind.is_weak else _shape_in_state(first.shape, other.shape)
            return call("broadcast_to", converted(first, promoted_kind([first._kind, other._kind])), shape)

        before, self.first = self.first, _trees.mapped(widened, self.first, following)
        return bool(_types(before) != _types(self.first))

    def end(self, following: Any, running: Array | None = None) -> Any:
        values, test = _values(following), None if running is None else value_of(running)
        self._trace.check_host_arrays()
        self._is_open, self._trace.scope = False, self._outer
        return _with_values(self.first, self._trace.at_calling_line().end_loop(values, test))


def _shape_in_state(first: tuple[int, ...], following: tuple[int, ...]) -> tuple[int, ...]:
    with contextlib.suppress(ValueError):
        if np.broadcast_shapes(first, following) == following:
            return following
    raise ShapeError(
        f"a part of the state must keep its shape, but enters a step as {first} and leaves it as {following}"
    )


def _run_at_once(loop: Callable[..., Any], *arguments: Any) -> Any:
    """The body may read anything, so its trace is not kept."""
    return Function(loop, "raise")(*arguments)


def fori_loop(
    lower: Any, upper: Any, body_fun: Callable[[Array, State], State], init_val: State, *, unroll: object = None
) -> State:
    """`for i in range(lower, upper): state = body_fun(i, state)`, as JAX's. The counter can be an index or a number.

    >>> kw.fori_loop(0, 4, lambda i, x: 2 * x + i, np.float32([0, 1]))
    array([11., 27.], dtype=float32)
    """
    last: State
    if thread.trace is None:
        last = _run_at_once(lambda start, stop, first: fori_loop(start, stop, body_fun, first), lower, upper, init_val)
    elif isinstance(lower, Array) or isinstance(upper, Array):
        if not all(as_array(bound)._kind.is_integer and not as_array(bound).shape for bound in (lower, upper)):
            raise TypeError("the bounds of a loop are integers")
        first = converted(lower, WEAK_INT), init_val
        last = while_loop(lambda own: own[0] < upper, lambda own: (own[0] + 1, body_fun(*own)), first)[1]
    else:
        loop = _Loop(range(lower, upper), init_val)
        while True:
            with loop.body() as (counter, state):
                following = body_fun(counter, state)
                if not loop.widen(following):
                    last = loop.end(_like(loop.first, following))
                    break
    return last


def while_loop(
    cond_fun: Callable[[State], Any], body_fun: Callable[[State], State], init_val: State, max_steps: int = MOST_STEPS
) -> State:
    """`while cond_fun(state): state = body_fun(state)`, as JAX's, for at most `max_steps` steps.

    A condition that has a shape stops each member of that batch on its own, and all arrays that the body changes must
    have that shape as their leading axes. If it still holds for a member after the last step, there is a
    `ConvergenceWarning`.

    >>> kw.while_loop(lambda x: x >= 1, lambda x: x / 2, np.float32([3, 20, 0.5]))
    array([0.75 , 0.625, 0.5  ], dtype=float32)
    """
    last: State
    if thread.trace is None:
        last = _run_at_once(lambda first: while_loop(cond_fun, body_fun, first, max_steps), init_val)
        return last
    if operator.index(max_steps) < 1:
        raise ValueError("max_steps must be at least 1")
    loop = _Loop(range(max_steps), init_val)
    while True:
        with loop.body(truths(cond_fun(_arrays(loop.first)))) as (_, state):
            following = body_fun(state)
            if not loop.widen(following):
                following = _like(loop.first, following)
                last = loop.end(following, truths(cond_fun(_arrays(following))))
                return last


def scan(
    f: Callable[[State, Any], tuple[State, Any]],
    init: State,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
    unroll: object = None,
) -> tuple[State, Any]:
    """`state, y = f(state, x)` for each `x` along the first axis of `xs`, as JAX's. Returns the last state and all `y`.

    >>> kw.scan(lambda total, x: (total + x, total), 0.0, np.float32([1, 2, 3]))
    (np.float32(6.0), array([0., 1., 3.], dtype=float32))
    """
    if thread.trace is None:
        last, kept = _run_at_once(lambda first, rows: scan(f, first, rows, length, reverse), init, xs)
        return last, kept
    rows = _arrays(xs)
    count = _length(rows, length)
    loop = _Loop(range(count - 1, -1, -1) if reverse else range(count), (init, None))
    while True:
        with loop.body() as (counter, (state, kept)):
            outcome = f(state, _entries(rows, counter))
            if not isinstance(outcome, tuple | list) or len(outcome) != 2:
                raise TypeError("the function of a scan returns a pair: the next state, and what is kept or None")
            following, y = outcome
            has_changed = loop.widen((following, kept))
            empty = _trees.mapped(lambda leaf: None if leaf is None else _zeros(count, as_array(leaf)), y)
            if has_changed or _types(empty) != _types(kept):
                loop.first = loop.first[0], empty
                continue
            for whole, leaf in zip(_trees.leaves(kept), _trees.leaves(y), strict=True):
                if whole is not None and count:
                    whole[counter] = leaf
            last, kept = loop.end(_like(loop.first, (following, kept)))
            return last, kept


def _length(rows: Any, length: int | None) -> int:
    lengths = {len(row) for row in _trees.leaves(rows) if row is not None} | ({length} if length is not None else set())
    if len(lengths) != 1 or min(lengths) < 0:
        raise ValueError(f"a scan needs one length, from xs or from length=, and has {sorted(lengths)}")
    return lengths.pop()


def _entries(rows: Any, counter: Array) -> Any:
    """A scan of no steps still traces its body, for the shapes of its results."""

    def entry(row: Array | None) -> Array | None:
        return None if row is None else fresh(row[counter]) if len(row) else converted(row.sum(0), row._kind)

    return _trees.mapped(entry, rows)


def _zeros(count: int, like: Array) -> Array:
    return call("broadcast_to", converted(0, like._kind), (count, *like.shape))
