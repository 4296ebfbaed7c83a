"""Compares native code with the interpreter on many random programs or graphs.

    python tools/fuzz.py programs 0 100000 --log fuzz.jsonl

Seeds run in child processes, so a crash or a hang costs one seed. The log has a line for each run
of seeds, and the same command goes on from where it was stopped.
"""

import argparse
import faulthandler
import importlib
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
# The test module of each kind, and its function of a seed. Most of the time goes on compiling.
KINDS = {
    "graphs": ("test_random_graphs", "check"),
    "short-graphs": ("test_random_graphs", "check_short"),
    "programs": ("test_random_programs", "check"),
    "short-programs": ("test_random_programs", "check_short"),
}
MOST_SECONDS_PER_SEED = 120
FORKING = multiprocessing.get_context("fork")


def run_seeds(check: Callable[[int], None], seeds: range, current: Any) -> None:
    """Ends at the first fault, with its seed in `current`."""
    faulthandler.enable()
    for current.value in seeds:
        signal.alarm(MOST_SECONDS_PER_SEED)
        try:
            check(current.value)
        except Exception:
            traceback.print_exc()
            sys.exit(1)


def outcomes(
    check: Callable[[int], None], pending: deque[range], processes: int
) -> Iterator[tuple[range, int]]:
    """Runs of seeds, each with the exit status after its last one."""
    running = {}
    while pending or running:
        while pending and len(running) < processes:
            seeds = pending.popleft()
            current = FORKING.RawValue("q", seeds.start)
            child = FORKING.Process(target=run_seeds, args=(check, seeds, current), daemon=True)
            child.start()
            running[child.sentinel] = child, seeds, current
        for sentinel in wait(list(running)):
            child, seeds, current = running.pop(sentinel)
            child.join()
            if rest := range(current.value + 1, seeds.stop):
                pending.appendleft(rest)
            yield range(seeds.start, current.value + 1), child.exitcode


def remaining(seeds: range, records: list[dict[str, Any]], length: int) -> deque[range]:
    """The seeds that no record covers, in runs of at most `length`."""
    done = {seed for record in records for seed in range(*record["seeds"])}
    runs: deque[range] = deque()
    for seed in (seed for seed in seeds if seed not in done):
        joins = runs and runs[-1].stop == seed and len(runs[-1]) < length
        runs.append(range(runs.pop().start if joins else seed, seed + 1))
    return runs


def read_log(log: Path, kind: str) -> list[dict[str, Any]]:
    lines = log.read_text().splitlines() if log.exists() else []
    return [record for record in map(json.loads, lines) if record["kind"] == kind]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("stop", type=int, help="the seed after the last")
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--batch", type=int, default=250, help="the seeds that one process runs")
    options = parser.parse_args()

    # The processes already fill the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]
    module, function = KINDS[options.kind]
    check = getattr(importlib.import_module(f"backends.{module}"), function)
    described = ["git", "describe", "--always", "--dirty"]
    commit = subprocess.run(described, cwd=ROOT, capture_output=True, text=True).stdout.strip()
    seeds = range(options.first, options.stop)
    pending = remaining(seeds, read_log(options.log, options.kind), options.batch)
    for ran, status in outcomes(check, pending, options.processes):
        record = {"kind": options.kind, "commit": commit, "seeds": [ran.start, ran.stop]}
        with options.log.open("a") as log:
            print(json.dumps(record | {"status": status}), file=log)
        if status:
            ending = signal.Signals(-status).name if status < 0 else "an error"
            print(f"seed {ran[-1]} ended with {ending}", flush=True)

    records = [x for x in read_log(options.log, options.kind) if x["seeds"][1] - 1 in seeds]
    faults = sorted(record["seeds"][1] - 1 for record in records if record["status"])
    print(f"{len(seeds)} {options.kind}, {len(faults)} faults", *faults)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
