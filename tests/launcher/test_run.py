"""`tensorlet run` against `python` itself."""

from importlib.metadata import version

import pytest

SURROUNDINGS = """
    import os, sys
    print(sys.argv, os.path.abspath(sys.path[0]), __name__, __package__, __spec__ and __spec__.name)
    print(os.path.abspath(__file__), sys.modules["__main__"].__dict__ is globals())
"""

PROGRAMS = {
    "status": "import sys; sys.exit(3)",
    "message": "raise SystemExit('no data')",
    "interrupt": "raise KeyboardInterrupt",
    "syntax error": "x = 1\ny = (x,,)\n",
    "unclosed bracket": "x = (1,\ny = 2\nz = 3\n",
    "print among f-strings": "x = f'{1}'\nprint x\n",
    "tabs in Python 3": "if 1:\n\tx = 1\n        print(x, end='')\n",
    "error in an import": "import broken",
    "syntax error in an import": "import unparsable",
    "chained error": """
        try:
            import broken
        except ZeroDivisionError as error:
            raise ValueError("bad") from error
    """,
    "own hook": """
        import sys, traceback
        sys.excepthook = lambda kind, error, frames: traceback.print_tb(frames)
        1 / 0
    """,
    "life after the last line": """
        import atexit, pickle, threading

        class Model:
            pass

        def report():
            print(type(pickle.loads(pickle.dumps(Model()))))

        def outlive():
            threading.main_thread().join()
            report()

        atexit.register(report)
        threading.Thread(target=outlive).start()
    """,
}


def assert_like_python(project, *args):
    ours, theirs = project.run(*args), project.python(*args)
    assert ours.stdout == theirs.stdout
    assert ours.stderr == theirs.stderr
    assert ours.returncode == theirs.returncode


@pytest.mark.parametrize("name", PROGRAMS)
def test_ends_like_python(project, name):
    project.write("broken.py", "1 / 0")
    project.write("unparsable.py", "def f(:\n")
    assert_like_python(project, str(project.write("main.py", PROGRAMS[name])))


@pytest.mark.parametrize("program", ["app/tool.py", "app", "-m app.tool", "-m app"])
def test_starts_like_python(project, program):
    project.write("app/__init__.py", "import sys; print(sys.argv)")
    project.write("app/tool.py", SURROUNDINGS)
    project.write("app/__main__.py", SURROUNDINGS)
    assert_like_python(project, *program.split(), "--seed", "1", "--help", "--", "-m", "--ver")


def test_runs_an_installed_module(project):
    project.write("data.json", "[1]")
    assert_like_python(project, "-m", "json.tool", "data.json")


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ("absent.py", 2, "cannot open 'absent.py': No such file or directory"),
        ("-m absent.tool", 1, "no module named 'absent'"),
        ("-m json.absent", 1, "no module named 'json.absent'"),
    ],
)
def test_missing_program_takes_one_line(project, args, status, message):
    result = project.run(*args.split())
    assert (result.returncode, result.stderr) == (status, f"tensorlet run: {message}\n")


@pytest.mark.parametrize("args", ["", "-m", "--seed -1 main.py"])
def test_bad_arguments_show_usage(project, args):
    result = project.run(*args.split())
    assert result.returncode == 2
    assert result.stderr.startswith("usage: tensorlet run")


def test_version(project):
    printed = project.python("-m", "tensorlet", "--version").stdout
    assert printed == f"tensorlet {version('tensorlet')}\n"


def test_seed_covers_python_and_numpy(project):
    project.write(
        "main.py",
        """
        import random, numpy as np
        assert random.random() == random.Random(7).random()
        assert np.random.rand() == np.random.RandomState(7).rand()
        """,
    )
    project.output("--seed", "7", "main.py")


def test_loads_nothing_that_the_program_does_not_use(project):
    project.write("helper.py")
    project.write(
        "main.py",
        """
        import sys, helper
        print([name for name in ("fissix", "absl", "tensorlet.tf") if name in sys.modules])
        """,
    )
    assert project.output("main.py") == "[]\n"


def test_seed_covers_random_ops(project):
    project.write(
        "main.py", "import tensorflow as tf; print(tf.Session().run(tf.random_normal([3])))"
    )
    first, again, other = (project.output("--seed", seed, "main.py") for seed in "112")
    assert first == again != other
