"""Lists and ranges of settings, and the runs that they stand for."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from tensorlet.nets.settings import OPTIONS, Option, Settings

MOST_RUNS = 100_000
_NUMBER = r"(-?\d*\.?\d+(?:e-?\d{1,2})?)"
_RANGE = re.compile(rf"{_NUMBER}\.\.{_NUMBER}(?::{_NUMBER})?")


def values(option: Option, text: str) -> list[Any]:
    """The values in a list such as `1..4,8,16..64:16`. Raises ValueError if one is not allowed."""
    # Class weights such as yes=5,no=1 have commas of their own.
    items = re.split(";" if "=" in text else "[,;]", text)
    texts = itertools.chain.from_iterable(_expanded(item.strip()) for item in items)
    return list(dict.fromkeys(map(option.parse, texts)))


def _expanded(item: str) -> list[str]:
    match = _RANGE.fullmatch(item)
    if not match:
        return [item]
    first, last, step = map(Decimal, match.groups(default="1"))
    if step <= 0 or last < first:
        raise ValueError(f"{item} is empty: a range goes upwards, as in 1..15 or 10..50:10.")
    if not match[3] and (first != int(first) or last != int(last)):
        raise ValueError(f"{item} needs a step, as in 0.1..0.5:0.1.")
    count = int((last - first) / step) + 1
    _check_count(count)
    return [f"{first + index * step:f}" for index in range(count)]


def plan(choices: Mapping[str, Sequence[Any]], repeats: int = 1) -> list[Settings]:
    """Every combination of the choices, `repeats` times, with seeds that count up from the seed."""
    choices = dict(choices)
    seeds = choices.pop("seed", [OPTIONS["seed"].default])
    if repeats > 1 and len(seeds) > 1:
        raise ValueError("Give either several seeds or --repeats, which counts up from one seed.")
    _check_count(math.prod(map(len, choices.values())) * len(seeds) * repeats)
    choices["seed"] = [seed + repeat for seed in seeds for repeat in range(repeats)]
    return [
        Settings(**dict(zip(choices, combination, strict=True)))
        for combination in itertools.product(*choices.values())
    ]


def _check_count(runs: int) -> None:
    if runs > MOST_RUNS:
        raise ValueError(f"That makes {runs:,} runs, and a sweep has at most {MOST_RUNS:,}.")
