"""Sessions that get themselves ready, start their queues, and call hooks."""

from contextlib import closing
from typing import Any, Self

from tensorlet import tf

from . import hooks as _hooks
from .hooks import SessionRunArgs, SessionRunContext, SessionRunValues
from .scaffold import Scaffold, SessionManager

_DEFAULT: Any = object()
# The key of the caller's fetches. Those of a hook are under its position.
_CALLER = -1


class ChiefSessionCreator:
    def __init__(
        self,
        scaffold: Any = None,
        master: str = "",
        config: Any = None,
        checkpoint_dir: Any = None,
        checkpoint_filename_with_path: Any = None,
    ) -> None:
        self._scaffold = scaffold or Scaffold()
        self._master = master
        self._config = config
        self._folder = checkpoint_dir
        self._checkpoint = checkpoint_filename_with_path

    def create_session(self) -> tf.Session:
        parts = self._scaffold.finalize()
        manager = SessionManager(parts.local_init_op, parts.ready_op, parts.ready_for_local_init_op)
        return manager.prepare_session(
            self._master,
            parts.init_op,
            parts.saver,
            self._folder,
            self._checkpoint,
            config=self._config,
            init_feed_dict=parts.init_feed_dict,
            init_fn=parts.init_fn,
        )


class MonitoredSession:
    def __init__(
        self, session_creator: Any = None, hooks: Any = None, stop_grace_period_secs: float = 120
    ) -> None:
        self._hooks = list(hooks or ())
        self._grace = stop_grace_period_secs
        self.graph = tf.get_default_graph()
        self._was_finalized = self.graph.finalized
        for hook in self._hooks:
            hook.begin()
        # Programs dig the plain session out through this name.
        self._sess = (session_creator or ChiefSessionCreator()).create_session()
        self._coord = tf.train.Coordinator()
        self._is_stopping = False
        self._is_closed = False
        tf.train.start_queue_runners(self._sess, self._coord)
        for hook in self._hooks:
            hook.after_create_session(self._sess, self._coord)

    def run(
        self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None
    ) -> Any:
        if self.should_stop():
            raise RuntimeError("Run called even after should_stop requested.")
        context = SessionRunContext(SessionRunArgs(fetches, feed_dict, options), self._sess)
        wanted = {_CALLER: fetches}
        feeds = dict(feed_dict or {})
        for number, hook in enumerate(self._hooks):
            request = hook.before_run(context) or SessionRunArgs(None)
            if request.fetches is not None:
                wanted[number] = request.fetches
            if feeds.keys() & (request.feed_dict or {}):
                raise RuntimeError("A hook feeds a tensor that is fed already.")
            feeds.update(request.feed_dict or {})
            if request.options is not None:
                options = _merged(options or tf.RunOptions(), request.options)
                run_metadata = run_metadata or tf.RunMetadata()
        try:
            results = self._sess.run(wanted, feeds, options, run_metadata)
        except tf.errors.OpError:
            # A queue runner's failure is the cause of the closed queue.
            self._coord.raise_requested_exception()
            raise
        for number, hook in enumerate(self._hooks):
            hook.after_run(context, SessionRunValues(results.get(number), options, run_metadata))
        self._is_stopping |= context.stop_requested
        return results[_CALLER]

    def should_stop(self) -> bool:
        self._coord.raise_requested_exception()
        return self._is_closed or self._is_stopping or self._coord.should_stop()

    def close(self) -> None:
        self.__exit__(None, None, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool:
        """The end of the input is no error."""
        if self._is_closed:
            raise RuntimeError("Session is already closed.")
        is_clean = kind is None or issubclass(kind, tf.errors.OutOfRangeError | StopIteration)
        with closing(self._sess):
            try:
                for hook in self._hooks if is_clean else ():
                    hook.end(self._sess)
            finally:
                self._is_closed = True
                self.graph.finalized = self._was_finalized
                self._coord.request_stop()
                self._coord.join(None, self._grace, ignore_live_threads=True)
        return is_clean


def _merged(first: Any, second: Any) -> Any:
    return tf.RunOptions(
        trace_level=max(first.trace_level, second.trace_level),
        timeout_in_ms=max(first.timeout_in_ms, second.timeout_in_ms),
    )


class SingularMonitoredSession(MonitoredSession):
    def __init__(
        self,
        hooks: Any = None,
        scaffold: Any = None,
        master: str = "",
        config: Any = None,
        checkpoint_dir: Any = None,
        stop_grace_period_secs: float = 120,
        checkpoint_filename_with_path: Any = None,
    ) -> None:
        creator = ChiefSessionCreator(
            scaffold, master, config, checkpoint_dir, checkpoint_filename_with_path
        )
        super().__init__(creator, hooks, stop_grace_period_secs)

    def raw_session(self) -> tf.Session:
        return self._sess


def _period(steps: Any, seconds: Any, default: tuple[Any, Any]) -> tuple[Any, Any]:
    if steps is seconds is _DEFAULT:
        return default
    steps, seconds = (None if x is _DEFAULT else x or None for x in (steps, seconds))
    return steps, seconds


def MonitoredTrainingSession(
    master: str = "",
    is_chief: bool = True,
    checkpoint_dir: Any = None,
    scaffold: Any = None,
    hooks: Any = None,
    chief_only_hooks: Any = None,
    save_checkpoint_secs: Any = _DEFAULT,
    save_summaries_steps: Any = _DEFAULT,
    save_summaries_secs: Any = _DEFAULT,
    config: Any = None,
    stop_grace_period_secs: float = 120,
    log_step_count_steps: int | None = 100,
    max_wait_secs: float = 7200,
    save_checkpoint_steps: Any = _DEFAULT,
    summary_dir: Any = None,
) -> MonitoredSession:
    if not is_chief:
        raise NotImplementedError("Tensorlet trains in one process, which is the chief.")
    scaffold = scaffold or Scaffold()
    own = list(chief_only_hooks or ())
    if folder := summary_dir or checkpoint_dir:
        if log_step_count_steps:
            own.append(_hooks.StepCounterHook(log_step_count_steps, output_dir=folder))
        steps, seconds = _period(save_summaries_steps, save_summaries_secs, (100, None))
        if steps or seconds:
            own.append(_hooks.SummarySaverHook(steps, seconds, folder, scaffold=scaffold))
    steps, seconds = _period(save_checkpoint_steps, save_checkpoint_secs, (None, 600))
    if checkpoint_dir and (steps or seconds):
        own.append(_hooks.CheckpointSaverHook(checkpoint_dir, seconds, steps, scaffold=scaffold))
    creator = ChiefSessionCreator(scaffold, master, config, checkpoint_dir)
    return MonitoredSession(creator, [*own, *(hooks or ())], stop_grace_period_secs)
