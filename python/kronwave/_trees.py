"""Nests of tuples, lists and dicts. Anything else in them is a leaf."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def mapped(function: Callable[..., Any], tree: Any, *others: Any) -> Any:
    """The same nest with a function of each leaf, and of the leaves at that place in other nests."""
    if isinstance(tree, tuple | list):
        if not all(isinstance(other, tuple | list) and len(other) == len(tree) for other in others):
            raise _mismatch(tree, others)
        items = [mapped(function, *group) for group in zip(tree, *others, strict=True)]
        if hasattr(tree, "_make"):
            return tree._make(items)
        return items if isinstance(tree, list) else tuple(items)
    if isinstance(tree, dict):
        if not all(isinstance(other, dict) and other.keys() == tree.keys() for other in others):
            raise _mismatch(tree, others)
        return {key: mapped(function, item, *(other[key] for other in others)) for key, item in tree.items()}
    if any(isinstance(other, tuple | list | dict) or (other is None) != (tree is None) for other in others):
        raise _mismatch(tree, others)
    return function(tree, *others)


def leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    mapped(found.append, tree)
    return found


def _mismatch(tree: Any, others: tuple[Any, ...]) -> TypeError:
    own, other = (mapped(lambda leaf: leaf if leaf is None else ..., one) for one in (tree, others[0]))
    return TypeError(f"the state must keep its structure, but {own} has become {other}".replace("Ellipsis", "array"))
