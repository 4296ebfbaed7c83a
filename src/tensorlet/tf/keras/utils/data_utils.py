"""Sources of data: sequences of batches, and files from the web."""

import hashlib
import os
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...downloads import download


class Sequence:
    """Subclasses give a batch for each index."""

    def __getitem__(self, index: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no `__getitem__`.")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} has no `__len__`.")

    def on_epoch_end(self) -> None:
        pass

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))


def _matches(path: str, expected: str | None, algorithm: str) -> bool:
    if expected is None:
        return True
    if algorithm == "auto":
        algorithm = "sha256" if len(expected) == 64 else "md5"
    with open(path, "rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest() == expected


def _extract_plain_files(archive: tarfile.TarFile, folder: Path) -> None:
    """For Python before 3.11.4, such as Debian 12's, which would write wherever an archive says."""
    for member in archive:
        target = (folder / member.name).resolve()
        if not target.is_relative_to(folder) or not (member.isfile() or member.isdir()):
            raise tarfile.TarError(f"{member.name} is no plain file or folder inside {folder}.")
        (target if member.isdir() else target.parent).mkdir(parents=True, exist_ok=True)
        if source := archive.extractfile(member):
            with source, open(target, "wb") as file:
                shutil.copyfileobj(source, file)


def _extract(path: str, folder: str, kinds: Any) -> None:
    kinds = ("tar", "zip") if kinds == "auto" else kinds or ()
    if "tar" in kinds and tarfile.is_tarfile(path):
        with tarfile.open(path) as archive:
            if hasattr(tarfile, "data_filter"):
                archive.extractall(folder, filter="data")
            else:
                _extract_plain_files(archive, Path(folder).resolve())
    elif "zip" in kinds and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            zipped.extractall(folder)


def get_file(
    fname: str,
    origin: str,
    untar: bool = False,
    md5_hash: str | None = None,
    file_hash: str | None = None,
    cache_subdir: str = "datasets",
    hash_algorithm: str = "auto",
    extract: bool = False,
    archive_format: Any = "auto",
    cache_dir: str | None = None,
) -> str:
    folder = os.path.join(os.path.expanduser(cache_dir or "~/.keras"), cache_subdir)
    target = os.path.join(folder, fname)
    path = f"{target}.tar.gz" if untar else target
    expected = file_hash or md5_hash
    if not (os.path.exists(path) and _matches(path, expected, hash_algorithm)):
        print("Downloading data from", origin)
        download(origin, path)
        if not _matches(path, expected, hash_algorithm):
            raise OSError(f"{path}, from {origin}, does not have the hash {expected}.")
    if extract or (untar and not os.path.exists(target)):
        _extract(path, folder, archive_format)
    return target
