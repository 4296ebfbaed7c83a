"""What a file holds, whichever of TensorFlow's or Tensorlet's kinds it is."""

import glob
import os
import re

from tensorlet.formats import checkpoints, records
from tensorlet.formats.checkpoints import table
from tensorlet.graph import errors
from tensorlet.ops import files
from tensorlet.tf.saved_model import loader
from tensorlet.tf.train import checkpoint_state

from . import graphs, streams, weights
from .report import Report

_ZIP_START = b"PK\x03\x04"
_BUNDLE_PART = re.compile(r"\.(index|data-\d+-of-\d+)$")


def examine(path: str) -> Report:
    """A file that fails part of the way gives what came before that, and the `failure`."""
    report = Report()
    try:
        if os.path.isdir(path):
            _add_folder(report, path)
        else:
            _add_file(report, path)
    except errors.OpError as error:
        report.failure = error
    return report


def _add_folder(report: Report, folder: str) -> None:
    _add_contents(report, folder)
    if not report.sections:
        _add_inner_folders(report, folder)
    if not report.sections:
        message = f"{folder} holds no checkpoint, SavedModel or event file"
        raise errors.NotFoundError(None, None, message)


def _add_inner_folders(report: Report, folder: str) -> None:
    """TensorBoard's runs, and the versions of a served model, each have a folder."""
    found = {}
    for path in sorted(glob.glob(os.path.join(glob.escape(folder), "*", ""))):
        _add_contents(report, path)
        if report.weights:
            report.folders_with_weights.append(path)
            found = report.weights
            report.weights = {}
    report.weights = found


def _add_contents(report: Report, folder: str) -> None:
    if model := loader.model_file(folder):
        graphs.add_file(report, model)
        return
    if prefix := _latest_checkpoint(folder):
        _add_checkpoint(report, prefix)
    for path in _files_in(folder, "*tfevents*"):
        _add_file(report, path)


def _files_in(folder: str, pattern: str) -> list[str]:
    return sorted(filter(os.path.isfile, glob.glob(os.path.join(glob.escape(folder), pattern))))


def _latest_checkpoint(folder: str) -> str | None:
    state = checkpoint_state.get_checkpoint_state(folder)
    named = state and state.model_checkpoint_path
    # A folder from another machine often names its checkpoints by their old absolute paths.
    for prefix in [os.path.join(folder, os.path.basename(named)), named] if named else []:
        if checkpoints.main_files(prefix):
            return prefix
    index = max(_files_in(folder, "*.index"), key=os.path.getmtime, default=None)
    return index.removesuffix(".index") if index else named


def _checkpoint_of(meta: str) -> str | None:
    prefix = meta.removesuffix(".meta")
    if checkpoints.main_files(prefix):
        return prefix
    return next(map(_all_shards, checkpoints.main_files(f"{prefix}-?????-of-?????")), None)


def _all_shards(path: str) -> str:
    """The prefix of a sharded checkpoint of version 1 is a pattern."""
    return re.sub(r"-\d{5}(?=-of-\d{5}$)", "-?????", path)


def _add_checkpoint(report: Report, prefix: str) -> None:
    weights.add_checkpoint(report, prefix)
    if os.path.isfile(meta := checkpoint_state.meta_path(prefix, "meta")):
        graphs.add_file(report, meta)


def _add_file(report: Report, path: str) -> None:
    prefix = _BUNDLE_PART.sub("", path)
    if prefix != path or (not os.path.exists(path) and checkpoints.main_files(path)):
        _add_checkpoint(report, prefix)
        return
    with files.opened(path) as file:
        is_zip = file.read(len(_ZIP_START)) == _ZIP_START
        is_table = table.is_table(file)
        compression = records.compression_of(file)
    if compression is not None:
        streams.add_file(report, path, compression)
    elif is_zip:
        weights.add_model(report, path)
    elif is_table:
        _add_checkpoint(report, _all_shards(path))
    elif path.endswith(".meta") and (beside := _checkpoint_of(path)):
        _add_checkpoint(report, beside)
    elif os.path.basename(path) == "checkpoint":
        _add_folder(report, os.path.dirname(path))
    else:
        graphs.add_file(report, path)
