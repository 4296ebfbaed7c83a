"""Reviews of films, with each word as its rank by frequency."""

import json
from typing import Any

import numpy as np

from ..utils.data_utils import get_file
from . import _ORIGIN


def load_data(
    path: str = "imdb.npz",
    num_words: int | None = None,
    skip_top: int = 0,
    maxlen: int | None = None,
    seed: int = 113,
    start_char: int | None = 1,
    oov_char: int | None = 2,
    index_from: int = 3,
) -> Any:
    np.random.seed(seed)
    examples: list[tuple[list[int], Any]] = []
    start = [] if start_char is None else [start_char]
    with np.load(get_file(path, _ORIGIN + "imdb.npz"), allow_pickle=True) as data:
        cut = len(data["y_train"])
        for part in "train", "test":
            x, y = data[f"x_{part}"], data[f"y_{part}"]
            order = np.random.permutation(len(x))
            examples += [(start + [word + index_from for word in x[i]], y[i]) for i in order]
    # Keras drops long reviews before it parts the two sets again, so the test set alone shrinks.
    examples = [example for example in examples if not maxlen or len(example[0]) < maxlen]
    if not examples:
        raise ValueError(f"No review is shorter than maxlen={maxlen}.")
    known = range(skip_top, num_words or max(max(words) for words, _ in examples))
    reviews = np.empty(len(examples), object)
    for i, (words, _) in enumerate(examples):
        reviews[i] = [
            w if w in known else oov_char for w in words if w in known or oov_char is not None
        ]
    labels = np.array([label for _, label in examples])
    return (reviews[:cut], labels[:cut]), (reviews[cut:], labels[cut:])


def get_word_index(path: str = "imdb_word_index.json") -> dict[str, int]:
    with open(get_file(path, _ORIGIN + "imdb_word_index.json"), encoding="utf-8") as file:
        return json.load(file)
