"""Score a saved model on rows whose labels are known."""

import argparse

from tensorlet.cli import arguments

EXAMPLE = "iris.model examples/iris.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model_and_data(parser)
    arguments.add_labels(parser)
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
