"""Turning a data set's columns into the float32 matrix that a network reads."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

import numpy as np

from tensorlet.nets.dataset import Column, Dataset, InputError

# "linear" is (value - median) / interquartile range. "robust" is the same up to KNEE, and grows
# by the logarithm beyond: outliers are tamed, yet no two values become one. "none" keeps numbers.
Scaling = Literal["robust", "linear", "none"]
KNEE = 3.0
MOST_CATEGORIES = 100
MOST_INPUTS = 2_000_000_000  # in one matrix: 8 GB
CYCLES = {"year": 365.2425, "week": 7.0, "day": 1.0}
# Far beyond any scaled value that means something, and small enough to square in float32.
LARGEST = 1e15


@dataclass(frozen=True)
class Numbers:
    """A number or date. Its inputs are `(value - centre) / scale`, with `fill` for a gap; then,
    if `flags_gaps`, 1 for a gap; then the sine and cosine of each of `cycles`, 0 for a gap."""

    column: str
    centre: float
    scale: float
    fill: float
    tames_tails: bool
    flags_gaps: bool
    cycles: list[str]

    @classmethod
    def fit(cls, name: str, column: Column, scaling: Scaling) -> Self:
        known = column.values[~np.isnan(column.values)].astype(np.float64, copy=False)
        flags_gaps = 0 < len(known) < len(column.values)
        quartiles = np.quantile(known, [0, 0.25, 0.5, 0.75, 1]) if len(known) else np.zeros(5)
        least, lower, median, upper, most = quartiles.tolist()
        is_date = column.kind == "date"
        if scaling == "none" and not is_date:
            return cls(name, 0.0, 1.0, median, False, flags_gaps, [])
        scale = (upper - lower) or (most - least) / 2 or abs(median) or 1.0
        # A cycle teaches something only if the dates go round it, and not all to one point.
        cycles = [
            cycle
            for cycle, days in CYCLES.items()
            if is_date and most - least >= days and np.ptp(known % days) > 0
        ]
        return cls(name, median, scale, median, scaling == "robust", flags_gaps, cycles)

    @property
    def names(self) -> list[str]:
        waves = [f"{self.column} ({wave} {c})" for c in self.cycles for wave in ("sin", "cos")]
        flag = [f"{self.column} is missing"] if self.flags_gaps else []
        return [self.column, *flag, *waves]

    def write(self, column: Column, out: np.ndarray) -> None:
        values = column.values.astype(np.float64, copy=False)
        gaps = np.isnan(values)
        scaled = (np.where(gaps, self.fill, values) - self.centre) / self.scale
        if self.tames_tails:
            far = np.flatnonzero(np.abs(scaled) > KNEE)
            scaled[far] = np.copysign(KNEE + np.log1p(np.abs(scaled[far]) - KNEE), scaled[far])
        inputs = [scaled.clip(-LARGEST, LARGEST)]
        if self.flags_gaps:
            inputs.append(gaps)
        for cycle in self.cycles:
            angle = 2 * np.pi / CYCLES[cycle] * values
            inputs += [np.where(gaps, 0, wave(angle)) for wave in (np.sin, np.cos)]
        for index, numbers in enumerate(inputs):
            out[:, index] = numbers


@dataclass(frozen=True)
class Categories:
    """One input for each of `categories`, 1 where the cell holds it. The category "" stands for
    a gap. Any other cell, rare or never seen, leaves them all 0."""

    column: str
    categories: list[str]

    @classmethod
    def fit(cls, name: str, column: Column) -> Self:
        texts = ["", *column.categories]
        counts = np.bincount(column.values + 1, minlength=len(texts))
        commonest = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
        return cls(name, [texts[index] for index in sorted(commonest) if counts[index]])

    @property
    def names(self) -> list[str]:
        return [f"{self.column} is {category or 'missing'}" for category in self.categories]

    def write(self, column: Column, out: np.ndarray) -> None:
        place_of = {category: place for place, category in enumerate(self.categories)}
        places = np.array([place_of.get(text, -1) for text in (*column.categories, "")])
        # A gap's code, -1, picks the last place.
        out[:] = places[column.values, None] == np.arange(len(self.categories))


@dataclass(frozen=True)
class Encoder:
    """How each column becomes inputs. The parts' inputs lie side by side, in order."""

    parts: tuple[Numbers | Categories, ...]

    @classmethod
    def fit(cls, training: Dataset, scaling: Scaling = "robust") -> Self:
        return cls(
            tuple(
                Categories.fit(name, training.column(name))
                if kind == "category"
                else Numbers.fit(name, training.column(name), scaling)
                for name, kind in training.schema.kinds.items()
            )
        )

    @property
    def names(self) -> list[str]:
        """A name for each column of the matrix."""
        return [name for part in self.parts for name in part.names]

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def scaled(self) -> dict[int, Numbers]:
        """The columns of the matrix that are scaled copies of a number or date, by position."""
        return {span.start: part for part, span in self._spans() if isinstance(part, Numbers)}

    def encode(self, data: Dataset) -> np.ndarray:
        if len(data) * self.width > MOST_INPUTS:
            raise InputError(
                f"{len(data):,} rows of {self.width:,} inputs are more than the limit of "
                f"{MOST_INPUTS:,} numbers. Use fewer rows, or drop columns with many categories."
            )
        matrix = np.empty((len(data), self.width), np.float32)
        for part, span in self._spans():
            part.write(data.column(part.column), matrix[:, span])
        return matrix

    def _spans(self) -> list[tuple[Numbers | Categories, slice]]:
        edges = np.cumsum([0] + [len(part.names) for part in self.parts]).tolist()
        return list(zip(self.parts, map(slice, edges, edges[1:]), strict=True))

    def to_json(self) -> list[dict[str, Any]]:
        return [asdict(part) for part in self.parts]

    @classmethod
    def from_json(cls, form: list[dict[str, Any]]) -> Self:
        return cls(tuple((Categories if "categories" in p else Numbers)(**p) for p in form))
