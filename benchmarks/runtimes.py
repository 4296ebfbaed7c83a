"""Runs a TensorFlow 1 program on each runtime. Needs Unix."""

import argparse
import os
import subprocess
import sys
import tempfile
import time

_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def parser(description):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--tf1", metavar="PYTHON", help="a Python that has TensorFlow 1.15")
    options.add_argument("--tf2", metavar="PYTHON", help="a Python that has TensorFlow 2")
    return options


def commands(options):
    given = {"TF 1.15": options.tf1, "TF 2": options.tf2}
    real = {name: [python] for name, python in given.items() if python}
    return {"Tensorlet": [sys.executable, "-m", "tensorlet", "run"], **real}


def tensorflow():
    """TensorFlow 1's API, from whichever runtime this process is."""
    # TensorFlow 2 keeps the Keras that works with sessions in the package tf_keras.
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    import tensorflow as tf

    if not hasattr(tf, "placeholder"):
        tf = tf.compat.v1
        tf.disable_v2_behavior()
    return tf


def measured(command):
    """Runs a command. Returns its output, when it started, and its peak memory in MB."""
    start = time.time()
    with tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True)
        output = child.stdout.read()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            errors.seek(0)
            sys.exit(f"{errors.read()}\n{command} failed")
    return output, start, usage.ru_maxrss * _BYTES_PER_RSS_UNIT / 1e6
