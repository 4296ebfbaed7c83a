"""The plan for one set of fetches and feeds, as a session uses it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlet.backends import settings
from tensorlet.graph import errors
from tensorlet.graph.tensor import Tensor

from . import cautions, failures, requests
from .plan import Plan
from .pruning import Element
from .resolving import make_nodes
from .store import Store

_INSPECTED_FEEDS = 100


class Run:
    def __init__(
        self, fetches: Sequence[Element], feeds: Sequence[Tensor], store: Store, backend: str | None
    ) -> None:
        """`fetches` holds nothing twice."""
        self.feeds = feeds
        self._fetches = fetches
        self._feeds_to_inspect = _INSPECTED_FEEDS
        _check_reachable(fetches, "fetch")
        _check_reachable(feeds, "feed")
        if fixed := [x for x in feeds if not x.graph.is_feedable(x)]:
            raise ValueError(
                f"Tensor {fixed[0].name} may not be fed: the graph relies on its value."
            )
        tensors = [x for x in fetches if isinstance(x, Tensor)]
        self._conditions = [(x, condition) for x in tensors for condition in x.conditions]
        predicates = [condition.predicate for _, condition in self._conditions]
        nodes, results = make_nodes([*predicates, *fetches], set(feeds))
        cautions.about_softmax(nodes, set(feeds))
        store.lookup(cautions.Growth, cautions.Growth).note(nodes)
        self._plan = Plan(nodes, feeds, results, store, backend)
        self.only_segment = None if predicates else self._plan.only_segment
        names = [x.name for x in fetches], [x.name for x in feeds]
        settings.debug(
            settings.PLANS, lambda: "plan for {} from {}\n  {}".format(*names, self._plan)
        )

    def arrays(self, values: Sequence[Any]) -> list[np.ndarray]:
        """The fed values, as `run` takes them."""
        arrays = list(map(requests.fed_array, self.feeds, values))
        if self._feeds_to_inspect > 0:
            self._feeds_to_inspect -= 1
            for feed in zip(self.feeds, values, arrays, strict=True):
                cautions.about_feed(*feed)
        return arrays

    def run(self, feeds: Sequence[np.ndarray]) -> list[Any]:
        """The value of each fetched tensor, and then None."""
        try:
            results = self._plan.run(feeds)
        except errors.InvalidArgumentError as error:
            if error.op and error.op.type == "Placeholder" and not error.details:
                failures.explain_unfed(error, self._fetches, self.feeds)
            raise
        if self._conditions:
            results = self._after_predicates(results)
        return [*map(self._for_caller, results), None]

    def _after_predicates(self, results: list[np.ndarray]) -> list[np.ndarray]:
        for (tensor, condition), value in zip(self._conditions, results, strict=False):
            if value != condition.value:
                message = f"{tensor.name} has no value: it is in a branch that was not taken."
                raise errors.InvalidArgumentError(None, tensor.op, message)
        return results[len(self._conditions) :]

    def _for_caller(self, array: np.ndarray) -> Any:
        """Scalars come unwrapped. What a host op or a feed gave may live on elsewhere."""
        if array.ndim == 0:
            return array[()]
        return array if self.only_segment else array.copy()


def _check_reachable(elements: Sequence[Element], verb: str) -> None:
    for element in elements:
        op = element.op if isinstance(element, Tensor) else element
        if op.block and (verb == "fetch" or op.block.loop):
            raise ValueError(
                f"Cannot {verb} '{element.name}': it was made inside a tf.cond or tf.while_loop. "
                "Use what that function returned."
            )
