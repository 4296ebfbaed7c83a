"""Special functions, and the inverse and hyperbolic trigonometric ones, as compositions.

Polynomials are fitted at first use to Python's own functions.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import dtypes
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.tensor import Tensor

from . import broadcasting, elementwise, reductions
from .families import Binary, Unary

# B(2), B(4) and so on, for the asymptotic series of the gamma function and its derivatives.
_BERNOULLI = 1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510
# Those series are accurate from here on.
_LARGE = 10


@cache
def _fit(function: Callable[[float], float], degree: int) -> list[float]:
    """Chebyshev's coefficients for a function on [0, 1]."""
    values = np.vectorize(lambda t: function((t + 1) / 2))
    return np.polynomial.chebyshev.chebinterpolate(values, degree).tolist()


def _fitted(function: Callable[[float], float], x: ir.Value, degrees: tuple[int, int]) -> ir.Value:
    """`degrees` are those that single and double precision need."""
    first, *others = _fit(function, degrees[x.dtype.itemsize == 8])
    t = 2 * x - 1
    current: Any = 0.0
    previous: Any = 0.0
    for coefficient in reversed(others):
        current, previous = 2 * t * current - previous + coefficient, current
    return t * current - previous + first


def _has_minus(x: ir.Value) -> ir.Value:
    """Also for -0, whose reciprocal shows its sign."""
    return (x < 0) | (1 / x < 0)


def _signed_like(magnitude: ir.Value, x: ir.Value) -> ir.Value:
    return ir.select(x < 0, -magnitude, magnitude)


class _Special(Unary):
    least_dtype: type = np.float32

    def formula(self, x: ir.Value) -> ir.Value:
        raise NotImplementedError

    def slope(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def lower(self, x: ir.Value) -> ir.Value:
        wide = ir.cast(x, np.promote_types(x.dtype, self.least_dtype))
        return ir.cast(self.formula(wide), x.dtype)

    def gradient(self, grad: Tensor) -> Tensor:
        return grad * self.slope(self.inputs[0])

    @classmethod
    def of(cls, x: Any, name: str | None = None) -> Tensor:
        return cls.apply(x, name=name)


def _atan_ratio(square: float) -> float:
    return math.atan(math.sqrt(square)) / math.sqrt(square)


def _angle(y: ir.Value, x: ir.Value) -> ir.Value:
    low = ir.minimum(abs(x), abs(y))
    high = ir.maximum(abs(x), abs(y))
    ratio = ir.select(ir.equal(low, high), ir.cast(low > 0, x.dtype), low / high)
    angle = ratio * _fitted(_atan_ratio, ratio * ratio, (9, 21))
    angle = ir.select(abs(y) > abs(x), math.pi / 2 - angle, angle)
    angle = ir.select(_has_minus(x), math.pi - angle, angle)
    return ir.select(_has_minus(y), -angle, angle)


class Atan2(Binary):
    signature = "y: T, x: T -> T"
    allowed = {"T": (dtypes.float32, dtypes.float64)}

    def lower(self, y: ir.Value, x: ir.Value) -> ir.Value:
        return _angle(y, x)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        y, x = self.inputs
        scaled = grad / (x * x + y * y)
        return broadcasting.undo_both(self, x * scaled, -y * scaled)


def atan2(y: Any, x: Any, name: str | None = None) -> Tensor:
    return Atan2.apply(y, x, name=name)


class Atan(_Special):
    def formula(self, x: ir.Value) -> ir.Value:
        return _angle(x, ir.constant(1, x.dtype))

    def slope(self, x: Tensor) -> Tensor:
        return 1 / (1 + x * x)


class Asin(_Special):
    def formula(self, x: ir.Value) -> ir.Value:
        return _angle(x, ir.sqrt((1 - x) * (1 + x)))

    def slope(self, x: Tensor) -> Tensor:
        return elementwise.rsqrt(1 - x * x)


class Acos(_Special):
    def formula(self, x: ir.Value) -> ir.Value:
        return _angle(ir.sqrt((1 - x) * (1 + x)), x)

    def slope(self, x: Tensor) -> Tensor:
        return -elementwise.rsqrt(1 - x * x)


class Sinh(_Special):
    def formula(self, x: ir.Value) -> ir.Value:
        return (ir.expm1(x) - ir.expm1(-x)) / 2

    def slope(self, x: Tensor) -> Tensor:
        return Cosh.apply(x)


class Cosh(_Special):
    def formula(self, x: ir.Value) -> ir.Value:
        return (ir.exp(x) + ir.exp(-x)) / 2

    def slope(self, x: Tensor) -> Tensor:
        return Sinh.apply(x)


class Asinh(_Special):
    def formula(self, x: ir.Value) -> ir.Value:
        size = abs(x)
        return _signed_like(ir.log1p(size + size / (1 / size + ir.sqrt(1 + 1 / (x * x)))), x)

    def slope(self, x: Tensor) -> Tensor:
        return elementwise.rsqrt(x * x + 1)


class Acosh(_Special):
    def formula(self, x: ir.Value) -> ir.Value:
        return ir.log1p(x - 1 + ir.sqrt(x - 1) * ir.sqrt(x + 1))

    def slope(self, x: Tensor) -> Tensor:
        return elementwise.rsqrt(x * x - 1)


class Atanh(_Special):
    def formula(self, x: ir.Value) -> ir.Value:
        return (ir.log1p(x) - ir.log1p(-x)) / 2

    def slope(self, x: Tensor) -> Tensor:
        return 1 / (1 - x * x)


# Beyond this, erfc is below the least double.
_FAR = 26.0


def _erf_ratio(square: float) -> float:
    return math.erf(math.sqrt(square)) / math.sqrt(square)


def _scaled_tail(t: float) -> float:
    """`t` runs from 0 to 1 as x comes from _FAR to 0."""
    x = _FAR * (1 - t) / (1 + t * _FAR / 3)
    return math.erfc(x) * math.exp(x * x) * (1 + x)


def _tail(size: ir.Value) -> ir.Value:
    near = ir.minimum(size, _FAR)
    scaled = _fitted(_scaled_tail, (1 - near / _FAR) / (1 + near / 3), (10, 24))
    return scaled * ir.exp(-size * size) / (1 + near)


class Erf(_Special):
    def formula(self, x: ir.Value) -> ir.Value:
        small = x * _fitted(_erf_ratio, ir.minimum(x * x, 1), (6, 12))
        return ir.select(abs(x) < 1, small, _signed_like(1 - _tail(abs(x)), x))

    def slope(self, x: Tensor) -> Tensor:
        return elementwise.exp(-x * x) * (2 / math.sqrt(math.pi))


class Erfc(Erf):
    def formula(self, x: ir.Value) -> ir.Value:
        return ir.select(x < 0, 2 - _tail(abs(x)), _tail(abs(x)))

    def slope(self, x: Tensor) -> Tensor:
        return -super().slope(x)


def _series(x: ir.Value, order: int) -> ir.Value:
    """The terms with Bernoulli's numbers in a derivative of log gamma, without their sign."""
    total: Any = 0.0
    for k, number in reversed(list(enumerate(_BERNOULLI, 1))):
        coefficient = number * math.factorial(2 * k + order - 2) / math.factorial(2 * k)
        total = (total + coefficient) / (x * x)
    return total * _power(x, 1 - order)


def _power(x: ir.Value, exponent: int) -> ir.Value:
    return ir.power(x if exponent > 0 else 1 / x, ir.constant(abs(exponent), x.dtype))


def _turn(x: ir.Value) -> ir.Value:
    """Pi times `x`, less whole half turns, so that the poles are exact."""
    return math.pi * (x - ir.round_to_even(x))


class Lgamma(_Special):
    least_dtype = np.float64

    def formula(self, x: ir.Value) -> ir.Value:
        y = ir.select(x < 0.5, 1 - x, x)
        product = math.prod((y + k for k in range(1, _LARGE)), start=y)
        z = ir.select(y < _LARGE, y + _LARGE, y)
        product = ir.select(y < _LARGE, product, 1)
        value = (
            (z - 0.5) * (ir.log(z) - 1)
            + (math.log(math.tau) - 1) / 2
            + _series(z, 0)
            - ir.log(product)
        )
        value = ir.select(x < 0.5, ir.log(math.pi / abs(ir.sin(_turn(x)))) - value, value)
        return ir.select(ir.equal(abs(x), math.inf), math.inf, value)

    def slope(self, x: Tensor) -> Tensor:
        return Digamma.apply(x)


class Digamma(_Special):
    least_dtype = np.float64

    def formula(self, x: ir.Value) -> ir.Value:
        y = ir.select(x <= 0, 1 - x, x)
        z = y + _LARGE
        value = ir.log(z) - 0.5 / z - _series(z, 1) - sum(1 / (y + k) for k in range(_LARGE))
        return ir.select(x <= 0, value - math.pi * ir.cos(_turn(x)) / ir.sin(_turn(x)), value)

    def slope(self, x: Tensor) -> Tensor:
        return polygamma(elementwise.cast(1, x.dtype), x)


class Polygamma(Binary):
    """For one order from 1 on, and positive `x`."""

    signature = "a: T, x: T -> T"
    allowed = {"T": (dtypes.float32, dtypes.float64)}

    def lower(self, a: ir.Value, x: ir.Value) -> ir.Value:
        orders = np.unique(ir.known_array(a))
        if len(orders) != 1 or orders[0] < 1 or orders[0] % 1:
            raise ValueError("Tensorlet's polygamma takes a single whole order from 1 on")
        n, y = int(orders[0]), ir.cast(x, np.float64)
        z = y + _LARGE
        near = sum(_power(y + k, -n - 1) for k in range(_LARGE)) + _power(z, -n - 1) / 2
        value = math.factorial(n) * near + math.factorial(n - 1) * _power(z, -n) + _series(z, n + 1)
        shape = ir.broadcast_shapes(a.shape, x.shape)
        return ir.broadcast(ir.cast(value if n % 2 else -value, x.dtype), shape)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        a, x = self.inputs
        return [None, broadcasting.undo(grad * polygamma(a + 1, x), x, a.static_shape)]


def polygamma(a: Any, x: Any, name: str | None = None) -> Tensor:
    return Polygamma.apply(a, x, name=name)


def lbeta(x: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "lbeta", [x]):
        return reductions.reduce_sum(lgamma(x), [-1]) - lgamma(reductions.reduce_sum(x, [-1]))


acos = Acos.of
acosh = Acosh.of
asin = Asin.of
asinh = Asinh.of
atan = Atan.of
atanh = Atanh.of
cosh, sinh, lgamma, digamma = Cosh.of, Sinh.of, Lgamma.of, Digamma.of
erf, erfc = Erf.dense_or_sparse, Erfc.of
