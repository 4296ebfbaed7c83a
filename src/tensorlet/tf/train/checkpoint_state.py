"""The file `checkpoint`, which lists a folder's checkpoints, and finding and removing those."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from tensorlet.formats import atomic, checkpoints, messages
from tensorlet.formats.errors import Corrupt
from tensorlet.ops import files


def state_path(folder: Any, latest_filename: str | None) -> str:
    return os.path.join(files.local_path(folder), latest_filename or "checkpoint")


def meta_path(prefix: str, suffix: str) -> str:
    """The shards of version 1 share one meta graph."""
    return re.sub(r"-[\d?]+-of-\d+$", "", prefix) + f".{suffix}"


def generate_checkpoint_state_proto(
    save_dir: Any,
    model_checkpoint_path: Any,
    all_model_checkpoint_paths: Iterable[Any] | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> messages.Message:
    """In a folder with a relative name, relative paths are rewritten to start from that folder."""
    folder, latest = os.fsdecode(save_dir), os.fsdecode(model_checkpoint_path)
    paths = list(map(os.fsdecode, all_model_checkpoint_paths or ()))
    if paths[-1:] != [latest]:
        paths.append(latest)
    if all_model_checkpoint_timestamps and len(all_model_checkpoint_timestamps) != len(paths):
        raise ValueError(f"There must be one timestamp for each of the checkpoints {paths}.")
    if not os.path.isabs(folder):
        paths = [path if os.path.isabs(path) else relative(path, folder) for path in paths]
    return messages.CheckpointState(
        model_checkpoint_path=paths[-1],
        all_model_checkpoint_paths=paths,
        all_model_checkpoint_timestamps=all_model_checkpoint_timestamps,
        last_preserved_timestamp=last_preserved_timestamp,
    )


def relative(path: str, folder: str) -> str:
    """Keeps an empty last part, as in the prefix `models/`."""
    parent, name = os.path.split(path)
    way = os.path.relpath(parent or os.curdir, folder or os.curdir)
    return name if way == os.curdir and name else os.path.join(way, name)


def update_checkpoint_state(
    save_dir: Any,
    model_checkpoint_path: Any,
    all_model_checkpoint_paths: Iterable[Any] | None = None,
    latest_filename: str | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> None:
    path = state_path(save_dir, latest_filename)
    if path == os.fsdecode(model_checkpoint_path):
        raise RuntimeError(f"The checkpoint {path} has the name of the file that would list it.")
    state = generate_checkpoint_state_proto(
        save_dir,
        model_checkpoint_path,
        all_model_checkpoint_paths,
        all_model_checkpoint_timestamps,
        last_preserved_timestamp,
    )
    write_state(path, state)


def write_state(path: str, state: messages.Message) -> None:
    with files.reporting(path), atomic.replacing(path, follow_link=False) as file:
        file.write(messages.as_text(state))
    atomic.sync_folder_of(path)


def get_checkpoint_state(checkpoint_dir: Any, latest_filename: str | None = None) -> Any:
    """None if there is no such file.

    A damaged one is an error: taking it for none would start training afresh, over what was saved.
    """
    path = state_path(checkpoint_dir, latest_filename)
    if not os.path.isfile(path):
        return None
    with files.opened(path) as file:
        state = messages.parse_text(messages.CheckpointState, file.read())
        if not state.model_checkpoint_path:
            raise Corrupt("it names no checkpoint")
    folder = os.fsdecode(checkpoint_dir)
    paths = state.all_model_checkpoint_paths
    state.model_checkpoint_path = os.path.join(folder, state.model_checkpoint_path)
    paths[:] = [os.path.join(folder, path) for path in paths]
    return state


def latest_checkpoint(checkpoint_dir: Any, latest_filename: str | None = None) -> str | None:
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    if state is None:
        return None
    if not checkpoint_exists(state.model_checkpoint_path):
        message = "%s names the checkpoint %s, whose files are not there."
        path = state_path(checkpoint_dir, latest_filename)
        logging.getLogger("tensorflow").error(message, path, state.model_checkpoint_path)
        return None
    return state.model_checkpoint_path


def checkpoint_exists(checkpoint_prefix: Any) -> bool:
    return bool(checkpoints.main_files(files.local_path(checkpoint_prefix)))


def get_checkpoint_mtimes(checkpoint_prefixes: Iterable[Any]) -> list[float]:
    """A checkpoint that does not exist is left out."""
    found = (checkpoints.main_files(files.local_path(prefix)) for prefix in checkpoint_prefixes)
    return [os.path.getmtime(paths[0]) for paths in found if paths]


def remove_checkpoint(
    checkpoint_prefix: Any, checkpoint_format_version: int = 2, meta_graph_suffix: str = "meta"
) -> None:
    prefix = files.local_path(checkpoint_prefix)
    with files.reporting(prefix):
        checkpoints.remove(prefix, checkpoint_format_version)
        with suppress(FileNotFoundError):
            os.remove(meta_path(prefix, meta_graph_suffix))
