"""Sessions."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any, NamedTuple, NoReturn, Self

from tensorlet import ir
from tensorlet.backends import choice, settings
from tensorlet.graph import errors
from tensorlet.graph.graph import Graph, defaults, get_default_graph, pushed
from tensorlet.ops import waiting

from . import failures, requests
from .config import ConfigProto
from .devices import CPU_NAME, Device, list_local_devices, make_residence
from .runs import Run
from .segment import Segment
from .store import Store

_MOST_REQUESTS = 1024
_NO_FEEDS: dict[Any, Any] = {}


class _Request(NamedTuple):
    plan: Run
    arrange: requests.Arrange
    segment: Segment | None  # set if its native code takes the values of feed_dict as they are
    is_flat: bool  # whether each key of feed_dict stands for one tensor


class Session:
    def __init__(
        self, target: str = "", graph: Graph | None = None, config: ConfigProto | None = None
    ) -> None:
        errors.reject("Session", target=target or None)
        if graph is not None and not isinstance(graph, Graph):
            raise TypeError(f"graph must be a tf.Graph, but got {type(graph)}")
        if config is not None and not isinstance(config, ConfigProto):
            raise TypeError(f"config must be a tf.ConfigProto, but got {type(config)}")
        self.graph = graph or get_default_graph()
        is_eager = config and config.graph_options.optimizer_options.global_jit_level > 0
        self._backend = settings.forced_backend() or (choice.EAGER if is_eager else None)
        threads = config.intra_op_parallelism_threads if config else 0
        self._store = Store(self, threads or settings.most_threads())
        self._store.residence = make_residence(config, self._store.write_lock)
        self._config = config
        self._timeout = config.operation_timeout_in_ms if config else 0
        self._plans: dict[Any, Run] = {}
        self._requests: dict[Any, _Request] = {}
        self._closed = False
        self._defaults = ExitStack()

    def run(
        self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None
    ) -> Any:
        if feed_dict is None:
            feed_dict = _NO_FEEDS
        if options is not None:
            return self._run_with(options, run_metadata, fetches, feed_dict)
        try:
            # This is `outline`, spelled out for the commonest forms. Others miss, and go round.
            kind = type(fetches)
            key = (kind, *fetches) if kind is list or kind is tuple else fetches
            request = self._requests[(key, *feed_dict)]
        except (KeyError, TypeError):
            request = None
        plan, arrange, segment, is_flat = request or self._request(fetches, feed_dict)
        try:
            if segment is not None:
                results = segment.native(*feed_dict.values())
                if results is NotImplemented:
                    results = segment.other_native(*feed_dict.values())
                if results is not NotImplemented:
                    return arrange(results)
            values = list(feed_dict.values())
            if not is_flat:
                values = [value for _, value in requests.flat_feeds(feed_dict.items())]
            arrays = plan.arrays(values)
            if not self._timeout:
                return arrange(plan.run(arrays))
            with waiting.limited_to(self._timeout, is_default=True):
                return arrange(plan.run(arrays))
        except ir.CheckFailed as failure:
            raise failures.failed_check(failure) from None
        except MemoryError as error:
            message = str(error) or "Out of memory"
            raise errors.ResourceExhaustedError(None, None, message) from None

    def _run_with(self, options: Any, metadata: Any, fetches: Any, feed_dict: Any) -> Any:
        """Ops are fused, so a trace has one entry for the whole run."""
        start = time.time_ns() // 1000
        self._request(fetches, feed_dict)  # planning does not count towards the limit
        with waiting.limited_to(options.timeout_in_ms):
            results = self.run(fetches, feed_dict)
        if metadata is not None and options.trace_level:
            micros = {
                "all_start_micros": start,
                "all_end_rel_micros": time.time_ns() // 1000 - start,
            }
            metadata.Clear()
            node = {"node_name": "_SOURCE", "timeline_label": "Session.run", **micros}
            metadata.step_stats.dev_stats.add(device=CPU_NAME, node_stats=[node])
        return results

    def list_devices(self) -> list[Device]:
        return list_local_devices(self._config)

    def _request(self, fetches: Any, feed_dict: Any) -> _Request:
        if self._closed:
            raise RuntimeError("Attempted to use a closed Session.")
        if not hasattr(feed_dict, "items"):
            raise TypeError(f"feed_dict must be a dictionary, not a {type(feed_dict).__name__}.")
        key: Any = (requests.outline(fetches), *feed_dict)
        try:
            return self._requests[key]
        except KeyError:
            pass
        except TypeError:
            key = None
        if len(self._requests) >= _MOST_REQUESTS:
            self._forget_plans()
        fetched = requests.Fetches(self.graph, fetches)
        keys = [key for key, _ in requests.flat_feeds(feed_dict.items())]
        feeds = tuple(requests.fed_tensor(self.graph, key) for key in keys)
        if len(set(feeds)) < len(feeds):
            raise ValueError("feed_dict gives one tensor more than one value.")
        plan = self._plans.get((fetched.elements, feeds))
        if plan is None:
            plan = Run(fetched.elements, feeds, self._store, self._backend)
            self._plans[fetched.elements, feeds] = plan
        is_flat = keys == list(feed_dict)
        segment = plan.only_segment if is_flat and not self._timeout else None
        request = _Request(plan, fetched.arrange, segment, is_flat)
        if key is not None:
            self._requests[key] = request
        return request

    def _forget_plans(self) -> None:
        self._requests.clear()
        self._plans.clear()

    @property
    def graph_def(self) -> Any:
        return self.graph.as_graph_def()

    def make_callable(self, fetches: Any, feed_list: Sequence[Any] = ()) -> Callable[..., Any]:
        return lambda *values: self.run(fetches, dict(zip(feed_list or (), values, strict=True)))

    def partial_run_setup(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            "Tensorlet has no partial runs. Fetch the intermediate values, and feed them to the "
            "next run."
        )

    partial_run = partial_run_setup

    def as_default(self) -> AbstractContextManager[Self]:
        return pushed(defaults.sessions, self)

    def close(self) -> None:
        self._closed = True
        self._forget_plans()
        self._store.close()

    def __enter__(self) -> Self:
        self._defaults.enter_context(self.graph.as_default())
        return self._defaults.enter_context(self.as_default())

    def __exit__(self, *exception: object) -> None:
        self._defaults.close()
        self.close()


class InteractiveSession(Session):
    """A session that is the default from its creation until it is closed."""

    def __init__(
        self, target: str = "", graph: Graph | None = None, config: ConfigProto | None = None
    ) -> None:
        super().__init__(target, graph, config)
        self._defaults.enter_context(self.as_default())
        if graph is not None:
            self._defaults.enter_context(graph.as_default())

    def close(self) -> None:
        super().close()
        self._defaults.close()
