import csv
import io
import json
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from tensorlet import cli


class Tensorlet:
    """Runs the command in this process. A traceback would be an exception here."""

    def attempt(self, line):
        out, err, status = io.StringIO(), io.StringIO(), 0
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
            patch.setattr(sys, "argv", ["tensorlet", *shlex.split(line)])
            try:
                cli.main()
            except SystemExit as stop:
                status = stop.code
        return status, out.getvalue(), err.getvalue()

    def __call__(self, line):
        status, out, err = self.attempt(line)
        assert status == 0, err
        return out

    def json(self, line):
        return json.loads(self(f"{line} --json"))

    def refusal(self, line):
        """The message of a command that fails, and leaves every file as it was."""
        before = self.files()
        status, _, err = self.attempt(line)
        assert status != 0
        assert self.files() == before
        return err

    @staticmethod
    def files():
        return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    @staticmethod
    def rows(path):
        with open(path, encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture(scope="session")
def command():
    return Tensorlet()


@pytest.fixture
def tensorlet(command, tmp_path, monkeypatch):
    """The command, in a folder that holds moon.csv and shop.csv."""
    monkeypatch.chdir(tmp_path)
    command("simulate moon --rows 200 --out moon.csv")
    lines = ["id,$x^{$,colour,price,tier"]
    for row in range(60):
        size, colour = row * 37 % 60 - 30, ["red", "_green", "$\\blue{$"][row % 3]
        tier = "=high" if size > 0 else "_$low^{$"
        lines.append(f"{row:05},{size}.5,{colour},{3 * size + row % 3}.25,{tier}")
    Path("shop.csv").write_text("\n".join(lines))
    return command
