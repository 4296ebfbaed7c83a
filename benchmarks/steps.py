"""Prints microseconds per training step on Tensorlet and its peers, whose losses must agree."""

import json
import math
import sys
from pathlib import Path

import runtimes
from networks import NETWORKS

HERE = Path(__file__).parent


def run(command, name):
    return json.loads(runtimes.measured([*command, name])[0])


def compare(commands, names):
    """The first command is Tensorlet's."""
    print("| Network | " + " | ".join(commands) + " |\n" + "|---" * (len(commands) + 1) + "|")
    for name in names:
        ours, *peers = (run(command, name) for command in commands.values())
        if not all(math.isclose(peer["loss"], ours["loss"], rel_tol=1e-4) for peer in peers):
            sys.exit(f"The losses for {name} differ: {[ours, *peers]}")
        cells = [f"{peer['us']:.0f} ({peer['us'] / ours['us']:.1f}x)" for peer in peers]
        print(f"| {name} | {ours['us']:.1f} | " + " | ".join(cells) + " |", flush=True)


def main():
    parser = runtimes.parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="NETWORK", help=", ".join(NETWORKS))
    options = parser.parse_args()
    commands = {
        name: [*start, HERE / "on_tf.py"] for name, start in runtimes.commands(options).items()
    }
    commands["jax.jit"] = [sys.executable, HERE / "on_jax.py"]
    commands["NumPy"] = [sys.executable, HERE / "on_numpy.py"]
    compare(commands, options.names or NETWORKS)


if __name__ == "__main__":
    main()
