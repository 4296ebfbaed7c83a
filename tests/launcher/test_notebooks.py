import json

import nbclient
import nbformat
import pytest

SUM = "import tensorflow as tf\nint(tf.Session().run(tf.add(1, 2)))"


def test_cells_share_globals_and_show_their_values(project):
    project.write("helper.py", "X = 4")
    project.notebook("a.ipynb", SUM, "", "import helper\nhelper.X;", "helper.X, __name__")
    assert project.output("a.ipynb") == "3\n(4, '__main__')\n"


def test_magics(project):
    project.notebook(
        "a.ipynb",
        "%matplotlib inline\n%env A=b\nif True:\n    !echo $A\nlen?",
        "%%time\n%time x = 1\nprint(x)",
        "%%bash\necho shell",
        "%%html\n<b>",
    )
    assert project.output("a.ipynb") == "b\n1\nshell\n"


def test_a_line_that_only_looks_like_a_magic(project):
    project.notebook("a.ipynb", "x = 2\nprint 0, ('%d'\n  %x)")
    assert project.output("a.ipynb") == "0 2\n"


def test_python2_by_syntax_or_by_kernel(project):
    project.notebook("a.ipynb", "1 / 2", "print 'a'", "from __future__ import division", "1 / 2")
    project.notebook("b.ipynb", "1 / 2", version="2.7.12")
    assert project.output("a.ipynb") == "0\na\n0.5\n"
    assert project.output("b.ipynb") == "0\n"


def test_a_future_import_may_follow_other_statements(project):
    start = "%matplotlib inline\nimport os\nfrom __future__ import (division,\n  print_function)\n"
    for version in "2.7.12", "3.6.1":
        project.notebook("a.ipynb", start + "print(1 / 2, 1)", "3 / 2", version=version)
        assert project.output("a.ipynb") == "0.5 1\n1.5\n"


def test_an_indented_cell_and_a_continued_command(project):
    project.notebook("a.ipynb", " x = 1\n print(x)", "!echo a \\\n  b\n1 / 0")
    result = project.run("a.ipynb")
    assert result.stdout == "1\na b\n"
    assert 'cell 2", line 3' in result.stderr


def test_a_line_of_spaces_in_a_string_stays(project):
    project.notebook("a.ipynb", 'maze = """##\n  \n##"""\nmaze')
    assert project.output("a.ipynb") == "'##\\n  \\n##'\n"


def test_format_3(project):
    sheet = {"cells": [{"cell_type": "code", "input": ["1 + 1"]}]}
    project.write("a.ipynb", json.dumps({"worksheets": [sheet]}))
    assert project.output("a.ipynb") == "2\n"


def test_errors_name_the_cell(project):
    project.notebook("a.ipynb", "x = 0", "y = 1\ny / x")
    project.notebook("b.ipynb", "%debug")
    project.write("c.ipynb", "{")
    result = project.run("a.ipynb")
    assert result.returncode == 1
    assert 'cell 2", line 2' in result.stderr
    assert "launcher" not in result.stderr
    assert "does not implement %debug" in project.run("b.ipynb").stderr
    assert "is not a notebook" in project.run("c.ipynb").stderr


@pytest.fixture
def kernel(project, monkeypatch):
    """Runs cells in a real kernel, and returns what each one shows."""
    for variable in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(variable, str(project.root))

    def text(out):
        return out.get("text") or "\n".join(out.get("traceback", "")) or out["data"]["text/plain"]

    def run(*sources):
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
        nbclient.execute(notebook, cwd=str(project.root), allow_errors=True, timeout=100)
        return ["".join(map(text, cell.outputs)) for cell in notebook.cells]

    return run


def test_the_extension(project, kernel):
    project.write("old.py", "def half(x):\n    print x / 2")
    shown = kernel(
        "%load_ext tensorlet",
        "%reload_ext tensorlet",
        SUM,
        "import numpy as np\nnp.array([[1], [2, 3]]).dtype.kind, np.float(1) / 2",
        "print 'a', 1 / 2",
        "import old\nold.half(3)",
        "%%capture c\nprint 3 / 2",
        "range(2), c.stdout, 1 / 2",
        "%tensorlet python3",
        "range(2), 1 / 2",
    )
    assert shown[:4] == ["", "", "3", "('O', 0.5)"]
    assert "a 0\n" in shown[4]
    assert "is Python 2" in shown[4]
    assert shown[5:] == ["1\n", "", "([0, 1], '1\\n', 0)", "", "(range(0, 2), 0.5)"]


def test_the_extension_may_share_a_cell_with_the_import(kernel):
    source = "%load_ext tensorlet\nimport numpy as np\nlen(np.array([1]))"
    assert kernel(source, SUM) == ["1", "3"]


def test_the_extension_says_to_restart(project, kernel):
    project.write("tensorflow.py")
    assert "Restart" in kernel("import tensorflow", "%load_ext tensorlet")[1]


def test_errors_in_a_kernel_are_short_and_name_the_cells(kernel):
    start = "import tensorflow as tf\nx = tf.placeholder(tf.float32)"
    making = "v = tf.get_variable('v', [2])"
    shown = kernel("%load_ext tensorlet", start, "tf.Session().run(x + 1)", making, making, "1 / 0")
    unfed, repeated = shown[2], shown[4]
    assert "made at Cell In[2]:2: x = tf.placeholder" in unfed
    assert repeated.count(f"at Cell In[5]:1: {making}") == 2
    assert "reset_default_graph" in repeated
    for text in unfed, repeated:
        assert len(text.splitlines()) <= 15
        assert ".py" not in text
    assert "ZeroDivisionError" in shown[5]
