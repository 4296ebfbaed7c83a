"""What Keras remembers about each graph: its learning phase, its names and its variables."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tensorlet.graph.graph import Graph, get_default_graph
from tensorlet.ops import sources

from ..variables import Variable


@dataclass
class GraphState:
    phase: Any = None
    uids: Counter[str] = field(default_factory=Counter)
    # Keras' session initializes those of these that the program has not.
    unchecked: list[Variable] = field(default_factory=list)
    # While a Lambda's function runs: the variables that it has made, by the name that it gave.
    shared: dict[Any, Variable] | None = None


def state_of(graph: Graph | None = None) -> GraphState:
    # The state refers to its graph, so only the graph itself can hold it and still be freed.
    kept = (graph or get_default_graph()).get_collection_ref(GraphState)
    if not kept:
        kept.append(GraphState())
    return kept[0]


def learning_phase() -> Any:
    """The 0 or 1 that was set, or else a placeholder that is false unless it is fed."""
    graph = get_default_graph()
    state = state_of()
    if state.phase is None:
        with graph.name_scope(None), graph.control_dependencies(None):
            state.phase = sources.placeholder_with_default(False, (), "keras_learning_phase")
    return state.phase


def set_learning_phase(value: int) -> None:
    if value not in (0, 1):
        raise ValueError(f"The learning phase must be 0 or 1, not {value!r}.")
    state_of().phase = value


def get_uid(prefix: str = "") -> int:
    uids = state_of().uids
    uids[prefix] += 1
    return uids[prefix]


def unique_name(prefix: str) -> str:
    """`dense`, then `dense_1`, and so on."""
    number = get_uid(prefix) - 1
    return f"{prefix}_{number}" if number else prefix


def track_variable(variable: Variable) -> None:
    state_of(variable.graph).unchecked.append(variable)


def seed_or_drawn(seed: int | None = None) -> int:
    """Keras draws a missing seed from NumPy, so `np.random.seed` makes a program repeat."""
    return int(np.random.randint(10_000_000)) if seed is None else seed
