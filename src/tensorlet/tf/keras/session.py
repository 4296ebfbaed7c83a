"""The session in which Keras keeps its weights."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tensorlet.graph.graph import get_default_session
from tensorlet.graph.scopes import graph_of
from tensorlet.ops.state import is_variable_initialized
from tensorlet.runtime.session import Session

from ..variables import Variable
from .state import state_of

_session: Session | None = None


def set_session(session: Session | None) -> None:
    global _session
    _session = session


def get_session(op_input_list: Iterable[Any] = ()) -> Session:
    """The default session, or else Keras' own, with all of Keras' variables initialized."""
    global _session
    graph = graph_of(op_input_list)
    session = get_default_session()
    if session is None:
        if _session is None or _session.graph is not graph:
            _session = Session(graph=graph)
        session = _session
    _initialize(session)
    return session


def _initialize(session: Session) -> None:
    unchecked = state_of(session.graph).unchecked
    if unchecked:
        ready = session.run([is_variable_initialized(variable) for variable in unchecked])
        session.run([v.initializer for v, done in zip(unchecked, ready, strict=True) if not done])
        unchecked.clear()


def batch_get_value(tensors: Sequence[Any]) -> list[Any]:
    return get_session(tensors).run(list(tensors)) if tensors else []


def batch_set_value(tuples: Iterable[tuple[Variable, Any]]) -> None:
    """Runs the variables' initializers, with the values fed in place of the initial ones."""
    pairs = list(tuples)
    feeds = {v.initializer.inputs[1]: np.asarray(x, v.dtype.base_dtype.numpy) for v, x in pairs}
    if len(feeds) < len(pairs):  # some variables were made from the same tensor
        for pair in pairs:
            batch_set_value([pair])
    elif pairs:
        get_session([v for v, _ in pairs]).run([v.initializer for v, _ in pairs], feeds)
