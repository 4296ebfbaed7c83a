"""Where XLA, left to itself, would give other answers than the interpreter."""

import numpy as np
import pytest

from tensorlet import ir, tf
from tensorlet.backends.interpreter import Interpreter


@pytest.fixture(autouse=True)
def forced(monkeypatch):
    """Without the `xla` fixture, a test compiles with all of XLA's optimizations."""
    monkeypatch.setenv("TENSORLET_BACKEND", "xla")


@pytest.fixture
def on_both(monkeypatch):
    """Gives what `action(session)` returns on the interpreter, and then on XLA."""

    def run(action):
        for backend in ("interpreter", "xla"):
            monkeypatch.setenv("TENSORLET_BACKEND", backend)
            with tf.Session() as session:
                session.run(tf.global_variables_initializer())
                yield action(session)

    return run


def message_of(session, fetches, feeds):
    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        session.run(fetches, feeds)
    return caught.value.op.name, caught.value.message


def test_floats_are_not_taken_for_real_numbers(on_both):
    x, y = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [])
    fetches = [x / 41, x / y, (x + 1e8) - 1e8, 1 / (x + 0), x * tf.cast(x < 0, tf.float32)]
    fetches += [tf.is_inf(tf.log(tf.exp(x))), x / 1e30 / 1e30 * 1e30]
    feeds = {x: [*(41.0 * np.arange(500)), -0.0, np.inf, 1e35], y: 41}
    np.testing.assert_array_equal(*on_both(lambda session: session.run(fetches, feeds)))


def test_nan_wins_a_long_maximum(xla):
    x = np.where(np.arange(5000) == 77, np.nan, 1).astype(np.float32)
    with ir.Trace().active() as trace:
        value = ir.argument(x)
        program = trace.finish([ir.reduce("max", value), ir.reduce("min", value)])
    runner = xla.Runner(program, xla.cpu())
    assert np.isnan(runner.run(runner.code_for([x]), [], [x]).results).all()


def test_wide_types_leave_the_settings_of_jax_alone():
    import jax

    x, n = tf.placeholder(tf.float64, []), tf.placeholder(tf.int64, [])
    with jax.numpy_dtype_promotion("strict"), jax.debug_nans(True), jax.disable_jit():
        got = tf.Session().run([x + 1e-12, n * 3 // 2, tf.log(-x)], {x: 1, n: 2**60})
    np.testing.assert_equal(got, [1 + 1e-12, 3 * 2**59, np.nan])
    assert jax.numpy.arange(2.0).dtype == np.float32


def test_random_streams_are_those_of_the_interpreter(on_both):
    draws = [tf.random_uniform([999], seed=1), tf.random_uniform([9], 0, 2**50, tf.int64, seed=2)]
    np.testing.assert_equal(*on_both(lambda session: [session.run(draws) for _ in range(3)]))


@pytest.mark.parametrize("index, divisor, count", [(7, 0, 1), (-1, 1, 1), (1, 0, 11)])
def test_the_first_failure_is_reported_and_ends_the_writes(on_both, index, divisor, count):
    v, i, d = tf.Variable(0), tf.placeholder(tf.int32, []), tf.placeholder(tf.int32, [])
    steps = [
        lambda: v.assign_add(1),
        lambda: v.assign_add(tf.gather(tf.identity([5, 10]), i)),
        lambda: v.assign_add(tf.identity(100) // d),
    ]
    last = tf.no_op()
    for step in steps:
        with tf.control_dependencies([last]):
            last = step()
    expected, got = on_both(lambda s: (message_of(s, last, {i: index, d: divisor}), s.run(v)))
    assert got == expected
    assert got[1] == count


def test_a_bad_index_leaves_a_table_alone():
    table, rows = tf.Variable(tf.zeros([4, 2])), tf.placeholder(tf.int32, [2])
    update = tf.scatter_add(table, rows, tf.ones([2, 2]))
    with tf.Session() as session:
        session.run(table.initializer)
        session.run(update.op, {rows: [1, 1]})
        assert "9" in message_of(session, update.op, {rows: [0, 9]})[1]
        assert session.run(table)[:, 0].tolist() == [0, 2, 0, 0]


@pytest.mark.parametrize("limit, first", [(0, 0), (3, 0), (4, 0), (9, 0), (3, 8)])
def test_nested_loops_end_at_their_exit_or_their_first_failure(xla, limit, first):
    """The trip that exits would fail if it went on, and after `first` fails nothing may start."""
    arguments = [np.array(limit), np.array(first)]

    def check(index, place):
        ir.check_indices(index, 4, lambda _, value, __: f"{value} in {place}")

    def outer(index, carried, _):
        def inner(trip, sums, _):
            ir.proceed_if(trip <= index)
            check(trip, "the inner loop")
            return [sums[0] + trip], []

        ir.proceed_if(index < end)
        return ir.loop(inner, None, carried)[0], []

    with ir.Trace().active() as trace:
        end, start = map(ir.argument, arguments)
        check(start, "the start")
        program = trace.finish(ir.loop(outer, None, [start])[0])
    runner = xla.Runner(program, xla.cpu())
    results, _, failure = runner.run(runner.code_for(arguments), [], arguments)
    try:
        assert (results, failure) == (Interpreter(program, [])(*arguments), None)
    except ir.CheckFailed as expected:
        assert str(failure) == str(expected)
    assert (failure is None) == (limit <= 4 and first < 4)


def test_arrays_are_not_shared_with_the_device():
    x, v = tf.placeholder(tf.float32, [4096]), tf.Variable(tf.zeros([4096]))
    memory = np.ones(5000, np.float32)
    # JAX's CPU device takes an aligned array without a copy.
    fed = memory[-memory.ctypes.data % 64 // 4 :][:4096]
    with tf.Session() as session:
        session.run(v.initializer)
        fetched = session.run(v.assign(x), {x: fed})
        fed[:], fetched[:] = 5, 7
        assert (session.run(v.assign_add(x), {x: fed}) == 6).all()
    assert (fed == 5).all() and (fetched == 7).all()


@pytest.mark.parametrize("stride", [1, 2])
def test_convolutions_store_no_windows_and_products_keep_their_precision(
    stride, monkeypatch, capsys
):
    monkeypatch.setenv("TENSORLET_DEBUG", "3")
    x, w = tf.placeholder(tf.float32, [2, 12, 12, 3]), tf.placeholder(tf.float32, [4, 4, 3, 5])
    y = tf.matmul(tf.reshape(tf.nn.conv2d(x, w, stride, "SAME"), [-1, 5]), tf.ones([5, 2]))
    tf.Session().run(tf.gradients(y * y, [x, w]), {z: np.ones(z.shape) for z in (x, w)})
    lines = capsys.readouterr().err.splitlines()
    products = [line for line in lines if ".convolution" in line or ".dot_general" in line]
    assert sum(".convolution" in line for line in products) == 3
    assert len(products) == 5 and all("HIGHEST" in line for line in products)


def test_a_tensor_too_large_to_count_is_an_error():
    n = tf.placeholder(tf.int32, [])
    with pytest.raises(tf.errors.ResourceExhaustedError):
        tf.Session().run(tf.fill([n, n], 1.0), {n: 2**30})


@pytest.mark.parametrize("columns", [1, 2, 33])
def test_a_deep_product_keeps_its_precision(columns):
    x = tf.placeholder(tf.float32, [100_000, columns])
    product = tf.matmul(x, tf.sign(x), transpose_a=True)
    got = tf.Session().run(product, {x: np.full(x.shape, 0.1, np.float32)})
    np.testing.assert_allclose(got, 10_000, rtol=2e-4)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["exp", "expm1", "log", "log1p", "tanh", "sin", "cos", "sqrt"])
def test_functions_are_accurate(name, dtype):
    random, info = np.random.default_rng(0), np.finfo(dtype)
    sizes = np.concatenate([2 ** random.uniform(-60, 6, 20_000), random.uniform(0, 2, 20_000)])
    values, x = np.concatenate([sizes, -sizes]).astype(dtype), tf.placeholder(dtype)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(values.astype(np.longdouble)).astype(dtype)
    got = tf.Session().run(getattr(tf, name)(x), {x: values})
    np.testing.assert_allclose(got, expected, rtol=6 * info.eps)


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_bytes_wrap_around_beside_a_long_reduction(dtype, xla):
    x = np.random.default_rng(0).integers(256, size=(128, 128)).astype(dtype)
    with ir.Trace().active() as trace:
        a, b = ir.argument(x), ir.argument(x)
        results = [ir.reduce("max", a + b, [0]), ir.reduce("min", a * b, [1]) + 100]
        results += [ir.reduce("add", a - 100, [0]), ir.matmul(a + 100, b) * 3]
        program = trace.finish(results)
    arguments, runner = [x, x.T.copy()], xla.Runner(program, xla.cpu())
    got = runner.run(runner.code_for(arguments), [], arguments)[0]
    for result, expected in zip(got, Interpreter(program, [])(*arguments), strict=True):
        np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("dtype", ["int16", "int32", "int64"])
def test_the_least_integer_is_its_own_absolute_value(dtype, on_both):
    x = tf.placeholder(dtype, [None])
    fetches = [tf.abs(x) // 4, tf.cast(tf.abs(x) < 0, dtype)]
    feeds = {x: [np.iinfo(dtype).min, -5, 7] * 30}
    np.testing.assert_array_equal(*on_both(lambda session: session.run(fetches, feeds)))
