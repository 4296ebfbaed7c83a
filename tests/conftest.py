import pytest

from tensorlet import ir, tf


class Everything(set):
    def __contains__(self, item):
        return True


@pytest.fixture(autouse=True)
def fresh_graph():
    tf.reset_default_graph()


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
