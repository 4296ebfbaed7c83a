"""Score a saved model on rows whose labels are known."""

import argparse

from tensorlet.cli import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from train --save")
    parser.add_argument(
        "data", nargs="+", metavar="DATA", help="CSV or .xlsx files; columns are matched by name"
    )
    parser.add_argument("--labels", metavar="FILE", help="a second file, with a label for each row")
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> None:
    from tensorlet.cli import report
    from tensorlet.nets import loading, model_file

    model = model_file.load(options.model)
    data = loading.load_test(options.data, model.schema, options.labels)
    scores = model.score(data)
    if options.json:
        report.say_json(report.scores_object(data, scores) | {"notes": data.notes})
    else:
        report.say(*data.notes, f"Scored on {scores.rows:,} rows.", "")
        report.say(*report.scores_lines(scores))
