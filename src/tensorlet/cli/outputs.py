"""Refusing a place to write before any work is spent on what would go there."""

import os
import tempfile
from collections.abc import Iterable

from tensorlet.nets.dataset import InputError


def check(outputs: Iterable[str | None], inputs: Iterable[str | None] = ()) -> None:
    """None stands for an option that was not given."""
    taken = dict.fromkeys(filter(None, inputs), "an input")
    for path in (path for path in outputs if path is not None):
        if os.path.isdir(path) or not os.path.basename(path):
            raise InputError(f"Cannot write {path!r}: name a file, not a folder.")
        if path.lower().endswith((".xlsx", ".xls")):
            raise InputError(f"Cannot write {path}: tables are written as .csv, not as workbooks.")
        if os.path.exists(path) and not os.access(path, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only.")
        if os.path.exists(path) and not os.path.isfile(path):
            continue  # A device or a pipe holds nothing to lose.
        for other, role in taken.items():
            if _are_one_file(path, other):
                raise InputError(f"Cannot write {path}: it is also {role} of this command.")
        folder, name = os.path.split(os.path.realpath(path))
        try:
            tempfile.NamedTemporaryFile(dir=folder, prefix=name, suffix=".test").close()
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        taken[path] = "another output"


def _are_one_file(one: str, other: str) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)
