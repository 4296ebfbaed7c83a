"""The pair of seeds that each random op gets."""

import itertools
from collections.abc import Iterator

from .graph import get_default_graph

_DEFAULT_GRAPH_SEED = 87654321
_MODULUS = 2**31 - 1

_pairs_for_unseeded: Iterator[tuple[int, int]] = itertools.repeat((0, 0))


def seed_unseeded_ops(seed: int) -> None:
    """From now on, the k-th op with neither a seed nor a graph seed gets the pair (seed, k)."""
    global _pairs_for_unseeded
    _pairs_for_unseeded = zip(itertools.repeat(seed), itertools.count(1))


def set_random_seed(seed: int | None) -> None:
    get_default_graph().seed = seed


def get_seed(op_seed: int | None) -> tuple[int, int]:
    """(0, 0) means that each session draws its own."""
    graph = get_default_graph()
    if graph.seed is None and op_seed is None:
        return next(_pairs_for_unseeded)
    first = _DEFAULT_GRAPH_SEED if graph.seed is None else int(graph.seed) % _MODULUS
    second = graph.node_count if op_seed is None else int(op_seed) % _MODULUS
    return (first, second) if first or second else (0, _MODULUS)
