"""`tf.app`: parses the flags and calls the program's `main`.

`absl.app` is left out: it defines flags of its own, such as `log_dir`, that programs define too.
"""

import logging
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from . import flags

__all__ = ["flags", "run"]

_HELP_OPTIONS = {"--help", "--helpshort", "--helpfull", "-?"}


def run(
    main: Callable[[list[str]], Any] | None = None, argv: Sequence[str] | None = None
) -> NoReturn:
    """Calls `main` with the arguments that are not its flags, and exits with what it returns."""
    argv = sys.argv if argv is None else argv
    if _asks_for_help(argv):
        print(sys.modules["__main__"].__doc__ or f"usage: {argv[0]} [flags]")
        print("flags:", flags.FLAGS.get_help(include_special_flags=False), sep="\n")
        # The status is TensorFlow's.
        sys.exit(1)
    remaining = flags.FLAGS(argv, known_only=True)
    # Programs count on `logging.info` being shown from here on, as it is with TensorFlow.
    logging.basicConfig(level=logging.INFO)
    sys.exit((main or sys.modules["__main__"].main)(remaining))


def _asks_for_help(argv: Sequence[str]) -> bool:
    for word in argv[1:]:
        if word == "--":
            break
        if word in _HELP_OPTIONS and word.lstrip("-") not in flags.FLAGS:
            return True
    return False
