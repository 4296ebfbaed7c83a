"""`tensorlet check`: finds what in a code base would not run. It runs none of that code."""

import ast
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

from tensorlet.launcher import notebooks
from tensorlet.launcher.cells import Cells
from tensorlet.launcher.checking import libraries
from tensorlet.launcher.checking.names import Reader

_NOT_THE_USERS = {"__pycache__", "dist-packages", "node_modules", "site-packages"}


class Finding(NamedTuple):
    name: str
    advice: str
    file: str
    cell: int | None  # counts a notebook's code cells from 1
    line: int | None


@dataclass
class Report:
    files: int = 0
    missing: list[Finding] = field(default_factory=list)
    libraries: list[Finding] = field(default_factory=list)
    unreadable: list[Finding] = field(default_factory=list)
    # Names and libraries that the code seems ready to do without.
    guarded: list[Finding] = field(default_factory=list)
    pins: list[Finding] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not (self.missing or self.libraries or self.unreadable)


def check(path: str) -> Report:
    os.stat(path)  # Raises for a path that is not there.
    if os.path.isdir(path):
        files = list(_files_under(path))
        code = [file for file in files if file.suffix in (".py", ".ipynb")]
    else:
        # A script that is named by itself needs no suffix.
        files = [Path(path)]
        code = [file for file in files if not _is_pins(file)]
    pin_files = list(filter(_is_pins, files))
    if not code and not pin_files:
        raise ValueError(f"{path} holds no Python files or notebooks")
    # A library that was copied into the code base is checked like the rest of it.
    own = {x.parent.name if x.stem == "__init__" else x.stem for x in code if x.suffix == ".py"}
    report = Report(len(code))
    for file in code:
        _check_code(file, own, report)
    for file in pin_files:
        for line, pin, advice in libraries.pins_to_leave_out(file):
            report.pins.append(Finding(pin, advice, str(file), None, line))
    return report


def _is_pins(file: Path) -> bool:
    return file.suffix == ".txt" and "requirements" in f"{file.parent.name}/{file.name}"


def _files_under(root: str) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    for folder, children, names in os.walk(root, onerror=fail):
        children[:] = sorted(x for x in children if not _is_skipped(Path(folder, x)))
        paths = (Path(folder, name) for name in sorted(names) if name[0] != ".")
        yield from filter(Path.is_file, paths)


def _is_skipped(folder: Path) -> bool:
    is_environment = any(os.path.exists(folder / x) for x in ("pyvenv.cfg", "conda-meta"))
    return folder.name[0] == "." or folder.name in _NOT_THE_USERS or is_environment


def _check_code(file: Path, own_modules: set[str], report: Report) -> None:
    def unreadable(reason: str, cell: int | None = None, line: int | None = None) -> None:
        report.unreadable.append(Finding(reason, "", str(file), cell, line))

    parts: list[tuple[int | None, str]]
    try:
        if file.suffix == ".ipynb":
            notebook = notebooks.read(str(file))
            cells = Cells(notebook.is_python2)
            parts = list(enumerate(notebook.cells, 1))
        else:
            cells = Cells()
            parts = [(None, decode_source(file.read_bytes()))]
    except (OSError, SyntaxError, ValueError) as error:
        unreadable(str(error))
        return
    reader = Reader(own_modules)
    for cell, text in parts:
        if "\0" in text:  # Before Python 3.11.4, parsing these raises no SyntaxError.
            unreadable("Holds null bytes", cell)
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                lacks = reader.read(ast.parse(cells.edit(text, str(file))))
        except SyntaxError as error:
            unreadable("Neither Python 3 nor Python 2", cell, _faulty_line(text, error))
        except RecursionError:
            unreadable("Nested too deeply to check", cell)
        else:
            for lack in lacks:
                finding = Finding(lack.name, lack.advice, str(file), cell, lack.line)
                if lack.is_guarded:
                    report.guarded.append(finding)
                elif lack.is_library:
                    report.libraries.append(finding)
                else:
                    report.missing.append(finding)


def _faulty_line(text: str, error: SyntaxError) -> int | None:
    """That of the dialect that gets further: Python 3 stops at the first print statement."""
    from tensorlet.launcher.python2 import syntax

    try:
        ast.parse(syntax.modernize(text, "")[0])
    except SyntaxError as other:
        return max(error.lineno or 0, other.lineno or 0) or None
    return error.lineno
