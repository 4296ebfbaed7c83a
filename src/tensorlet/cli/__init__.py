"""The `tensorlet` command. Each subcommand is a module.

A subcommand imports what it drives only once it is chosen, so none pays for the others.
"""

import argparse
import sys
from typing import Any

from tensorlet.cli import dispatch, run


class _ShowVersion(argparse.Action):
    """Unlike argparse's own action, looks the version up only when asked, since that is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("tensorlet", version("tensorlet"))
        parser.exit()


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="tensorlet",
        description="Run TensorFlow 1 programs unchanged, without TensorFlow, "
        "and train networks on tables.",
        epilog="For a command's options and an example: tensorlet COMMAND --help",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(
        title="commands", metavar="COMMAND", required=True, parser_class=dispatch.DeferredParser
    )
    run.add_to(commands)
    dispatch.add_to(commands)
    if not sys.argv[1:]:
        parser.exit(2, parser.format_help())
    options = parser.parse_args()
    options.handler(options)
