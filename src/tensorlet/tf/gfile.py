"""`tf.gfile`: `tf.io.gfile`, under its older names for functions and arguments."""

from collections.abc import Iterator
from typing import Any

from ._namespace import missing_names as _missing_names
from .io import gfile as _gfile

GFile = FastGFile = Open = _gfile.GFile


def Exists(filename: Any) -> bool:
    return _gfile.exists(filename)


def IsDirectory(dirname: Any) -> bool:
    return _gfile.isdir(dirname)


def Stat(filename: Any) -> _gfile.FileStatistics:
    return _gfile.stat(filename)


def ListDirectory(dirname: Any) -> list[str]:
    return _gfile.listdir(dirname)


def Glob(filename: Any) -> list[str]:
    return _gfile.glob(filename)


def Walk(top: Any, in_order: bool = True) -> Iterator[tuple[str, list[str], list[str]]]:
    return _gfile.walk(top, in_order)


def MkDir(dirname: Any) -> None:
    _gfile.mkdir(dirname)


def MakeDirs(dirname: Any) -> None:
    _gfile.makedirs(dirname)


def Remove(filename: Any) -> None:
    _gfile.remove(filename)


def DeleteRecursively(dirname: Any) -> None:
    _gfile.rmtree(dirname)


def Copy(oldpath: Any, newpath: Any, overwrite: bool = False) -> None:
    _gfile.copy(oldpath, newpath, overwrite)


def Rename(oldname: Any, newname: Any, overwrite: bool = False) -> None:
    _gfile.rename(oldname, newname, overwrite)


__getattr__ = _missing_names(__name__)
