"""One task of checkpoints.py, on whichever TensorFlow 1 API imports."""

import json
import os
import re
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import tensorflow as tf

if not hasattr(tf, "placeholder"):
    tf = tf.compat.v1
    tf.disable_v2_behavior()

MEGABYTES = [100] + [50] * 6 + [1] * 100
RUNS = 5
syncs = []


def timed_sync(descriptor, sync=os.fsync):
    """TensorFlow never waits for the disk, so Tensorlet's waiting is counted apart."""
    start = time.perf_counter()
    sync(descriptor)
    syncs.append(time.perf_counter() - start)


def memory(field):
    return int(re.search(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024e-6


def measure(action):
    """Extra memory is the peak beyond what is held before or after, whichever is more."""
    os.sync()
    syncs.clear()
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, start = memory("VmRSS"), time.perf_counter()
    action()
    seconds = time.perf_counter() - start
    return seconds - sum(syncs), sum(syncs), memory("VmHWM") - max(before, memory("VmRSS"))


def main(task, folder):
    os.fsync = timed_sync
    values = [tf.placeholder(tf.float32, [size * 250_000]) for size in MEGABYTES]
    variables = [tf.Variable(value) for value in values]
    saver, prefix = tf.train.Saver(max_to_keep=None), os.path.join(folder, "model")
    probes = [variable[-1] for variable in variables]
    results = []
    for run in range(RUNS):
        with tf.Session() as session:
            if task != "restore to a new session":
                for number, (variable, value) in enumerate(zip(variables, values)):
                    filling = number if "save" in task else -1
                    session.run(variable.initializer, {value: np.full(value.shape, filling, "f")})
            if task == "save" and run:
                tf.train.remove_checkpoint(prefix)
            action = saver.save if "save" in task else saver.restore
            results.append(measure(lambda action=action: action(session, prefix)))
            assert session.run(probes) == list(range(len(variables)))
    seconds, syncing, extra = zip(*results)
    medians = {"seconds": statistics.median(seconds), "syncing": statistics.median(syncing)}
    print(json.dumps({**medians, "extra": max(extra)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
