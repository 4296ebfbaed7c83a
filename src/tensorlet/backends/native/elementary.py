"""exp, log, tanh and their kin as vector code, accurate to a few units in the last place.

LLVM would call the C library once for each lane. Each function here moves its argument into a
narrow range, where a short Taylor series is exact to rounding.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from .assembler import BOOL, INT32, Reg

# ln 2 in two parts. The first is so short that its product with an exponent is exact.
_LN2_HIGH = round(math.log(2) * 2**12) / 2**12
_LN2_LOW = math.log(2) - _LN2_HIGH + 2.3190468138462996e-17
# A quarter turn in three parts, likewise for fewer than 2**20 turns.
_QUARTER_HIGH = math.floor(math.pi / 2 * 2**32) / 2**32
_QUARTER_REST = (
    Fraction(math.pi / 2) - Fraction(_QUARTER_HIGH) + Fraction("6.12323399573676588613e-17")
)
_QUARTER_MIDDLE = math.floor(_QUARTER_REST * 2**65) / 2**65
_QUARTER = _QUARTER_HIGH, _QUARTER_MIDDLE, float(_QUARTER_REST - Fraction(_QUARTER_MIDDLE))
_LARGEST_ANGLE = 2**20


def _integer_type(x: Reg) -> np.dtype:
    return np.dtype(f"i{x.dtype.itemsize}")


def _multiply_add(a: Reg, b: Reg | float, c: Reg | float) -> Reg:
    return a.intrinsic("fmuladd", b, c)


def _polynomial(x: Reg, coefficients: Sequence[float]) -> Reg:
    """The constant term comes first."""
    total = x.code.constant(coefficients[-1], x.dtype)
    for coefficient in reversed(coefficients[:-1]):
        total = _multiply_add(total, x, coefficient)
    return total


def _clamp(x: Reg, low: float, high: float) -> Reg:
    """Lets NaN through."""
    x = (x < low).select(low, x)
    return (x > high).select(high, x)


def _split_exponent(x: Reg) -> tuple[Reg, Reg]:
    """The integer k and the small p for which exp(x) = 2**k * (1 + p)."""
    # Adding this rounds to an integer, and leaves it in the low bits.
    shift = x.code.constant(1.5 * 2.0 ** np.finfo(x.dtype).nmant, x.dtype)
    shifted = _multiply_add(x, 1 / math.log(2), shift)
    k = shifted - shift
    r = _multiply_add(k, -_LN2_LOW, _multiply_add(k, -_LN2_HIGH, x))
    degree = 7 if x.dtype.itemsize == 4 else 13
    series = _polynomial(r, [1 / math.factorial(n) for n in range(2, degree + 1)])
    integer = _integer_type(x)
    return shifted.view(integer) - shift.view(integer), _multiply_add(series, r * r, r)


def _power_of_two(k: Reg, dtype: np.dtype) -> Reg:
    info = np.finfo(dtype)
    return ((k + (info.maxexp - 1)) << info.nmant).view(dtype)


def _overflow_point(x: Reg) -> float:
    return (np.finfo(x.dtype).maxexp + 0.25) * math.log(2)


def exp(x: Reg) -> Reg:
    k, p = _split_exponent(_clamp(x, -1.2 * _overflow_point(x), _overflow_point(x)))
    # In two factors, as 2**k alone can be out of range when the result is not.
    half = k >> 1
    scale = _power_of_two(half, x.dtype)
    return _multiply_add(scale, p, scale) * _power_of_two(k - half, x.dtype)


def expm1(x: Reg) -> Reg:
    k, p = _split_exponent(_clamp(x, -40, _overflow_point(x)))
    half = _power_of_two(k - 1, x.dtype)
    return (k == 0).select(p, _multiply_add(half, p, half - 0.5) * 2)


def tanh(x: Reg) -> Reg:
    size = x.intrinsic("fabs")
    size = (size > 20).select(20, size)
    k, p = _split_exponent(size + size)
    scale = _power_of_two(k, x.dtype)
    grown = _multiply_add(scale, p, scale - 1)
    return (grown / (grown + 2)).intrinsic("copysign", x)


def log(x: Reg) -> Reg:
    # x = 2**k * (1 + f), with 1 + f between the square roots of one half and two.
    integer, digits = _integer_type(x), np.finfo(x.dtype).nmant
    bits = x.view(integer)
    k = (bits - int(x.dtype.type(math.sqrt(0.5)).view(integer))) >> digits
    f = (bits - (k << digits)).view(x.dtype) - 1
    # log(1 + f) = 2 atanh(s), whose first term 2 s equals f - s f.
    s = f / (f + 2)
    square, terms = s * s, 4 if x.dtype.itemsize == 4 else 10
    series = square * _polynomial(square, [2 / (2 * n + 3) for n in range(terms)])
    exponent = k.to(INT32).to(x.dtype)
    small = _multiply_add(s, series - f, exponent * _LN2_LOW) + f
    result = (x < math.inf).select(_multiply_add(exponent, _LN2_HIGH, small), x)
    return (x == 0).select(-math.inf, (x < 0).select(math.nan, result))


def log1p(x: Reg) -> Reg:
    total = x + 1
    lost_in_rounding = (x - (total - 1)) / total
    return log(total) + ((total > 0) & (total < math.inf)).select(lost_in_rounding, 0)


def sin(x: Reg) -> Reg:
    return _or_library("sin", x, _sine(x, 0))


def cos(x: Reg) -> Reg:
    return _or_library("cos", x, _sine(x, 1))


def _sine(x: Reg, quarters_ahead: int) -> Reg:
    wide, shift = x.to(np.dtype(np.float64)), 1.5 * 2.0**52
    shifted = _multiply_add(wide, 2 / math.pi, shift)
    for part in _QUARTER:
        wide = _multiply_add(shifted - shift, -part, wide)
    quarters = shifted.view(_integer_type(shifted)).to(_integer_type(x)) + quarters_ahead
    r = wide.to(x.dtype)
    degree = 10 if x.dtype.itemsize == 4 else 18
    terms = [(-1) ** (n // 2) / math.factorial(n) for n in range(degree + 1)]
    sine = _multiply_add(_polynomial(r * r, terms[3::2]), r * r * r, r)
    value = ((quarters & 1) == 0).select((r == 0).select(r, sine), _polynomial(r * r, terms[::2]))
    return ((quarters & 2) == 0).select(value, -value)


def _or_library(name: str, x: Reg, result: Reg) -> Reg:
    """Huge angles are rare, and need many more digits of pi."""
    code, is_huge = x.code, x.intrinsic("fabs") >= _LARGEST_ANGLE
    answer = code.local(x.dtype, x.lanes)
    answer.store(result)
    reduce = f"llvm.vector.reduce.or.v{x.lanes}i1"
    with code.when(code.call(reduce, BOOL, is_huge) if x.lanes > 1 else is_huge):
        answer.store(is_huge.select(x.intrinsic(name), result))
    return answer.load(x.dtype, x.lanes)


def sqrt(x: Reg) -> Reg:
    """The instruction for eight doubles is so slow that Newton's method overtakes it."""
    if x.dtype.itemsize < 8 or x.lanes < 8:
        return x.intrinsic("sqrt")
    # Halving and negating the exponent gives 1 / sqrt(x) to 4%, and each step squares the error.
    offset = int(1.5 * 2**52 * (1023 - 0.045))
    inverse = (offset - (x.view(_integer_type(x)) >> 1)).view(x.dtype)
    root, half_inverse = x * inverse, inverse * 0.5
    for _ in range(4):
        error = _multiply_add(-root, half_inverse, 0.5)
        root = _multiply_add(root, error, root)
        half_inverse = _multiply_add(half_inverse, error, half_inverse)
    root = _multiply_add(_multiply_add(-root, root, x), half_inverse, root)
    return (x < 0).select(math.nan, ((x > 0) & (x < math.inf)).select(root, x))
