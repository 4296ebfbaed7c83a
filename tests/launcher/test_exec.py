import os

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")

SHOW = "import sys, tensorflow as tf\nprint(tf.__version__, sys.argv[1:])\n"


def shell(project, script):
    project.write("run.sh", f"#!/bin/sh\nset -e\n{script}\n").chmod(0o755)
    return project.python("-m", "tensorlet", "exec", "./run.sh")


def output(project, script):
    result = shell(project, script)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize(
    "start",
    [
        "python show.py",
        "python3 -u -W ignore show.py",
        "python -m show",
        "python -umshow",
        "python -u -- show.py",
        "./show.py",
        'python -c "$(cat show.py)"',
        "cat show.py | python -",
        "tensorlet run show.py",
    ],
)
def test_each_way_to_start_python(project, start):
    project.write("show.py", f"#!/usr/bin/env python\n{SHOW}").chmod(0o755)
    assert output(project, f"{start} --seed 'a b'") == "1.15.5 ['--seed', 'a b']\n"


def test_the_name_python2_chooses_the_dialect(project):
    project.write("half.py", "print(1 / 2)")
    project.write("old.py", "print 1 / 2")
    assert output(project, "python2 half.py; python half.py; python old.py") == "0\n0.5\n0\n"


def test_pythons_that_a_python_starts(project):
    project.write("show.py", SHOW)
    project.write("main.py", "import subprocess, sys\nsubprocess.run([sys.executable, 'show.py'])")
    assert output(project, "python main.py") == "1.15.5 []\n"


def test_the_users_sitecustomize_still_runs(project, monkeypatch):
    project.write("site/sitecustomize.py", "MARK = 7")
    project.write("main.py", "import sys\nprint(sys.modules['sitecustomize'].MARK)")
    monkeypatch.setenv("PYTHONPATH", str(project.root / "site"))
    assert output(project, "python main.py") == "7\n"


def test_exit_status(project):
    project.write("main.py", "raise SystemExit(3)")
    assert shell(project, "python main.py").returncode == 3
    assert shell(project, "kill $$").returncode == 143


@pytest.mark.parametrize(("argv", "message"), [([], "COMMAND"), (["./absent"], "No such file")])
def test_nothing_to_run(project, argv, message):
    result = project.python("-m", "tensorlet", "exec", *argv)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
