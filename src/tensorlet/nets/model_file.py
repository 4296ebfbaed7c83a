"""The model file: a ZIP archive of one JSON document and an `.npy` array for each layer's part.

Nothing in it is a pickle. A change to what it holds needs a new VERSION, and `load` must go on
reading the old ones.
"""

import io
import json
import zipfile
from dataclasses import asdict
from itertools import pairwise
from os import PathLike
from typing import Any

import numpy as np

from tensorlet.formats.atomic import replacing
from tensorlet.nets.dataset import InputError, Schema
from tensorlet.nets.encoding import Encoder
from tensorlet.nets.layers import Layer
from tensorlet.nets.model import Model
from tensorlet.nets.settings import Settings

VERSION = 1
DOCUMENT = "tensorlet-model.json"


def save(model: Model, path: str | PathLike[str]) -> None:
    document = {
        "version": VERSION,
        "schema": model.schema.to_json(),
        "encoder": model.encoder.to_json(),
        "settings": asdict(model.settings),
        "pos_weight": model.pos_weight,
        "usual": model.usual,
    }
    # A bare ZipInfo has a fixed date, so equal models make equal files.
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), json.dumps(document, indent=1))
        for depth, layer in enumerate(model.layers):
            for part, array in layer._asdict().items():
                with archive.open(zipfile.ZipInfo(f"{part}{depth}.npy"), "w") as member:
                    np.save(member, array, allow_pickle=False)


def load(path: str | PathLike[str]) -> Model:
    """Raises InputError for a file that is damaged, of another kind, or from a later release."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                document = json.loads(_member(archive, DOCUMENT))
                if document["version"] <= VERSION:
                    return _model(archive, document)
        # Bytes can be wrong in many ways, and the readers have an exception for each.
        except Exception as error:
            raise InputError(f"{path} is damaged, or is not a Tensorlet model ({error}).") from None
    raise InputError(
        f"{path} is a model of version {document['version']}, and this Tensorlet reads up to "
        f"version {VERSION}. Upgrade Tensorlet to use it."
    )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Only stored members are read, so a small file cannot unpack to a huge one."""
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} has been compressed")
    return archive.read(name)


def _model(archive: zipfile.ZipFile, document: dict[str, Any]) -> Model:
    def array(name: str) -> np.ndarray:
        return np.load(io.BytesIO(_member(archive, f"{name}.npy")), allow_pickle=False)

    settings = Settings(**document["settings"])
    model = Model(
        Schema.from_json(document["schema"]),
        Encoder.from_json(document["encoder"]),
        settings,
        tuple(
            Layer(*(array(f"{part}{depth}") for part in Layer._fields))
            for depth in range(len(settings.hidden) + 1)
        ),
        tuple(map(float, document["pos_weight"])),
        float(document["usual"]),
    )
    _check(model)
    return model


def _check(model: Model) -> None:
    sizes = [model.encoder.width, *model.settings.hidden, model.head.outputs]
    for (weights, biases), shape in zip(model.layers, pairwise(sizes), strict=True):
        if weights.shape != shape or biases.shape != shape[1:]:
            raise ValueError("its weights do not fit its layers")
        if not (np.isfinite(weights).all() and np.isfinite(biases).all()):
            raise ValueError("some weights are not finite")
    if [part.column for part in model.encoder.parts] != list(model.schema.kinds):
        raise ValueError("its preprocessing does not fit its columns")
