"""The table of cases that TensorFlow 1.15.5 and Tensorlet both run. It must work on Python 3.7.

Each module in `cases/` has a list `CASES` of `Op` and `Scenario` rows. `observe` gives what a
runtime makes of a row, as plain data that `record.py` stores and `test_oracle.py` compares.
"""

import importlib
import zlib
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
FAMILIES = sorted(path.stem for path in (HERE / "cases").glob("*.py"))

# How much a placeholder declares of the shape that it is fed.
DECLARATIONS = {
    "shape": lambda shape: shape,
    "rank": lambda shape: [None] * len(shape),
    "nothing": lambda shape: None,
}
# Programs know these by their base class.
PRIVATE_ERRORS = ("OperatorNotAllowedInGraphError", "InaccessibleTensorError", "Corrupt")


def cases(family):
    rows = importlib.import_module("oracle.cases." + family).CASES
    by_name = {row.name: row for row in rows}
    assert len(by_name) == len(rows), "a name is used twice in " + family
    return by_name


def numbers(*shape, low=-2.0, high=2.0, dtype="float32"):
    """Repeatable numbers, distinct for distinct arguments."""
    seed = zlib.crc32(repr((shape, low, high)).encode())
    return np.asarray(np.random.RandomState(seed).uniform(low, high, shape)).astype(dtype)


def plain(value):
    """`value` as JSON can hold it. Arrays keep their dtype and shape."""
    if isinstance(value, (np.ndarray, np.generic)):
        array = np.asarray(value)
        items = array.ravel().tolist()
        if array.dtype.kind == "f":
            items = [float(str(x)) for x in array.ravel()]
        return {"dtype": array.dtype.name, "shape": list(array.shape), "items": plain(items)}
    if isinstance(value, bytes):
        return "b:" + value.decode("latin-1")
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value


def outcome(action):
    """What `action` returns, or the class of its error."""
    try:
        return action()
    except Exception as error:
        kinds = [kind.__name__ for kind in type(error).__mro__]
        return "raises " + next(name for name in kinds if name not in PRIVATE_ERRORS)


class Scenario:
    """`run(tf)` gets a fresh default graph, and returns anything that `plain` takes."""

    def __init__(self, run, name=None, tolerance=None):
        self.name = name or run.__name__
        self.run = run
        self.tolerance = tolerance

    def observe(self, tf):
        with tf.Graph().as_default():
            return plain(self.run(tf))


class Op:
    """`build(tf, *placeholders)` returns a tensor or a list of them; `inputs` are fed.

    gradient: False where the op has none.
    smooth: False where the inputs sit on a tie or an edge, which finite differences cannot check.
    fails: True if building or running is meant to raise.
    declare: which of DECLARATIONS to try, where TensorFlow needs to know more than nothing.
    tolerance: relative; give a reason beside each use.
    orders: how many times it can be differentiated.
    """

    def __init__(
        self,
        name,
        build,
        *inputs,
        gradient=True,
        smooth=True,
        fails=False,
        declare=tuple(DECLARATIONS),
        tolerance=None,
        orders=2,
    ):
        self.name = name
        self.build = build
        self.inputs = [np.asarray(x) for x in inputs]
        self.gradient = gradient
        self.smooth = smooth
        self.fails = fails
        self.declare = declare
        self.orders = orders
        self.tolerance = tolerance

    def observe(self, tf):
        """The graph's facts under each declaration, and the numbers, which they must share."""
        seen = {}
        for name in self.declare:
            with tf.Graph().as_default():
                if self.fails:
                    seen[name] = outcome(lambda name=name: self._observe(tf, name))
                    assert isinstance(seen[name], str), "it did not fail"
                else:
                    seen[name] = self._observe(tf, name)
        return plain(seen)

    def _observe(self, tf, declaration):
        declare = DECLARATIONS[declaration]
        xs = [tf.placeholder(tf.as_dtype(x.dtype), declare(x.shape)) for x in self.inputs]
        ys = self.outputs(tf, xs)
        seen = self.facts(tf, ys, declaration)
        feeds = dict(zip(xs, self.inputs))
        with tf.Session() as session:
            values = seen["values"] = session.run(ys, feeds)
            floats = [i for i, y in enumerate(ys) if y.dtype.is_floating]
            sources = [x for x in xs if x.dtype.is_floating]
            if self.gradient and floats and sources:
                seeds = [
                    numbers(*values[i].shape, low=0.5 + i, high=3, dtype=values[i].dtype)
                    for i in floats
                ]
                grads = tf.gradients([ys[i] for i in floats], sources, seeds)
                seen["sparse"] = [isinstance(grad, tf.IndexedSlices) for grad in grads]
                seen["gradients"] = [
                    None if grad is None else session.run(tf.convert_to_tensor(grad), feeds)
                    for grad in grads
                ]
        return seen

    def facts(self, tf, ys, declaration):
        return {
            "tensors": [[y.name, y.op.type, y.dtype.name, str(y.shape)] for y in ys],
            # Seeds of later random ops depend on it.
            "nodes": tf.get_default_graph().version,
        }

    def outputs(self, tf, xs):
        ys = self.build(tf, *xs)
        return list(ys) if isinstance(ys, (list, tuple)) else [ys]


class Values(Op):
    """As Op, for a builder whose nodes need not be TensorFlow's."""

    def __init__(self, *arguments, declare=("shape", "rank"), **options):
        super().__init__(*arguments, declare=declare, **options)

    def facts(self, tf, ys, declaration):
        """Given less than whole shapes, one runtime may infer more than the other."""
        return {"tensors": [[y.dtype.name, declaration != "shape" or str(y.shape)] for y in ys]}


def condensed(seen):
    """An Op's observation with the numbers kept under the first declaration alone."""
    for later in list(seen.values())[1:]:
        if isinstance(later, dict):
            later.pop("values")
            later.pop("gradients", None)
    return seen
