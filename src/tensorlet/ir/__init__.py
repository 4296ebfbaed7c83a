"""The intermediate representation between graph ops and back ends. It knows no TensorFlow.

Inside `Trace.active()`, these functions and the operators of `Value` append to the trace.
"""

from .arrays import (
    check,
    check_indices,
    concat,
    contract,
    full,
    gather,
    iota,
    matmul,
    reduce,
    scatter,
    slice,
    transpose,
    update,
    vector,
    windows,
    write,
    zeros,
)
from .dims import Dim, Shape, Size, Symbol, example, examples, product
from .functions import (
    bitcast,
    cos,
    equal,
    exp,
    expm1,
    floor,
    log,
    log1p,
    maximum,
    minimum,
    power,
    remainder,
    round_to_even,
    select,
    sin,
    sqrt,
    tanh,
)
from .known import NotKnown, known_array, known_element, known_sizes
from .loops import loop, proceed_if
from .primitives import reduction_start
from .program import CheckFailed, Instruction, Loop, Program
from .trace import Trace
from .values import (
    InvalidOperands,
    Value,
    argument,
    broadcast,
    broadcast_shapes,
    cast,
    constant,
    reshape,
    scalar_of,
    state,
)
