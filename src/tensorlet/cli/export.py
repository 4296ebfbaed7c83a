"""Write a saved model, with its preprocessing, as an ONNX file for other systems to run.
This needs the extra tensorlet[onnx]."""

import argparse
import importlib.util

EXAMPLE = "iris.model iris.onnx"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from train --save")
    parser.add_argument("out", metavar="FILE", help="the .onnx file to write")


def run(options: argparse.Namespace) -> None:
    if importlib.util.find_spec("onnx") is None:
        raise ValueError("this needs the onnx library: pip install 'tensorlet[onnx]'")
    from tensorlet.cli import outputs, report
    from tensorlet.nets import exporting, model_file

    outputs.check([options.out], [options.model])
    report.say(*exporting.save(model_file.load(options.model), options.out))
