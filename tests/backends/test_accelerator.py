"""Placement and residence. JAX's CPU device stands in for the GPU, unless there is a real one."""

import os
import signal
import subprocess
import sys
from collections import Counter, OrderedDict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tensorlet import tf
from tensorlet.backends import accelerator, offloading
from tensorlet.runtime.devices import list_local_devices


@pytest.fixture
def counts(xla, monkeypatch):
    """How often the GPU has compiled and run a program, and been sent or asked for an array."""
    gpus, counts = accelerator.gpus() or [xla.cpu()], Counter()
    for name in ("TENSORLET_BACKEND", "CUDA_VISIBLE_DEVICES", "JAX_PLATFORMS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(accelerator, "installed_platform", lambda: "cuda")
    monkeypatch.setattr(accelerator, "_working_gpus", lambda: gpus)
    monkeypatch.setattr(xla, "_cache", OrderedDict())

    def count(owner, name):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args: counts.update([name]) or function(*args))

    count(xla.Runner, "_compile")
    count(xla.Runner, "run")
    count(xla, "send")
    count(xla, "fetch")
    return counts


@pytest.fixture
def cheap_compiling(monkeypatch):
    """The model below then pays in a few steps, not in a few hundred."""
    monkeypatch.setattr(offloading, "_COMPILING_PROGRAM", 10**10)
    monkeypatch.setattr(offloading, "_COMPILING_INSTRUCTION", 0)


def train(batch_sizes, width=512, config=None):
    x = tf.placeholder(tf.float32, [None, width])
    w = tf.Variable(tf.random_normal([width, width], stddev=0.01, seed=1))
    loss = tf.reduce_mean(tf.square(tf.tanh(tf.matmul(x, w)) - 0.5))
    step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    with tf.Session(config=config) as session:
        session.run(w.initializer)
        return [session.run([loss, step], {x: np.ones((n, width))})[0] for n in batch_sizes]


def started(config=None):
    session = tf.Session(config=config)
    session.run(tf.global_variables_initializer())
    return session


def eager():
    config = tf.ConfigProto()
    config.graph_options.optimizer_options.global_jit_level = tf.OptimizerOptions.ON_1
    return config


def counter():
    """A variable, and ops that add 1 to it on the GPU and on the host."""
    v = tf.Variable(np.zeros(3))
    with tf.device("/gpu:0"):
        on_gpu = v.assign_add(np.ones(3)).op
    return v, on_gpu, v.assign_add(np.ones(3)).op


def test_a_large_plan_moves_by_itself_and_its_variable_stays(counts, cheap_compiling):
    losses = train([256] * 20)
    assert 10 < counts["run"] < 20
    assert (counts["_compile"], counts["send"], counts["fetch"]) == (1, 1, 0)
    runs = counts["run"]
    on_host = train([256] * 20, config=tf.ConfigProto(device_count={"GPU": 0}))
    assert counts["run"] == runs
    np.testing.assert_allclose(losses, on_host, rtol=1e-4)


def test_native_code_does_not_keep_a_large_plan_from_moving(counts, cheap_compiling):
    x = tf.placeholder(tf.float32, [1000])
    total = tf.reduce_sum(tf.tanh(x[:, None] * x))
    with tf.Session(config=eager()) as session:
        for _ in range(60):
            session.run(total, {x: np.ones(1000)})
    assert 0 < counts["run"] < 60


def test_a_small_plan_stays_and_goes_straight_to_native_code(counts):
    _, _, on_host = counter()
    session = started(eager())
    session.run(on_host)
    called = []
    sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code))
    session.run(on_host)
    sys.setprofile(None)
    assert not counts
    assert not [code for code in called if code.co_filename.endswith("placement.py")]
    assert len(called) <= 2


def test_sizes_that_never_repeat_are_not_compiled(counts, cheap_compiling):
    train(range(200, 230))
    assert not counts


def test_a_gpu_label_moves_a_plan_at_once_but_not_for_every_size(counts, monkeypatch):
    monkeypatch.setattr(offloading, "_MOST_UNPAID", 3)
    with tf.device("/gpu:0"):
        train([2, *range(3, 20), 3], width=4)
    # The first size has a program of its own.
    assert (counts["_compile"], counts["run"]) == (4, 5)


def test_a_cpu_label_keeps_a_plan_off(counts, cheap_compiling):
    with tf.device("/cpu:0"):
        train([256] * 20)
    assert not counts


def test_a_small_plan_follows_a_large_variable(counts, cheap_compiling):
    v = tf.Variable(tf.zeros([2000, 2000]))
    with tf.device("/gpu:0"):
        step = v.assign_add(tf.ones([2000, 2000])).op
    corner, session = v[0, 0], started()
    for count in range(1, 11):
        session.run(step)
        assert session.run(corner) == count
    assert 0 < counts["fetch"] < 5


@pytest.mark.parametrize("config", [None, eager()], ids=["interpreter", "native"])
def test_each_side_sees_the_writes_of_the_other(counts, config):
    v, on_gpu, on_host = counter()
    doubled, session = v * 2, started(config)
    for count, step in enumerate([on_host, on_host, on_gpu, on_gpu, on_host, on_gpu], 1):
        session.run(step)
        assert [session.run(doubled)[0] for _ in range(2)] == [2 * count] * 2
    assert (counts["run"], counts["send"], counts["fetch"]) == (3, 3, 3)


def test_savers_host_ops_and_initializers_see_the_device(counts, tmp_path):
    v, on_gpu, _ = counter()
    saver, session = tf.train.Saver(), started()
    session.run(on_gpu)
    path = saver.save(session, str(tmp_path / "model"))
    session.run(on_gpu)
    assert session.run(tf.py_func(np.sum, [v], tf.float64)) == 6
    session.run(on_gpu)
    saver.restore(session, path)
    session.run(on_gpu)
    assert session.run(v).tolist() == [2, 2, 2]
    session.run(on_gpu)
    session.run(v.initializer)
    session.run(on_gpu)
    assert session.run(v).tolist() == [1, 1, 1]
    session.run(on_gpu)
    assert session.run(tf.assign(v, tf.concat([v, v], 0), validate_shape=False)).sum() == 12


def test_a_random_stream_goes_on_across_devices(counts):
    draw = tf.random_uniform([5], seed=3)
    with tf.device("/gpu:0"):
        negated = -draw
    session, plain = tf.Session(config=eager()), tf.Session()
    got = [abs(session.run(x)) for x in [draw, draw, negated, draw, negated]]
    np.testing.assert_array_equal(got, [plain.run(draw) for _ in range(5)])
    assert counts["run"] == 2


def test_threads_on_both_sides_lose_no_update(counts):
    v, on_gpu, on_host = counter()
    session = started(eager())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(session.run, [on_host] * 50 + [on_gpu, on_host, v] * 200))
    assert session.run(v).tolist() == [450] * 3


def test_native_code_that_waits_as_its_variable_leaves_loses_no_update(counts, overtake):
    v, on_gpu, on_host = counter()
    session = started(eager())
    session.run(on_host)
    overtake(session, on_host, on_gpu)
    session.run(on_gpu)
    assert session.run(v).tolist() == [4] * 3


def after_each_run(monkeypatch, xla, action):
    run = xla.Runner.run
    monkeypatch.setattr(xla.Runner, "run", lambda *args: (run(*args), action())[0])


def test_ctrl_c_loses_no_variable(counts, xla, monkeypatch):
    v, on_gpu, _ = counter()
    session = started()
    session.run(on_gpu)
    after_each_run(monkeypatch, xla, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        session.run(on_gpu)
    assert session.run(v).tolist() == [2] * 3


def test_a_device_that_fails_says_what_was_lost(counts, xla, monkeypatch):
    def fail():
        raise MemoryError("Out of memory")

    v, on_gpu, _ = counter()
    session = started()
    session.run(on_gpu)
    session.run(v)
    session.run(on_gpu)
    after_each_run(monkeypatch, xla, fail)
    with pytest.raises(tf.errors.ResourceExhaustedError, match="last seen by the host"):
        session.run(on_gpu)
    assert session.run(v).tolist() == [1] * 3


def test_the_gpu_is_listed(counts):
    assert tf.test.is_gpu_available() and tf.test.is_gpu_available(cuda_only=True)
    assert tf.test.gpu_device_name() == "/device:GPU:0"
    assert [x.device_type for x in list_local_devices()] == ["CPU", "GPU"]
    assert tf.Session().list_devices() == list_local_devices()
    assert len(tf.Session(config=tf.ConfigProto(device_count={"GPU": 0})).list_devices()) == 1
    config = tf.ConfigProto(gpu_options=tf.GPUOptions(visible_device_list="99"))
    with pytest.raises(tf.errors.InvalidArgumentError, match="names GPU 99"):
        tf.Session(config=config).list_devices()


@pytest.mark.parametrize(
    "name, value",
    [
        ("CUDA_VISIBLE_DEVICES", ""),
        ("CUDA_VISIBLE_DEVICES", "-1"),
        ("JAX_PLATFORMS", "cpu"),
        ("TENSORLET_BACKEND", "interpreter"),
    ],
)
def test_the_environment_hides_the_gpu(counts, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert (tf.test.is_gpu_available(), tf.test.gpu_device_name()) == (False, "")
    with tf.device("/gpu:0"):
        train([2], width=4)
    assert not counts


def run_program(before, **settings):
    program = f"""
import sys
from tensorlet import tf
from tensorlet.backends import accelerator
{before}
x = tf.placeholder(tf.int32)
with tf.device("/gpu:0"):
    y = x + 1
print(tf.Session().run(y, {{x: 1}}), tf.test.is_gpu_available(), bool(sys.modules.get("jax")))
"""
    prefixes = ("TENSORLET", "JAX", "CUDA")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(prefixes)} | settings
    command = [sys.executable, "-c", program]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def test_without_a_gpu_jax_is_never_imported():
    done = run_program("", **{"CUDA_VISIBLE_DEVICES": ""} if accelerator.is_likely() else {})
    assert (done.stdout.split(), done.stderr) == (["2", "False", "False"], "")


def test_a_gpu_that_does_not_start_leaves_the_cpu_and_says_so_once():
    done = run_program("accelerator.is_likely = lambda: True", JAX_PLATFORMS="cpu")
    assert done.stdout.split() == ["2", "False", "True"]
    assert done.stderr.count("the GPU is not available") == 1


def test_the_back_end_without_jax_names_the_extra():
    done = run_program("sys.modules['jax'] = None", TENSORLET_BACKEND="xla")
    assert "needs the extra tensorlet[xla]" in done.stderr


FORKING = """
import os, signal, warnings
warnings.simplefilter("ignore")  # JAX has threads
session, fetched, away = tf.Session(), tf.Variable(1), tf.Variable(1)
steps = [fetched.assign_add(1).op, away.assign_add(1).op]
session.run(tf.global_variables_initializer())
session.run(steps)
os.environ.pop("TENSORLET_BACKEND")
with tf.device("/gpu:0"):
    doubled = fetched * 2
tf.train.Saver([fetched]).save(session, {path!r})
if not os.fork():
    signal.alarm(60)
    session.run(steps[0])
    print(session.run(doubled), tf.test.is_gpu_available())
    try:
        session.run(away)
    except tf.errors.FailedPreconditionError as error:
        print("spawn" in error.message, flush=True)
    os._exit(0)
print(os.wait()[1], *session.run([doubled, away]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_keeps_to_the_cpu(tmp_path):
    done = run_program(FORKING.format(path=str(tmp_path / "model")), TENSORLET_BACKEND="xla")
    assert done.stdout.splitlines()[:3] == ["6 False", "True", "0 4 2"], done.stderr


def test_a_gpu_needs_both_a_driver_and_a_plugin(tmp_path, monkeypatch):
    platform = accelerator._Platform("cuda", (str(tmp_path / "driver"),), ("a_plugin",))
    monkeypatch.setattr(accelerator, "_PLATFORMS", [platform])
    find = accelerator.installed_platform.__wrapped__
    (tmp_path / "driver").touch()
    assert find() is None
    (tmp_path / "a_plugin").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    assert find() == "cuda"
    (tmp_path / "driver").unlink()
    assert find() is None


@pytest.mark.parametrize("fraction, seen", [(None, "false"), (".5", None)])
def test_memory_is_taken_in_advance_only_on_request(xla, monkeypatch, fraction, seen):
    name, values = "XLA_PYTHON_CLIENT_PREALLOCATE", []
    monkeypatch.setattr(os, "environ", {"XLA_CLIENT_MEM_FRACTION": fraction} if fraction else {})
    monkeypatch.setattr("jax.devices", lambda: values.append(os.environ.get(name)))
    xla.devices._start.__wrapped__()
    assert values == [seen] and name not in os.environ
