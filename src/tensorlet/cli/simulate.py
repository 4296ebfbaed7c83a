"""Write points in two classes as CSV: the label, then the coordinates."""

import argparse

from tensorlet.cli.arguments import checked
from tensorlet.nets.settings import COUNT, NON_NEGATIVE, SEED, Option

EXAMPLE = "moon --rows 500 --out moon.csv"

_USUAL_ROWS = "linear 1000, moon 2000, saturn 500, clusters 100, or a whole truth table"
_USUAL_NOISE = "linear 0.1, moon and clusters 0.2, saturn 1, truth tables 0"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "kind",
        choices=["linear", "moon", "saturn", "clusters", "or", "and", "xor"],
        metavar="KIND",
        help="linear (two clouds), moon (two crescents), saturn (a core in a ring), clusters "
        "(a cloud at each corner of a square), or a truth table: or, and, xor",
    )
    parser.add_argument("--out", metavar="FILE", help="where to write (default: standard output)")
    for option in [
        Option("rows", COUNT, None, f"how many points (default: {_USUAL_ROWS})"),
        Option("noise", NON_NEGATIVE, None, f"standard deviation (default: {_USUAL_NOISE})"),
        Option("dimensions", COUNT, 2, "coordinates of each point (default: 2)"),
        Option("seed", SEED, 0, "another seed gives other points (default: 0)"),
    ]:
        parser.add_argument(
            f"--{option.name}",
            type=checked(option.parse),
            default=option.default,
            metavar="N",
            help=option.help,
        )
    parser.add_argument("--no-header", action="store_true", help="leave out the line of names")


def run(options: argparse.Namespace) -> None:
    from tensorlet.cli import outputs
    from tensorlet.nets import simulate, writing

    outputs.check([options.out])
    points, classes = simulate.simulate(
        options.kind, options.rows, options.noise, options.dimensions, options.seed
    )
    header = None if options.no_header else simulate.column_names(options.dimensions)
    rows = (
        [label, *(f"{number:.9g}" for number in point)]
        for label, point in zip(classes, points, strict=True)
    )
    writing.write_csv(options.out, header, rows)
