"""Loads and runs the subcommands other than `run`.

Each is a module with an `EXAMPLE`, `add_arguments` and `run`. Its docstring opens its help.
"""

import argparse
import functools
import importlib
import io
import os
import sys
import warnings
from types import ModuleType
from typing import Any

_SUMMARIES = {
    "exec": "do the same for a shell script that starts Python itself",
    "check": "list the parts of a code base that would not run",
    "inspect": "list what a checkpoint, graph, model or record file holds",
    "train": "train a network on a table, and score it",
    "predict": "apply a saved model to a table",
    "evaluate": "score a saved model on a labelled table",
    "sweep": "train many times, over lists and ranges of settings",
    "simulate": "write made-up points in two classes",
    "plot": "draw a table, a model or a sweep",
    "export": "write a saved model as an ONNX file",
}


class DeferredParser(argparse.ArgumentParser):
    """Given a `module`, imports it for its arguments only once its subcommand is chosen."""

    def __init__(self, *args: Any, module: str | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._module = module

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self._module:
            command = importlib.import_module(self._module)
            self._module = None
            self.description = command.__doc__
            self.epilog = f"example: {self.prog} {command.EXAMPLE}"
            command.add_arguments(self)
            self.set_defaults(handler=functools.partial(_run, self, command))
        return super().parse_known_args(args, namespace)


def add_to(commands: argparse._SubParsersAction) -> None:
    for name, summary in _SUMMARIES.items():
        commands.add_parser(name, help=summary, module=f"tensorlet.cli.{name}", allow_abbrev=False)


def _run(parser: argparse.ArgumentParser, command: ModuleType, options: argparse.Namespace) -> None:
    """Runs the command, and turns bad input and Ctrl-C into one plain message."""

    def warn(message: Warning | str, *_: Any, **__: Any) -> None:
        print(f"{parser.prog}: warning: {message}", file=sys.stderr)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The locale may lack a name's letters.
    try:
        with warnings.catch_warnings():
            warnings.showwarning = warn
            command.run(options)
        sys.stdout.flush()
    except KeyboardInterrupt as interruption:
        parser.exit(130, f"{parser.prog}: interrupted. {interruption}".rstrip() + "\n")
    except BrokenPipeError:
        # A reader such as head has seen enough. Python would flush, and fail, once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        parser.exit(141)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        parser.exit(1, f"{parser.prog}: {cause}\n")
    except MemoryError as error:
        parser.exit(1, f"{parser.prog}: out of memory. {error}\n")
    except ValueError as error:
        parser.exit(1, f"{parser.prog}: {error}\n")
