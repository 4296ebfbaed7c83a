"""Makes Ctrl-C wait for a point at which a pipeline can stop, and later go on."""

import _signal  # type: ignore[import-not-found]
import signal
import sys
import threading
from typing import Any

# After this long, Ctrl-C lands wherever the pipeline is: it may be blocked.
_MOST_SECONDS = 0.5


class CtrlC:
    """`hold` and `release` surround each element, so they avoid the slow wrappers of `signal`."""

    def __init__(self) -> None:
        self.pending: tuple[Any, ...] = ()  # the arguments for the handler
        self._handler: Any = None  # the program's own, while ours stands in for it
        self._timer: Any = None

    def hold(self) -> None:
        if threading.get_ident() == threading.main_thread().ident:
            handler = _signal.getsignal(_signal.SIGINT)
            if callable(handler):
                self._handler = handler
                _signal.signal(_signal.SIGINT, self._on_signal)

    def release(self) -> None:
        """Gives the program its handler back, and any Ctrl-C that is pending."""
        if (handler := self._handler) is None:
            return
        try:
            _signal.signal(_signal.SIGINT, handler)
        finally:
            self._handler = None
        if event := self.pending:
            self.pending = ()
            self._timer.cancel()
            handler(*event)

    def deliver(self) -> None:
        """Calls the program's handler. If that raises nothing, the pipeline goes on."""
        self.release()
        self.hold()

    def _on_signal(self, *event: Any) -> None:
        if self.pending:
            self.deliver()
        else:
            self._timer = threading.Timer(_MOST_SECONDS, _press_again, [threading.get_ident()])
            self.pending = event
            self._timer.start()


def _press_again(thread: int) -> None:
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        # Only a signal to that very thread ends its wait.
        signal.pthread_kill(thread, signal.SIGINT)
