import multiprocessing
from pathlib import Path

import pytest

import tensorlet

MAIN = """
    import multiprocessing, sys
    import numpy as np
    import tensorflow as tf
    import helper

    def work(x):
        return int(tf.Session().run(tf.add(x, 1))), helper.half(x), len(np.array([[1], []]))

    if __name__ == "__main__":
        with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
            print(pool.apply_async(work, [3]).get(60))
"""


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
@pytest.mark.parametrize("start", [["main.py"], ["-m", "main"]])
@pytest.mark.parametrize(("statement", "half"), [("pass", 1.5), ("exec 'pass'", 1)])
def test_workers_have_the_launcher(project, method, start, statement, half):
    project.write("main.py", MAIN)
    project.write("helper.py", f"{statement}\ndef half(x): return x / 2")
    assert project.output(*start, method) == f"(4, {half}, 2)\n"


def test_a_python2_worker_starts_with_tensorlet_on_pythonpath(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(tensorlet.__file__).parents[1]))
    project.write("main.py", MAIN)
    project.write("helper.py", "exec 'pass'\ndef half(x): return x / 2")
    assert project.output("main.py", "spawn") == "(4, 1, 2)\n"
