"""Callbacks that write the logs to files."""

import csv
import os
from typing import Any

from tensorlet import tf
from tensorlet.graph import errors

from .. import backend
from .base import Callback


class CSVLogger(Callback):
    def __init__(self, filename: Any, separator: str = ",", append: bool = False) -> None:
        self.filename = filename
        self.sep = separator
        self.append = append
        self.keys: list[str] = []

    def on_train_begin(self, logs: Any = None) -> None:
        open(self.filename, "a" if self.append else "w").close()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.keys = self.keys or sorted(logs)
        with open(self.filename, "a", newline="") as file:
            writer = csv.writer(file, delimiter=self.sep)
            if not os.path.getsize(self.filename):
                writer.writerow(["epoch", *self.keys])
            writer.writerow([epoch, *(logs.get(key, "NA") for key in self.keys)])


class TensorBoard(Callback):
    """Writes no profile, whatever `profile_batch` is. Histograms are of the weights alone."""

    def __init__(
        self,
        log_dir: Any = "./logs",
        histogram_freq: int = 0,
        batch_size: int = 32,
        write_graph: bool = True,
        write_grads: bool = False,
        write_images: bool = False,
        embeddings_freq: int = 0,
        update_freq: Any = "epoch",
        profile_batch: int = 2,
        **embeddings: Any,
    ) -> None:
        unwritten = (
            {"write_grads": write_grads, "write_images": write_images} if histogram_freq else {}
        )
        errors.reject(
            "TensorBoard", embeddings_freq=bool(embeddings_freq), **unwritten, **embeddings
        )
        self.log_dir = log_dir
        self.histogram_freq = histogram_freq
        self.write_graph = write_graph
        self.update_freq = 1 if update_freq == "batch" else update_freq
        self._batches = self._unwritten = 0
        self._histograms: list[Any] = []

    def set_model(self, model: Any) -> None:
        self.model = model
        graph = backend.get_session(model.weights).graph
        self.writer = tf.summary.FileWriter(self.log_dir, graph if self.write_graph else None)

    def _write(self, prefix: str, logs: Any, step: int) -> None:
        summary = tf.Summary()
        for name, value in (logs or {}).items():
            if name not in ("batch", "size"):
                summary.value.add(tag=prefix + name, simple_value=float(value))
        self.writer.add_summary(summary, step)

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        self._unwritten += logs.get("size", 1)
        if self.update_freq != "epoch" and self._unwritten >= self.update_freq:
            self._write("batch_", logs, self._batches)
            self._unwritten = 0
        self._batches += 1

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._write("epoch_", logs, epoch)
        if self.histogram_freq and epoch % self.histogram_freq == 0:
            self._histograms = self._histograms or [
                tf.summary.histogram(w.name.replace(":", "_"), w, []) for w in self.model.weights
            ]
            for summary in backend.batch_get_value(self._histograms):
                self.writer.add_summary(summary, epoch)
        self.writer.flush()

    def on_train_end(self, logs: Any = None) -> None:
        self.writer.close()

    def on_test_end(self, logs: Any = None) -> None:
        self.writer.flush()
