"""Prints each workload's microseconds per step on a machine with a GPU.

Tensorlet runs three times: without the GPU, with every plan on it, and as it chooses by itself.
This Python needs JAX for that GPU. All runtimes must agree on the loss.
"""

import argparse
import sys

from classifiers import EVERY_CLASSIFIER
from workloads import HERE, agree, run

NAMES = ["mnist_mlp", "mlp_wide", "mlp_large", "convnet", "vgg", "pinn_wide", "rnn_lstm"]
TENSORLET = [sys.executable, "-m", "tensorlet", "run", HERE / "workloads_on_tf.py"]
OURS = {
    "CPU": ["env", "CUDA_VISIBLE_DEVICES=", *TENSORLET],
    "GPU": ["env", "TENSORLET_BACKEND=xla", *TENSORLET],
    "By itself": TENSORLET,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", default=NAMES)
    parser.add_argument("--torch", metavar="PYTHON", help="a Python that has PyTorch")
    options = parser.parse_args()
    peers = {"JAX": [sys.executable, HERE / "workloads_on_jax.py"]}
    if options.torch:
        peers["PyTorch"] = [options.torch, HERE / "workloads_on_torch.py"]
    header = ["Workload", *OURS, *peers]
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    disagreements = []
    for name in options.names:
        commands = OURS | peers if name in EVERY_CLASSIFIER else OURS
        found = {column: run(command, name) for column, command in commands.items()}
        cells = [f"{found[x]['us']:,.0f}" if x in found else "" for x in header[1:]]
        print("| " + " | ".join([name, *cells]) + " |", flush=True)
        losses = {column: figures["loss"] for column, figures in found.items()}
        if not agree(losses, "CPU"):
            disagreements.append(f"The losses for {name} differ: {losses}")
    if disagreements:
        sys.exit("\n".join(disagreements))


if __name__ == "__main__":
    main()
