"""Prints each workload's time, peak memory and time to first result, on Tensorlet and its peers.

Every figure comes from a process of its own, and all runtimes must agree on the loss.
"""

import json
import math
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import runtimes
from classifiers import CLASSIFIERS

HERE = Path(__file__).parent
NAMES = [
    *CLASSIFIERS,
    *("pinn", "pinn_wide", "lstm", "rnn_lstm", "rnn_gru", "embedding", "word2vec"),
    *("policy", "policy_masked", "queues", "queues_wide", "dataset", "dataset_wide"),
    *("keras", "keras_iris", "graph_10k", "graph_30k"),
]
TENSORFLOWS = ("TF 1.15", "TF 2")
# TensorFlow 2 shuffles a repeated dataset in another order than 1.15.
OTHER_ORDER = {("dataset", "TF 2"), ("dataset_wide", "TF 2")}


def run(command, name):
    output, start, megabytes = runtimes.measured([*command, name])
    figures = json.loads(output)
    return figures | {"mb": megabytes, "first": figures["first_result"] - start}


@contextmanager
def one_core_busy():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            yield
        finally:
            spinner.kill()


def agree(losses, reference):
    return all(math.isclose(loss, losses[reference], rel_tol=1e-4) for loss in losses.values())


def measure(name, commands):
    found = {
        runtime: run(command, name)
        for runtime, command in commands.items()
        if name in CLASSIFIERS or runtime in ("Tensorlet", *TENSORFLOWS)
    }
    losses = {x: figures["loss"] for x, figures in found.items() if (name, x) not in OTHER_ORDER}
    if not agree(losses, "Tensorlet"):
        sys.exit(f"The losses for {name} differ: {losses}")
    with one_core_busy():
        found["Tensorlet"]["busy_us"] = run(commands["Tensorlet"], name)["us"]
    return found


def best_of_tensorflow(found, figure):
    return min(found[runtime][figure] for runtime in TENSORFLOWS if runtime in found)


def gain(found):
    return best_of_tensorflow(found, "us") / found["Tensorlet"]["us"]


def cells(found, runtime_names):
    ours = found["Tensorlet"]
    return [
        *(f"{found[x]['us']:,.0f}" if x in found else "" for x in runtime_names),
        f"**{gain(found):.1f}x**",
        f"{ours['mb']:.0f} / {best_of_tensorflow(found, 'mb'):.0f}",
        f"{ours['first']:.1f} / {best_of_tensorflow(found, 'first'):.1f}",
        f"{ours['busy_us'] / ours['us']:.1f}x",
    ]


def draw(results, path):
    from matplotlib.figure import Figure

    figure = Figure((8, 1.3 + 0.25 * len(results)), layout="constrained")
    axes = figure.subplots()
    gains = [gain(found) for found in results.values()]
    bars = axes.barh(list(results), [x - 1 for x in gains], left=1, color="#9ecae1")
    bars.set_label("the faster of TensorFlow 1.15 and 2")
    for row, value in enumerate(gains):
        axes.annotate(
            f"{value:.1f}x", (1, row), (-5, 0), textcoords="offset points", ha="right", va="center"
        )
    for peer, marker, color in [("JAX", "o", "#d95f02"), ("PyTorch", "x", "#333333")]:
        rows = {name: found for name, found in results.items() if peer in found}
        ratios = [found[peer]["us"] / found["Tensorlet"]["us"] for found in rows.values()]
        axes.scatter(ratios, list(rows), marker=marker, color=color, label=peer, zorder=3)
    ticks = [1, 2, 5, 10, 20, 50]
    axes.set(xscale="log", xlim=(0.6, 60), ylim=(len(results) - 0.4, -0.6))
    axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
    axes.set_xlabel("How many times as fast Tensorlet is, on two cores")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.legend(title="against", loc="upper right")
    figure.savefig(path, dpi=110)


def main():
    parser = runtimes.parser(__doc__)
    parser.add_argument("--jax", metavar="PYTHON", help="a Python that has JAX")
    parser.add_argument("--torch", metavar="PYTHON", help="a Python that has PyTorch")
    parser.add_argument("--chart", metavar="PATH", help="also draws the gains")
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=", ".join(NAMES))
    options = parser.parse_args()
    if not (options.tf1 or options.tf2):
        parser.error("give --tf1, --tf2 or both")
    starts = runtimes.commands(options)
    commands = {name: [*start, HERE / "workloads_on_tf.py"] for name, start in starts.items()}
    if options.jax:
        commands["JAX"] = [options.jax, HERE / "workloads_on_jax.py"]
    if options.torch:
        commands["PyTorch"] = [options.torch, HERE / "workloads_on_torch.py"]
    header = ["Workload", *commands, "Gain", "Peak MB", "First result, s", "One core busy"]
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    results = {}
    for name in options.names or NAMES:
        results[name] = measure(name, commands)
        print("| " + " | ".join([name, *cells(results[name], commands)]) + " |", flush=True)
    if options.chart:
        draw(results, options.chart)


if __name__ == "__main__":
    main()
