import os
import signal
import subprocess
import textwrap
import threading

import pytest

from tensorlet import ir, tf

# A shell starts its background jobs deaf to Ctrl-C, which some tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Everything(set):
    def __contains__(self, item):
        return True


@pytest.fixture(autouse=True)
def fresh_graph():
    tf.reset_default_graph()


@pytest.fixture
def alone(monkeypatch):
    """Hides the threads that earlier tests left, which might serve a queue for all it knows."""
    listed = threading.enumerate
    earlier = set(listed()) - {threading.current_thread()}
    monkeypatch.setattr(threading, "enumerate", lambda: [x for x in listed() if x not in earlier])


@pytest.fixture
def overtake():
    """Runs `second` while another thread's run of `first` is waiting for the write lock."""

    def run(session, first, second):
        waiting = threading.Thread(target=session.run, args=[first])
        with session._store.write_lock:
            waiting.start()
            waiting.join(0.2)
            session.run(second)
        waiting.join()

    return run


@pytest.fixture(params=["interpreter", "native"])
def backend(request, monkeypatch):
    monkeypatch.setenv("TENSORLET_BACKEND", request.param)
    return request.param


@pytest.fixture(params=["constant_sizes", "runtime_sizes"])
def sizes(request, monkeypatch):
    """With run-time sizes, every plan is made as if all its shapes had been seen to vary."""
    if request.param == "runtime_sizes":
        start = ir.Trace.__init__
        monkeypatch.setattr(ir.Trace, "__init__", lambda self, _=(): start(self, Everything()))


@pytest.fixture
def tf1(tmp_path):
    """Runs code in `tmp_path` on TensorFlow 1.15, with `tf` and `np`, and returns its output."""
    python = os.environ.get("TENSORLET_TEST_TF1")
    if not python:
        pytest.skip("TENSORLET_TEST_TF1 does not name a Python that has TensorFlow 1.15")

    def run(code):
        program = "import numpy as np, tensorflow as tf\n" + textwrap.dedent(code)
        done = subprocess.run([python, "-c", program], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def xla(monkeypatch):
    """The back end, compiling quickly: tests run their code once."""
    from tensorlet.backends import xla

    monkeypatch.setitem(xla.COMPILER_OPTIONS, "xla_backend_optimization_level", 0)
    if xla.jax.__version_info__ < (0, 11):  # JAX 0.12 has no such option.
        monkeypatch.setitem(xla.COMPILER_OPTIONS, "xla_cpu_use_fusion_emitters", False)
    monkeypatch.setitem(xla.COMPILER_OPTIONS, "xla_cpu_parallel_codegen_split_count", 1)
    return xla
