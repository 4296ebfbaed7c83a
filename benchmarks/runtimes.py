"""The command that runs a TensorFlow 1 program on each runtime."""

import argparse
import sys


def parser(description):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--tf1", metavar="PYTHON", help="a Python that has TensorFlow 1.15")
    options.add_argument("--tf2", metavar="PYTHON", help="a Python that has TensorFlow 2")
    return options


def commands(options):
    given = {"TF 1.15": options.tf1, "TF 2": options.tf2}
    real = {name: [python] for name, python in given.items() if python}
    return {"Tensorlet": [sys.executable, "-m", "tensorlet", "run"], **real}
