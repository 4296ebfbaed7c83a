"""List what a checkpoint, graph, SavedModel, model, event file or TFRecord file holds."""

import argparse
import os
from collections.abc import Sequence

from tensorlet import inspection
from tensorlet.cli.report import say

EXAMPLE = "iris.model --npz weights.npz"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a file, a folder, or a checkpoint's prefix")
    parser.add_argument("--npz", metavar="FILE", help="write the weights to this NumPy .npz file")


def run(options: argparse.Namespace) -> None:
    if options.npz and os.path.isfile(options.npz) and not options.npz.lower().endswith(".npz"):
        raise ValueError(f"--npz would overwrite {options.npz}, which is no .npz file.")
    report = inspection.examine(options.path)
    for title, rows in report.sections:
        say(title, *_aligned(rows))
    # Sound weights are worth having even if the graph beside them is damaged.
    if options.npz and (report.weights or not report.failure):
        left_out = report.export(options.npz)
        say(f"Arrays written to {options.npz}: {len(report.weights) - len(left_out):,}")
        if left_out:
            say(f"Left out, as NumPy lacks their types: {', '.join(left_out)}")
    if report.failure:
        raise ValueError(f"{type(report.failure).__name__}: {report.failure}")


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    # One very long name should not widen every line.
    widths = [min(max(map(len, column)), 80) for column in zip(*rows, strict=True)]
    return ["  ".join(["", *map(str.ljust, row, widths)]).rstrip() for row in rows]
