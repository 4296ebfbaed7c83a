import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from tensorlet.nets.settings import OPTIONS
from tensorlet.nets.sweep import grid
from tensorlet.nets.sweep.resuming import Sweep

SWEEP = "sweep moon.csv --hidden 2..4 --dropout 0,0.1 --epochs 4 --repeats 4"


def results(tensorlet, name):
    """Both files, apart from the times."""
    rows = [{**row, "seconds": None} for row in tensorlet.rows(f"{name}.csv")]
    return rows, tensorlet.rows(f"{name}.curves.csv")


@pytest.fixture(scope="module")
def undisturbed(command, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("sweep"))
        command("simulate moon --rows 200 --out moon.csv")
        command(f"{SWEEP} --jobs 1 --out runs.csv")
        return results(command, "runs")


def after_runs(patch, count, action):
    record = Sweep._record

    def record_and_act(sweep, outcome):
        record(sweep, outcome)
        if len(sweep.runs.rows) == count:
            action()

    patch.setattr(Sweep, "_record", record_and_act)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("hidden", "0..2,64x64,2", [(), (1,), (2,), (64, 64)]),
        ("epochs", "10..35:10", [10, 20, 30]),
        ("learning_rate", "0.1..0.3:0.1, auto", [0.1, 0.2, 0.3, None]),
        ("scale", "true,false", [True, False]),
        ("class_weight", "none;balanced", ["none", "balanced"]),
        ("class_weight", "none;a=5,b=1", ["none", (("a", 5), ("b", 1))]),
    ],
)
def test_lists_and_ranges(name, text, expected):
    assert grid.values(OPTIONS[name], text) == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--hidden 5..1", "is empty"),
        ("--hidden 1,", "hidden must be"),
        ("--dropout 0.1..0.5", "needs a step"),
        ("--hidden 1..99999999999", "at most 100,000"),
        ("--hidden 1..1000 --repeats 1000", "at most 100,000"),
        ("--seed 1,2 --repeats 2", "either several seeds"),
        ("--out moon.csv", "also an input"),
        ("--out .", "not a plain file"),
        ("--out shop.csv", "not a sweep's file"),
        ("--class-weight cat=2 --out runs.csv", "class_weight names"),
    ],
)
def test_bad_options(tensorlet, options, cause):
    assert cause in tensorlet.refusal(f"sweep moon.csv {options}")


def test_a_row_is_what_train_gives_for_its_settings(tensorlet, undisturbed):
    rows, curves = undisturbed
    assert [row["run"] for row in rows] == [str(run) for run in range(1, 25)]
    assert [row["seed"] for row in rows] == ["0", "1", "2", "3"] * 6
    assert len(curves) == 24 * 4
    row = rows[-2]
    options = " ".join(f"--{name.replace('_', '-')} {row[name]}" for name in OPTIONS)
    trained = tensorlet.json(f"train moon.csv {options}")
    assert float(row["accuracy"]) == pytest.approx(trained["accuracy"])
    assert float(row["test_loss"]) == pytest.approx(trained["loss"], rel=1e-5)


def test_ctrl_c_and_resuming(tensorlet, undisturbed):
    with pytest.MonkeyPatch.context() as patch:
        after_runs(patch, 5, lambda: signal.raise_signal(signal.SIGINT))
        status, _, err = tensorlet.attempt(f"{SWEEP} --out runs.csv")
    assert status == 130
    assert "runs.csv holds 5 runs" in err
    kept = tensorlet.rows("runs.csv")
    assert tensorlet.json(f"{SWEEP} --out runs.csv")["resumed"] == 5
    assert results(tensorlet, "runs") == undisturbed
    assert all(row in tensorlet.rows("runs.csv") for row in kept)


def test_a_kill_keeps_finished_runs_and_ends_the_workers(tensorlet):
    line = "sweep moon.csv --hidden 2 --epochs 1,2,999999999 --jobs 1 --out runs.csv"
    with subprocess.Popen([sys.executable, "-m", "tensorlet", *line.split()]) as sweep:
        try:
            wait_for(lambda: os.path.exists("runs.csv") and len(tensorlet.rows("runs.csv")) == 2)
            workers = psutil.Process(sweep.pid).children()
        finally:
            sweep.kill()

    def has_ended(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert workers
    wait_for(lambda: all(map(has_ended, workers)))
    assert tensorlet.json(line.replace("999999999", "3"))["resumed"] == 2
    assert len(tensorlet.rows("runs.curves.csv")) == 1 + 2 + 3


def test_a_file_takes_more_runs_but_no_other_data_or_settings(tensorlet):
    line = "sweep shop.csv --class-weight =high=2 --epochs 2 --out runs.csv --hidden"
    tensorlet(f"{line} 2")
    assert tensorlet.rows("runs.csv")[0]["class_weight"] == "'=high=2.0"
    assert "such as hidden 2" in tensorlet.refusal(f"{line} 3")
    assert "such as activation relu" in tensorlet.refusal(f"{line} 2 --activation tanh")
    assert "other data" in tensorlet.refusal(f"{line} 2 --drop colour")
    assert "other data" in tensorlet.refusal(f"{line} 2 --test shop.csv")
    Path("runs.csv").write_text(Path("runs.csv").read_text().replace("true", "TRUE"))
    assert "already holds 1 of the 2 runs" in tensorlet(f"{line} 1..2")
    assert {row["scale"] for row in tensorlet.rows("runs.csv")} == {"true"}
    Path("shop.csv").write_text(Path("shop.csv").read_text().replace(".25", ".26", 1))
    assert "other data" in tensorlet.refusal(f"{line} 1..2")


def test_a_diverged_run_is_recorded(tensorlet):
    line = "sweep shop.csv --label price --hidden 0 --optimizer sgd --learning-rate 1e9,0.01"
    summary = tensorlet.json(f"{line} --epochs 20 --out runs.csv")["summary"]
    assert [(each["diverged"], "rmse" in each) for each in summary] == [(0, True), (1, False)]
    assert [row["status"] for row in tensorlet.rows("runs.csv")] == ["diverged", "ok"]
    text = tensorlet(f"{line} --epochs 20 --out runs.csv --plot runs.png")
    assert "already holds 2 of the 2 runs" in text


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler's address and its two workers, each a process that listens on loopback."""
    import distributed

    folder = tmp_path_factory.mktemp("dask")
    with ExitStack() as stack:

        def start(*arguments):
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            line = [sys.executable, "-m", "dask", *arguments, *local, "--scheduler-file", "at.json"]
            process = stack.enter_context(subprocess.Popen(line, cwd=folder))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "2") for _ in range(2)]
        note = folder / "at.json"
        wait_for(lambda: note.exists() and note.read_text().rstrip().endswith("\n}"))
        address = json.loads(note.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_cluster_gives_the_same_results_though_a_worker_dies(
    tensorlet, undisturbed, cluster, monkeypatch
):
    address, workers = cluster
    after_runs(monkeypatch, 2, workers[0].kill)
    tensorlet(f"{SWEEP} --cluster {address} --out runs.csv")
    assert workers[0].wait(timeout=120) != 0
    assert results(tensorlet, "runs") == undisturbed


def test_a_cluster_needs_dask(tensorlet, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "tensorlet[cluster]" in tensorlet.refusal(f"{SWEEP} --cluster tcp://127.0.0.1:1")
