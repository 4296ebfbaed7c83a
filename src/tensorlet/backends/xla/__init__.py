"""Runs a program on one of JAX's devices. Importing this imports JAX.

operations     each primitive
convolutions   products over windows, as XLA's convolutions
translation    a whole program, with its checks, writes and loops
devices        finding devices, and moving arrays
"""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from tensorlet.ir import CheckFailed, Program

from .. import settings
from ..offloading import written_states
from . import devices
from .devices import cpu, fetch, gpus, send
from .translation import Translation

COMPILER_OPTIONS: dict[str, Any] = {
    "xla_allow_excess_precision": False,
    # NaN wins in a maximum, and denormals are zero.
    "xla_cpu_enable_fast_min_max": False,
    "xla_gpu_enable_fast_min_max": False,
    "xla_gpu_ftz": True,
}
_MOST_CACHED = 256
_cache: OrderedDict[tuple[str, tuple[int, ...], Any], Any] = OrderedDict()


class Outcome(NamedTuple):
    results: list[np.ndarray]
    written: list[jax.Array]
    failure: CheckFailed | None


class Runner:
    """One program on one device. It is compiled for each set of sizes that it meets."""

    def __init__(self, program: Program, device: Any) -> None:
        self._program = program
        self._device = device
        self._text = str(program)
        self._checks = program.checks
        # The text leaves these out, so they are arguments of the code.
        self._constants = [x for x in program.instructions if x.primitive == "constant" and x.rank]
        self._sent = [send(x.attrs["array"], device) for x in self._constants]
        self._donated = written_states(program)
        self._written = [program.states[i] for i in self._donated]
        self._read = [i for i in range(len(program.states)) if i not in self._donated]

    def code_for(self, arguments: Sequence[np.ndarray]) -> Any:
        sizes = tuple(symbol.read(arguments) for symbol in self._program.symbols)
        key = self._text, sizes, self._device
        code = _cache.pop(key, None) or self._compile(sizes, arguments)
        _cache[key] = code
        if len(_cache) > _MOST_CACHED:
            _cache.popitem(last=False)
        return code

    def run(
        self, code: Any, states: Sequence[jax.Array], arguments: Sequence[np.ndarray]
    ) -> Outcome:
        """The states that the program writes are used up: the outcome has their successors."""
        donated = [states[i] for i in self._donated]
        kept = [*(states[i] for i in self._read), *self._sent, *arguments]
        with devices.in_use():
            results, written, report = code(donated, kept)
            results, (position, *details) = jax.device_get((results, report))
        failure = None
        if position >= 0:
            check = self._checks[position]
            failure = CheckFailed(check, [int(x) for x in details[: len(check.operands) - 1]])
        return Outcome([np.array(x, order="C") for x in results], written, failure)

    def _compile(self, sizes: Sequence[int], arguments: Sequence[np.ndarray]) -> Any:
        program = self._program
        count = len(program.instructions)
        settings.debug(settings.PLANS, lambda: f"compiling {count} instructions for {self._device}")
        translation = Translation(program, dict(zip(program.symbols, sizes, strict=True)))
        fixed = [*(program.states[i] for i in self._read), *self._constants]

        def session_run(donated: list[jax.Array], kept: list[jax.Array]) -> Any:
            sources = [*self._written, *fixed, *program.arguments]
            given = dict(zip(sources, [*donated, *kept], strict=True))
            results, writes, report = translation.run(given)
            return results, [writes[x] for x in self._written], report

        place = jax.sharding.make_single_device_sharding(self._device)
        groups: list[list[Any]] = [[*self._written], [*fixed, *arguments]]
        kinds = [
            [jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=place) for x in group]
            for group in groups
        ]
        # An unused state is kept, so that its memory can hold its successor.
        function = jax.jit(session_run, donate_argnums=0, keep_unused=True, out_shardings=place)
        with devices.in_use():
            with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
                lowered = function.lower(*kinds)
            settings.debug(settings.LLVM_IR, lambda: f"StableHLO\n{lowered.as_text()}")
            return lowered.compile(COMPILER_OPTIONS)
