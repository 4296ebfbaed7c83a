"""Reading a column of one or more files as numbers, dates or categories."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tensorlet.nets.dataset import Column, InputError, Kind
from tensorlet.nets.tables import cells
from tensorlet.nets.tables.sheets import Sheet, Texts

_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.](?=\d\d)")


@dataclass
class Reader:
    """Reads columns, and gathers what it decided on the way."""

    advice: str  # what the user can do about a cell that does not fit its column
    day_first: dict[str, bool] = field(default_factory=dict)
    forgiven: list[str] = field(default_factory=list)  # columns whose misfits are gaps
    notes: list[str] = field(default_factory=list)

    def read(self, sheets: list[Sheet], name: str, kind: Kind, known: Sequence[str] = ()) -> Column:
        """Categories that are `known` keep that spelling, and others take their commonest."""
        if kind == "category":
            return _categories(sheets, name, known)
        parts = [self._values(sheet, name, kind) for sheet in sheets]
        return Column(kind, parts[0] if len(parts) == 1 else np.concatenate(parts))

    def _values(self, sheet: Sheet, name: str, kind: Kind) -> np.ndarray:
        values = sheet.columns[name]
        if kind == "number" and isinstance(values, np.ndarray) and not np.isinf(values).any():
            return values
        column = _texts(sheet, name)
        texts = [cells.tidy(text) for text in column.texts]
        is_filled = np.array([text.lower() not in cells.GAPS_IN_NUMBERS for text in texts], bool)
        if kind == "date":
            values = self._days(sheet, name, column, texts)
        else:
            values = _numbers(texts, sheet.mark, is_filled)
        misfits = np.flatnonzero((is_filled & ~np.isfinite(values))[column.codes])
        if len(misfits):
            text = texts[column.codes[misfits[0]]]
            fault = f"{sheet.where(misfits[0], name)}: {text[:60]!r} is not a {kind}"
            if len(misfits) > 1:
                fault += f", nor are {len(misfits) - 1:,} more cells below it"
            if name not in self.forgiven:
                raise InputError(f"{fault}. {self.advice.format(name=name)}")
            self.notes.append(f"{fault}. Read as missing.")
        return np.where(np.isfinite(values), values, np.nan)[column.codes]

    def _days(self, sheet: Sheet, name: str, column: Texts, texts: list[str]) -> np.ndarray:
        dates = [text if cells.is_date(text) else "" for text in texts]
        pairs = {code: m for code, date in enumerate(dates) if (m := _DAY_AND_MONTH.match(date))}
        day_first = self._day_comes_first(sheet, name, column, pairs)
        for code, pair in pairs.items():
            month, day = pair.group(3, 1) if day_first else pair.group(1, 3)
            # pandas would quietly swap a month past 12 with the day.
            dates[code] = f"{month}/{day}/{dates[code][pair.end() :]}" if int(month) <= 12 else ""
        moments = pd.to_datetime(dates, format="mixed", errors="coerce", utc=True)
        seconds = moments.tz_localize(None).to_numpy().astype("datetime64[s]")
        return (seconds - np.datetime64(0, "s")) / np.timedelta64(1, "D")

    def _day_comes_first(
        self, sheet: Sheet, name: str, column: Texts, pairs: dict[int, re.Match[str]]
    ) -> bool:
        days_first = sum(int(pair[1]) > 12 or pair[2] == "." for pair in pairs.values())
        months_first = sum(int(pair[3]) > 12 for pair in pairs.values())
        if days_first or months_first:
            self.day_first[name] = days_first >= months_first
        for code, pair in pairs.items():
            if name not in self.day_first and int(pair[1]) != int(pair[3]):
                raise InputError(
                    f"{sheet.where(int(np.argmax(column.codes == code)), name)}: does "
                    f"{pair.string!r} start with the day or the month? No date in the column "
                    "tells. Write them as year-month-day, such as 2024-01-31."
                )
        return self.day_first.get(name, False)


def verbatim(sheet: Sheet, name: str) -> np.ndarray:
    """The cells as they came; empty ones if this sheet has no such column."""
    if name not in sheet.columns:
        return np.full(len(sheet), "", object)
    column = _texts(sheet, name)
    return np.array(column.texts, object)[column.codes]


def _texts(sheet: Sheet, name: str) -> Texts:
    column = sheet.columns[name]
    if isinstance(column, Texts):
        return column
    values, codes = np.unique(column, return_inverse=True)
    return Texts(codes, [cells.spelled(v).replace(".", sheet.mark) for v in values.tolist()])


def _numbers(texts: list[str], mark: str, is_filled: np.ndarray) -> np.ndarray:
    """Under the file's decimal mark, unless only the other one fits the whole column."""
    values = np.array([cells.number(text, mark) for text in texts])
    if np.isnan(values[is_filled]).any():
        others = np.array([cells.number(text, cells.OTHER_MARK[mark]) for text in texts])
        if not np.isnan(others[is_filled]).any():
            return others
    return values


def _category(text: str, mark: str) -> str:
    """The name of a cell's category, or "" for a gap."""
    text = cells.tidy(text)
    if text.lower() in cells.GAPS:
        return ""
    is_bare = re.fullmatch(r"[+-]?\d[\d.,eE+-]*", text) and not cells.is_code(text)
    # Without a decimal mark or a signed exponent, such as in the seat 12E3, it is no float.
    is_float = is_bare and re.search(r"[.,+]|[eE]-", text)
    value = cells.number(text, mark) if is_float else math.nan
    return text if math.isnan(value) else cells.spelled(value)


def _key(category: str) -> str:
    # Paris and PARIS are one place, but a and A may be two classes.
    return unicodedata.normalize("NFKC", category).casefold() if len(category) > 1 else category


def _order(category: str) -> tuple[float, str]:
    value = cells.number(category, ".")
    return math.inf if math.isnan(value) else value, category


def _categories(sheets: list[Sheet], name: str, known: Sequence[str]) -> Column:
    spelling = {_key(category): category for category in known}
    parts = []
    for sheet in sheets:
        column = _texts(sheet, name)
        found = [_category(text, sheet.mark) for text in column.texts]
        for code in np.argsort(-np.bincount(column.codes), kind="stable"):
            found[code] = spelling.setdefault(_key(found[code]), found[code])
        parts.append(Texts(column.codes, found))
    categories = sorted({text for part in parts for text in part.texts} - {""}, key=_order)
    code_of = {category: code for code, category in enumerate(["", *categories], -1)}
    codes = [np.array([code_of[t] for t in part.texts], np.int32)[part.codes] for part in parts]
    return Column("category", np.concatenate(codes), tuple(categories))
