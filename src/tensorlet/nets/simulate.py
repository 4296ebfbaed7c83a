"""Made-up points in two classes, whose right boundary is known."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from tensorlet.nets.dataset import InputError

MOST_NUMBERS = 100_000_000

Sample = tuple[np.ndarray, np.ndarray]


def _halves(random: Generator, rows: int) -> np.ndarray:
    return random.permutation(rows) % 2


def _linear(random: Generator, rows: int, dimensions: int, noise: float) -> Sample:
    classes = _halves(random, rows)
    centres = np.array([np.resize(centre, dimensions) for centre in [(0.3, 0.1), (0.7, 0.5)]])
    return random.normal(centres[classes], noise), classes


def _moon(random: Generator, rows: int, dimensions: int, noise: float) -> Sample:
    classes = _halves(random, rows)
    angles = random.uniform(0, np.pi, rows)
    arc = np.column_stack([np.cos(angles), np.sin(angles)])
    points = random.normal(0, noise, (rows, dimensions))
    points[:, :2] += np.where(classes[:, None], (1, 0.5) - arc, arc)
    return points, classes


def _saturn(random: Generator, rows: int, dimensions: int, noise: float) -> Sample:
    classes = _halves(random, rows)
    radii = np.where(classes, random.normal(10, noise, rows), random.uniform(0, 5, rows))
    points = random.normal(size=(rows, dimensions))
    points *= (radii / np.linalg.norm(points, axis=1))[:, None]
    return points, classes


def _corners(gate: np.ufunc, random: Generator, rows: int, dimensions: int, noise: float) -> Sample:
    count = 2**dimensions
    # A whole truth table keeps its usual order.
    corners = np.arange(count) if rows == count else random.permutation(max(rows, count))[:rows]
    bits = (corners[:, None] >> np.arange(dimensions)[::-1]) & 1
    return random.normal(bits, noise), gate.reduce(bits, axis=1)


@dataclass(frozen=True)
class _Kind:
    draw: Callable[[Generator, int, int, float], Sample]
    noise: float
    rows: int | None  # None is one for each corner.
    most_dimensions: int = 10_000


_KINDS = {
    "linear": _Kind(_linear, 0.1, 1000),
    "moon": _Kind(_moon, 0.2, 2000),
    "saturn": _Kind(_saturn, 1.0, 500),
    "clusters": _Kind(partial(_corners, np.bitwise_xor), 0.2, 100, 20),
    "or": _Kind(partial(_corners, np.bitwise_or), 0.0, None, 20),
    "and": _Kind(partial(_corners, np.bitwise_and), 0.0, None, 20),
    "xor": _Kind(partial(_corners, np.bitwise_xor), 0.0, None, 20),
}


def simulate(
    name: str,
    rows: int | None = None,
    noise: float | None = None,
    dimensions: int = 2,
    seed: int = 0,
) -> Sample:
    """Points and their classes. `rows` and `noise` default to the kind's usual ones."""
    kind = _KINDS[name]
    if not 2 <= dimensions <= kind.most_dimensions:
        raise InputError(f"{name} has 2 to {kind.most_dimensions} dimensions, not {dimensions}.")
    rows = (kind.rows or 2**dimensions) if rows is None else rows
    noise = kind.noise if noise is None else noise
    if not 1 <= rows <= MOST_NUMBERS // dimensions:
        raise InputError(
            f"In {dimensions} dimensions there can be 1 to {MOST_NUMBERS // dimensions:,} rows, "
            f"not {rows:,}."
        )
    if not 0 <= noise <= 1e6:
        raise InputError(f"The noise is a standard deviation from 0 to a million, not {noise}.")
    return kind.draw(np.random.default_rng(seed), rows, dimensions, noise)


def column_names(dimensions: int) -> list[str]:
    if dimensions <= 3:
        return ["label", *"xyz"[:dimensions]]
    return ["label", *(f"x{number}" for number in range(1, dimensions + 1))]
