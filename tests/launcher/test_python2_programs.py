"""Which files count as Python 2, and what running them leaves behind."""

import pytest

HALF = "print(1 / 2)\n"
OLD = "print 'old'\n"


def test_valid_in_both_is_python3_unless_forced(project):
    project.write("main.py", HALF)
    assert project.output("main.py") == "0.5\n"
    assert project.output("--python2", "main.py") == "0\n"


@pytest.mark.parametrize(
    "imports",
    [
        "import old",
        "def later():\n    import old\nlater()",
        "from package import relative",
        "import package.implicit",
        "import bare.deeper.old",
        "import sys; sys.path.append('lib'); import elsewhere",
    ],
)
def test_one_old_module_marks_the_program_before_it_starts(project, imports):
    for name in ("old.py", "package/sibling.py", "bare/deeper/old.py", "lib/elsewhere.py"):
        project.write(name, OLD)
    project.write("package/__init__.py")
    project.write("package/relative.py", "from . import sibling")
    project.write("package/implicit.py", "import sibling")
    project.write("main.py", HALF + imports)
    assert project.output("main.py") == "0\nold\n"


def test_module_is_marked_before_its_package_runs(project):
    project.write("package/__init__.py", HALF)
    project.write("package/__main__.py", OLD)
    assert project.output("-m", "package") == "0\nold\n"


def test_module_named_at_run_time_is_translated(project):
    project.write("old.py", OLD)
    project.write("main.py", "import importlib; importlib.import_module('old')")
    assert project.output("main.py") == "old\n"


def test_file_that_is_only_python3_stays_so(project):
    project.write("new.py", "print(f'{1 / 2}')")
    project.write("main.py", OLD + "import new")
    assert project.output("main.py") == "old\n0.5\n"


def test_installed_code_is_never_translated(project):
    project.write("venv/lib/site-packages/installed.py", HALF)
    project.write(
        "main.py",
        """
        import sys
        sys.path.append("venv/lib/site-packages")
        import installed, statistics
        print statistics.median([1, 2])
        """,
    )
    assert project.output("main.py") == "0.5\n1.5\n"


def test_bytecode_cache_is_neither_written_nor_read(project):
    project.write("half.py", HALF)
    project.write("main.py", OLD + "import half")
    assert project.output("main.py") == "old\n0\n"
    assert not list(project.root.rglob("*.pyc"))
    assert project.python("-c", "import half").stdout == "0.5\n"
    assert project.output("main.py") == "old\n0\n"


def test_own_modules_come_first(project):
    project.write("commands.py", "WHO = 'user'")
    project.write("package/__init__.py")
    project.write("package/json.py", "WHO = 'sibling'")
    project.write("package/absolute.py", "from __future__ import absolute_import\nimport json")
    project.write("package/implicit.py", "from absolute import *\nimport json")
    project.write(
        "main.py",
        """
        import commands
        from package import absolute, implicit
        print commands.WHO, implicit.json.WHO, absolute.json.dumps(None)
        """,
    )
    assert project.output("main.py") == "user sibling null\n"


def test_open_line_is_finished_at_exit(project):
    project.write("main.py", "print 1,")
    assert project.output("main.py") == "1\n"


def test_traceback_shows_the_users_own_lines(project):
    path = project.write(
        "main.py",
        """
        def ratio((a,
                   b)):
            print a, \\
                b
            print "ratio", a / b
        ratio((1, 0))
        """,
    )
    assert project.run("main.py").stderr.splitlines()[:-1] == [
        "Traceback (most recent call last):",
        f'  File "{path}", line 6, in <module>',
        "    ratio((1, 0))",
        f'  File "{path}", line 5, in ratio',
        '    print "ratio", a / b',
    ]


def test_mistake_in_python2_is_located(project):
    project.write("main.py", OLD + "\nx = = 1\n")
    report = project.run("main.py").stderr
    assert report.endswith("not valid Python 2 either: invalid syntax (main.py, line 3)\n")


def test_tensors_divide_as_in_python2(project):
    project.write(
        "main.py",
        """
        import numpy as np, tensorflow as tf
        seven = tf.constant(7)
        quotients = [seven / 2, 15 / seven, np.int32([15]) / seven, tf.Variable(7.0) / 2]
        with tf.Session() as session:
            session.run(tf.initialize_all_variables())
            for value in session.run(quotients): print value,
        """,
    )
    assert project.output("main.py") == "3 2 [2] 3.5\n"


def test_a_program_can_patch_the_standard_library(project):
    source = """
        import json, os, sys
        from unittest import mock
        with mock.patch.object(os, 'getcwd', lambda: 'here'):
            print os.getcwd(),
        print os.getcwd() != 'here'
        plain = json.dump
        json.dump = lambda value, file: plain([value], file)
        json.dump(1, sys.stdout)
        """
    project.write("main.py", source)
    assert project.output("main.py") == "here True\n[1]"
