"""Keeps our frames out of the traceback that a user sees, and our errors' tracebacks short."""

import linecache
import os
import sys
import threading
import traceback
from types import TracebackType
from typing import Any

from tensorlet.backends import settings

_LAUNCHER = (os.path.dirname(__file__) + os.sep, "<frozen importlib.")
_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_OURS = (_PACKAGE, *_LAUNCHER)
# These run the user's code, or ours, and say nothing about either.
_RUNNERS = ("contextlib", "functools", "threading", "absl.app", "IPython.core.interactiveshell")
_MOST_LINES = 15
_HEADING_LINES = 2  # "Traceback", and above it the name of a thread


def hide_launcher(error: BaseException) -> None:
    """Prepares the report of an exception that the caller is about to raise again.

    The exception has to reach Python itself, which picks the exit status, or the signal for Ctrl-C.
    """
    trim(error)
    # On its way up the exception will gather more of our frames.
    frames, report = error.__traceback__, sys.excepthook

    def report_trimmed(
        kind: type[BaseException], raised: BaseException, traceback: TracebackType | None
    ) -> None:
        if raised is error:
            traceback = raised.__traceback__ = frames
        report(kind, raised, traceback)

    sys.excepthook = report_trimmed


def cover_threads() -> None:
    report = threading.excepthook

    def report_trimmed(raised: Any) -> None:
        kind, error, _, thread = raised
        if error is not None and is_ours(error):
            trim(error)
            raised = threading.ExceptHookArgs([kind, error, error.__traceback__, thread])
        report(raised)

    threading.excepthook = report_trimmed


def is_ours(error: BaseException) -> bool:
    """Whether we raised it on purpose. For a fault of our own, our frames are what matters."""
    entries = _entries(error.__traceback__)
    if not entries or settings.is_debugging():
        return False
    last = entries[-1]
    statement = linecache.getline(last.tb_frame.f_code.co_filename, last.tb_lineno).lstrip()
    return _is_in(last, (_PACKAGE,)) and (statement.startswith("raise") or _is_op_error(error))


def trim(error: BaseException) -> None:
    _trim(error, _OURS if is_ours(error) else _LAUNCHER, set())


def _trim(error: BaseException, hidden: tuple[str, ...], seen: set[int]) -> None:
    if id(error) in seen:
        return
    seen.add(id(error))
    entries = _entries(error.__traceback__)
    if is_ours(error):
        entries = [x for x in entries if not _is_in(x, _OURS) and not _is_runner(x)]
        # A pipeline's failures quote each other, so one of them tells all.
        if _is_op_error(error.__cause__ or error.__context__) and _is_op_error(error):
            error.__cause__ = None
        if error.__context__ and _never_left_us(error.__context__):
            error.__suppress_context__ = True
        message_lines = str(error).count("\n") + 1
        entries = _innermost(entries, _MOST_LINES - _HEADING_LINES - message_lines)
    else:
        entries = [x for x in entries if not _is_in(x, hidden)]
    error.__traceback__ = _linked(entries)
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for other in (error.__cause__, error.__context__, *members):
        if other is not None:
            _trim(other, hidden, seen)


def _never_left_us(error: BaseException) -> bool:
    """Whether we both raised and caught it, as when a cache misses."""
    return all(_is_in(x, _OURS) for x in _entries(error.__traceback__))


def _is_op_error(error: BaseException | None) -> bool:
    return type(error).__module__ == "tensorlet.graph.errors"


def _is_in(entry: TracebackType, folders: tuple[str, ...]) -> bool:
    return entry.tb_frame.f_code.co_filename.startswith(folders)


def _is_runner(entry: TracebackType) -> bool:
    return entry.tb_frame.f_globals.get("__name__") in _RUNNERS


def _innermost(entries: list[TracebackType], lines: int) -> list[TracebackType]:
    kept = entries[-lines:] if lines > 0 else entries[-1:]
    while len(kept) > 1 and "".join(traceback.format_tb(_linked(kept))).count("\n") > lines:
        del kept[0]
    return kept


def _entries(entry: TracebackType | None) -> list[TracebackType]:
    entries = []
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def _linked(entries: list[TracebackType]) -> TracebackType | None:
    first = None
    for entry in reversed(entries):
        first = TracebackType(first, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return first
