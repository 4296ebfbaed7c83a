"""`tf.test`."""

import atexit
import random
import shutil
import tempfile
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from unittest import mock

import numpy as np

from tensorlet import tf
from tensorlet.backends import accelerator as _accelerator
from tensorlet.graph import nest
from tensorlet.runtime import devices as _devices

from ._namespace import missing_names as _missing_names

_SEED = 87654321


def main(argv: Any = None) -> None:
    unittest.main(argv=argv)


@cache
def get_temp_dir() -> str:
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def is_built_with_cuda() -> bool:
    return _accelerator.installed_platform() == "cuda"


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    gpu = _devices.find_gpu()
    if gpu is None or not is_built_with_cuda():
        return gpu is not None and not cuda_only
    if min_cuda_compute_capability is None:
        return True
    capability = tuple(map(int, gpu.compute_capability.split(".")))
    return capability >= tuple(min_cuda_compute_capability)


def gpu_device_name() -> str:
    return _devices.GPU_NAME if is_gpu_available() else ""


def compute_gradient(
    x: Any,
    x_shape: Any,
    y: Any,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Any = None,
    extra_feed_dict: Any = None,
) -> Any:
    """The Jacobian by backpropagation and by differences, with a row for each element of `x`."""
    options = {"delta": delta, "init_targets": init_targets, "extra_feed_dict": extra_feed_dict}
    if isinstance(x, list):
        starts = [None] * len(x) if x_init_value is None else x_init_value
        return [
            compute_gradient(each, shape, y, y_shape, start, **options)
            for each, shape, start in zip(x, x_shape, starts, strict=True)
        ]
    for target in init_targets or ():
        target.run()
    start = np.random.random_sample(x_shape) if x_init_value is None else x_init_value
    start = np.asarray(start, x.dtype.as_numpy_dtype)
    feeds = {**(extra_feed_dict or {}), x: start}
    seed = tf.placeholder(y.dtype.base_dtype, y_shape)
    grad = tf.convert_to_tensor(tf.gradients(y, x, seed)[0])

    def slope(step: np.ndarray) -> np.ndarray:
        above, below = (y.eval(feeds | {x: start + sign * step}) for sign in (delta, -delta))
        return np.ravel(above - below) / (2 * delta)

    columns = [np.ravel(grad.eval(feeds | {seed: unit})) for unit in _units(y_shape)]
    return np.stack(columns, 1), np.stack(list(map(slope, _units(x_shape))))


def _units(shape: Any) -> np.ndarray:
    return np.eye(np.prod(shape, dtype=int)).reshape(-1, *shape)


def compute_gradient_error(*arguments: Any, **options: Any) -> float:
    found = compute_gradient(*arguments, **options)
    return max(np.abs(a - b).max() for a, b in (found if isinstance(found, list) else [found]))


class TestCase(unittest.TestCase):
    """Each test has a fresh default graph, and fixed seeds."""

    _session: Any = None
    _folder: str | None = None

    def setUp(self) -> None:
        random.seed(_SEED)
        np.random.seed(_SEED)
        tf.reset_default_graph()
        tf.set_random_seed(_SEED)

    def get_temp_dir(self) -> str:
        self._folder = self._folder or tempfile.mkdtemp(dir=get_temp_dir())
        return self._folder

    def session(
        self, graph: Any = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> tf.Session:
        return tf.Session(graph=graph, config=config)

    @contextmanager
    def cached_session(
        self, graph: Any = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Iterator[tf.Session]:
        if self._session is None:
            self._session = self.session(graph, config)
            self.addCleanup(self._session.close)
        with self._session.graph.as_default(), self._session.as_default():
            yield self._session

    def test_session(
        self, graph: Any = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Any:
        if self._testMethodName == "test_session":
            self.skipTest("Not a test.")
        return self.cached_session(graph, config) if graph is None else self.session(graph, config)

    def evaluate(self, tensors: Any) -> Any:
        if session := tf.get_default_session():
            return session.run(tensors)
        with self.cached_session() as session:
            return session.run(tensors)

    def _evaluated(self, value: Any) -> Any:
        return nest.map_structure(lambda x: self.evaluate(x) if tf.is_tensor(x) else x, value)

    def _array(self, value: Any) -> np.ndarray:
        return np.asarray(self._evaluated(value))

    def assertAllClose(
        self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6, msg: str | None = None
    ) -> None:
        a, b = self._evaluated(a), self._evaluated(b)
        if isinstance(a, dict):
            self.assertEqual(sorted(a), sorted(b), msg)
        elif isinstance(a, list | tuple) and not all(map(np.isscalar, a)):
            self.assertEqual(len(a), len(b), msg)
        else:
            self.assertEqual(np.shape(a), np.shape(b), msg)
            np.testing.assert_allclose(a, b, rtol, atol, err_msg=msg or "")
            return
        for pair in zip(nest.children(a), nest.children(b), strict=True):
            self.assertAllClose(*pair, rtol, atol, msg)

    def assertNotAllClose(self, a: Any, b: Any, **options: Any) -> None:
        with self.assertRaises(AssertionError):
            self.assertAllClose(a, b, **options)

    def assertAllEqual(self, a: Any, b: Any, msg: str | None = None) -> None:
        a, b = self._array(a), self._array(b)
        self.assertEqual(a.shape, b.shape, msg)
        np.testing.assert_array_equal(a, b, msg or "")

    def assertNear(self, f1: float, f2: float, err: float, msg: str | None = None) -> None:
        self.assertAlmostEqual(f1, f2, delta=err, msg=msg)

    def assertArrayNear(
        self, farray1: Any, farray2: Any, err: float, msg: str | None = None
    ) -> None:
        self.assertAllClose(farray1, farray2, 0, err, msg)

    def assertAllGreater(self, a: Any, comparison_target: Any) -> None:
        self.assertGreater(self._array(a).min(), comparison_target)

    def assertAllLess(self, a: Any, comparison_target: Any) -> None:
        self.assertLess(self._array(a).max(), comparison_target)

    def assertAllInRange(self, target: Any, lower_bound: Any, upper_bound: Any) -> None:
        self.assertGreaterEqual(self._array(target).min(), lower_bound)
        self.assertLessEqual(self._array(target).max(), upper_bound)

    def assertShapeEqual(
        self, np_array: np.ndarray, tf_tensor: Any, msg: str | None = None
    ) -> None:
        self.assertEqual(list(np_array.shape), tf_tensor.shape.as_list(), msg)

    def assertLen(self, container: Any, expected_len: int, msg: str | None = None) -> None:
        self.assertEqual(len(container), expected_len, msg)

    def assertRaisesOpError(self, expected_err_re_or_predicate: str) -> Any:
        return self.assertRaisesRegex(tf.errors.OpError, expected_err_re_or_predicate)

    # Names that unittest has dropped.
    assertEquals = unittest.TestCase.assertEqual
    assertItemsEqual = unittest.TestCase.assertCountEqual
    assertRaisesRegexp = unittest.TestCase.assertRaisesRegex
    assertRegexpMatches = unittest.TestCase.assertRegex


__getattr__ = _missing_names(__name__)
