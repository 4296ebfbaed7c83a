"""Event files and TFRecord files, which are read one record at a time."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from tensorlet.formats import messages, records
from tensorlet.formats.errors import Corrupt
from tensorlet.ops import files

from .report import Report

_KINDS = {
    "simple_value": "scalar",
    "histo": "histogram",
    "float_list": "float32",
    "int64_list": "int64",
    "bytes_list": "string",
}


@dataclass
class _Tally:
    """How often something occurred, and the range of a number that came with it."""

    count: int = 0
    low: int = 0
    high: int = 0

    def add(self, number: int) -> None:
        self.low = min(self.low, number) if self.count else number
        self.high = max(self.high, number) if self.count else number
        self.count += 1

    def __str__(self) -> str:
        return f"{self.low:,}" if self.low == self.high else f"{self.low:,} to {self.high:,}"


def add_file(report: Report, path: str, compression: str) -> None:
    with files.opened(path) as file:
        stream = records.read(file, compression)
        first = next(stream)
        if _starts_events(first):
            report.say(f"Event file {path}")
            _add_events(report, stream)
        else:
            report.say(f"TFRecord file {path}" + (f" ({compression})" if compression else ""))
            _add_records(report, chain([first], stream))


def _starts_events(record: bytes) -> bool:
    try:
        return messages.parse(messages.Event, record).file_version.startswith("brain.Event:")
    except Corrupt:
        return False


def _add_events(report: Report, stream: Iterator[bytes]) -> None:
    tags: dict[tuple[str, str], _Tally] = defaultdict(_Tally)
    try:
        for record in stream:
            event = messages.parse(messages.Event, record)
            if event.graph_def:
                graph_def = messages.parse(messages.GraphDef, event.graph_def)
                report.say(f"Graph: {len(graph_def.node):,} nodes")
            for value in event.summary.value:
                tags[value.tag, _kind(value, "value")].add(event.step)
    finally:
        rows = [(*key, f"{x.count:,} events", f"steps {x}") for key, x in sorted(tags.items())]
        report.add_list("Tags", rows)


def _add_records(report: Report, stream: Iterator[bytes]) -> None:
    sizes = _Tally()
    features: dict[tuple[str, str], _Tally] = defaultdict(_Tally)
    try:
        for record in stream:
            sizes.add(len(record))
            with suppress(Corrupt):  # a record need not be an Example
                for name, x in messages.parse(messages.Example, record).features.feature.items():
                    kind = x.WhichOneof("kind")
                    features[name, _kind(x, "kind")].add(len(getattr(x, kind).value) if kind else 0)
    finally:
        report.say(f"Records: {sizes.count:,}, of {sizes} bytes")
        rows = [(*key, f"length {x}", f"in {x.count:,}") for key, x in sorted(features.items())]
        report.add_list("Features", rows)


def _kind(message: messages.Message, group: str) -> str:
    name = message.WhichOneof(group) or "empty"
    return _KINDS.get(name, name)
