"""Reads notebook files and runs their cells, without Jupyter."""

import ast
import json
import linecache
import os
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from tensorlet.launcher.cells import Cells, is_future_import, is_python3

_MAGIC = re.compile(r"(\s*)((?:!|%{1,2}(?=[A-Za-z])|\?).*|[\w.]+\?{1,2})")
# These only change what Jupyter shows.
_FOR_DISPLAY = {"autoreload", "capture", "config", "load_ext", "matplotlib", "reload_ext"}
_NOT_PYTHON = {"html", "javascript", "js", "latex", "markdown", "svg"}
_SHELL_COMMANDS = {"cat", "cp", "ls", "mkdir", "mv", "pwd", "rm"}


class Notebook(NamedTuple):
    # Each code cell as plain Python, with its lines where they were.
    cells: list[str]
    is_python2: bool


def read(path: str) -> Notebook:
    try:
        notebook = json.loads(Path(path).read_bytes())
        # Format 3 has worksheets, and calls a cell's source its input.
        sheets = notebook.get("worksheets", [notebook])
        cells = [x for sheet in sheets for x in sheet["cells"] if x["cell_type"] == "code"]
        texts = ["".join(cell.get("source", cell.get("input"))) for cell in cells]
        version = notebook.get("metadata", {}).get("language_info", {}).get("version", "")
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is not a notebook: {error}") from None
    return Notebook(list(map(_without_magics, texts)), str(version).startswith("2."))


def _without_magics(text: str) -> str:
    first, _, body = text.lstrip().partition("\n")
    if first.startswith("%%") and not first.startswith(("%%time", "%%capture")):
        return _call(first[1:].strip(), body)
    # Jupyter takes a cell that is indented as a whole.
    if text.lstrip("\n").startswith((" ", "\t")):
        text = textwrap.dedent(text)
    # A line inside a string or brackets may start as a magic does.
    if not any(map(_MAGIC.fullmatch, text.split("\n"))) or is_python3(Cells().edit(text, "")):
        return text
    return "\n".join(_plain_lines(text))


def _plain_lines(text: str) -> Iterator[str]:
    lines = iter(text.split("\n"))
    for line in lines:
        blanks = []  # in place of the lines that continue a magic
        while line.endswith("\\") and _MAGIC.fullmatch(line):
            line = line[:-1] + " " + next(lines, "")
            blanks.append("")
        yield _plain_line(line)
        yield from blanks


def _plain_line(line: str) -> str:
    if not (match := _MAGIC.fullmatch(line)) or match[2].startswith("!="):
        return line
    indent, command = match.groups()
    if timed := re.match(r"%time(?:it)? +(?:-[nr] *\d+ +)*(.+)", command):
        return indent + timed[1]
    if command.startswith("%pylab"):
        return indent + "from pylab import *"
    # What is left of a cell magic, or a request for help.
    if command.startswith("%%") or command[0] not in "!%":
        return indent + "pass"
    return indent + _call(command)


def _call(command: str, body: str = "") -> str:
    return f"__magic__({command!r}, {body!r})"


def _magic(command: str, body: str) -> None:
    name, _, rest = command[1:].strip().partition(" ")
    if command.startswith("!") or name in _SHELL_COMMANDS:
        sys.stdout.flush()
        subprocess.run(command[1:], shell=True)
    elif name in ("bash", "sh"):
        sys.stdout.flush()
        subprocess.run([name], input=body, text=True, check=True)
    elif name == "cd":
        os.chdir(os.path.expanduser(rest.strip(" '\"")))
    elif name == "env" and (setting := re.fullmatch(r"(\w+)\s*[= ]\s*(.*)", rest)):
        os.environ[setting[1]] = setting[2]
    elif name not in _FOR_DISPLAY | _NOT_PYTHON | {"tensorflow_version", "tensorlet"}:
        raise NotImplementedError(
            f"`tensorlet run` does not implement %{name}. Use Jupyter, with `%load_ext tensorlet`."
        )


def needs_python2(notebook: Notebook) -> bool:
    cells = Cells(notebook.is_python2)
    for text in notebook.cells:
        if not cells.python2:
            cells.edit(text, "<cell>")
    return cells.python2


def run(notebook: Notebook, path: str, main: ModuleType, python2: bool) -> None:
    """As in Jupyter, the value that a cell ends with is shown."""
    cells = Cells(python2)
    names = vars(main)
    names.update(__magic__=_magic, display=print)
    for number, text in enumerate(notebook.cells, 1):
        name = f"{path}, cell {number}"
        linecache.cache[name] = len(text), None, (text + "\n").splitlines(keepends=True), name
        tree = cells.visit(ast.parse(cells.edit(text, name), name))
        cells.prepare(names)
        last = tree.body[-1] if tree.body else None
        # In a cell, unlike a file, these may come after other statements.
        tree.body.sort(key=lambda statement: not is_future_import(statement))
        if isinstance(last, ast.Expr) and not text.rstrip().endswith(";"):
            tree.body.pop()
            exec(compile(tree, name, "exec"), names)
            sys.displayhook(eval(compile(ast.Expression(last.value), name, "eval"), names))
        else:
            exec(compile(tree, name, "exec"), names)
