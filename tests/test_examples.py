"""Each example prints what it prints on TensorFlow 1.15.5."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PRINTED = {
    "logic_gates": """\
OR with 0 hidden units: 0.0 1.0 1.0 1.0
AND with 0 hidden units: 0.0 0.0 0.0 0.9
XOR with 0 hidden units: 0.5 0.5 0.5 0.5
XOR with 4 hidden units: 0.0 1.0 1.0 0.0
""",
    "softmax_regression": """\
Line: y = -0.86 x + 0.71
Accuracy: 0.998
""",
    "hidden_layer": """\
Accuracy on clusters: 0.974
Accuracy on moons: 0.968
Accuracy on saturn: 1.000
""",
    "iris_queues": """\
The file ran out after 500 batches.
Three new flowers: setosa, versicolor, virginica
""",
    "iris_feedforward": """\
Epoch 25: 97% of training flowers right, 98% of the others
Epoch 50: 99% of training flowers right, 98% of the others
Epoch 75: 99% of training flowers right, 98% of the others
Epoch 100: 99% of training flowers right, 96% of the others
""",
}


def run(program):
    command = [sys.executable, "-m", "tensorlet", "run", "--seed", "1", program]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("name", PRINTED)
def test_example(name):
    assert run(ROOT / "examples" / f"{name}.py") == PRINTED[name]
