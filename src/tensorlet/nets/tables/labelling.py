"""Which column is the label, and what kind of task it sets."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np

from tensorlet.nets.dataset import Column, InputError, Task
from tensorlet.nets.tables import cells, kinds
from tensorlet.nets.tables.columns import Reader
from tensorlet.nets.tables.kinds import Guess
from tensorlet.nets.tables.notes import counted, listed
from tensorlet.nets.tables.sheets import Sheet
from tensorlet.nets.tables.sources import Source

MOST_CLASSES = 1000
MOST_NUMBERED_CLASSES = 20
_SURE_NAMES = {"label", "target"}
_LIKELY_NAMES = _SURE_NAMES | {"class", "y", "out", "output", "outcome"}


def choose(guesses: dict[str, Guess], columns: dict[str, Column]) -> str:
    """The first or the last column, if it is clear which. `columns` are those fit to learn from."""
    names = [name for name in guesses if guesses[name] not in ("dropped", "empty")] or [*guesses]
    first, last = names[0], names[-1]
    ends = [name for name in dict.fromkeys([last, first]) if name in columns]
    like_classes = [name for name in ends if _looks_like_classes(columns[name])]
    likely = like_classes
    if len(like_classes) != 1:
        candidates = like_classes or ends
        likely = (
            _named(candidates, _SURE_NAMES)
            or _named(candidates, _LIKELY_NAMES)
            or [name for name in like_classes if _is_truth_table(columns, name)][:1]
        )
    rivals = [name for name in _named(columns, _SURE_NAMES) if name not in likely]
    if len(likely) == 1 and (not rivals or likely[0].lower() in _SURE_NAMES):
        return likely[0]
    if not like_classes:
        reason = f"Neither the first ({first}) nor the last ({last}) looks like classes."
    elif len(like_classes) == 1:
        reason = f"{listed(likely)} looks like classes, but {listed(rivals)} is named like a label."
    else:
        reason = f"Both the first ({first}) and the last ({last}) look like classes."
    raise InputError(
        f"Which column is the label? {reason} Say which with --label NAME or --label NUMBER, or "
        f"give a file of labels with --labels. The columns are {listed(guesses, 30)}."
    )


def _named(names: Iterable[str], words: set[str]) -> list[str]:
    return [name for name in names if name.lower() in words]


def read_file(path: str | PathLike[str], sheets: list[Sheet]) -> Sheet:
    """A file of one label for each row of `sheets`."""
    count = sum(map(len, sheets))
    source = Source(path)
    sheet = _one_column(Sheet(source))
    if sheet.has_header and len(sheet) == count - 1:
        sheet = _one_column(Sheet(source, expected=()))  # The first word was a class of one row.
    elif (place := _header_below_titles(sheet, len(sheet) - count)) is not None:
        sheet = Sheet(source)
        sheet.lower_header(place)
        sheet.read()
    if len(sheet) != count:
        header = f" below its header, {sheet.names[0]!r}" if sheet.has_header else ""
        raise InputError(
            f"{sheet.file} has {counted(len(sheet), 'label')}{header}, for {counted(count, 'row')} "
            "of data. Blank lines do not count: write N/A for a label that is missing."
        )
    return sheet


def _header_below_titles(sheet: Sheet, surplus: int) -> int | None:
    """In one column a title is as wide as the table, and only the count of labels gives it away.

    Returns the place in `head` of the last surplus row, if none of those rows could be a label.
    """
    filled = {place: row[0] for place, row in enumerate(sheet.head) if any(row)}
    if not sheet.has_header or not 0 < surplus < len(filled):
        return None
    texts = [*filled.values()]
    if any(cells.is_value(text) or texts.count(text) > 1 for text in texts[:surplus]):
        return None
    return [*filled][surplus - 1]


def _one_column(sheet: Sheet) -> Sheet:
    if any(any(row[1:]) for row in sheet.head):
        raise InputError(f"{sheet.file} has {len(sheet.names)} columns. Labels must be alone.")
    if not sheet.has_header:
        sheet.names[0] = Path(sheet.file).name
    sheet.read()
    return sheet


def read(
    reader: Reader, sheets: list[Sheet], name: str, told: Guess | None, task: Task | None
) -> Column:
    """The label: categories to classify, or numbers for regression."""
    if told == "dropped":
        raise InputError(f"{name} is the label, so it cannot be dropped.")
    if task is not None:
        told = "number" if task == "regression" else "category"
    guess = told or kinds.guess(sheets, name)
    if guess == "ID" and isinstance(sheets[0].columns[name], np.ndarray):
        guess = "number"
    if not kinds.is_usable(guess) or guess == "date":
        raise InputError(
            f"The label, {name}, holds neither classes nor numbers: it was read as {guess}. Choose "
            f"another with --label, or insist with --categorical {name!r}."
        )
    column = reader.read(sheets, name, guess)
    if guess == "number" and not told and _looks_like_classes(column):
        column = reader.read(sheets, name, "category")
    if len(column.categories) == 1:
        raise InputError(
            f"The label, {name}, is {column.categories[0]!r} in every row. "
            "It takes at least two classes to learn from. --label chooses another column."
        )
    if len(column.categories) > MOST_CLASSES:
        raise InputError(
            f"The label, {name}, has {len(column.categories):,} classes. "
            f"The limit is {MOST_CLASSES:,}."
        )
    return column


def _distinct(column: Column) -> np.ndarray:
    return np.unique(column.values[~column.gaps])


def _looks_like_classes(column: Column) -> bool:
    if column.kind != "number":
        return column.kind == "category"
    values = _distinct(column)
    most = min(MOST_NUMBERED_CLASSES, max(len(column.values) / 2, 2))
    return len(values) <= most and bool((values == values.round()).all())


def _is_truth_table(columns: dict[str, Column], label: str) -> bool:
    """Whether the other columns have two values each, come in every combination, and decide it."""
    inputs = [column for name, column in columns.items() if name != label]
    if len(inputs) < 2 or any(len(_distinct(column)) != 2 for column in inputs):
        return False
    rows = np.unique(np.column_stack([c.values for c in (*inputs, columns[label])]), axis=0)
    return len(rows) == len(np.unique(rows[:, :-1], axis=0)) == 2 ** len(inputs)
