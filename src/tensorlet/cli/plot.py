"""Draw a table's points, a model's regions over them, or a sweep's runs or curves."""

import argparse
import os

from tensorlet.cli import arguments

EXAMPLE = "examples/iris.csv --x 3 --y 4 --out petals.png"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s (DATA | MODEL DATA | RUNS) --out FILE [OPTION ...]"
    parser.add_argument(
        "files",
        nargs="+",
        metavar="DATA | MODEL DATA | RUNS",
        help="DATA is one or more CSV or .xlsx files, MODEL a file from train --save, "
        "and RUNS a file from sweep --out",
    )
    arguments.add_picture(parser, "--out", required=True, help="the .png or .svg to write")
    arguments.add_kind(
        parser,
        ["points", "regions", "runs", "curves", "loss"],
        "for RUNS, what to draw: runs (each one's score, along the setting that --x names), "
        "curves (the score at each epoch) or loss (default: runs)",
    )
    arguments.add_axes(parser)
    arguments.add_columns(parser)


def run(options: argparse.Namespace) -> None:
    from tensorlet.cli import outputs
    from tensorlet.nets import loading, model_file, pictures
    from tensorlet.nets.sweep import pictures as sweep_pictures
    from tensorlet.nets.sweep import runs

    outputs.check([options.out], [*options.files, options.labels])
    first, *others = options.files
    start = _start(first)
    if runs.is_sweep(start):
        _expect(options, "a sweep's file", "runs", "curves", "loss")
        if others or options.y:
            raise ValueError("a sweep's file is drawn alone, with its score on the y axis.")
        sweep_pictures.save(options.out, runs.Runs.read(first), options.kind, options.x)
    elif model_file.DOCUMENT in start:
        _expect(options, "a model", "regions")
        if not others:
            raise ValueError("name the DATA to draw the model's regions over.")
        model = model_file.load(first)
        data = loading.load_test(others, model.schema, options.labels)
        pictures.Plane(data, options.x, options.y).save_regions(options.out, model)
    else:
        _expect(options, "a table", "points")
        data = arguments.load_table(options.files, options)
        pictures.Plane(data, options.x, options.y).save_points(options.out)


def _start(path: str) -> str:
    """Enough to tell what a file is, even a damaged one."""
    if os.path.exists(path) and not os.path.isfile(path):
        return ""  # A pipe would lose what is read here, so it is taken for a table.
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(2000)


def _expect(options: argparse.Namespace, what: str, *kinds: str) -> None:
    if options.kind not in (None, *kinds):
        raise ValueError(f"{options.files[0]} is {what}, which is drawn as {' or '.join(kinds)}.")
    changes = options.label, options.task, options.drop, options.numeric, options.categorical
    if "points" not in kinds and any(changes):
        raise ValueError(f"{options.files[0]} is {what}, whose columns are already decided.")
