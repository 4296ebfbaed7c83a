"""Hooks that a `MonitoredSession` calls around each run."""

import os
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tensorlet import tf
from tensorlet.graph import nest


class SessionRunArgs(NamedTuple):
    fetches: Any
    feed_dict: Any = None
    options: Any = None


class SessionRunValues(NamedTuple):
    results: Any
    options: Any
    run_metadata: Any


@dataclass
class SessionRunContext:
    original_args: SessionRunArgs
    session: Any
    stop_requested: bool = False

    def request_stop(self) -> None:
        self.stop_requested = True


class SessionRunHook:
    def begin(self) -> None:
        """Called while the graph can still be changed."""

    def after_create_session(self, session: Any, coord: Any) -> None:
        """Called once the variables are ready."""

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        """May add fetches and feeds to the coming run."""

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        """Gets what `before_run` asked for."""

    def end(self, session: Any) -> None:
        """Called before the session closes, unless an error closes it."""


class SecondOrStepTimer:
    def __init__(self, every_secs: float | None = None, every_steps: int | None = None) -> None:
        if (every_secs is None) == (every_steps is None):
            raise ValueError("Give either a number of seconds or a number of steps.")
        self._seconds: Any = every_secs
        self._steps = every_steps
        self.reset()

    def reset(self) -> None:
        self._last_time = 0.0
        self._last_step: int | None = None

    def should_trigger_for_step(self, step: int) -> bool:
        if self._last_step is None:
            return True
        if step == self._last_step:
            return False
        if self._steps is None:
            return time.time() >= self._last_time + self._seconds
        return step >= self._last_step + self._steps

    def update_last_triggered_step(self, step: int) -> tuple[Any, Any]:
        """Returns the seconds and the steps since the last time."""
        now = time.time()
        elapsed: tuple[Any, Any] = None, None
        if self._last_step is not None:
            elapsed = now - self._last_time, step - self._last_step
        self._last_time, self._last_step = now, step
        return elapsed

    def last_triggered_step(self) -> int | None:
        return self._last_step


class _AtSteps(SessionRunHook):
    """Fetches the global step, which a run gives as it is afterwards."""

    def begin(self) -> None:
        self._step = tf.train.get_global_step()
        if self._step is None:
            raise RuntimeError(f"Global step should be created to use {type(self).__name__}.")

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        self.reached(int(run_context.session.run(self._step)), run_context, run_values.results)

    def reached(self, step: int, context: SessionRunContext, results: Any) -> None:
        raise NotImplementedError


class StopAtStepHook(_AtSteps):
    def __init__(self, num_steps: int | None = None, last_step: int | None = None) -> None:
        if (num_steps is None) == (last_step is None):
            raise ValueError("Give either num_steps or last_step.")
        self._num_steps = num_steps
        self._last_step: Any = last_step

    def after_create_session(self, session: Any, coord: Any) -> None:
        if self._last_step is None:
            self._last_step = session.run(self._step) + self._num_steps

    def reached(self, step: int, context: SessionRunContext, results: Any) -> None:
        if step >= self._last_step:
            context.request_stop()


class CheckpointSaverListener:
    def begin(self) -> None:
        """Called while the graph can still be changed."""

    def before_save(self, session: Any, global_step_value: int) -> None:
        """Called before each save."""

    def after_save(self, session: Any, global_step_value: int) -> bool | None:
        """May return True to stop the training."""

    def end(self, session: Any, global_step_value: int) -> None:
        """Called after the last save."""


class CheckpointSaverHook(_AtSteps):
    def __init__(
        self,
        checkpoint_dir: str,
        save_secs: float | None = None,
        save_steps: int | None = None,
        saver: Any = None,
        checkpoint_basename: str = "model.ckpt",
        scaffold: Any = None,
        listeners: Any = None,
    ) -> None:
        self._folder = checkpoint_dir
        self._prefix = os.path.join(checkpoint_dir, checkpoint_basename)
        self._timer = SecondOrStepTimer(save_secs, save_steps)
        self._saver = saver
        self._scaffold = scaffold
        self._listeners = listeners or []

    def begin(self) -> None:
        super().begin()
        for listener in self._listeners:
            listener.begin()

    def after_create_session(self, session: Any, coord: Any) -> None:
        graph = session.graph
        self._saver = self._saver or self._find_saver(graph)
        tf.train.write_graph(graph.as_graph_def(add_shapes=True), self._folder, "graph.pbtxt")
        tf.summary.FileWriterCache.get(self._folder).add_graph(graph)
        self._save(session, int(session.run(self._step)))

    def _find_saver(self, graph: tf.Graph) -> Any:
        if self._scaffold:
            return self._scaffold.saver
        savers = graph.get_collection(tf.GraphKeys.SAVERS)
        if len(savers) != 1:
            raise RuntimeError(
                f"CheckpointSaverHook needs a saver or a scaffold, as the collection of savers "
                f"has {len(savers)}."
            )
        return savers[0]

    def reached(self, step: int, context: SessionRunContext, results: Any) -> None:
        if self._timer.should_trigger_for_step(step) and self._save(context.session, step):
            context.request_stop()

    def end(self, session: Any) -> None:
        step = int(session.run(self._step))
        if step != self._timer.last_triggered_step():
            self._save(session, step)
        for listener in self._listeners:
            listener.end(session, step)

    def _save(self, session: Any, step: int) -> bool:
        tf.logging.info("Saving checkpoints for %d into %s.", step, self._prefix)
        self._timer.update_last_triggered_step(step)
        for listener in self._listeners:
            listener.before_save(session, step)
        self._saver.save(session, self._prefix, step)
        requests_to_stop = [listener.after_save(session, step) for listener in self._listeners]
        return any(requests_to_stop)


class SummarySaverHook(_AtSteps):
    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: str | None = None,
        summary_writer: Any = None,
        scaffold: Any = None,
        summary_op: Any = None,
    ) -> None:
        if (scaffold is None) == (summary_op is None):
            raise ValueError("Give either a scaffold or a summary_op.")
        self._timer = SecondOrStepTimer(save_secs, save_steps)
        self._next_step = 0
        self._writer: Any = summary_writer or (
            output_dir and tf.summary.FileWriterCache.get(output_dir)
        )
        self._scaffold = scaffold
        self._summary_op = summary_op

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        op = self._scaffold.summary_op if self._scaffold else self._summary_op
        is_due = (
            self._writer and op is not None and self._timer.should_trigger_for_step(self._next_step)
        )
        return SessionRunArgs(nest.flatten(op)) if is_due else None

    def reached(self, step: int, context: SessionRunContext, results: Any) -> None:
        self._next_step = step + 1
        for summary in results or ():
            self._timer.update_last_triggered_step(step)
            self._writer.add_summary(summary, step)


class StepCounterHook(_AtSteps):
    def __init__(
        self,
        every_n_steps: int | None = 100,
        every_n_secs: float | None = None,
        output_dir: str | None = None,
        summary_writer: Any = None,
    ) -> None:
        self._timer = SecondOrStepTimer(every_n_secs, every_n_steps)
        self._writer = summary_writer or (output_dir and tf.summary.FileWriterCache.get(output_dir))

    def reached(self, step: int, context: SessionRunContext, results: Any) -> None:
        if not self._timer.should_trigger_for_step(step):
            return
        seconds, steps = self._timer.update_last_triggered_step(step)
        if seconds:
            tag = f"{self._step.op.name}/sec"
            tf.logging.info("%s: %g", tag, steps / seconds)
            if self._writer:
                self._writer.add_summary(
                    tf.Summary(value=[{"tag": tag, "simple_value": steps / seconds}]), step
                )


class LoggingTensorHook(SessionRunHook):
    def __init__(
        self,
        tensors: Any,
        every_n_iter: int | None = None,
        every_n_secs: float | None = None,
        at_end: bool = False,
        formatter: Any = None,
    ) -> None:
        is_only_at_end = at_end and every_n_iter is None and every_n_secs is None
        self._timer = None if is_only_at_end else SecondOrStepTimer(every_n_secs, every_n_iter)
        self._tensors = tensors if isinstance(tensors, dict) else {x: x for x in tensors}
        self._at_end = at_end
        self._formatter = formatter
        self._runs = 0

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        is_due = self._timer and self._timer.should_trigger_for_step(self._runs)
        return SessionRunArgs(self._tensors) if is_due else None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._timer and run_values.results is not None:
            self._log(run_values.results, self._timer.update_last_triggered_step(self._runs)[0])
        self._runs += 1

    def end(self, session: Any) -> None:
        if self._at_end:
            self._log(session.run(self._tensors), None)

    def _log(self, values: dict[Any, Any], seconds: float | None) -> None:
        if self._formatter:
            tf.logging.info(self._formatter(values))
        else:
            listed = ", ".join(f"{tag} = {value!s}" for tag, value in values.items())
            tf.logging.info(f"{listed} ({seconds:.3f} sec)" if seconds else listed)


class NanLossDuringTrainingError(RuntimeError):
    def __str__(self) -> str:
        return "NaN loss during training."


class NanTensorHook(SessionRunHook):
    def __init__(self, loss_tensor: Any, fail_on_nan_loss: bool = True) -> None:
        self._loss = loss_tensor
        self._fails = fail_on_nan_loss

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(self._loss)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if np.isnan(run_values.results):
            if self._fails:
                raise NanLossDuringTrainingError
            tf.logging.warning("Model diverged with loss = NaN.")
            run_context.request_stop()


class FeedFnHook(SessionRunHook):
    def __init__(self, feed_fn: Any) -> None:
        self.feed_fn = feed_fn

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(None, self.feed_fn())


class FinalOpsHook(SessionRunHook):
    def __init__(self, final_ops: Any, final_ops_feed_dict: Any = None) -> None:
        self._run = final_ops, final_ops_feed_dict
        self.final_ops_values = None

    def end(self, session: Any) -> None:
        self.final_ops_values = session.run(*self._run)
