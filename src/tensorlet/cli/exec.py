"""Run a command, with Tensorlet in TensorFlow's place in each Python that it starts."""

import argparse
import sys

from tensorlet.launcher import commands

EXAMPLE = 'sh -c "python examples/iris_queues.py"'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s COMMAND [ARG ...]"
    parser.add_argument(
        "argv",
        nargs=argparse.REMAINDER,
        metavar="COMMAND [ARG ...]",
        help="a script such as ./run.sh, or any other command",
    )


def run(options: argparse.Namespace) -> None:
    argv = options.argv[1:] if options.argv[:1] == ["--"] else options.argv
    if not argv:
        raise ValueError("name a COMMAND")
    sys.exit(commands.run(argv))
