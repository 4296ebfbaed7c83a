"""Event files, which TensorBoard reads: TFRecord files of `Event` messages."""

import os
import platform
import time
from collections.abc import Iterator
from typing import BinaryIO

from . import messages, records

VERSION = "brain.Event:2"


def create(folder: str, suffix: str = "") -> records.Writer:
    """Starts a new event file, and the folder if there is none."""
    os.makedirs(folder or os.curdir, exist_ok=True)
    now = time.time()
    writer = records.Writer(_new_file(folder, int(now), suffix))
    append(writer, messages.Event(wall_time=now, file_version=VERSION))
    return writer


def append(writer: records.Writer, event: messages.Message) -> None:
    """The event is in the file at once, so no thread has to flush it and a kill loses nothing."""
    writer.write(event.SerializeToString())
    writer.flush()


def read(file: BinaryIO) -> Iterator[messages.Message]:
    return (messages.parse(messages.Event, record) for record in records.read(file))


def _new_file(folder: str, second: int, suffix: str) -> BinaryIO:
    """TensorBoard reads files in the order of their names, so a name in use moves the time on."""
    while True:
        name = f"events.out.tfevents.{second}.{platform.node()}{suffix}"
        try:
            return open(os.path.join(folder, name), "xb")
        except FileExistsError:
            second += 1
