"""Writing CSV files whose text a spreadsheet will not run."""

import codecs
import csv
import io
import re
import sys
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any

from tensorlet.formats.atomic import replacing

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"\s*[+-][$€£¥]?[\d.,]*([eE][+-]?\d+)?%?\s*")


def as_text(cell: Any) -> Any:
    """The cell, behind an apostrophe if a spreadsheet would take it for a formula."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell)
    return f"'{cell}" if is_formula and not _SIGNED_NUMBER.fullmatch(cell) else cell


def write_csv(
    path: str | PathLike[str] | None, header: Sequence[str] | None, rows: Iterable[Iterable[Any]]
) -> None:
    """Writes the whole file or none of it; to standard output if there is no path."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # The locale may lack a cell's letters.
        _write(sys.stdout, header, rows)
        return
    with replacing(path) as file:
        _write(codecs.getwriter("utf-8")(file), header, rows)


class _Lines:
    """Ends rows with a line feed. The csv module is left to think that they end in CR LF, since
    it quotes only those line breaks in a cell that are part of its own line ending."""

    def __init__(self, file: Any) -> None:
        self.file = file

    def write(self, row: str) -> None:
        self.file.write(row.removesuffix("\r\n") + "\n")


def _write(file: Any, header: Sequence[str] | None, rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(_Lines(file))
    if header is not None:
        writer.writerow(map(as_text, header))
    writer.writerows(map(as_text, row) for row in rows)
