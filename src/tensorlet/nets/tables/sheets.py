"""One file's table: its column names, and its cells as pandas parses them."""

import csv
import re
from array import array
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from tensorlet.nets.dataset import InputError
from tensorlet.nets.tables import cells, layout
from tensorlet.nets.tables.sources import Source

MOST_COLUMNS = 20_000
_HEAD_ROWS = 100
_HEAD_CELLS = 20_000
_CHUNK_CELLS = 1_000_000
_CONTROL = re.compile(r"[\x01-\x08]")
_PLAIN = {mark: re.compile(rf"[+-]?\d*[{mark}]?\d+([eE][+-]?\d+)?") for mark in ".,"}
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


@dataclass(frozen=True)
class Texts:
    """A column of text. Each different text is held, and later interpreted, only once."""

    codes: np.ndarray
    texts: list[str]


class Sheet:
    """`names` are known at once, and may be replaced before `read` fills `columns`."""

    def __init__(
        self, source: Source, expected: Collection[str] | None = None, mark: str | None = None
    ) -> None:
        """`expected` and `mark` are the column names and decimal mark of an earlier table."""
        self._source = source
        self.file = source.name
        self.notes = list(source.notes)
        self.columns: dict[str, np.ndarray | Texts] = {}
        self._records = np.empty(0, np.int64)

        separators = "," if source.is_workbook else layout.SEPARATORS
        heads = {separator: self._head(separator) for separator in separators}
        scores = {separator: layout.evenness(rows) for separator, rows in heads.items()}
        self._separator = max(scores, key=scores.__getitem__) if any(scores.values()) else ","
        rows = [[cells.tidy(cell) for cell in row] for row in heads[self._separator]]
        if not any(map(any, rows)):
            raise InputError(f"{self.file} is empty.")
        if any(_CONTROL.search(cell) for row in rows[:3] for cell in row):
            raise InputError(f"{self.file} is neither text nor .xlsx. Save it as one of those.")

        header = layout.find_header(rows, expected)
        top = layout.find_first_row(rows) if header is None else header
        if any(map(any, rows[:top])):
            self._note_title(top)
        self.has_header = header is not None
        self._start = top + self.has_header
        self.head = rows[self._start :]
        self.names = _distinct(rows[top] if self.has_header else [""] * layout.usual_width(rows))
        if len(self.names) > MOST_COLUMNS:
            raise InputError(f"{self.file} has more than {MOST_COLUMNS:,} columns.")

        found = layout.find_mark(self.head, self._separator, mark)
        if not isinstance(found, str):
            row, place = found
            raise InputError(
                f"{self._locate(self._start + row)}, {self._title(self.names[place])}: does "
                f"{self.head[row][place]!r} have decimals or thousands? No number near it tells. "
                "Leave out the separators of thousands, or add a fourth decimal to this cell."
            )
        self.mark = found

    def lower_header(self, place: int) -> None:
        """Takes this row of `head` for the header, and all above it for a title."""
        self._note_title(self._start + place)
        self.names = _distinct(self.head[place])
        self._start += place + 1
        self.head = self.head[place + 1 :]

    def _note_title(self, below: int) -> None:
        self.notes.append(f"Skipped what stands above {self._locate(below)}, as a title.")

    def __len__(self) -> int:
        return len(self._records)

    def where(self, row: int, name: str | None = None) -> str:
        """The place of a row or cell, for a message."""
        line = self._locate(self._start + int(self._records[row]))
        return line if name is None else f"{line}, {self._title(name)}"

    def _title(self, name: str) -> str:
        number = f"column {self.names.index(name) + 1}"
        return f"{number} ({name})" if self.has_header and name != number else number

    def _locate(self, record: int) -> str:
        if self._source.is_workbook:
            return f"{self.file}, row {record + 1}"
        with self._reading(self._separator, record) as (_, reader):
            return f"{self.file}, line {reader.line_num + 1}"

    @contextmanager
    def _reading(self, separator: str, skipped: int = 0) -> Iterator[tuple[Any, Any]]:
        try:
            with self._source.open() as file:
                reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
                next(islice(reader, skipped, skipped), None)  # Reads past that many rows.
                yield file, reader
        except UnicodeError:
            raise InputError(f"{self.file} mixes text encodings. Save it as UTF-8.") from None
        except csv.Error as error:
            raise InputError(
                f"{self.file}, line {reader.line_num}: {error}. Is a quote above left open?"
            ) from None

    def _head(self, separator: str) -> layout.Rows:
        rows: layout.Rows = []
        row_count = cell_count = 0  # of the rows that are not blank
        with self._reading(separator) as (_, reader):
            try:
                for row in reader:
                    rows.append(row)
                    if any(row):
                        row_count += 1
                        cell_count += len(row)
                    if row_count == _HEAD_ROWS or (cell_count > _HEAD_CELLS and row_count > 10):
                        break
            except csv.Error:
                pass  # The wrong separator makes one huge cell of a wide row.
        return rows

    def read(self, as_text: Collection[str] = ()) -> None:
        """Parses every row. Columns of plain numbers become floats, unless in `as_text`."""
        plain = [
            place
            for place, name in enumerate(self.names)
            if name not in as_text and self._is_plain(layout.column(self.head, place))
        ]
        # An array grows in place, where joining chunks would hold a large table twice.
        numbers = {place: array("d") for place in plain}
        texts: dict[int, list[np.ndarray]] = {place: [] for place in range(len(self.names))}
        records = [self._records]
        for chunk in self._chunks(plain):
            records.append(chunk.index.to_numpy())
            for place, parts in texts.items():
                values = chunk[place].to_numpy()
                if place in numbers and values.dtype.kind in "iuf":
                    numbers[place].frombytes(values.astype(np.float64).tobytes())
                    continue
                if place in numbers:
                    parts.append(self._as_text(np.frombuffer(numbers.pop(place))))
                parts.append(self._as_text(values))
        self._records = np.concatenate(records)
        if not len(self):
            raise InputError(f"{self.file} has column names, but no rows.")
        for place, name in enumerate(self.names):
            if place in numbers:
                self.columns[name] = np.frombuffer(numbers[place])
            else:
                codes, distinct = pd.factorize(np.concatenate(texts.pop(place)))
                self.columns[name] = Texts(codes.astype(np.int32), list(map(str, distinct)))
        self._skip_total()

    def _is_plain(self, head: list[str]) -> bool:
        head = cells.filled(head)
        return bool(head) and all(
            _PLAIN[self.mark].fullmatch(cell) and not cells.is_code(cell) for cell in head
        )

    def _as_text(self, values: np.ndarray) -> np.ndarray:
        gaps = pd.isna(values)
        if values.dtype.kind == "f":
            values = np.array([cells.spelled(v).replace(".", self.mark) for v in values.tolist()])
        return np.where(gaps, "", values.astype(object))

    def _chunks(self, plain: list[int]) -> Iterator[pd.DataFrame]:
        """The rows that are not blank, indexed by their place below the header."""
        width = len(self.names)
        # A gap that is spelled otherwise is found later, by the slower way of text.
        usual = {cell for row in self.head for cell in row if not cells.filled([cell])} | {""}
        # The first column keeps its "N/A", so that a row of those is not taken for a blank one.
        gaps = {place: {""} for place in range(width + 1)} | {p: usual for p in plain if p}
        with self._reading(self._separator, self._start) as (file, _):
            try:
                for chunk in pd.read_csv(
                    file,
                    sep=self._separator,
                    decimal=self.mark,
                    names=range(width + 1),  # One spare, to catch rows that are too long.
                    dtype=dict.fromkeys(set(gaps) - set(plain), object),
                    na_values=gaps,
                    keep_default_na=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    low_memory=False,
                    chunksize=max(_CHUNK_CELLS // width, 2000),
                ):
                    # pandas makes an index of the surplus, if the first row is longer still.
                    if chunk[width].notna().any() or not isinstance(chunk.index, pd.RangeIndex):
                        raise self._fault()
                    yield chunk.dropna(how="all")
            except pd.errors.ParserError:
                raise self._fault() from None

    def _fault(self) -> InputError:
        """Finds the row that pandas could not parse, since its own line numbers skip some."""
        record, width = 0, len(self.names)
        with self._reading(self._separator, self._start) as (_, reader):
            for record, row in enumerate(reader, self._start):
                if any(row[width:]) or len(row) > width + 1:
                    return InputError(
                        f"{self._locate(record)} has {len(row)} cells, but the table has {width} "
                        f"columns. A cell that holds {self._separator!r} needs quotes around it."
                    )
        return InputError(f"{self._locate(record)} opens a quote that is never closed.")

    def _skip_total(self) -> None:
        first = self.columns[self.names[0]]
        if not isinstance(first, Texts) or len(self) < 3 or first.codes[-1] in first.codes[:-1]:
            return
        if not _TOTAL.fullmatch(first.texts[-1].strip()):
            return
        self.notes.append(f"Skipped {self.where(-1)}, as a row of totals.")
        self._records = self._records[:-1]
        for name, column in self.columns.items():
            if isinstance(column, Texts):
                # Texts are in order of appearance, so only the last can have fallen out of use.
                codes = column.codes[:-1]
                self.columns[name] = Texts(codes, column.texts[: codes.max() + 1])
            else:
                self.columns[name] = column[:-1]


def _distinct(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        name = name or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)
