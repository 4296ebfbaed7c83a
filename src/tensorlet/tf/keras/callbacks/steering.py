"""Callbacks that watch training, and then stop it, save it or change its rate."""

import inspect
import math
import warnings
from typing import Any

from .. import backend
from .base import Callback


class _Watcher(Callback):
    def __init__(self, monitor: str, mode: str, min_delta: float, verbose: int) -> None:
        self.monitor = monitor
        self.min_delta = abs(min_delta)
        self.verbose = verbose
        self._sign = 1 if mode == "max" or (mode != "min" and "acc" in monitor) else -1
        self._forget()

    def _forget(self) -> None:
        self.best = -self._sign * math.inf
        self.wait = 0

    def _improves(self, logs: Any) -> bool | None:
        """Notes a new best. The answer is None if the logs lack what is watched."""
        if (value := (logs or {}).get(self.monitor)) is None:
            message = f"{type(self).__name__} watches {self.monitor}, but has only {list(logs)}."
            warnings.warn(message, stacklevel=2)
            return None
        if is_better := bool(self._sign * (value - self.best) > self.min_delta):
            self.best = value
            self.wait = 0
        return is_better

    def _say(self, epoch: int, text: str) -> None:
        if self.verbose:
            print(f"\nEpoch {epoch + 1:05}: {text}")


class EarlyStopping(_Watcher):
    def __init__(
        self,
        monitor: str = "val_loss",
        min_delta: float = 0,
        patience: int = 0,
        verbose: int = 0,
        mode: str = "auto",
        baseline: float | None = None,
        restore_best_weights: bool = False,
    ) -> None:
        super().__init__(monitor, mode, min_delta, verbose)
        self.patience = patience
        self.baseline = baseline
        self.stopped_epoch = 0
        self.restore_best_weights = restore_best_weights
        self.best_weights = None

    def on_train_begin(self, logs: Any = None) -> None:
        self._forget()
        self.best = self.best if self.baseline is None else self.baseline
        self.stopped_epoch = 0

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        improves = self._improves(logs)
        if improves and self.restore_best_weights:
            self.best_weights = self.model.get_weights()
        elif improves is False:
            self.wait += 1
            if self.wait >= self.patience:
                self.stopped_epoch = epoch
                self.model.stop_training = True
                if self.best_weights is not None:
                    self.model.set_weights(self.best_weights)

    def on_train_end(self, logs: Any = None) -> None:
        if self.stopped_epoch and self.verbose:
            print(f"Epoch {self.stopped_epoch + 1:05}: early stopping")


class ModelCheckpoint(_Watcher):
    def __init__(
        self,
        filepath: Any,
        monitor: str = "val_loss",
        verbose: int = 0,
        save_best_only: bool = False,
        save_weights_only: bool = False,
        mode: str = "auto",
        save_freq: Any = "epoch",
        period: int = 1,
    ) -> None:
        if mode == "auto" and monitor.startswith("fmeasure"):
            mode = "max"
        super().__init__(monitor, mode, 0, verbose)
        if save_freq != "epoch" and not isinstance(save_freq, int):
            raise ValueError(f"Unrecognized save_freq: {save_freq}")
        self.filepath = filepath
        self.save_freq = save_freq
        self.period = period
        self.save_best_only = save_best_only
        self.save_weights_only = save_weights_only
        self._epoch = self._unsaved = 0

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._epoch = epoch

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        if self.save_freq != "epoch":
            self._count(logs["size"], self.save_freq, logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self.save_freq == "epoch":
            self._count(1, self.period, logs)

    def _count(self, done: int, limit: int, logs: Any) -> None:
        self._unsaved += done
        if self._unsaved < limit:
            return
        self._unsaved = 0
        before = self.best
        if self.save_best_only and not self._improves(logs):
            self._say(self._epoch, f"{self.monitor} did not improve from {before:.5f}")
            return
        path = str(self.filepath).format(epoch=self._epoch + 1, **logs)
        gain = f"{self.monitor} improved from {before:.5f} to {self.best:.5f}, "
        self._say(self._epoch, f"{gain if self.save_best_only else ''}saving model to {path}")
        has_config = self.model._wiring is not None
        if has_config and not self.save_weights_only:
            self.model.save(path)
        else:
            self.model.save_weights(path)


class ReduceLROnPlateau(_Watcher):
    def __init__(
        self,
        monitor: str = "val_loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: int = 0,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0,
        epsilon: float | None = None,
    ) -> None:
        super().__init__(monitor, mode, min_delta if epsilon is None else epsilon, verbose)
        if factor >= 1:
            raise ValueError("ReduceLROnPlateau does not support a factor >= 1.0.")
        self.factor = factor
        self.patience = patience
        self.cooldown = cooldown
        self.min_lr = min_lr

    def on_train_begin(self, logs: Any = None) -> None:
        self._forget()
        self.cooldown_counter = 0

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        rate = logs["lr"] = backend.get_value(self.model.optimizer.lr)
        if self.cooldown_counter:
            self.cooldown_counter = self.cooldown_counter - 1
            self.wait = 0
        if self._improves(logs) is False and not self.cooldown_counter:
            self.wait += 1
            if self.wait >= self.patience and float(rate) > self.min_lr:
                lower = max(float(rate) * self.factor, self.min_lr)
                backend.set_value(self.model.optimizer.lr, lower)
                self._say(epoch, f"ReduceLROnPlateau reducing learning rate to {lower}.")
                self.cooldown_counter = self.cooldown
                self.wait = 0


class LearningRateScheduler(Callback):
    def __init__(self, schedule: Any, verbose: int = 0) -> None:
        self.schedule = schedule
        self.verbose = verbose

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        arguments = [epoch, float(backend.get_value(self.model.optimizer.lr))]
        try:
            inspect.signature(self.schedule).bind(*arguments)
        except TypeError:
            arguments.pop()
        rate = backend.get_value(self.schedule(*arguments))
        backend.set_value(self.model.optimizer.lr, float(rate))
        if self.verbose:
            print(
                f"\nEpoch {epoch + 1:05}: LearningRateScheduler reducing learning rate to {rate}."
            )

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs["lr"] = backend.get_value(self.model.optimizer.lr)


class TerminateOnNaN(Callback):
    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        if not math.isfinite(logs["loss"]):
            print(f"Batch {batch}: Invalid loss, terminating training")
            self.model.stop_training = True
