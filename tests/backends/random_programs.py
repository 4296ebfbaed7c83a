"""Random programs over all primitives, on which back ends must agree.

Sums are taken over small whole numbers, so that their order cannot matter, and nothing
discontinuous is applied to the result of an approximated function.
"""

import numpy as np
from conftest import Everything

from tensorlet import ir
from tensorlet.ir.values import elementwise

LENGTHS = [0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 15, 16, 17, 19, 33, 70]
DTYPES = [*["float32"] * 7, *["float64"] * 3, *["int32", "int64", "uint8", "bool"] * 2]
DTYPES += ["int8", "int16", "uint16", "uint32", "uint64"]
SPECIAL = [np.nan, np.inf, -np.inf, 0.0, 1e30, -3e9]
MOST_ELEMENTS = 20_000
# Rows, depth and columns. The large ones are cut into tiles at the thresholds of production.
SMALL_PRODUCTS = [(5, 3, 2), (12, 8, 16), (19, 3, 35), (33, 17, 8), (4, 17, 32)]
LARGE_PRODUCTS = [(17, 300, 384), (2, 260, 500), (1100, 20, 20), (16, 2100, 9), (130, 70, 128)]


def random_array(random, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(random.random(shape) < 0.5)
    if dtype.kind == "f":
        array, special = random.normal(0, 3, shape), SPECIAL
    else:
        array = random.integers(-9, 9, shape)
        special = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    array = np.array(array).astype(dtype)
    if random.random() < 0.3:
        chosen = np.asarray(random.random(shape) < 0.1)
        array[chosen] = random.choice(special, chosen.sum())
    return array


class RandomProgram:
    def __init__(self, seed, is_short=False):
        """A short program has a kernel or two: it tries LLVM on many dtypes and lengths."""
        varying = Everything() if seed % 3 == 0 else ()
        self.random = random = np.random.default_rng(seed)
        self.lengths = [int(n) for n in random.choice(LENGTHS, 3)]
        self.arguments, self.states, self.pool, self.approximate = [], [], [], []
        self.depth = 0  # of loops
        self.kept = []  # results, so that the steps which make them are not dropped
        self.offsets = []  # the positions of the arguments whose contents are sizes
        with ir.Trace(varying).active() as self.trace:
            for _ in range(2):
                self.new_source(self.shape(), self.choose(DTYPES))
            self.grow(random.integers(2, 4 if is_short else 18), SIMPLE if is_short else STEPS)
            results = [self.pool[-1], self.recent(), self.choose(self.pool), *self.approximate]
            results += self.kept
            self.program = self.trace.finish(results)

    def grow(self, count, steps):
        for _ in range(count):
            self.offer(self.choose(steps)(self, self.recent()))

    def offer(self, value):
        if value is not None and ir.example(value.size) <= MOST_ELEMENTS:
            self.pool.append(value)

    def choose(self, options):
        return options[self.random.integers(len(options))]

    def recent(self):
        return self.choose(self.pool[-4:])

    def shape(self):
        return [self.choose(self.lengths) for _ in range(self.choose([0, 1, 2, 2, 2, 3]))]

    def new_source(self, shape, dtype, kind=None):
        array = random_array(self.random, ir.examples(shape), dtype)
        kind = kind or self.choose(["argument", "argument", "state", "constant"])
        if kind != "constant":
            getattr(self, kind + "s").append(array)
        self.pool.append(getattr(ir, kind)(array))
        return self.pool[-1]

    def shaped(self, shape, dtype):
        """An earlier value of this shape, or a new one."""
        fitting = [x for x in self.pool if ir.examples(x.shape) == ir.examples(shape)]
        if fitting and self.random.random() < 0.8:
            return ir.cast(self.choose(fitting), dtype)
        return self.new_source(shape, dtype)

    def partner(self, x, dtype=None):
        shape = [n if self.random.random() < 0.8 else 1 for n in x.shape]
        return self.shaped(shape[self.choose([0, 0, 0, 1, 5]) :], dtype or x.dtype)

    def whole(self, x, limit):
        if x.dtype.kind != "f":
            return x
        rounded = ir.round_to_even(ir.minimum(ir.maximum(x, -limit), limit))
        return ir.select(abs(x) < np.inf, rounded, x)

    def unsigned_zero(self, x):
        return x + 0 if x.dtype.kind == "f" else x

    def binary(self, x):
        names = ["equal", "and", "or", "xor"]
        if x.dtype.kind != "b":
            names = ["add", "sub", "mul", "div", "rem", "max", "min", "equal", "less", "less_equal"]
        if x.dtype.kind in "iu":
            names += ["floor_div", "and", "or", "xor", "shift_left", "shift_right"]
        operands = [x, self.partner(x)][:: self.choose([1, -1])]
        return self.unsigned_zero(elementwise(self.choose(names), *operands))

    def unary(self, x):
        names = {"f": ["neg", "abs", "floor", "round", "sqrt"], "b": []}.get(
            x.dtype.kind, ["neg", "abs"]
        )
        return elementwise(self.choose(names), x) if names else ~x

    def function(self, x):
        x = x if x.dtype.kind == "f" else ir.cast(x, "float32")
        name = self.choose(["exp", "expm1", "log", "log1p", "tanh", "sin", "cos", "pow"])
        self.approximate.append(elementwise(name, x, *[self.partner(x)] * (name == "pow")))

    def select(self, x):
        return ir.select(self.partner(x, "bool"), x, self.partner(x))

    def cast(self, x):
        if x.dtype.kind == "i" and self.random.random() < 0.4:
            return ir.bitcast(x, f"u{x.dtype.itemsize}")
        return ir.cast(x, self.choose(DTYPES))

    def count(self, x):
        if x.rank and x.dtype.kind != "b":
            axis = self.random.integers(x.rank)
            return x + ir.iota(x.shape[axis], x.dtype, axis, x.rank) * ir.cast(
                ir.constant(x.size), x.dtype
            )

    def transpose(self, x):
        return ir.transpose(x, self.random.permutation(x.rank).tolist())

    def reshape(self, x):
        shapes = [[x.size], x.shape[::-1], [*x.shape, 1], [ir.product(x.shape[:2]), *x.shape[2:]]]
        if x.rank and x.shape[0] % 2 == 0:
            shapes.append([x.shape[0] // 2, 2, *x.shape[1:]])
        return ir.reshape(x, self.choose(shapes))

    def broadcast(self, x):
        return ir.broadcast(
            x,
            [self.choose(self.lengths) if n == 1 else n for n in (1, *x.shape)][-4:]
            if x.rank < 4
            else x.shape,
        )

    def offset(self):
        """A small size, which is sometimes an element of an argument."""
        if self.random.random() < 0.9:
            return self.choose([0, 0, 1, 2])
        self.offsets.append(len(self.arguments))
        self.arguments.append(self.random.integers(3, size=1, dtype=np.int32))
        return ir.known_element(ir.argument(self.arguments[-1]), 0)

    def window(self, x):
        starts, shape, steps = [], [], []
        for size in x.shape:
            step, skipped = self.choose([1, 1, 1, 2, 3, 5, -1, -2]), min(size, self.offset())
            starts.append(skipped if step > 0 else size - 1 - skipped)
            shape.append((size - skipped + abs(step) - 1) // abs(step))
            steps.append(step)
        return starts, shape, steps

    def slice(self, x):
        return ir.slice(x, *self.window(x))

    def update(self, x):
        starts, shape, steps = self.window(x)
        return ir.update(x, self.shaped(shape, x.dtype), starts, steps)

    def concat(self, x):
        if x.rank:
            pieces = [x, self.shaped(x.shape, x.dtype), x][: self.choose([2, 3])]
            return ir.concat(pieces, int(self.random.integers(x.rank)))

    def gather(self, x):
        if x.rank:
            indices = self.shaped(self.shape()[: 5 - x.rank][:2], "int32")
            return ir.gather(x, indices, int(self.random.integers(x.rank)))

    def scatter(self, x):
        if x.rank:
            indices = self.shaped(self.shape()[:1], "int64")
            rows = ir.gather(x, indices) if self.random.random() < 0.5 else None
            rows = self.shaped([*indices.shape, *x.shape[1:]], x.dtype) if rows is None else rows
            combines = ["or", "and"] if x.dtype.kind == "b" else ["add", "add", "max", "min"]
            combine = self.choose([None, self.choose(combines)])
            result = ir.scatter(x, indices, rows, combine)
            return self.unsigned_zero(result) if combine in ("max", "min") else result

    def reduce(self, x):
        combine = self.choose(
            ["and", "or"] if x.dtype.kind == "b" else ["add", "add", "mul", "max", "min"]
        )
        axes = [axis for axis in range(x.rank) if self.random.random() < 0.6]
        x = self.whole(x, 1 if combine == "mul" else 8)
        return self.unsigned_zero(ir.reduce(combine, x, axes, keep=self.choose([True, False])))

    def matmul(self, x):
        if x.rank >= 2 and x.dtype.kind != "b":
            shape = [*x.shape[:-2], x.shape[-1], self.choose(self.lengths)][self.choose([0, -2]) :]
            if self.random.random() < 0.5:
                y = self.whole(self.shaped(shape, x.dtype), 8)
            else:
                order = [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
                y = ir.transpose(
                    self.whole(self.shaped([shape[i] for i in order], x.dtype), 8), order
                )
            return self.unsigned_zero(ir.matmul(self.whole(x, 8), y))

    def layer(self, x):
        """A product with a variable, back through it, and the variable's update."""
        dtype = "float32" if x.dtype.kind == "b" else x.dtype
        is_large = not self.depth and self.random.random() < 0.15
        rows, depth, columns = self.choose(LARGE_PRODUCTS if is_large else SMALL_PRODUCTS)
        if is_large or x.rank != 2 or not all(0 < size <= 70 for size in x.shape):
            x = self.new_source([rows + self.choose([0, 1, 2, 7]), depth], dtype)
        shape = [int(x.shape[1]), columns + self.choose([0, 0, 1, 3])]
        state = self.new_source(shape, dtype, "state")
        x, weights = self.whole(ir.cast(x, dtype), 8), self.whole(state, 8)
        y = self.whole(self.unsigned_zero(ir.matmul(x, weights)), 8)
        if not self.depth:
            ir.write(state, state - self.unsigned_zero(ir.matmul(ir.transpose(x, [1, 0]), y)))
        y = self.choose([y, self.unsigned_zero(ir.matmul(y, ir.transpose(weights, [1, 0])))])
        return self.keep(y) if is_large else y

    def centre(self, x):
        """Uses totals over the rows, which are not ready until every tile of rows is done."""
        if x.rank != 2 or x.dtype.kind == "b" or self.random.random() < 0.5:
            x = self.new_source([self.choose([8, 9, 19])] * 2, self.choose(["float32", "int32"]))
        rows, columns = (ir.reduce("max", x, [axis]) for axis in self.choose([(1, 0), (0, 1)]))
        columns = self.unsigned_zero(columns)
        if x.shape[0] == x.shape[1]:
            columns = self.unsigned_zero(columns - rows)
            return self.keep(self.choose([columns, x - columns]))
        return self.keep(x - self.unsigned_zero(ir.reduce("min", x, [0])))

    def twins(self, x):
        """Kernels that differ in one detail, and so must not share their code."""
        if x.rank and x.dtype.kind != "b":
            details = [("add", 1, "max"), ("add", 2, "max"), ("sub", 1, "max"), ("add", 1, "min")]
            for name, literal, combine in (details[0], self.choose(details[1:])):
                self.keep(ir.reduce(combine, elementwise(name, x, literal), [0]))

    def keep(self, value):
        """Makes a result of `value`, unless it is in a loop."""
        self.kept += [value] * (not self.depth)
        return value

    def windows(self, x):
        if 0 < x.rank < 5:
            axis = int(self.random.integers(x.rank))
            length, stride, dilation = (self.choose([1, 2, 3]) for _ in range(3))
            count = max(0, (x.shape[axis] - (length - 1) * dilation - 1) // stride + 1)
            return ir.windows(x, axis, count, length, stride, dilation)

    def contract(self, x):
        if x.dtype.kind != "b":
            x = self.whole(x, 8)
            for step in (self.windows, self.choose([self.windows, self.transpose])):
                x = x if (changed := step(x)) is None else changed
            depth = int(self.random.integers(min(x.rank, 1), x.rank + 1))
            batch = int(self.random.integers(x.rank - depth + 1)) // 2
            shape = [*x.shape[:batch], *x.shape[x.rank - depth :], *self.shape()[:2]]
            if ir.example(ir.product(shape)) <= MOST_ELEMENTS:
                y = self.whole(self.shaped(shape, x.dtype), 8)
                return self.unsigned_zero(ir.contract(x, y, depth, batch))

    def successor(self, x):
        """A value that can take the place of `x`."""
        step = self.choose([None, self.binary, self.update, self.scatter, self.transpose])
        new = step and step(x)
        if new is None or ir.examples(new.shape) != ir.examples(x.shape):
            new = self.shaped(x.shape, x.dtype)
        return ir.cast(new, x.dtype)

    def write(self, x):
        if self.trace.states and not self.depth:
            state = self.choose(self.trace.states)
            new = self.successor(state)
            ir.write(state, new)
            return new

    def check(self, x):
        passes = self.random.random() < 0.8
        indices = ir.cast(x, "int32") & 7
        self.trace.only_if = self.condition() if self.random.random() < 0.3 else None
        ir.check_indices(indices, 8 if passes else 5, lambda *details: str(details))
        self.trace.only_if = None

    def condition(self):
        return ir.reduce(self.choose(["and", "or"]), ir.cast(self.recent(), "bool"))

    def loop(self, x):
        if self.depth == 2:
            return None
        most = self.choose([0, 1, 2, 3, 3] if self.depth else [2, 3, 5, 8])
        trips = min(x.shape[0], most) if x.rank else most
        stacks = [y for y in (x, self.choose(self.pool)) if y.rank and y.shape[0] >= trips]
        initial = [self.recent() for _ in range(self.choose([0, 1, 1, 2, 3]))]
        ending = self.choose(["count", "count", "count", "early", "open"])
        pool, approximate = self.pool, self.approximate

        def step(index, carried, rows):
            self.pool, self.approximate = [*pool, index, *carried, *rows], []
            self.grow(self.choose([0, 1]), STEPS)
            if ending != "count":
                ir.proceed_if(self.condition() & (index < most) | (index < 1))
            self.grow(self.random.integers(1, 6), STEPS)
            following = [self.choose([y, *[self.successor(y)] * 7]) for y in carried]
            emitted = [self.pool[-1], self.recent()][: self.choose([1, 2])] + self.approximate
            return following, emitted if ending == "count" else []

        self.depth += 1
        if ending == "open":
            lasts, stacked = ir.loop(step, None, initial)
        else:
            lasts, stacked = ir.loop(step, trips, initial, stacks, self.random.random() < 0.3)
        self.depth -= 1
        exact = max(0, len(stacked) - len(self.approximate))
        self.pool, self.approximate = pool, approximate + stacked[exact:]
        for value in (*stacked[:exact], *lasts):
            self.offer(value)
        self.keep(self.recent())


OFTEN = ["binary", "binary", "binary", "reduce", "matmul", "write"]
NAMES = ["binary", "unary", "function", "select", "cast", "count", "transpose", "reshape"]
NAMES += ["broadcast", "slice", "update", "concat", "gather", "scatter", "reduce", "matmul"]
NAMES += ["windows", "contract"]
PATTERNS = ["layer", "centre", "twins"]
EFFECTS = ["write", "check", "loop"]
SIMPLE = [getattr(RandomProgram, name) for name in [*NAMES, "cast"]]
STEPS = [getattr(RandomProgram, name) for name in [*NAMES, *PATTERNS, *OFTEN, *EFFECTS]]
