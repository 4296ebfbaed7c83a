"""`%load_ext tensorlet`."""

import os
import sys
from typing import Any

from tensorlet import launcher
from tensorlet.launcher import workers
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
    shell.input_transformers_post.append(edit)
    shell.ast_transformers.append(cells)
    shell.register_magic_function(tensorlet)
