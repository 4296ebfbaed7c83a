"""Prints each workload's microseconds per step on a machine with a GPU.

Tensorlet runs three times: without the GPU, with every plan on it, and as it chooses by itself.
This Python needs JAX and PyTorch for that GPU. All must agree on the loss.
"""

import argparse
import math
import sys

from classifiers import EVERY_CLASSIFIER
from workloads import HERE, run

NAMES = ["mnist_mlp", "mlp_wide", "mlp_large", "convnet", "vgg", "pinn_wide", "rnn_lstm"]
TENSORLET = [sys.executable, "-m", "tensorlet", "run", HERE / "workloads_on_tf.py"]
OURS = {
    "CPU": ["env", "CUDA_VISIBLE_DEVICES=", *TENSORLET],
    "GPU": ["env", "TENSORLET_BACKEND=xla", *TENSORLET],
    "By itself": TENSORLET,
}
PEERS = {
    "JAX": [sys.executable, HERE / "workloads_on_jax.py"],
    "PyTorch": [sys.executable, HERE / "workloads_on_torch.py"],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", default=NAMES)
    header = ["Workload", *OURS, *PEERS]
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for name in parser.parse_args().names:
        commands = OURS | PEERS if name in EVERY_CLASSIFIER else OURS
        found = {column: run(command, name) for column, command in commands.items()}
        cells = [f"{found[x]['us']:,.0f}" if x in found else "" for x in header[1:]]
        print("| " + " | ".join([name, *cells]) + " |", flush=True)
        losses = {column: figures["loss"] for column, figures in found.items()}
        if not all(math.isclose(loss, losses["CPU"], rel_tol=1e-4) for loss in losses.values()):
            print(f"The losses for {name} differ: {losses}", file=sys.stderr)


if __name__ == "__main__":
    main()
