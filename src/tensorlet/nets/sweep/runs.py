"""A sweep's results, and their two CSV files: a row for each run, and one for each epoch."""

import csv
import itertools
import os
import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from tensorlet.nets.dataset import InputError
from tensorlet.nets.settings import OPTIONS, Settings
from tensorlet.nets.writing import as_text, write_csv

Row = dict[str, str]
_RUN_COLUMNS = {"run", "status", "scored_on", "seconds", "data"}
_CURVE_COLUMNS = {"run", "epoch"}
# The order in a file, after the settings that vary. Columns that no row has are left out.
_RESULTS = [
    *["seed", "status", "accuracy", "auc", "rmse", "r2", "scored_on", "seconds", "kept_epoch"],
    *["train_loss", "train_accuracy", "train_rmse"],
    *["validation_loss", "validation_accuracy", "validation_rmse"],
    *["test_loss", "test_accuracy", "test_rmse"],
]


def curves_path(path: str) -> str:
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{path} is not a plain file, so it cannot hold a sweep's runs.")
    return path.removesuffix(".csv") + ".curves.csv"


def is_sweep(start: str) -> bool:
    """Whether a file that starts with this text holds a sweep's runs."""
    return set(start.partition("\n")[0].split(",")) >= _RUN_COLUMNS


def settings_of(row: Row) -> Settings:
    texts: dict[str, Any] = {name: row[name] for name in OPTIONS if name in row}
    return Settings(**texts)


@dataclass
class Runs:
    """Cells are kept as text, so that a file which is read and written again does not change."""

    rows: list[Row] = field(default_factory=list)
    curves: dict[str, list[Row]] = field(default_factory=dict)  # by the row's "run"

    @classmethod
    def read(cls, path: str) -> Self:
        """A file that does not exist holds nothing."""
        rows = _read(path, _RUN_COLUMNS)
        try:
            # A spreadsheet writes true as TRUE, and an older file may lack a newer setting.
            rows = [row | settings_of(row).texts() | {"run": str(int(row["run"]))} for row in rows]
        except ValueError as error:
            raise InputError(f"{path} is damaged: {error}") from None
        curves: dict[str, list[Row]] = {row["run"]: [] for row in rows}
        for epoch in _read(curves_path(path), _CURVE_COLUMNS):
            # A kill between writing the two files leaves curves without a run.
            curves.get(epoch["run"], []).append(epoch)
        return cls(rows, curves)

    def write(self, path: str) -> None:
        self.rows.sort(key=lambda row: int(row["run"]))
        epochs = [epoch for row in self.rows for epoch in self.curves[row["run"]]]
        _write(curves_path(path), epochs, ["run", "epoch", *_RESULTS], _CURVE_COLUMNS)
        _write(path, self.rows, ["run", *self.varied, *_RESULTS], _RUN_COLUMNS)

    @property
    def varied(self) -> list[str]:
        """The settings, other than the seed, that differ between runs."""
        return [
            name
            for name in OPTIONS
            if name != "seed" and len({row.get(name) for row in self.rows}) > 1
        ]

    @property
    def measure(self) -> str:
        return "rmse" if any("rmse" in row for row in self.rows) else "accuracy"

    def grouped(self, names: Sequence[str]) -> dict[tuple[str, ...], list[Row]]:
        """The rows by their values of these settings, with numbers in ascending order."""
        groups: dict[tuple[str, ...], list[Row]] = {}
        for row in sorted(self.rows, key=lambda row: int(row["run"])):
            groups.setdefault(tuple(row[name] for name in names), []).append(row)
        return {key: groups[key] for key in sorted(groups, key=lambda key: [*map(_numbers, key)])}

    def summary(self) -> list[dict[str, Any]]:
        """For each combination of settings, how its runs scored. None of them is chosen."""
        varied, measure = self.varied, self.measure
        lines = []
        for key, rows in self.grouped(varied).items():
            line: dict[str, Any] = dict(zip(varied, key, strict=True))
            line |= {"runs": len(rows), "diverged": sum(row["status"] != "ok" for row in rows)}
            if scores := column(rows, measure):
                spread = statistics.stdev(scores) if len(scores) > 1 else None
                line |= {measure: statistics.fmean(scores), "sd": spread}
                line |= {"least": min(scores), "most": max(scores)}
            if validation := column(rows, f"validation_{measure}"):
                line["validation"] = statistics.fmean(validation)
            lines.append(line)
        return lines


def column(rows: Iterable[Row], name: str) -> list[float]:
    """The numbers in the rows that have one."""
    return [float(row[name]) for row in rows if row.get(name)]


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"-?[\d.]*\d(?:e[-+]\d+)?", text)]


def _read(path: str, needed: set[str]) -> list[Row]:
    if not os.path.isfile(path):
        return []
    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            records = [record for record in csv.reader(file) if record]
        if not records:
            return []
        header, *lines = records
        if missing := needed - set(header):
            raise ValueError(f"it has no column {min(missing)!r}")
        if any(len(line) != len(header) for line in lines):
            raise ValueError("its rows differ in length")
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path} is damaged, or is not a sweep's file: {error}.") from None
    return [dict(zip(header, map(_unescaped, line), strict=True)) for line in lines]


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def _write(path: str, rows: list[Row], first: list[str], needed: set[str]) -> None:
    present = dict.fromkeys(itertools.chain(*rows, needed))
    header = [name for name in dict.fromkeys([*first, *present]) if name in present]
    write_csv(path, header, ([row.get(name, "") for name in header] for row in rows))
