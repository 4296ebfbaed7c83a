"""Prints a program's time from start to exit and its peak memory on each runtime. Needs Unix."""

import os
import statistics
import subprocess
import sys
import time

import runtimes

RUNS = 5
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def run(command):
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss * BYTES_PER_RSS_UNIT / 1e6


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
