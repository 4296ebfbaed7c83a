"""Train a network on a table, and score it on rows that it has not seen."""

import argparse
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from tensorlet.cli import arguments
from tensorlet.nets.settings import Option, Settings

if TYPE_CHECKING:
    from tensorlet.nets.experiment import Result

EXAMPLE = "examples/iris.csv --save iris.model"

_SCORED_ON = {
    "test": "rows of the test file",
    "holdout": "held-out rows",
    "training": "training rows, since none were held out",
}


class _Verbose(argparse.Action):
    """Takes `--verbose True` as old scripts did. Any other word after it is a file of DATA."""

    def __call__(self, _: Any, options: Any, word: Any, *__: Any) -> None:
        options.verbose = word.lower() != "false"
        if word.lower() not in ("true", "false"):
            options.data = [*options.data, word]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA [DATA ...] [--test FILE] [OPTION ...]"
    arguments.add_tables(parser)
    group = parser.add_argument_group("results")
    group.add_argument("--save", metavar="MODEL", help="write the model, for predict and evaluate")
    arguments.add_picture(
        group,
        "--plot",
        (".png", ".svg", ".gif"),
        help="draw a .png or .svg, or a .gif of the regions while they are learned",
    )
    arguments.add_kind(
        group,
        ["regions", "curves", "points"],
        "what to draw: regions, curves or points (default: regions for up to two columns, "
        "or with --x or --y; otherwise curves)",
    )
    arguments.add_axes(group)
    group.add_argument(
        "--logdir", metavar="FOLDER", help="write the curves, weights and graph for TensorBoard"
    )
    group.add_argument(
        "--verbose",
        action=_Verbose,
        nargs="?",
        const="true",
        default=False,
        metavar="BOOL",
        help="print the weights, and the separating line if there is one, in the data's units",
    )
    arguments.add_json(group)
    arguments.add_settings(parser, Option.parse)


def run(options: argparse.Namespace) -> None:
    from tensorlet.cli import outputs, report
    from tensorlet.nets import experiment, model_file, training

    if options.plot is None and (options.kind or options.x or options.y):
        raise ValueError("--kind, --x and --y describe a picture: name its file with --plot.")
    outputs.check([options.save, options.plot], arguments.input_paths(options))
    settings = Settings(**arguments.given_settings(options))
    data, test = arguments.load_tables(options)
    if not options.json:
        report.say(*report.notes(data, test))
    picture = None
    if options.plot:
        from tensorlet.nets.pictures import TrainingPicture

        picture = TrainingPicture(options.plot, data, options.kind, options.x, options.y)

    with report.progress("epoch") as bar, ExitStack() as closing:
        listeners: list[training.OnEpoch] = [picture.note] if picture else []
        if options.logdir is not None:
            from tensorlet.nets import board

            listeners.append(closing.enter_context(board.logging_to(options.logdir)))

        def on_epoch(epoch: training.Epoch) -> None:
            for listener in listeners:
                listener(epoch)
            if bar is not None:
                bar.total = epoch.epochs
                bar.set_postfix(loss=epoch.curves["train"].loss[-1], refresh=False)
                bar.update()

        result = experiment.run(data, settings, test, on_epoch)

    if options.save:
        model_file.save(result.model, options.save)
    if picture:
        picture.save(result)
    if options.json:
        report.say_json(
            report.scores_object(data, result.scores)
            | {"scored_on": result.scored_on, "kept_epoch": result.kept_epoch}
            | {"settings": result.model.settings.texts(), "notes": report.notes(data, test)}
            | (report.weights_object(result.model) if options.verbose else {})
        )
        return
    report.say("", _training_line(result))
    if options.verbose:
        report.say(*report.weights_lines(result.model), "")
    scored = f"Scored on {result.scores.rows:,} {_SCORED_ON[result.scored_on]}."
    report.say(scored, "", *report.scores_lines(result.scores))


def _training_line(result: "Result") -> str:
    epochs = result.model.settings.epochs
    line = f"Trained on {result.rows['train']:,} rows for {epochs:,} epoch{'s' * (epochs != 1)}"
    if "validation" in result.rows and result.model.settings.keep == "best":
        count = result.rows["validation"]
        line += f", and kept epoch {result.kept_epoch:,}, the best on {count:,} validation rows"
    return line + "."
