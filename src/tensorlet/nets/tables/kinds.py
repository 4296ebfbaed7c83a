"""What a column is: numbers, dates or categories, or nothing to learn from."""

import re
from typing import Literal, TypeGuard, get_args

import numpy as np

from tensorlet.nets.dataset import Kind
from tensorlet.nets.tables import cells
from tensorlet.nets.tables.sheets import Sheet, Texts

Guess = Kind | Literal["ID", "free text", "empty", "dropped"]
_SAMPLE = 2000
# Names are split into words first: PassengerId is "passenger id".
_ID_NAME = re.compile(r"(.* )?(id|uuid|guid)|id .*")
_SERIAL_NAME = re.compile(r"(.* )?(no|nr|number|key|code|index)|row|unnamed 0")


def is_usable(guess: Guess) -> TypeGuard[Kind]:
    return guess in get_args(Kind)


def guess_all(sheets: list[Sheet], told: dict[str, Guess]) -> dict[str, Guess]:
    first = sheets[0]
    guesses = {name: told.get(name) or guess(sheets, name) for name in first.names}
    while len(guesses) > 1 and [*guesses.items()][-1] == (f"column {len(guesses)}", "empty"):
        guesses.popitem()  # A separator at the end of each row.
    if len(guesses) <= 2:
        # With nothing else to learn from, 1, 2, 3 is a measurement.
        for name in guesses:
            if guesses[name] == "ID" and isinstance(first.columns[name], np.ndarray):
                guesses[name] = "ID" if _ID_NAME.fullmatch(_words(name)) else "number"
    return guesses


def guess(sheets: list[Sheet], name: str) -> Guess:
    columns = [sheet.columns[name] for sheet in sheets]
    worded = [column for column in columns if isinstance(column, Texts)]
    sample = [text for column in worded for text in _sample(column)]
    numbers = [column for column in columns if not isinstance(column, Texts)]
    if numbers:
        # Another file's words are then strays, which the reading of the column will point out.
        return _guess_numbers(np.concatenate(numbers), name)
    texts = cells.filled(sample)
    if not texts and not any(cells.filled(map(cells.tidy, c.texts)) for c in worded):
        return "empty"
    if not _are_codes(texts) and _mostly(texts, {text for text in set(texts) if cells.marks(text)}):
        values = np.array([cells.number(text, sheets[0].mark) for text in texts])
        if not np.isnan(values).any() or not _ID_NAME.fullmatch(_words(name)):
            return _guess_numbers(values, name)
    if _mostly(texts, set(filter(cells.is_date, set(texts)))):
        return "date"
    distinct = len({text for column in worded for text in column.texts if text})
    rows = sum(map(len, sheets)) * len(texts) / len(sample)
    is_named = _ID_NAME.fullmatch(_words(name))
    if distinct > rows / 2 and (distinct > 20 or distinct >= max(rows, 5) or is_named):
        return "free text" if 2 * sum(" " in text for text in texts) > len(texts) else "ID"
    return "category"


def _sample(column: Texts) -> list[str]:
    codes = column.codes
    if len(codes) > _SAMPLE:
        codes = codes[np.sort(np.random.default_rng(0).choice(len(codes), _SAMPLE, replace=False))]
    return [cells.tidy(column.texts[code]) for code in codes]


def _are_codes(texts: list[str]) -> bool:
    """Digits such as postcodes. One 07 among ages does not make them so."""
    codes = sum(map(cells.is_code, texts))
    is_fixed = codes > 0 and len({*map(len, texts)}) == 1 and len(texts[0]) > 2
    return (is_fixed or 2 * codes > len(texts)) and all(map(str.isdecimal, texts))


def _mostly(texts: list[str], values: set[str]) -> bool:
    """Whether the other texts are slips among these values, and not their equals as in 1, 2, 3+."""
    words = [text for text in texts if text not in values]
    are_rare = len(words) <= max(2, len(texts) / 20) and 2 * len(words) < len(texts)
    return are_rare or len(values) > 10 * len(set(words)) > 0


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+", name)).lower()


def _guess_numbers(values: np.ndarray, name: str) -> Guess:
    values = values[np.isfinite(values)]
    if (values != np.round(values)).any() or not len(values):
        return "number"
    share = len(np.unique(values)) / len(values)
    if _ID_NAME.fullmatch(_words(name)):
        return "ID" if share > 0.5 else "category"
    counts_rows = len(values) >= 10 and values[0] in (0, 1) and (np.diff(values) == 1).all()
    is_serial = share == 1 and _SERIAL_NAME.fullmatch(_words(name))
    return "ID" if counts_rows or is_serial else "number"
