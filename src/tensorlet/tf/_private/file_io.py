"""`tensorflow.python.lib.io.file_io`: `tf.gfile` under other names."""

from typing import Any

from tensorlet.formats import atomic
from tensorlet.graph import errors
from tensorlet.ops import files

from .. import gfile
from ..compat import as_bytes

FileIO = gfile.GFile
copy = gfile.Copy
rename = gfile.Rename
stat = gfile.Stat
walk = gfile.Walk
create_dir, recursive_create_dir = gfile.MkDir, gfile.MakeDirs
delete_file, delete_recursively = gfile.Remove, gfile.DeleteRecursively
file_exists, is_directory = gfile.Exists, gfile.IsDirectory
get_matching_files, list_directory = gfile.Glob, gfile.ListDirectory


def read_file_to_string(filename: Any, binary_mode: bool = False) -> Any:
    with FileIO(filename, "rb" if binary_mode else "r") as file:
        return file.read()


def write_string_to_file(filename: Any, file_content: str | bytes) -> None:
    with files.reporting(filename), atomic.replacing(files.local_path(filename)) as file:
        file.write(as_bytes(file_content))


def atomic_write_string_to_file(
    filename: Any, contents: str | bytes, overwrite: bool = True
) -> None:
    if not overwrite and file_exists(filename):
        raise errors.AlreadyExistsError(None, None, f"{filename} already exists")
    write_string_to_file(filename, contents)
