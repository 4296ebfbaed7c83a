"""Gets a session ready: restores its variables, or else initializes them."""

import os
from typing import Any, Self

import numpy as np

from tensorlet import tf
from tensorlet.graph import errors
from tensorlet.graph.graph import GraphKeys


def _first_or(key: str, make: Any) -> Any:
    """The first member of a collection, which is made and added if there is none."""
    if not tf.get_collection(key) and (made := make()) is not None:
        tf.add_to_collection(key, made)
    return next(iter(tf.get_collection(key)), None)


DEFAULTS = {
    "init_op": lambda: _first_or(GraphKeys.INIT_OP, tf.global_variables_initializer),
    "ready_op": lambda: _first_or(GraphKeys.READY_OP, tf.report_uninitialized_variables),
    "ready_for_local_init_op": lambda: _first_or(GraphKeys.READY_FOR_LOCAL_INIT_OP, lambda: None),
    "local_init_op": lambda: _first_or(GraphKeys.LOCAL_INIT_OP, Scaffold.default_local_init_op),
    "summary_op": lambda: _first_or(GraphKeys.SUMMARY_OP, tf.summary.merge_all),
    "saver": lambda: _first_or(GraphKeys.SAVERS, lambda: tf.train.Saver(allow_empty=True)),
}


class Scaffold:
    def __init__(
        self,
        init_op: Any = None,
        init_feed_dict: Any = None,
        init_fn: Any = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        local_init_op: Any = None,
        summary_op: Any = None,
        saver: Any = None,
        copy_from_scaffold: Any = None,
    ) -> None:
        errors.reject("Scaffold", copy_from_scaffold=copy_from_scaffold)
        self.init_op = init_op
        self.init_feed_dict = init_feed_dict
        self.local_init_op = local_init_op
        self.init_fn = init_fn and (lambda session: init_fn(self, session))
        self.ready_op = ready_op
        self.ready_for_local_init_op = ready_for_local_init_op
        self.summary_op = summary_op
        self.saver = saver

    def finalize(self) -> Self:
        for name, default in DEFAULTS.items():
            if getattr(self, name) is None:
                setattr(self, name, default())
        self.saver.build()
        tf.get_default_graph().finalize()
        return self

    @staticmethod
    def default_local_init_op() -> Any:
        return tf.group(tf.local_variables_initializer(), tf.tables_initializer())


class SessionManager:
    def __init__(
        self,
        local_init_op: Any = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        graph: Any = None,
        recovery_wait_secs: float = 30,
    ) -> None:
        if ready_for_local_init_op is not None and local_init_op is None:
            raise ValueError("A ready_for_local_init_op needs a local_init_op.")
        self._local_init_op = local_init_op
        self._ready_op = ready_op
        self._ready_for_local_init_op = ready_for_local_init_op
        self._graph = graph or tf.get_default_graph()

    def prepare_session(
        self,
        master: str,
        init_op: Any = None,
        saver: Any = None,
        checkpoint_dir: Any = None,
        checkpoint_filename_with_path: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: Any = None,
        init_feed_dict: Any = None,
        init_fn: Any = None,
    ) -> tf.Session:
        errors.reject("prepare_session", wait_for_checkpoint=wait_for_checkpoint)
        session = tf.Session(master, self._graph, config)
        state = saver and checkpoint_dir and tf.train.get_checkpoint_state(checkpoint_dir)
        if saver and checkpoint_filename_with_path:
            saver.restore(session, checkpoint_filename_with_path)
        elif state:
            saver.restore(session, state.model_checkpoint_path)
            saver.recover_last_checkpoints(state.all_model_checkpoint_paths)
        else:
            if init_op is not None:
                session.run(init_op, init_feed_dict)
            if init_fn:
                init_fn(session)
        if self._local_init_op is not None:
            _require_ready(session, self._ready_for_local_init_op, "ready for local_init_op")
            session.run(self._local_init_op)
        _require_ready(session, self._ready_op, "ready")
        return session


def _require_ready(session: tf.Session, check: Any, goal: str) -> None:
    """`check` lists the variables that have no value. In old programs, it fails on them."""
    if check is None:
        return
    try:
        missing = session.run(check)
    except errors.FailedPreconditionError as error:
        if "uninitialized" not in error.message:
            raise
        raise RuntimeError(f"Init operations did not make the model {goal}. {error}") from None
    # `assert_variables_initialized` gives integers.
    if missing is not None and missing.dtype != np.int32 and missing.size:
        names = ", ".join(map(os.fsdecode, missing))
        raise RuntimeError(
            f"Init operations did not make the model {goal}. Not initialized: {names}"
        )
