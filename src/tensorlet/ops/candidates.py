"""Samplers of classes, for losses that look at only a few of them."""

import math
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tensorlet.graph import errors, shapes
from tensorlet.graph.attributes import SEEDS, OneOf
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import philox
from .random import generator_of, seed_attrs

_BLOCKS_PER_SAMPLE = 512
_BLOCKS_AT_ONCE = 4096


class Candidates(NamedTuple):
    sampled_candidates: Tensor
    true_expected_count: Tensor
    sampled_expected_count: Tensor


class _Sampler(HostOp):
    signature = "true_classes: int64 -> int64, float32, float32"
    attributes = SEEDS | {"num_true": int, "num_sampled": int, "unique": bool, "range_max": int}

    def classes(self, words: list[np.ndarray]) -> np.ndarray:
        """One class from each pair of words."""
        raise NotImplementedError

    def probabilities(self, classes: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def infer(self) -> list[StaticShape]:
        for name in "num_true", "num_sampled", "range_max":
            if self.attrs[name] < 1:
                raise ValueError(f"{name} must be at least 1, but is {self.attrs[name]}")
        rows = shapes.with_rank(self.inputs[0].static_shape, 2)[0]
        count = self.attrs["num_sampled"]
        return [(count,), (rows, self.attrs["num_true"]), (count,)]

    def _classes_at(self, generator: philox.Generator, starts: np.ndarray) -> list[list[int]]:
        """For each start, the classes that `num_sampled` blocks from there on give."""
        offsets = np.arange(self.attrs["num_sampled"], dtype=np.uint64)
        words = generator.blocks_at(starts[:, None] + offsets).reshape(len(starts), -1)
        return self.classes([words[:, ::2], words[:, 1::2]]).tolist()

    def _draws(self, resources: Resources) -> Iterator[list[int]]:
        """Many runs' first draws are made together, since few cost as much as many."""
        generator = generator_of(self, resources)
        count = self.attrs["num_sampled"]
        ready: deque[tuple[int, list[int]]] = resources.lookup((self, "draws"), deque)
        try:
            position, classes = ready.popleft()
        except IndexError:
            runs = math.ceil(_BLOCKS_AT_ONCE / count)
            stride = count * _BLOCKS_PER_SAMPLE
            starts = np.arange(runs, dtype=np.uint64) * stride + generator.reserve(runs * stride)
            drawn = zip(starts.tolist(), self._classes_at(generator, starts), strict=True)
            (position, classes), *later = drawn
            ready += later
        while True:
            yield classes
            position += count
            (classes,) = self._classes_at(generator, np.array([position], np.uint64))

    def compute(self, resources: Resources, true_classes: np.ndarray) -> list[Any]:
        count, is_unique = self.attrs["num_sampled"], self.attrs["unique"]
        shapes.merge(true_classes.shape, (None, self.attrs["num_true"]))
        if is_unique and count > self.attrs["range_max"]:
            raise ValueError(
                f"Cannot draw {count} distinct classes out of {self.attrs['range_max']}"
            )
        drawn: list[int] = []
        distinct: dict[int, None] = {}
        for classes in self._draws(resources):
            drawn += classes
            if not is_unique:
                break
            distinct.update(dict.fromkeys(classes))
            if len(distinct) >= count:
                break
        found = list(distinct) if is_unique else drawn
        tries = drawn.index(found[count - 1]) + 1 if is_unique else count
        sampled = np.fromiter(found, np.int64, count)
        with np.errstate(all="ignore"):
            p = self.probabilities(np.concatenate([sampled, true_classes], None)).astype(np.float32)
            counts = p * count if tries == count else -np.expm1(tries * np.log1p(-p))
        return [sampled, counts[count:].reshape(true_classes.shape), counts[:count]]

    @classmethod
    def of(
        cls,
        true_classes: Any,
        num_true: int,
        num_sampled: int,
        unique: bool,
        range_max: int,
        seed: int | None = None,
        name: str | None = None,
        **attrs: Any,
    ) -> Candidates:
        attrs |= {
            "num_true": int(num_true),
            "num_sampled": int(num_sampled),
            "range_max": int(range_max),
        }
        op = cls.build(true_classes, name=name, unique=bool(unique), **attrs, **seed_attrs(seed))
        return Candidates(*op.outputs)


class UniformCandidateSampler(_Sampler):
    def classes(self, words: list[np.ndarray]) -> np.ndarray:
        return (words[0] | words[1] << 32) % self.attrs["range_max"]

    def probabilities(self, classes: np.ndarray) -> np.ndarray:
        return np.full(classes.shape, 1 / self.attrs["range_max"])


class LogUniformCandidateSampler(_Sampler):
    def classes(self, words: list[np.ndarray]) -> np.ndarray:
        units = philox.uniforms(words * 2, np.dtype(np.float64))[0]
        limit = self.attrs["range_max"]
        return (np.exp(units * math.log1p(limit)).astype(np.int64) - 1) % limit

    def probabilities(self, classes: np.ndarray) -> np.ndarray:
        return np.log((classes + 2.0) / (classes + 1.0)) / math.log1p(self.attrs["range_max"])


class FixedUnigramCandidateSampler(_Sampler):
    attributes = _Sampler.attributes | {
        "vocab_file": OneOf(""),
        "distortion": 1.0,
        "num_reserved_ids": 0,
        "num_shards": OneOf(1),
        "shard": OneOf(0),
        "unigrams": [],
    }

    @cached_property
    def _weights(self) -> np.ndarray:
        given = np.array(self.attrs["unigrams"], np.float32) ** np.float32(self.attrs["distortion"])
        weights = np.pad(given, (self.attrs["num_reserved_ids"], 0))
        if len(weights) != self.attrs["range_max"]:
            raise ValueError(f"range_max must be the number of weights, {len(weights)}")
        return weights.astype(np.float64) / weights.sum(dtype=np.float64)

    @cached_property
    def _aliases(self) -> tuple[np.ndarray, np.ndarray]:
        """Walker's table: each class keeps a share of its slot, and one other fills the rest."""
        shares = self._weights * len(self._weights)
        others = np.arange(len(shares))
        short = np.flatnonzero(shares < 1).tolist()
        full = np.flatnonzero(shares >= 1).tolist()
        while short and full:
            taker, giver = short.pop(), full.pop()
            others[taker] = giver
            shares[giver] -= 1 - shares[taker]
            (short if shares[giver] < 1 else full).append(giver)
        return shares.astype(np.float32), others

    def classes(self, words: list[np.ndarray]) -> np.ndarray:
        shares, others = self._aliases
        slots = words[1].astype(np.int64) % len(shares)
        return np.where(
            philox.uniforms(words, shares.dtype)[0] < shares[slots], slots, others[slots]
        )

    def probabilities(self, classes: np.ndarray) -> np.ndarray:
        return self._weights.take(classes, mode="clip")


uniform_candidate_sampler = UniformCandidateSampler.of
log_uniform_candidate_sampler = LogUniformCandidateSampler.of


def fixed_unigram_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    vocab_file: str = "",
    distortion: float = 1.0,
    num_reserved_ids: int = 0,
    num_shards: int = 1,
    shard: int = 0,
    unigrams: Any = (),
    seed: int | None = None,
    name: str | None = None,
) -> Candidates:
    errors.reject(
        "fixed_unigram_candidate_sampler", vocab_file=vocab_file or None, num_shards=num_shards != 1
    )
    attrs = {
        "distortion": distortion,
        "num_reserved_ids": num_reserved_ids,
        "unigrams": [*map(float, unigrams)],
    }
    return FixedUnigramCandidateSampler.of(
        true_classes, num_true, num_sampled, unique, range_max, seed, name, **attrs
    )


class ComputeAccidentalHits(HostOp):
    """Only imported graphs have this."""

    signature = "true_classes: int64, sampled_candidates: int64 -> int32, int64, float32"
    attributes = SEEDS | {"num_true": int}

    def infer(self) -> list[StaticShape]:
        return [(None,)] * 3

    def compute(self, resources: Resources, true: np.ndarray, sampled: np.ndarray) -> list[Any]:
        rows, _, places = np.nonzero(true[..., None] == sampled)
        return [rows, places, np.full(len(rows), np.finfo(np.float32).min)]
