"""One whole experiment: hold rows out, train on the others, and score."""

from dataclasses import dataclass

import numpy as np

from tensorlet.nets import recipe
from tensorlet.nets.dataset import Dataset
from tensorlet.nets.scores import Scores
from tensorlet.nets.settings import Settings
from tensorlet.nets.training import Fit, OnEpoch, fit


@dataclass(frozen=True, eq=False)
class Result(Fit):
    """A `Fit` (model, curves, kept_epoch, rows) and its scores, which hold the baseline.

    `model.settings` has every setting as it was used. `model_file` saves and loads the model.
    """

    scores: Scores
    scored_on: str  # "test" rows, "holdout" rows, or for want of either the "training" rows
    scored: Dataset  # those rows


def run(
    data: Dataset, settings: Settings, test: Dataset | None = None, on_epoch: OnEpoch | None = None
) -> Result:
    """Raises InputError if the data and settings allow no training, and `training.Diverged`."""
    scored_on = "test"
    if test is None:
        share = recipe.holdout_share(settings, len(data))
        held = recipe.set_aside(data, share, np.random.default_rng([settings.seed, 1]))
        scored_on = "holdout" if held.any() else "training"
        if held.any():
            data, test = data.take(~held), data.take(held)
    fitted = fit(data, settings, test=test, on_epoch=on_epoch)
    scored = data if test is None else test
    scores = fitted.model.score(scored)
    return Result(**vars(fitted), scores=scores, scored_on=scored_on, scored=scored)
