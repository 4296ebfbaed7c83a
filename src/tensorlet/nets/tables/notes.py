"""Telling the user how a table was read."""

from collections.abc import Collection, Mapping

from tensorlet.nets.dataset import Column, Schema
from tensorlet.nets.encoding import MOST_CATEGORIES


def listed(names: Collection[str], most: int = 8) -> str:
    # A terminal would obey control characters.
    shown = [name[:60] if name.isprintable() else repr(name[:60]) for name in [*names][:most]]
    return ", ".join(shown) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def training(schema: Schema, columns: dict[str, Column]) -> list[str]:
    task = f"Task: {schema.task}"
    if schema.classes:
        task += f", {len(schema.classes)} classes ({listed(schema.classes)})"
    notes = [f"Label: {listed([schema.label])}", task]
    for kind, title in [("number", "Numbers"), ("date", "Dates")]:
        if names := [name for name in columns if columns[name].kind == kind]:
            notes.append(f"{title}: {listed(names, 100)}")
    sizes = {name: len(c.categories) for name, c in columns.items() if c.kind == "category"}
    if sizes:
        notes.append(f"Categories: {_with_counts(sizes)}")
    if large := [name for name, size in sizes.items() if size > MOST_CATEGORIES]:
        notes.append(f"Only the {MOST_CATEGORIES} commonest are told apart in: {listed(large)}")
    return notes + _gaps(columns)


def left_out(reasons: Mapping[str, str]) -> list[str]:
    return [
        f"Left out ({reason}): {listed([name for name in reasons if reasons[name] == reason], 100)}"
        for reason in dict.fromkeys(reasons.values())
    ]


def novelties(schema: Schema, columns: dict[str, Column]) -> list[str]:
    """What a later table holds that the model cannot use."""
    notes = _gaps(columns)
    for name, known in schema.categories.items():
        if unseen := sorted({*columns[name].categories} - {*known}):
            notes.append(f"Never seen in training, so ignored, in {name}: {listed(unseen)}")
    return notes


def _gaps(columns: dict[str, Column]) -> list[str]:
    counts = {name: count for name, column in columns.items() if (count := int(column.gaps.sum()))}
    return [f"Missing values: {_with_counts(counts)}"] if counts else []


def _with_counts(counts: dict[str, int]) -> str:
    return listed([f"{name[:45]} ({count:,})" for name, count in counts.items()], 100)
