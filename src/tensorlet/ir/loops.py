"""Loops whose carried values keep their shapes.

A body is traced like any other code. What then turns out not to depend on the trip stays outside.
"""

from collections.abc import Callable, Sequence

from .dims import Shape, Size
from .program import Carried, Loop, Row
from .trace import current_trace
from .values import BOOL, INT64, InvalidOperands, Value, emit, reshape

Step = Callable[[Value, list[Value], list[Value]], tuple[Sequence[Value], Sequence[Value]]]


def loop(
    step: Step,
    trips: Size | None,
    initial: Sequence[Value],
    stacks: Sequence[Value] = (),
    reverse: bool = False,
) -> tuple[list[Value], list[Value]]:
    """Repeats `carried, emitted = step(index, carried, rows)`, with row `index` of `stacks`.

    Returns the last carried values, and a stack of each emitted one. A step that calls `proceed_if`
    can end the loop early, and so must emit nothing.
    """
    trace = current_trace()
    if any(x.rank == 0 or trips is None or x.shape[0] < trips for x in stacks):
        raise InvalidOperands("A loop has more trips than its input has rows")
    index = Value("parameter", (), INT64, (), {}, None)
    states = [_like(x, "state", x.shape) for x in initial]
    rows = [_like(x, "parameter", x.shape[1:]) for x in stacks]
    with trace.body([index, *states, *rows]) as instructions:
        following, emitted = step(index, states, rows)
        if any(x.shape != state.shape for x, state in zip(following, states, strict=True)):
            raise InvalidOperands("A carried value changes its shape")
        following = [reshape(x, state.shape) for x, state in zip(following, states, strict=True)]
    instruction = Value("loop", (), BOOL, (), {}, None)
    lasts = [_like(x, "output", x.shape, instruction) for x in states]
    stacked = [_like(x, "output", (trips or 0, *x.shape), instruction) for x in emitted]
    traced = Loop(
        trips,
        reverse,
        index,
        list(map(Carried, states, initial, following, lasts)),
        list(map(Row, rows, stacks)),
        list(map(Row, emitted, stacked)),
        instructions,
    )
    if emitted and (trips is None or traced.exit is not None):
        raise InvalidOperands("A loop that emits values must know its number of trips")
    instruction.attrs["traced"] = traced
    instruction.operands = traced.operands
    trace.append(instruction, *lasts, *stacked)
    return lasts, stacked


def proceed_if(condition: Value) -> None:
    """Ends the innermost loop unless the scalar `condition` holds. This trip then has no effect."""
    emit("check", [condition], BOOL, (), explain=str, exits=True)


def _like(x: Value, primitive: str, shape: Shape, *operands: Value) -> Value:
    return Value(primitive, operands, x.dtype, shape, {}, None)
