"""A table whose columns have a meaning. `loading` makes one from files, `arrays` from memory."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

Kind = Literal["number", "category", "date"]
Task = Literal["classification", "regression"]


class InputError(ValueError):
    """A fault in the user's data, files or options. Its message is all that they need to see."""


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, or dates as days since 1970, with NaN for a gap; or indices into `categories`,
    with -1 for a gap."""

    kind: Kind
    values: np.ndarray
    categories: tuple[str, ...] = ()

    @property
    def gaps(self) -> np.ndarray:
        return self.values < 0 if self.kind == "category" else np.isnan(self.values)


@dataclass(frozen=True)
class Schema:
    """What the training table held. A model keeps it, to read later tables in the same way."""

    names: tuple[str, ...]  # every column in order, those left out and the label included
    kinds: dict[str, Kind]  # the columns that a model learns from
    label: str
    task: Task
    classes: tuple[str, ...] = ()
    has_header: bool = False  # without one, the names are "column 1", "column 2" and so on
    forgiven: list[str] = field(default_factory=list)  # numeric columns whose words are gaps
    # What a later table falls back on, where its own few rows leave a doubt.
    decimal_mark: str = "."
    day_first: dict[str, bool] = field(default_factory=dict)
    categories: dict[str, list[str]] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, form: dict[str, Any]) -> Self:
        return cls(**{**form, "names": tuple(form["names"]), "classes": tuple(form["classes"])})


@dataclass(frozen=True, eq=False)
class Dataset:
    """Some rows of a table. Subsets share the table's columns, so they cost only their `rows`."""

    schema: Schema
    columns: dict[str, Column]  # all rows of the table: `column` gives this set's own
    rows: np.ndarray  # which of the table's rows this set holds, in order
    labels: np.ndarray  # one for each of `rows`: indices into `classes`, or numbers; or empty
    rows_read: int  # those skipped for want of a label included
    notes: tuple[str, ...] = ()  # for the user: how columns were read, what was left out
    carried: dict[str, np.ndarray] = field(default_factory=dict)  # see `loading.load_inputs`

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def label(self) -> str:
        return self.schema.label

    @property
    def task(self) -> Task:
        return self.schema.task

    @property
    def classes(self) -> tuple[str, ...]:
        return self.schema.classes

    def column(self, name: str) -> Column:
        whole = self.columns[name]
        return replace(whole, values=whole.values[self.rows])

    def take(self, chosen: np.ndarray | slice) -> Self:
        """The rows at these positions, or under this mask."""
        return replace(
            self,
            rows=self.rows[chosen],
            labels=self.labels[chosen] if len(self.labels) else self.labels,
            carried={name: cells[chosen] for name, cells in self.carried.items()},
        )
