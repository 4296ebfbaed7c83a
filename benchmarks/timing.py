"""How a step is timed, in the process that runs it."""

import json
import sys
import time


def measure(step, window=0.2, checked_steps=10):
    """The loss after `checked_steps`, and microseconds per step in the best of five windows."""
    loss = float(step())
    first_result = time.time()
    for _ in range(checked_steps):
        loss = float(step())
    best = float("inf")
    for _ in range(5):
        calls, start = 0, time.perf_counter()
        while time.perf_counter() - start < window:
            more = 1 + calls // 8
            for _ in range(more):
                step()
            calls += more
        best = min(best, (time.perf_counter() - start) / calls)
    return {"us": best * 1e6, "loss": loss, "first_result": first_result}


def report(figures):
    """Prints `figures(name)` for the name on the command line, as JSON."""
    print(json.dumps(figures(sys.argv[1])))
