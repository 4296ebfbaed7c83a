"""Runs the fenced blocks of a page in order, in the current folder.

    ```sh              commands, and arrays of options as in Bash
    ```console         commands after `$ `, each above what it prints
    ```python          code, which shares its names with the page's earlier code
    ```python NAME     a file for later commands
    ```output          what the code above it prints, and the error that ends it
    ```text            anything else, which is not run

In what is printed, `...` stands for any text.
"""

import doctest
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", ROOT / "CHANGELOG.md"]
PAGES += sorted(ROOT.glob("docs/*.md"))

# Installing needs the network, the suite would start itself, and benchmarks need other runtimes.
NOT_RUN = re.compile(r"pip install|\bpytest\b|python benchmarks/|^source \.venv")
# These change the process that they run in.
NEEDS_A_PROCESS = re.compile(r"(\w+=\S* )|python |tensorlet (run|exec|check) ")


class Block(NamedTuple):
    kind: str
    file: str
    text: str


def blocks(page):
    text = page.read_text(encoding="utf-8")
    return [Block(*x) for x in re.findall(r"^```(\w*) ?(\S*)\n(.*?)^```$", text, re.S | re.M)]


def assert_prints(printed, shown):
    checker = doctest.OutputChecker()
    assert checker.check_output(shown, printed, doctest.ELLIPSIS), f"{printed}\nis not\n{shown}"


class Reader:
    """Follows a page. `command` runs `tensorlet` in this process, which saves starting one."""

    def __init__(self, command):
        shutil.copytree(ROOT / "examples", "examples")
        self.printed = {}
        self._command = command
        self._arrays = {}
        self._names = {"__name__": "__main__"}

    def follow(self, page):
        found = blocks(page)
        for number, block in enumerate(found):
            if block.kind == "python" and block.file:
                Path(block.file).write_text(block.text, encoding="utf-8")
            elif block.kind == "python":
                shown = [x.text for x in found[number + 1 : number + 2] if x.kind == "output"]
                self._execute(block.text, *shown)
            elif block.kind == "sh":
                for line in re.sub(r"\\?\n +", " ", block.text).splitlines():
                    self.enter(line)
            elif block.kind == "console":
                for part in re.split(r"^\$ ", block.text, flags=re.M)[1:]:
                    self.enter(*part.split("\n", 1))
            elif block.kind == "output":
                assert found[number - 1][:2] == ("python", ""), f"No code prints:\n{block.text}"
            else:
                assert block.kind == "text", f"{__doc__}\nThis is none of those:\n{block.text}"

    def enter(self, line, shown=None):
        """A command must succeed, unless the page shows what it says."""
        line = re.sub(r'"\$\{(\w+)\[@\]\}"', lambda match: self._arrays[match[1]], line)
        if array := re.fullmatch(r"(\w+)=\((.*)\)", line):
            self._arrays[array[1]] = array[2]
        elif not NOT_RUN.search(line):
            status, out, err = self._attempt(line)
            self.printed[line] = out
            if shown:
                assert_prints(out + err, shown)
            else:
                assert status == 0, f"{line}\n{out}{err}"

    def _attempt(self, line):
        words = shlex.split(line, comments=True)
        if not NEEDS_A_PROCESS.match(line):
            assert words[0] == "tensorlet", f"No test can run: {line}"
            return self._command.attempt(shlex.join(words[1:]))
        environment = dict(os.environ)
        while "=" in words[0]:
            environment.update([words.pop(0).split("=", 1)])
        start = {"python": [], "tensorlet": ["-m", "tensorlet"]}[words[0]]
        done = subprocess.run(
            [sys.executable, *start, *words[1:]],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return done.returncode, done.stdout, ""

    def _execute(self, code, shown=None):
        with redirect_stdout(io.StringIO()) as out:
            try:
                exec(code, self._names)
            except Exception as error:
                if shown is None:
                    raise
                print(f"{type(error).__name__}: {error}")
        if shown is not None:
            assert_prints(out.getvalue(), shown)
