"""`tf.flags` and `tf.app.flags`. As in TensorFlow 1.15 they are absl's, and share its registry."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

from absl import flags as _absl
from absl.flags import *

# Help lists a flag under the module that defined it, and that must not be this one.
_absl.disclaim_key_flags()

_TRUTH_WORDS = ("true", "false")
_OLD_KEYWORDS = {"flag_name": "name", "default_value": "default", "docstring": "help"}


class _LazyFlagValues(_absl.FlagValues):
    """A second handle on absl's flags, which parses the command line when one is first read."""

    def __init__(self) -> None:
        object.__setattr__(self, "__dict__", vars(_absl.FLAGS))

    def __getattr__(self, name: str) -> Any:
        if name in self and not self.is_parsed():
            self._parse_flags()
        return super().__getattr__(name)

    def __call__(self, argv: Sequence[str], known_only: bool = False) -> list[str]:
        return super().__call__(self._join_truth_words(argv), known_only)

    def _parse_flags(self, args: Sequence[str] | None = None) -> list[str]:
        """TensorFlow 0.x's way to parse. Returns the arguments that are no flags of ours."""
        argv = sys.argv if args is None else [sys.argv[0], *args]
        return self(argv, known_only=True)[1:]

    def _join_truth_words(self, argv: Sequence[str]) -> list[str]:
        """absl would read `--verbose False` as true, followed by a stray argument."""
        joined: list[str] = []
        for word in argv:
            if word.lower() in _TRUTH_WORDS and "--" not in joined and self._ends_in_switch(joined):
                joined[-1] += f"={word}"
            else:
                joined.append(word)
        return joined

    def _ends_in_switch(self, words: list[str]) -> bool:
        if not words or not words[-1].startswith("-"):
            return False
        name = words[-1].lstrip("-")
        return name in self and self[name].boolean


def _with_old_keywords(define: Callable[..., Any]) -> Any:
    @functools.wraps(define)
    def define_flag(*args: Any, **kwargs: Any) -> Any:
        return define(*args, **{_OLD_KEYWORDS.get(key, key): kwargs[key] for key in kwargs})

    return define_flag


FLAGS = _LazyFlagValues()
DEFINE_bool = DEFINE_boolean = _with_old_keywords(_absl.DEFINE_boolean)
DEFINE_float = _with_old_keywords(_absl.DEFINE_float)
DEFINE_integer = _with_old_keywords(_absl.DEFINE_integer)
DEFINE_string = _with_old_keywords(_absl.DEFINE_string)
