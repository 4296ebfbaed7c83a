"""Sequences, dictionaries and their views, nested in any way. Strings and all else are leaves."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence
from typing import Any

from .sparse_tensor import SparseTensorValue

_CONTAINERS = (Sequence, Mapping, MappingView)
_LEAVES = (str, bytes, SparseTensorValue)


def is_nested(value: Any) -> bool:
    return isinstance(value, _CONTAINERS) and not isinstance(value, _LEAVES)


is_sequence = is_nested


def children(structure: Any) -> list[Any]:
    """A dictionary's values come in the order of its keys, not in that of their insertion."""
    if isinstance(structure, Mapping):
        return [structure[key] for key in sorted(structure)]
    return list(structure)


def like(structure: Any, items: list[Any]) -> Any:
    """A structure of the same type, with other `children`. Ranges and views become lists."""
    if isinstance(structure, range | MappingView):
        return list(items)
    kind = type(structure)
    if not isinstance(structure, Mapping):
        return kind(*items) if hasattr(structure, "_fields") else kind(items)
    by_key = dict(zip(sorted(structure), items, strict=True))
    pairs = [(key, by_key[key]) for key in structure]
    if type(structure) is defaultdict:
        return defaultdict(structure.default_factory, pairs)
    return kind(pairs)


def flatten(structure: Any) -> list[Any]:
    if not is_nested(structure):
        return [structure]
    return [leaf for child in children(structure) for leaf in flatten(child)]


def pack_sequence_as(structure: Any, flat_sequence: Any) -> Any:
    def fill(part: Any, leaves: Iterator[Any]) -> Any:
        if not is_nested(part):
            return next(leaves)
        return like(part, [fill(child, leaves) for child in children(part)])

    flat = list(flat_sequence)
    count = len(flatten(structure))
    if len(flat) != count:
        raise ValueError(f"Cannot pack {len(flat)} values into a structure of {count}: {structure}")
    return fill(structure, iter(flat))


def flatten_up_to(shallow_tree: Any, input_tree: Any, check_types: bool = True) -> list[Any]:
    """The parts of `input_tree` that stand where `shallow_tree` has its leaves."""
    if not is_nested(shallow_tree):
        return [input_tree]
    if not is_nested(input_tree):
        raise TypeError(f"Expected a structure like {shallow_tree}, but got {input_tree}")
    _compare(shallow_tree, input_tree, check_types)
    pairs = zip(children(shallow_tree), children(input_tree), strict=True)
    return [part for pair in pairs for part in flatten_up_to(*pair, check_types)]


def assert_same_structure(nest1: Any, nest2: Any, check_types: bool = True) -> None:
    if is_nested(nest1) != is_nested(nest2):
        raise ValueError(f"The two structures are not nested alike: {nest1} and {nest2}")
    if is_nested(nest1):
        _compare(nest1, nest2, check_types)
        for pair in zip(children(nest1), children(nest2), strict=True):
            assert_same_structure(*pair, check_types)


def _compare(first: Any, second: Any, check_types: bool) -> None:
    are_mappings = isinstance(first, Mapping) and isinstance(second, Mapping)
    if check_types and not are_mappings and _kind(first) != _kind(second):
        raise TypeError(f"The two structures are of different types: {first} and {second}")
    if len(first) != len(second) or (are_mappings and set(first) != set(second)):
        raise ValueError(f"The two structures do not have the same parts: {first} and {second}")


def _kind(structure: Any) -> Any:
    """Named tuples that were declared alike count as one type."""
    fields = getattr(structure, "_fields", None)
    return type(structure) if fields is None else fields


def map_structure(func: Callable[..., Any], *structure: Any, check_types: bool = True) -> Any:
    first, *others = structure
    for other in others:
        assert_same_structure(first, other, check_types)
    return pack_sequence_as(first, map(func, *map(flatten, structure)))


def map_structure_up_to(
    shallow_tree: Any, func: Callable[..., Any], *inputs: Any, check_types: bool = True
) -> Any:
    parts = [flatten_up_to(shallow_tree, tree, check_types) for tree in inputs]
    return pack_sequence_as(shallow_tree, map(func, *parts))
