"""`tf.logging`: the logger named `tensorflow`."""

import logging as _logging
import sys
from collections import Counter
from logging import DEBUG, ERROR, FATAL, INFO, WARN
from typing import Any

from ._namespace import missing_names as _missing_names

_logger = _logging.getLogger("tensorflow")
if not _logging.getLogger().handlers and not _logger.handlers:
    _handler = _logging.StreamHandler()
    _handler.setFormatter(_logging.Formatter(_logging.BASIC_FORMAT))
    _logger.addHandler(_handler)

log = vlog = _logger.log
debug = _logger.debug
info = _logger.info
warn = warning = _logger.warning
error = _logger.error
fatal = _logger.critical
set_verbosity = _logger.setLevel
get_verbosity = _logger.getEffectiveLevel
_calls: Counter[Any] = Counter()


def get_logger() -> _logging.Logger:
    return _logger


def _earlier_calls() -> int:
    """From the line that called our caller."""
    frame = sys._getframe(2)
    _calls[frame.f_code, frame.f_lineno] += 1
    return _calls[frame.f_code, frame.f_lineno] - 1


def log_if(level: int, msg: str, condition: Any, *args: Any) -> None:
    if condition:
        log(level, msg, *args)


def log_every_n(level: int, msg: str, n: int, *args: Any) -> None:
    log_if(level, msg, _earlier_calls() % n == 0, *args)


def log_first_n(level: int, msg: str, n: int, *args: Any) -> None:
    log_if(level, msg, _earlier_calls() < n, *args)


def flush() -> None:
    for handler in _logger.handlers:
        handler.flush()


__getattr__ = _missing_names(__name__)
