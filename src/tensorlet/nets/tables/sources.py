"""Opening a text file or a workbook as lines of CSV, as often as needed."""

import csv
import io
import os
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from tensorlet.nets.dataset import InputError

LARGEST_WORKBOOK = 500_000_000  # bytes, unpacked
_BLOCK = 1 << 20


class Source:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = os.fspath(path)
        self.notes: list[str] = []
        self._path = Path(path)
        try:
            # A pipe can be read only once.
            self._held = None if self._path.is_file() else self._path.read_bytes()
            with self._bytes() as file:
                self.is_workbook = file.read(4) == b"PK\3\4"
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}.") from None
        if self.is_workbook:
            self._held = self._first_sheet().encode()
        with self._bytes() as file:
            self._encoding = _encoding(file)

    def open(self) -> TextIO:
        """The text, from past any byte order mark."""
        file = io.TextIOWrapper(self._bytes(), self._encoding)
        if file.read(1) != "\ufeff":
            file.seek(0)
        return file

    def _bytes(self) -> BinaryIO:
        return self._path.open("rb") if self._held is None else io.BytesIO(self._held)

    def _first_sheet(self) -> str:
        text = io.StringIO()
        try:
            with self._bytes() as file, warnings.catch_warnings(action="ignore"):
                rows = self._workbook_rows(file)
                head = list(islice(rows, 100))
                width = max(map(len, head), default=0)
                padded = (row + [None] * (width - len(row)) for row in chain(head, rows))
                csv.writer(text).writerows(padded)
        except InputError:
            raise
        except Exception as error:  # Damage surfaces as whatever the zip or XML reader meets first.
            raise InputError(f"{self.name} is not a readable .xlsx workbook: {error}") from None
        return text.getvalue()

    def _workbook_rows(self, file: BinaryIO) -> Iterator[list[object]]:
        import openpyxl

        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > LARGEST_WORKBOOK:
            raise InputError(
                f"{self.name} unpacks to more than {LARGEST_WORKBOOK // 10**6} MB. Save it as CSV."
            )
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # Some programs state them wrongly.
        sheet = max(sheets, key=_likeness_to_a_table)
        if len(sheets) > 1:
            self.notes.append(f"Read the sheet {sheet.title!r} of {self.name}, and no other.")
        for row in sheet.rows:
            yield [
                # A format such as 00000 is how a spreadsheet keeps an ID's leading zeros.
                str(cell.value).zfill(len(cell.number_format))
                if type(cell.value) is int and set(cell.number_format) == {"0"}
                else cell.value
                for cell in row
            ]


def _encoding(file: BinaryIO) -> str:
    # Only bytes past ASCII tell encodings apart, and they may come late in a large file.
    while block := file.read(_BLOCK) + file.readline():
        if not block.isascii():
            import ftfy  # Slow to load, and most tables are ASCII.

            return ftfy.guess_bytes(block + b"\0" * (len(block) % 2))[1]  # UTF-16 comes in pairs.
    return "utf-8"


def _likeness_to_a_table(sheet: Any) -> tuple[int, bool]:
    """Alike for all but an empty sheet or a cover page, so that the first table is taken."""
    filled = [len(row) - row.count(None) for row in islice(sheet.values, 100)]
    return min(sum(count > 1 for count in filled), 5), any(filled)
