"""`tensorlet exec` puts this folder on PYTHONPATH, so each Python imports this as it starts.

That may be any Python, so the syntax here is that of 2 and 3 alike.
"""

import os
import sys


def _run_hidden_namesake():  # type: ignore[no-untyped-def]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = ours


def _start():  # type: ignore[no-untyped-def]
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    _run_hidden_namesake()
    # Other Pythons lack our dependencies, and may be the system's own tools.
    if sys.prefix == os.environ.get("TENSORLET_EXEC"):
        from tensorlet.launcher import commands

        commands.take_over()


_start()
