"""Train once for each combination of settings. Every training option takes a list (0.01,0.02),
a range (1..15), or a range with a step (10..50:10)."""

import argparse
from typing import Any

from tensorlet.cli import arguments
from tensorlet.nets.sweep import grid

EXAMPLE = "examples/iris.csv --hidden 1..4 --out runs.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA [DATA ...] [--test FILE] [--out FILE] [OPTION ...]"
    arguments.add_tables(parser)
    group = parser.add_argument_group("runs and results")
    group.add_argument(
        "--repeats",
        type=arguments.count("repeats"),
        default=1,
        metavar="N",
        help="runs of each combination, with seeds that count up from --seed (default: 1)",
    )
    group.add_argument(
        "--out",
        metavar="FILE",
        help="a CSV file with a row for each run, and the curves in NAME.curves.csv beside it; "
        "runs that it already holds are not done again",
    )
    where = group.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs",
        type=arguments.count("jobs"),
        metavar="N",
        help="runs at once (default: all cores)",
    )
    where.add_argument("--cluster", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    arguments.add_picture(group, "--plot", help="draw a .png or .svg")
    arguments.add_kind(
        group,
        ["runs", "curves", "loss"],
        "what to draw: runs (each one's score), curves (the score at each epoch) or loss "
        "(default: runs)",
    )
    arguments.add_json(group)
    arguments.add_settings(parser, grid.values)


def run(options: argparse.Namespace) -> None:
    from tensorlet.cli import outputs, report
    from tensorlet.nets.sweep.resuming import Sweep
    from tensorlet.nets.sweep.runs import curves_path
    from tensorlet.nets.sweep.trial import Tables

    if options.plot is None and options.kind:
        raise ValueError("--kind describes a picture: name its file with --plot.")
    out = options.out
    outputs.check([out, out and curves_path(out), options.plot], arguments.input_paths(options))
    plan = grid.plan(arguments.given_settings(options), options.repeats)
    tables = Tables(*arguments.load_tables(options))
    sweep = Sweep(tables, plan, out)
    resumed = len(sweep.runs.rows)
    notes = report.notes(*tables)
    if resumed:
        notes.append(f"{out} already holds {resumed:,} of the {len(plan):,} runs.")
    if not options.json:
        report.say(*notes)

    try:
        with report.progress("run", len(plan), resumed) as bar:
            sweep.finish(options.jobs, options.cluster, lambda: bar is not None and bar.update())
    except KeyboardInterrupt:
        kept = f"{out} holds {len(sweep.runs.rows):,} runs, and the same command does the rest."
        raise KeyboardInterrupt(kept if out and sweep.runs.rows else "") from None

    summary = sweep.runs.summary()
    if options.json:
        runs = {"runs": len(plan), "resumed": resumed, "summary": summary}
        report.say_json(report.table_object(tables.data) | runs | {"notes": notes})
    else:
        report.say("", *report.table(_summary_rows(summary)))
    if options.plot:
        from tensorlet.nets.sweep import pictures

        pictures.save(options.plot, sweep.runs, options.kind)


def _summary_rows(summary: list[dict[str, Any]]) -> list[list[Any]]:
    # A combination whose runs all diverged has no scores.
    fullest = max(summary, key=len)
    names = list(fullest)
    if not any(line["diverged"] for line in summary):
        names.remove("diverged")
    return [names, *([line.get(name) for name in names] for line in summary)]
