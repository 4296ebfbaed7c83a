"""`%load_ext tensorlet`."""

import os
import re
import sys
import traceback
from typing import Any

from tensorlet import launcher
from tensorlet.launcher import tracebacks, workers
from tensorlet.launcher.cells import Cells
from tensorlet.launcher.importing import UserFinder


def load(shell: Any) -> None:
    launcher.install()
    if any(isinstance(transformer, Cells) for transformer in shell.ast_transformers):
        return
    cells, finder = Cells(), UserFinder(os.getcwd())

    def edit(lines: list[str]) -> list[str]:
        was_python2 = cells.python2
        text = cells.edit("".join(lines), "<cell>")
        if cells.python2 and not was_python2:
            finder.python2 = True
            print(
                "tensorlet: this cell is Python 2, so later ones are read that way too. "
                "`%tensorlet python3` goes back.",
                file=sys.stderr,
            )
        cells.prepare(shell.user_global_ns)
        return text.splitlines(keepends=True)

    def tensorlet(line: str) -> None:
        """`%tensorlet python2` or `%tensorlet python3` says how later cells are read."""
        if line.strip() not in ("python2", "python3"):
            raise ValueError("Write `%tensorlet python2` or `%tensorlet python3`.")
        cells.python2 = finder.python2 = line.strip() == "python2"

    # IPython also transforms half-typed cells, to see whether they are complete.
    vars(edit)["has_side_effects"] = True
    finder.install()
    workers.cover(finder)
    tracebacks.cover_threads()
    shell.input_transformers_post.append(edit)
    shell.ast_transformers.append(cells)
    shell.register_magic_function(tensorlet)
    if not shell.custom_exceptions:
        shell.set_custom_exc((Exception,), _show_error)


def _show_error(shell: Any, kind: type, error: Any, frames: Any, tb_offset: Any = None) -> None:
    """IPython would show ten lines round each frame, ours included."""
    if tracebacks.is_ours(error):
        tracebacks.trim(error)
        text = _with_cell_names(shell, "".join(traceback.format_exception(error)))
        error._render_traceback_ = text.splitlines
    shell.showtraceback((kind, error, error.__traceback__), tb_offset=tb_offset)


def _with_cell_names(shell: Any, text: str) -> str:
    """A kernel compiles each cell under the name of a file that does not exist."""

    def named(file: re.Match[str]) -> str:
        return " ".join(shell.compile.format_code_name(file[0]) or [file[0]])

    return re.sub(r"[^\s\"]+ipykernel_\d+.\d+\.py", named, text)
