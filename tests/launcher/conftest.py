import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest


class Project:
    """A folder of programs, and ways to run them in a process of their own."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def write(self, name: str, source: str = "") -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
        return path

    def notebook(self, name: str, *sources: str, version: str = "3.6.1") -> Path:
        cells = [{"cell_type": "markdown", "source": ["Some prose"]}]
        cells += [{"cell_type": "code", "source": x.splitlines(keepends=True)} for x in sources]
        metadata = {"language_info": {"version": version}}
        return self.write(name, json.dumps({"cells": cells, "metadata": metadata}))

    def python(self, *args: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, *args]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, timeout=120)

    def run(self, *args: str) -> subprocess.CompletedProcess[str]:
        return self.python("-m", "tensorlet", "run", *args)

    def output(self, *args: str) -> str:
        result = self.run(*args)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout


@pytest.fixture
def project(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Project:
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    return Project(tmp_path.resolve())
