"""Checkpoints, and the models that `tensorlet train` saves."""

from contextlib import closing, suppress
from functools import partial

import numpy as np

from tensorlet.formats import tensors
from tensorlet.formats.checkpoints.stored import Checkpoint
from tensorlet.graph import errors
from tensorlet.nets import model_file
from tensorlet.nets.dataset import InputError
from tensorlet.ops import restoring, saving

from .report import Report


def add_checkpoint(report: Report, prefix: str) -> None:
    checkpoint = restoring.load(prefix)
    stored = sorted(checkpoint.tensors.items())
    report.say(f"Checkpoint {prefix}")
    report.add_tensors("Variables", [(name, *facts) for name, facts in stored])
    with saving.reporting(prefix), closing(checkpoint):
        for name, _ in stored:
            with suppress(TypeError):  # an element type that we cannot read
                checkpoint.select(name).verify()
    report.weights.update({name: partial(_read, checkpoint, name) for name, _ in stored})


def _read(checkpoint: Checkpoint, name: str) -> np.ndarray:
    with saving.reporting(checkpoint.prefix), closing(checkpoint):
        return checkpoint.read(name)


def add_model(report: Report, path: str) -> None:
    try:
        model = model_file.load(path)
    except InputError as error:
        raise errors.DataLossError(None, None, str(error)) from None
    schema, settings = model.schema, model.settings
    arrays = {
        f"{part}{depth}": array
        for depth, layer in enumerate(model.layers)
        for part, array in layer._asdict().items()
    }
    report.say(f"Tensorlet model {path}")
    report.say(f"Predicts {schema.label} ({schema.task})")
    report.add_list("Classes", [[name] for name in schema.classes])
    report.add_list("Inputs", schema.kinds.items())
    if settings.hidden:
        report.say(f"Activation: {settings.activation}")
    found = [(name, tensors.type_number(x.dtype), x.shape) for name, x in arrays.items()]
    report.add_tensors("Variables", found)
    report.weights.update({name: array.view for name, array in arrays.items()})
