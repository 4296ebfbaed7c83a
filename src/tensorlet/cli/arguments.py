"""Arguments that several of the table subcommands share."""

import argparse
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tensorlet.nets.settings import COUNT, OPTIONS, SWITCH, WIDTHS, Option

if TYPE_CHECKING:
    from tensorlet.nets.dataset import Dataset

# What the same options are called in Jason Baldridge's try-tf scripts. Only the manual lists them.
_ALIASES = {"epochs": "--num_epochs", "hidden": "--num_hidden"}
_METAVARS = {WIDTHS: "WIDTHS", SWITCH: "BOOL", OPTIONS["class_weight"].kind: "WEIGHTS"}


def checked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """A `type` for argparse that keeps the message of a ValueError."""

    def convert(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def count(name: str) -> Callable[[str], int]:
    return checked(Option(name, COUNT, 1, "").parse)


def add_picture(
    group: Any, flag: str, suffixes: Sequence[str] = (".png", ".svg"), **more: Any
) -> None:
    def check(path: str) -> str:
        if Path(path).suffix.lower() not in suffixes:
            raise ValueError(f"{path!r} must end in {' or '.join(suffixes)}")
        return path

    group.add_argument(flag, type=checked(check), metavar="FILE", **more)


def add_kind(group: Any, kinds: Sequence[str], help: str) -> None:
    group.add_argument("--kind", choices=kinds, metavar="KIND", help=help)


def add_json(group: Any) -> None:
    group.add_argument("--json", action="store_true", help="print one JSON object, and no report")


def add_axes(group: Any) -> None:
    for axis in "xy":
        group.add_argument(f"--{axis}", metavar="COLUMN", help=f"the column on the {axis} axis")


def add_model_and_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from train --save")
    parser.add_argument(
        "data", nargs="+", metavar="DATA", help="CSV or .xlsx files; columns are matched by name"
    )


def add_labels(group: Any) -> None:
    group.add_argument("--labels", metavar="FILE", help="a second file, with a label for each row")


def add_columns(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "columns", "Give a column by its name or its number from 1, and several as a,b."
    )
    label = group.add_mutually_exclusive_group()
    label.add_argument(
        "--label",
        metavar="COLUMN",
        help="what to predict (default: the first or last column, whichever looks like classes)",
    )
    add_labels(label)
    group.add_argument(
        "--task",
        choices=["classification", "regression"],
        metavar="TASK",
        help="classification or regression (default: by the label's values)",
    )
    for name, help in [
        ("drop", "leave these out"),
        ("numeric", "read these as numbers"),
        ("categorical", "read these as categories"),
    ]:
        group.add_argument(f"--{name}", action="append", default=[], metavar="COLUMNS", help=help)


def add_tables(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", nargs="*", action="extend", default=[], metavar="DATA", help="CSV or .xlsx files"
    )
    parser.add_argument("--train", dest="data", action="append", help=argparse.SUPPRESS)
    parser.add_argument(
        "--test", metavar="FILE", help="rows to score (default: a share of DATA is held out)"
    )
    parser.add_argument(
        "--test-labels", metavar="FILE", help="the labels of the test rows, if in a second file"
    )
    add_columns(parser)


def add_settings(parser: argparse.ArgumentParser, parse: Callable[[Option, str], Any]) -> None:
    """A setting that is not given is left out of the options."""
    group = parser.add_argument_group("training", argument_default=argparse.SUPPRESS)
    for name, option in OPTIONS.items():
        flag, kind = name.replace("_", "-"), option.kind
        convert = checked(functools.partial(parse, option))
        metavar = "NAME" if kind.choices else _METAVARS.get(kind, "N")
        group.add_argument(f"--{flag}", type=convert, metavar=metavar, help=_help(option))
        if name in _ALIASES:
            group.add_argument(_ALIASES[name], dest=name, type=convert, help=argparse.SUPPRESS)
        if kind is SWITCH:
            group.add_argument(
                f"--no-{flag}",
                dest=name,
                action="store_const",
                const=parse(option, "false"),
                help=f"the same as --{flag} false",
            )


def _help(option: Option) -> str:
    """An option whose default follows from other things says so itself, choices included."""
    text = option.help
    if option.default is not None:
        if option.kind.choices:
            *others, last = option.kind.choices
            text += f": {', '.join(others)} or {last}"
        text += f" (default: {option.text(option.default)})"
    return text.replace("%", "%%")


def given_settings(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in OPTIONS if name in options}


def input_paths(options: argparse.Namespace) -> list[str | None]:
    return [*options.data, options.labels, options.test, options.test_labels]


def load_table(paths: Sequence[str], options: argparse.Namespace) -> "Dataset":
    from tensorlet.nets import loading

    names = ["label", "labels", "task", "drop", "numeric", "categorical"]
    return loading.load(paths, **{name: getattr(options, name) for name in names})


def load_tables(options: argparse.Namespace) -> tuple["Dataset", "Dataset | None"]:
    from tensorlet.nets import loading

    if not options.data:
        raise ValueError("name the DATA to train on: a CSV or .xlsx file.")
    if options.test is None and options.test_labels is not None:
        raise ValueError("--test-labels needs --test.")
    data = load_table(options.data, options)
    if options.test is None:
        return data, None
    return data, loading.load_test([options.test], data.schema, options.test_labels)
