"""`tf.keras.preprocessing.text`."""

import hashlib
import json
import math
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ..._namespace import missing_names as _missing_names

_PUNCTUATION = '!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~\t\n'
_SETTINGS = "num_words", "filters", "lower", "split", "char_level", "oov_token", "document_count"
_TABLES = "word_counts", "word_docs", "index_docs", "index_word", "word_index"


def text_to_word_sequence(
    text: str, filters: str = _PUNCTUATION, lower: bool = True, split: str = " "
) -> list[str]:
    cleaned = (text.lower() if lower else text).translate(dict.fromkeys(map(ord, filters), split))
    return list(filter(None, cleaned.split(split)))


def _md5(word: str) -> int:
    return int.from_bytes(hashlib.md5(word.encode(), usedforsecurity=False).digest())


def hashing_trick(
    text: str,
    n: int,
    hash_function: Any = None,
    filters: str = _PUNCTUATION,
    lower: bool = True,
    split: str = " ",
) -> list[int]:
    number: Callable[[str], int] = _md5 if hash_function == "md5" else hash_function or hash
    words = text_to_word_sequence(text, filters, lower, split)
    return [1 + number(word) % (n - 1) for word in words]


def one_hot(
    text: str, n: int, filters: str = _PUNCTUATION, lower: bool = True, split: str = " "
) -> list[int]:
    return hashing_trick(text, n, hash, filters, lower, split)


class Tokenizer:
    """Numbers words from 1, the commonest first."""

    def __init__(
        self,
        num_words: int | None = None,
        filters: str = _PUNCTUATION,
        lower: bool = True,
        split: str = " ",
        char_level: bool = False,
        oov_token: Any = None,
        document_count: int = 0,
        nb_words: int | None = None,
    ) -> None:
        self.num_words = num_words if nb_words is None else nb_words
        self.filters = filters
        self.lower = lower
        self.split = split
        self.char_level = char_level
        self.oov_token = oov_token
        self.document_count = document_count
        self.word_counts: dict[Any, int] = OrderedDict()
        self.word_docs: dict[Any, int] = defaultdict(int)
        self.index_docs: dict[int, int] = defaultdict(int)
        self.word_index: dict[Any, int] = {}
        self.index_word: dict[int, Any] = {}

    def _words(self, text: Any) -> Any:
        if isinstance(text, list):
            return [word.lower() for word in text] if self.lower else text
        if self.char_level:
            return text.lower() if self.lower else text
        return text_to_word_sequence(text, self.filters, self.lower, self.split)

    def fit_on_texts(self, texts: Iterable[Any]) -> None:
        for text in texts:
            self.document_count += 1
            for word, count in Counter(self._words(text)).items():
                self.word_counts[word] = self.word_counts.get(word, 0) + count
                self.word_docs[word] += 1
        ranked = sorted(self.word_counts, key=lambda word: -self.word_counts[word])
        if self.oov_token is not None:
            ranked.insert(0, self.oov_token)
        self.word_index = {word: index for index, word in enumerate(ranked, 1)}
        self.index_word = {index: word for word, index in self.word_index.items()}
        self.index_docs.update((self.word_index[word], n) for word, n in self.word_docs.items())

    def fit_on_sequences(self, sequences: Any) -> None:
        self.document_count += len(sequences)
        for sequence in sequences:
            for index in set(sequence):
                self.index_docs[index] += 1

    def _known(self, indices: Iterable[Any]) -> list[int]:
        """What is unknown or too rare becomes the `oov_token`, if there is one."""
        other = self.word_index.get(self.oov_token)
        limit = self.num_words or math.inf
        replaced = (other if index is None or index >= limit else index for index in indices)
        return [index for index in replaced if index is not None]

    def texts_to_sequences_generator(self, texts: Iterable[Any]) -> Iterator[list[int]]:
        for text in texts:
            yield self._known(map(self.word_index.get, self._words(text)))

    def texts_to_sequences(self, texts: Iterable[Any]) -> list[list[int]]:
        return list(self.texts_to_sequences_generator(texts))

    def sequences_to_texts_generator(self, sequences: Iterable[Any]) -> Iterator[str]:
        for sequence in sequences:
            indices = self._known(i if i in self.index_word else None for i in sequence)
            yield " ".join(self.index_word[index] for index in indices)

    def sequences_to_texts(self, sequences: Iterable[Any]) -> list[str]:
        return list(self.sequences_to_texts_generator(sequences))

    def texts_to_matrix(self, texts: Iterable[Any], mode: str = "binary") -> np.ndarray:
        return self.sequences_to_matrix(self.texts_to_sequences(texts), mode)

    def sequences_to_matrix(self, sequences: Any, mode: str = "binary") -> np.ndarray:
        if mode not in ("binary", "count", "freq", "tfidf"):
            raise ValueError(f"mode must be 'binary', 'count', 'freq' or 'tfidf', not {mode!r}.")
        if not (self.num_words or self.word_index) or (mode == "tfidf" and not self.document_count):
            raise ValueError("Fit the Tokenizer on some texts first.")
        width = self.num_words or len(self.word_index) + 1
        matrix = np.zeros((len(sequences), width))
        for row, sequence in zip(matrix, sequences, strict=True):
            for index, count in Counter(i for i in sequence if i < width).items():
                if mode == "tfidf":
                    rarity = self.document_count / (1 + self.index_docs.get(index, 0))
                    row[index] = (1 + math.log(count)) * math.log(1 + rarity)
                else:
                    row[index] = {"binary": 1, "count": count, "freq": count / len(sequence)}[mode]
        return matrix

    def get_config(self) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in _SETTINGS}
        return settings | {name: json.dumps(getattr(self, name)) for name in _TABLES}

    def to_json(self, **kwargs: Any) -> str:
        return json.dumps({"class_name": "Tokenizer", "config": self.get_config()}, **kwargs)


def tokenizer_from_json(json_string: str) -> Tokenizer:
    config = json.loads(json_string)["config"]
    tokenizer = Tokenizer(*[config[name] for name in _SETTINGS])
    for name in _TABLES:
        # JSON has made every key a string.
        key = int if name.startswith("index_") else str
        getattr(tokenizer, name).update((key(k), v) for k, v in json.loads(config[name]).items())
    return tokenizer


__getattr__ = _missing_names(__name__)
