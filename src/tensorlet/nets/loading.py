"""Data sets from files: for training, and then for scoring and prediction.

The user should be shown each one's `notes`.
"""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

import numpy as np

from tensorlet.nets.dataset import Column, Dataset, InputError, Schema, Task
from tensorlet.nets.tables import kinds, labelling, names, notes
from tensorlet.nets.tables.columns import Reader, verbatim
from tensorlet.nets.tables.kinds import Guess
from tensorlet.nets.tables.notes import counted, listed
from tensorlet.nets.tables.sheets import Sheet
from tensorlet.nets.tables.sources import Source

Path = str | PathLike[str]
_MOST_REMEMBERED = 1000  # categories of a column, in a model's file
_ADVICE = (
    "Correct it or leave it empty; or pass --numeric {name!r} to read such cells as missing, "
    "--categorical {name!r} to read the column as categories, or --drop {name!r}."
)


def load(
    paths: Sequence[Path],
    *,
    label: str | None = None,
    labels: Path | None = None,
    task: Task | None = None,
    drop: Sequence[str] = (),
    numeric: Sequence[str] = (),
    categorical: Sequence[str] = (),
) -> Dataset:
    """A training set. Columns are given by name or by number from 1, alone or as "a,b"."""
    if label is not None and labels is not None:
        raise InputError("Give the label with --label or with --labels, not both.")
    first = Sheet(Source(paths[0]))
    if len(first.names) == 1 and labels is None:
        raise InputError(
            f"{first.file} has one column only. Expected an .xlsx workbook, or text with commas, "
            "semicolons or tabs between its columns."
        )
    label = None if label is None else names.resolve(label, first)
    told = _overrides(first, {"dropped": drop, "number": numeric, "category": categorical})
    sheets = _read_alike(first, paths[1:], told)
    guesses = kinds.guess_all(sheets, told)
    order = tuple(guesses)
    reader = Reader(_ADVICE, forgiven=[name for name in told if told[name] == "number"])
    columns = {
        name: reader.read(sheets, name, guess)
        for name, guess in guesses.items()
        if name != label and kinds.is_usable(guess)
    }

    label_sheets = sheets
    if labels is not None:
        label_sheets = [labelling.read_file(labels, sheets)]
        label = label_sheets[0].names[0]
    elif label is None:
        label = labelling.choose(guesses, columns)
    target = labelling.read(reader, label_sheets, label, told.get(label), task)
    columns.pop(label, None)
    guesses.pop(label, None)
    left_out = notes.left_out({name: why for name, why in guesses.items() if name not in columns})
    if not columns:
        raise InputError(" ".join(["No column is left to learn from.", *left_out]))

    schema = Schema(
        names=order,
        kinds={name: column.kind for name, column in columns.items()},
        label=label,
        task="classification" if target.categories else "regression",
        classes=target.categories,
        has_header=first.has_header,
        forgiven=reader.forgiven,
        decimal_mark=first.mark,
        day_first=reader.day_first,
        categories={
            name: list(column.categories)
            for name, column in columns.items()
            if 0 < len(column.categories) <= _MOST_REMEMBERED
        },
    )
    said = [
        *notes.training(schema, columns),
        *left_out,
        *_remarks([*sheets, *label_sheets], reader),
    ]
    return _labelled(schema, columns, target, said)


def load_test(paths: Sequence[Path], schema: Schema, labels: Path | None = None) -> Dataset:
    """Labelled rows to score, read as in training. Any new classes follow the training set's."""
    sheets = [_sheet_like(path, schema, labelled=labels is None) for path in paths]
    reader, columns, said = _read_like(sheets, schema)
    label = schema.label
    if labels is not None:
        sheets = [labelling.read_file(labels, sheets)]
        label = sheets[0].names[0]
        said += sheets[0].notes
    if schema.task == "regression":
        return _labelled(schema, columns, reader.read(sheets, label, "number"), said)

    target = reader.read(sheets, label, "category", schema.classes)
    data = _labelled(schema, columns, target, said)
    unseen = [name for name in target.categories if name not in schema.classes]
    fault = f"a class that the model never saw ({listed(unseen)})"
    if len(unseen) == len(target.categories):
        raise InputError(f"Every row has {fault}. It knows {listed(schema.classes)}.")
    if len(unseen) > labelling.MOST_CLASSES:
        raise InputError(f"Too many rows have {fault}. It knows {listed(schema.classes)}.")
    classes = (*schema.classes, *unseen)
    codes = np.array([classes.index(name) for name in target.categories], np.int32)[data.labels]
    if unseen:
        count = counted((codes >= len(schema.classes)).sum(), "row")
        data = replace(data, notes=(*data.notes, f"Counted as wrong: {count} with {fault}."))
    return replace(data, schema=replace(schema, classes=classes), labels=codes)


def load_inputs(paths: Sequence[Path], schema: Schema) -> Dataset:
    """Every row, for prediction; `labels` is empty. `carried` holds, by name, the columns that
    the model does not read (IDs, free text, dropped; not the label) as text exactly as it came."""
    sheets = [_sheet_like(path, schema, labelled=False) for path in paths]
    _, columns, said = _read_like(sheets, schema)
    carried = {}
    for name in dict.fromkeys(name for sheet in sheets for name in sheet.names):
        if name not in schema.kinds and name != schema.label:
            texts = np.concatenate([verbatim(sheet, name) for sheet in sheets])
            if (texts != "").any():
                carried[name] = texts
    count = sum(map(len, sheets))
    return Dataset(schema, columns, np.arange(count), np.empty(0), count, tuple(said), carried)


def _overrides(sheet: Sheet, given: dict[Guess, Sequence[str]]) -> dict[str, Guess]:
    told: dict[str, Guess] = {}
    for guess, items in given.items():
        for name in names.resolve_all(items, sheet):
            if told.setdefault(name, guess) != guess:
                raise InputError(f"{name} may be in only one of --drop, --numeric, --categorical.")
    return told


def _read_alike(first: Sheet, others: Sequence[Path], told: dict[str, Guess]) -> list[Sheet]:
    as_text = [name for name in told if told[name] == "category"]
    first.read(as_text)
    needed = [name for name in first.names if told.get(name) != "dropped"]
    sheets = [first]
    for path in others:
        sheet = Sheet(Source(path), first.names, first.mark)
        names.align(sheet, [first.names], needed, first.has_header)
        sheet.read(as_text)
        sheets.append(sheet)
        if extra := [name for name in sheet.names if name not in first.columns]:
            sheet.notes.append(f"Left out, as {first.file} lacks them: {listed(extra)}.")
    return sheets


def _sheet_like(path: Path, schema: Schema, labelled: bool) -> Sheet:
    sheet = Sheet(Source(path), schema.names, schema.decimal_mark)
    unlabelled = [name for name in schema.names if name != schema.label]
    needed = list(schema.kinds)
    if labelled:
        needed.append(schema.label)
        orders = [schema.names if schema.label in schema.names else [*unlabelled, schema.label]]
    else:
        orders = [schema.names, unlabelled, needed]
    names.align(sheet, orders, needed, schema.has_header)
    numbers = {name for name, kind in schema.kinds.items() if kind == "number"}
    sheet.read(as_text=set(sheet.names) - numbers - {schema.label})
    return sheet


def _read_like(sheets: list[Sheet], schema: Schema) -> tuple[Reader, dict[str, Column], list[str]]:
    advice = "The column held those in training. Correct the cell, or leave it empty."
    reader = Reader(advice, dict(schema.day_first), schema.forgiven)
    columns = {
        name: reader.read(sheets, name, kind, schema.categories.get(name, ()))
        for name, kind in schema.kinds.items()
    }
    return reader, columns, [*_remarks(sheets, reader), *notes.novelties(schema, columns)]


def _remarks(sheets: list[Sheet], reader: Reader) -> list[str]:
    # A label's column may have been read twice, and its sheet may be one of the others.
    return [*dict.fromkeys([*(note for sheet in sheets for note in sheet.notes), *reader.notes])]


def _labelled(
    schema: Schema, columns: dict[str, Column], target: Column, said: list[str]
) -> Dataset:
    rows, count = np.flatnonzero(~target.gaps), len(target.values)
    if not len(rows):
        raise InputError(f"No row has a value for the label, {schema.label}.")
    if len(rows) < count:
        said = [*said, f"Skipped {counted(count - len(rows), 'row')} without a label."]
    return Dataset(schema, columns, rows, target.values[rows], count, tuple(said))
