"""`tf.summary`, and the writing and reading of event files."""

import os
import threading
import time
import warnings
from collections.abc import Iterator
from typing import Any, Self

from tensorlet.formats import events, messages
from tensorlet.graph import errors
from tensorlet.graph.graph import Graph, get_default_graph
from tensorlet.graph.tensor import Operand
from tensorlet.ops import files
from tensorlet.ops.graph_files import own_message
from tensorlet.ops.summaries import histogram, image, merge, merge_all, scalar, text

from ._namespace import missing_names as _missing_names


class FileWriter:
    """Each event goes to the file at once, which meets any `max_queue` and `flush_secs`."""

    def __init__(
        self,
        logdir: Any,
        graph: Any = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        graph_def: Any = None,
        filename_suffix: str | None = None,
        session: Any = None,
    ) -> None:
        errors.reject("tf.summary.FileWriter", session=session)
        self._logdir = os.fsdecode(logdir)
        self._suffix = filename_suffix or ""
        self._open()
        if graph is not None or graph_def is not None:
            self.add_graph(graph, graph_def=graph_def)

    def _open(self) -> None:
        with files.reporting(self._logdir):
            self._writer = events.create(files.local_path(self._logdir), self._suffix)

    def get_logdir(self) -> str:
        return self._logdir

    def add_summary(self, summary: Any, global_step: Any = None) -> None:
        event = messages.Event()
        if isinstance(summary, bytes):
            event.summary.MergeFromString(summary)
        elif summary is None or isinstance(summary, Operand):
            raise TypeError(f"add_summary takes what a session gives for a summary, not {summary}.")
        else:
            event.summary.CopyFrom(own_message(messages.Summary, summary))
        self._add(event, global_step)

    def add_graph(self, graph: Any, global_step: Any = None, graph_def: Any = None) -> None:
        if graph is not None and graph_def is not None:
            raise ValueError("Pass either graph or graph_def, not both.")
        graph = graph_def if graph is None else graph
        if isinstance(graph, Graph):
            graph = graph.as_graph_def(add_shapes=True)
        serialized = own_message(messages.GraphDef, graph).SerializeToString()
        self._add(messages.Event(graph_def=serialized), global_step)

    def add_meta_graph(self, meta_graph_def: Any, global_step: Any = None) -> None:
        serialized = own_message(messages.MetaGraphDef, meta_graph_def).SerializeToString()
        self._add(messages.Event(meta_graph_def=serialized), global_step)

    def add_run_metadata(self, run_metadata: Any, tag: str, global_step: Any = None) -> None:
        tagged = {"tag": tag, "run_metadata": run_metadata.SerializeToString()}
        self._add(messages.Event(tagged_run_metadata=tagged), global_step)

    def add_session_log(self, session_log: Any, global_step: Any = None) -> None:
        self._add(messages.Event(session_log=session_log), global_step)

    def _add(self, event: messages.Message, step: Any) -> None:
        event.wall_time = time.time()
        if step is not None:
            event.step = int(step)
        self.add_event(event)

    def add_event(self, event: messages.Message) -> None:
        if self._writer.closed:
            warnings.warn("A closed FileWriter drops events until it is reopened.", stacklevel=2)
            return
        try:
            events.append(self._writer, event)
        except OSError:
            # Entering this at every step would slow small ones down.
            with files.reporting(self._logdir):
                raise

    def flush(self) -> None:
        """Nothing is ever waiting."""

    def close(self) -> None:
        with files.reporting(self._logdir):
            self._writer.close()

    def reopen(self) -> None:
        if self._writer.closed:
            self._open()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class FileWriterCache:
    """One writer for each folder, which starts with the default graph."""

    _writers: dict[Any, FileWriter] = {}
    _lock = threading.Lock()

    @classmethod
    def get(cls, logdir: Any) -> FileWriter:
        with cls._lock:
            if logdir not in cls._writers:
                cls._writers[logdir] = FileWriter(logdir, get_default_graph())
            return cls._writers[logdir]

    @classmethod
    def clear(cls) -> None:
        with cls._lock:
            while cls._writers:
                cls._writers.popitem()[1].close()


def summary_iterator(path: Any) -> Iterator[messages.Message]:
    with files.opened(path) as file:
        yield from events.read(file)


__getattr__ = _missing_names(__name__, protos=["Event", "SessionLog", "Summary"])
