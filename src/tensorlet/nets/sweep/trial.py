"""One run of a sweep, as a worker does it."""

import time
from collections.abc import Generator
from typing import Any, NamedTuple

from tensorlet.nets.dataset import Dataset
from tensorlet.nets.settings import Settings


class Tables(NamedTuple):
    data: Dataset
    test: Dataset | None

    @property
    def measure(self) -> str:
        return "accuracy" if self.data.classes else "rmse"


class Outcome(NamedTuple):
    settings: Settings
    results: dict[str, Any]  # by column of the runs' file
    curves: dict[str, list[float]]  # by column of the curves' file


# Outcomes in any order, with a None now and then while there is none, so that the reader can save.
Outcomes = Generator[Outcome | None, None, None]
PATIENCE_SECONDS = 0.5


def attempt(tables: Tables, settings: Settings) -> Outcome:
    # The process that only hands out runs need not load the engine.
    from tensorlet.nets import experiment, training

    curves: dict[str, list[float]] = {}

    def note_curves(epoch: training.Epoch) -> None:
        # The lists go on growing, so a run that diverges leaves its curves up to there.
        if epoch.number == 1:
            for part, curve in epoch.curves.items():
                curves[f"{part}_loss"] = curve.loss
                curves[f"{part}_{tables.measure}"] = curve.score

    started = time.perf_counter()
    results: dict[str, Any]
    try:
        result = experiment.run(tables.data, settings, tables.test, note_curves)
    except training.Diverged:
        results = {"status": "diverged"}
    else:
        scores = ["accuracy", "auc"] if tables.data.classes else ["rmse", "r2"]
        results = {
            "status": "ok",
            **{name: getattr(result.scores, name) for name in scores},
            "scored_on": result.scored_on,
            **{name: values[result.kept_epoch - 1] for name, values in curves.items()},
            "kept_epoch": result.kept_epoch,
        }
    results["seconds"] = round(time.perf_counter() - started, 4)
    return Outcome(settings, results, curves)
