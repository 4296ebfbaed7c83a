"""Keeps the launcher's frames out of the traceback that ends a program."""

import os
import sys
from types import TracebackType

_MACHINERY = (os.path.dirname(__file__) + os.sep, "<frozen importlib.")


def hide_launcher(error: BaseException) -> None:
    """Prepares the report of an exception that the caller is about to raise again.

    The exception has to reach Python itself, which picks the exit status, or the signal for Ctrl-C.
    """
    _trim(error, set())
    # On its way up the exception will gather more of our frames.
    frames, report = error.__traceback__, sys.excepthook

    def report_trimmed(
        kind: type[BaseException], raised: BaseException, traceback: TracebackType | None
    ) -> None:
        if raised is error:
            traceback = raised.__traceback__ = frames
        report(kind, raised, traceback)

    sys.excepthook = report_trimmed


def _trim(error: BaseException | None, seen: set[int]) -> None:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    error.__traceback__ = _without_machinery(error.__traceback__)
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for other in (error.__cause__, error.__context__, *members):
        _trim(other, seen)


def _without_machinery(entry: TracebackType | None) -> TracebackType | None:
    kept = []
    while entry is not None:
        if not entry.tb_frame.f_code.co_filename.startswith(_MACHINERY):
            kept.append(entry)
        entry = entry.tb_next
    rebuilt = None
    for entry in reversed(kept):
        rebuilt = TracebackType(rebuilt, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return rebuilt
