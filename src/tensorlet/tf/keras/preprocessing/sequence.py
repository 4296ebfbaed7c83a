"""`tf.keras.preprocessing.sequence`."""

import random
from typing import Any

import numpy as np

from ..._namespace import missing_names as _missing_names
from ..utils.data_utils import Sequence


def pad_sequences(
    sequences: Any,
    maxlen: int | None = None,
    dtype: Any = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: Any = 0.0,
) -> np.ndarray:
    if not hasattr(sequences, "__len__") or not all(hasattr(s, "__len__") for s in sequences):
        raise ValueError("`sequences` must be a list of lists or arrays.")
    if not {padding, truncating} <= {"pre", "post"}:
        raise ValueError(
            f"padding and truncating must be 'pre' or 'post', not {padding!r} and {truncating!r}."
        )
    if isinstance(value, str) and np.dtype(dtype).kind not in "OSU":
        raise ValueError(f"Cannot pad {dtype} with the string {value!r}. Pass dtype=object.")
    if maxlen is None:
        maxlen = max(map(len, sequences))
    step_shape = next((np.shape(s)[1:] for s in sequences if len(s)), ())
    result = np.full((len(sequences), maxlen, *step_shape), value, dtype)
    for row, sequence in zip(result, sequences, strict=True):
        count = min(len(sequence), maxlen)
        if not count:
            continue
        kept = np.asarray(sequence[-count:] if truncating == "pre" else sequence[:count], dtype)
        if kept.shape[1:] != step_shape:
            raise ValueError(f"Steps have different shapes: {step_shape} and {kept.shape[1:]}.")
        row[slice(-count, None) if padding == "pre" else slice(count)] = kept
    return result


def make_sampling_table(size: int, sampling_factor: float = 1e-5) -> np.ndarray:
    """The chance of keeping the word of each rank, if frequencies follow Zipf's law."""
    rank = np.maximum(np.arange(size), 1)
    rarity = rank * (np.log(rank) + 0.577) + 0.5 - 1 / (12 * rank)
    return np.minimum(1.0, np.sqrt(sampling_factor * rarity))


def skipgrams(
    sequence: Any,
    vocabulary_size: int,
    window_size: int = 4,
    negative_samples: float = 1.0,
    shuffle: bool = True,
    categorical: bool = False,
    sampling_table: Any = None,
    seed: int | None = None,
) -> tuple[list[list[int]], list[Any]]:
    pairs: list[list[int]] = []
    for at, word in enumerate(sequence):
        if word and (sampling_table is None or sampling_table[word] >= random.random()):
            near = [*sequence[max(0, at - window_size) : at], *sequence[at + 1 :][:window_size]]
            pairs += [[word, other] for other in near if other]
    labels: list[Any] = [1] * len(pairs)
    if negative_samples > 0:
        words = [word for word, _ in pairs]
        random.shuffle(words)
        for i in range(int(len(words) * negative_samples)):
            pairs.append([words[i % len(words)], random.randint(1, vocabulary_size - 1)])
            labels.append(0)
    if shuffle:
        seed = random.randint(0, 10**7) if seed is None else seed
        for items in pairs, labels:
            random.seed(seed)
            random.shuffle(items)
    return pairs, [[1 - label, label] for label in labels] if categorical else labels


class TimeseriesGenerator(Sequence):
    """Batches of windows on `data`, each with the target that follows it."""

    def __init__(
        self,
        data: Any,
        targets: Any,
        length: int,
        sampling_rate: int = 1,
        stride: int = 1,
        start_index: int = 0,
        end_index: int | None = None,
        shuffle: bool = False,
        reverse: bool = False,
        batch_size: int = 128,
    ) -> None:
        if len(data) != len(targets):
            raise ValueError(f"There are {len(data)} rows of data, but {len(targets)} targets.")
        self.data = data
        self.targets = targets
        self.length = length
        self.sampling_rate = sampling_rate
        self.stride = stride
        self.batch_size = batch_size
        self.shuffle = shuffle
        self.reverse = reverse
        self.start_index = start_index + length
        self.end_index = len(data) - 1 if end_index is None else end_index
        if self.start_index > self.end_index:
            raise ValueError(f"No window of {length} rows has a target by row {self.end_index}.")
        self._ends = range(self.start_index, self.end_index + 1, stride)

    def __len__(self) -> int:
        return -(-len(self._ends) // self.batch_size)

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        ends: Any = self._ends[index * self.batch_size :][: self.batch_size]
        if self.shuffle:
            ends = np.random.randint(self.start_index, self.end_index + 1, self.batch_size)
        windows = np.array(
            [self.data[end - self.length : end : self.sampling_rate] for end in ends]
        )
        targets = np.array([self.targets[end] for end in ends])
        return windows[:, ::-1] if self.reverse else windows, targets


__getattr__ = _missing_names(__name__)
