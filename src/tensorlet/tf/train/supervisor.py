"""`Supervisor`: a ready session, with threads that save checkpoints and summaries."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from tensorlet import tf

from .scaffold import DEFAULTS, SessionManager

_DEFAULT: Any = 0


class LooperThread(threading.Thread):
    """Calls a function at intervals, the first time at once, until its coordinator stops."""

    def __init__(
        self,
        coord: Any,
        timer_interval_secs: float | None,
        target: Any = None,
        args: Any = None,
        kwargs: Any = None,
    ) -> None:
        super().__init__(daemon=True)
        self._coord = coord
        self._interval = timer_interval_secs or 0
        self._call = lambda: target(*args or (), **kwargs or {})
        coord.register_thread(self)

    @classmethod
    def loop(cls, *arguments: Any, **options: Any) -> "LooperThread":
        thread = cls(*arguments, **options)
        thread.start()
        return thread

    def run(self) -> None:
        with self._coord.stop_on_exception():
            self.start_loop()
            due = time.monotonic()
            while not self._coord.wait_for_stop(due - time.monotonic()):
                due += self._interval
                self.run_loop()
            self.stop_loop()

    def start_loop(self) -> None:
        """Called in the thread, before the first call."""

    def stop_loop(self) -> None:
        """Called in the thread, after the last call."""

    def run_loop(self) -> None:
        self._call()


class Supervisor:
    USE_DEFAULT = _DEFAULT

    def __init__(
        self,
        graph: Any = None,
        ready_op: Any = _DEFAULT,
        ready_for_local_init_op: Any = _DEFAULT,
        is_chief: bool = True,
        init_op: Any = _DEFAULT,
        init_feed_dict: Any = None,
        local_init_op: Any = _DEFAULT,
        logdir: Any = None,
        summary_op: Any = _DEFAULT,
        saver: Any = _DEFAULT,
        global_step: Any = _DEFAULT,
        save_summaries_secs: float = 120,
        save_model_secs: float = 600,
        recovery_wait_secs: float = 30,
        stop_grace_secs: float = 120,
        checkpoint_basename: str = "model.ckpt",
        session_manager: Any = None,
        summary_writer: Any = _DEFAULT,
        init_fn: Any = None,
    ) -> None:
        if not is_chief:
            raise NotImplementedError("Tensorlet trains in one process, which is the chief.")
        self._graph = graph or tf.get_default_graph()
        with self._graph.as_default():

            def chosen(name: str, given: Any) -> Any:
                return DEFAULTS[name]() if given is _DEFAULT else given

            self.ready_op = chosen("ready_op", ready_op)
            self.init_op = chosen("init_op", init_op)
            local_init_op = chosen("local_init_op", local_init_op)
            self.ready_for_local_init_op = chosen(
                "ready_for_local_init_op", ready_for_local_init_op
            )
            self.saver = chosen("saver", saver)
            self.summary_op = chosen("summary_op", summary_op)
            self.global_step = (
                tf.train.get_global_step() if global_step is _DEFAULT else global_step
            )
        self.is_chief = True
        self.init_feed_dict = init_feed_dict
        self._init_fn = init_fn
        self.coord = tf.train.Coordinator()
        self._logdir = logdir
        self._stop_grace_secs = stop_grace_secs
        self.save_summaries_secs = save_summaries_secs
        self.save_model_secs = save_model_secs
        self.save_path = logdir and os.path.join(logdir, checkpoint_basename)
        if summary_writer is _DEFAULT:
            summary_writer = tf.summary.FileWriter(logdir) if logdir else None
        self.summary_writer = summary_writer
        self.session_manager = session_manager or SessionManager(
            local_init_op, self.ready_op, self.ready_for_local_init_op, self._graph
        )
        self._graph.finalize()

    def prepare_or_wait_for_session(
        self,
        master: str = "",
        config: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        start_standard_services: bool = True,
    ) -> tf.Session:
        self.coord.clear_stop()
        session = self.session_manager.prepare_session(
            master,
            self.init_op,
            self.saver,
            self._logdir,
            wait_for_checkpoint=wait_for_checkpoint,
            config=config,
            init_feed_dict=self.init_feed_dict,
            init_fn=self._init_fn,
        )
        if self._logdir:
            tf.train.write_graph(
                self._graph.as_graph_def(add_shapes=True), self._logdir, "graph.pbtxt"
            )
        if self.summary_writer:
            self.summary_writer.reopen()
            self.summary_writer.add_graph(self._graph)
        if start_standard_services:
            self.start_standard_services(session)
            self.start_queue_runners(session)
        return session

    def start_standard_services(self, sess: tf.Session) -> list[LooperThread]:
        def summarize() -> None:
            self.summary_computed(sess, sess.run(self.summary_op))

        def save() -> None:
            self.saver.save(sess, self.save_path, self.global_step)

        if not self._logdir:
            return []
        threads = []
        if self.save_summaries_secs and self.summary_writer and self.summary_op is not None:
            threads.append(self.loop(self.save_summaries_secs, summarize))
        if self.save_model_secs and self.saver:
            threads.append(self.loop(self.save_model_secs, save))
        return threads

    def start_queue_runners(self, sess: tf.Session, queue_runners: Any = None) -> list[Any]:
        if queue_runners is None:
            queue_runners = self._graph.get_collection(tf.GraphKeys.QUEUE_RUNNERS)
        threads = []
        for runner in queue_runners:
            threads += runner.create_threads(sess, self.coord, daemon=True, start=True)
        return threads

    def loop(
        self,
        timer_interval_secs: float,
        target: Callable[..., Any],
        args: Any = None,
        kwargs: Any = None,
    ) -> LooperThread:
        return LooperThread.loop(self.coord, timer_interval_secs, target, args, kwargs)

    def summary_computed(self, sess: tf.Session, summary: Any, global_step: Any = None) -> None:
        if not self.summary_writer:
            raise RuntimeError("Writing a summary requires a summary writer.")
        if global_step is None and self.global_step is not None:
            global_step = sess.run(self.global_step)
        self.summary_writer.add_summary(summary, global_step)

    def stop(
        self,
        threads: Any = None,
        close_summary_writer: bool = True,
        ignore_live_threads: bool = False,
    ) -> None:
        self.coord.request_stop()
        try:
            self.coord.join(threads, self._stop_grace_secs, ignore_live_threads)
        finally:
            if close_summary_writer and self.summary_writer:
                self.summary_writer.close()

    def request_stop(self, ex: Any = None) -> None:
        self.coord.request_stop(ex)

    def should_stop(self) -> bool:
        return self.coord.should_stop()

    def stop_on_exception(self) -> Any:
        return self.coord.stop_on_exception()

    def wait_for_stop(self) -> None:
        self.coord.wait_for_stop()

    @contextmanager
    def managed_session(
        self,
        master: str = "",
        config: Any = None,
        start_standard_services: bool = True,
        close_summary_writer: bool = True,
    ) -> Iterator[tf.Session]:
        session = self.prepare_or_wait_for_session(
            master, config, start_standard_services=start_standard_services
        )
        try:
            yield session
        except Exception as error:
            self.request_stop(error)
        finally:
            with closing(session):
                self.stop(close_summary_writer=close_summary_writer)
