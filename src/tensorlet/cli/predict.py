"""Apply a saved model to a table. Each row of the CSV output has the columns that the model does
not read, such as IDs, then the prediction and the probability of each class."""

import argparse
import sys

from tensorlet.cli import arguments

EXAMPLE = "iris.model examples/iris.csv --out answers.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model_and_data(parser)
    parser.add_argument("--out", metavar="FILE", help="where to write (default: standard output)")


def run(options: argparse.Namespace) -> None:
    from tensorlet.cli import outputs, report
    from tensorlet.nets import loading, model_file, prediction, writing

    outputs.check([options.out], [options.model, *options.data])
    model = model_file.load(options.model)
    data = loading.load_inputs(options.data, model.schema)
    report.say(*data.notes, file=sys.stderr)
    writing.write_csv(options.out, *prediction.table(model, data))
