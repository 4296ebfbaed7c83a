"""Prints a program's time from start to exit and its peak memory on each runtime. Needs Unix."""

import statistics
import time

import runtimes

RUNS = 5


def run(command):
    _, start, megabytes = runtimes.measured(command)
    return time.time() - start, megabytes


def main():
    parser = runtimes.parser(__doc__)
    parser.add_argument("program", nargs="+", help="a program for TensorFlow 1, with its arguments")
    options = parser.parse_args()
    print("| Runtime | Seconds | Peak MB |\n|---|---|---|")
    for name, command in runtimes.commands(options).items():
        seconds, megabytes = zip(*(run(command + options.program) for _ in range(RUNS)))
        print(f"| {name} | {statistics.median(seconds):.2f} | {max(megabytes):.0f} |")


if __name__ == "__main__":
    main()
