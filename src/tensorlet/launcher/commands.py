"""`tensorlet exec`: runs a command so that each Python that it starts is the launcher."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from tensorlet import launcher
from tensorlet.launcher import importing, workers

_PYTHON2_OPTION = "tensorlet_python2"
_NAMES = "python", "python3", "python2", "python2.7", *(f"python3.{n}" for n in range(4, 8))


def run(command: list[str]) -> int:
    """Returns the exit status, as a shell would give it."""
    with tempfile.TemporaryDirectory(prefix="tensorlet-") as folder:
        for name in _NAMES:
            options = ["-X", _PYTHON2_OPTION] if name.startswith("python2") else []
            script = Path(folder, name)
            script.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, *options])} "$@"\n')
            script.chmod(0o755)
        environment = os.environ | {
            "PATH": _before("PATH", folder, os.path.dirname(sys.executable)),
            "PYTHONPATH": _before("PYTHONPATH", str(Path(__file__).with_name("startup"))),
            "TENSORLET_EXEC": sys.prefix,
        }
        with subprocess.Popen(command, env=environment, close_fds=False) as child:
            # The terminal sends Ctrl-C to the command as well, which decides what it means.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, lambda number, _: child.send_signal(number))
            status = child.wait()
    return status if status >= 0 else 128 - status


def _before(variable: str, *folders: str) -> str:
    return os.pathsep.join(filter(None, [*folders, os.environ.get(variable)]))


def take_over() -> None:
    """Called as a Python starts. One that has a program to run starts over as `tensorlet run`."""
    python2 = _PYTHON2_OPTION in sys._xoptions
    first, *arguments = sys.argv
    if first in ("", "-", "-c"):
        launcher.install()
        finder = importing.UserFinder(os.getcwd())
        finder.python2 = python2
        finder.install()
        workers.cover(finder)
        return
    *options, program = sys.orig_argv[1 : len(sys.orig_argv) - len(arguments)]
    if options[-1:] == ["--"]:
        options.pop()
    if first == "-m":
        # The option may be joined to others and to its value, as in `-umpackage`.
        option = program if program.startswith("-") else options.pop()
        flags, _, joined = option.partition("m")
        if flags != "-":
            options.append(flags)
        program = joined or program
    if os.path.basename(program) != "tensorlet":
        run = ["-m", "tensorlet", "run"]
        if python2:
            run.append("--python2")
        if first == "-m":
            run.append("-m")
        os.execv(sys.executable, [sys.executable, *options, *run, program, *arguments])
