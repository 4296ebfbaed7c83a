"""A stretch of a plan that runs as one program, with a variant for each kind of argument seen."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, Protocol

import numpy as np

from tensorlet import ir
from tensorlet.backends import locks, settings
from tensorlet.ops import waiting

from .lowering import Lowered, Lowering, MustCut
from .nodes import Key, Node, Version
from .placement import Placement
from .store import Store
from .variant import Variant, no_code

_MOST_VARIANTS = 32


class Step(Protocol):
    def run(self, values: dict[Key, np.ndarray]) -> None:
        """Adds its results to `values`."""


class Context(NamedTuple):
    """What the steps of one plan share."""

    fed: set[Key]
    store: Store
    backend: str | None
    # Makes the step that runs a loop trip by trip, given its node, arguments and results.
    stepped: Callable[[Node, Sequence[Key], Sequence[Key]], Step]


class _Generation:
    """The variants that were made since a variable last got new memory."""

    def __init__(self) -> None:
        self.variants: list[Variant] = []
        # An array, so that native code can look at it once it has the write lock.
        self.is_current = np.array(True)

    def variant_for(self, arrays: Sequence[np.ndarray]) -> Variant | None:
        for variant in self.variants:
            if variant.lowered.program.accepts(arrays):
                return variant
        return None


class Segment:
    def __init__(
        self,
        nodes: Sequence[Node],
        arguments: Sequence[Key],
        results: Sequence[Key],
        context: Context,
    ) -> None:
        """A variable that is not among `arguments` is read from the store."""
        self.nodes = nodes
        self.arguments = arguments
        self.results = results
        # The native code that ran last: it takes the arguments, and returns the results and None.
        self.native: Callable[..., Any] = no_code
        self._context = context
        self._store = context.store
        self._generation = _Generation()
        self._varying: set[ir.Symbol] = set()
        self._halves: list[Step] = []
        self._is_withdrawn = False

    def __str__(self) -> str:
        return "program of " + (", ".join(node.op.name for node in self.nodes) or "reads")

    def forget(self) -> None:
        self.native = no_code
        # In this order, so that a run which finds its generation over never gets it again.
        last, self._generation = self._generation, _Generation()
        last.is_current[...] = False

    def _withdraw(self) -> None:
        """An accelerator has a part in this segment, so no run may go straight to native code."""
        self._is_withdrawn = True
        self.native = no_code

    def _prefer(self, variant: Variant) -> None:
        is_known = variant in self._generation.variants
        if is_known and variant.native is not no_code and not self._is_withdrawn:
            self.native = variant.native

    def run(self, values: dict[Key, np.ndarray]) -> None:
        arrays = [values[key] for key in self.arguments]
        results = self.native(*arrays)
        if results is NotImplemented:
            results = self._run_variant(arrays)
        if results is None:
            for half in self._halves:
                half.run(values)
        else:
            values.update(zip(self.results, map(np.asarray, results), strict=False))

    def _run_variant(self, arrays: Sequence[np.ndarray]) -> list[Any] | None:
        """None once the segment has been cut in two."""
        generation = self._generation
        variant = self._variant(arrays, generation)
        if variant is None:
            return None
        call = variant.prepare(arrays)
        with variant.lock or nullcontext():
            if variant.lock and not generation.is_current:
                # Another thread has resized a variable meanwhile, and both updates must count.
                return self._run_variant(arrays)
            results = call(arrays)
            for variable, array in variant.lowered.replaced.items():
                self._store.adopt(variable, array)
        self._prefer(variant)
        return results

    def other_native(self, *arguments: Any) -> Any:
        """Tries the native code of every variant on arguments that are not yet arrays."""
        for variant in self._generation.variants:
            if variant.native is not self.native and not self._is_withdrawn:
                results = variant.native(*arguments)
                if results is not NotImplemented:
                    self._prefer(variant)
                    return results
        return NotImplemented

    def _variant(self, arrays: Sequence[np.ndarray], generation: _Generation) -> Variant | None:
        if self._halves:
            return None
        if variant := generation.variant_for(arrays):
            return variant
        with waiting.off_the_clock():
            return self._new_variant(arrays, generation)

    def _new_variant(self, arrays: Sequence[np.ndarray], generation: _Generation) -> Variant | None:
        variants = generation.variants
        arguments = dict(zip(self.arguments, arrays, strict=True))
        with locks.preparing:
            # Threads that start together all come here, and the first does the work.
            if variant := generation.variant_for(arrays):
                return variant
            for variant in variants:
                self._varying.update(_changed(variant.lowered, arrays))
            try:
                lowering = Lowering(self._store, self, self._varying)
                lowered = lowering.lower(self.nodes, arguments, self.results, self._context.fed)
            except MustCut as cut:
                self._halves = self._halves or self._cut(cut.position)
                return None
        shapes = [array.shape for array in arrays]
        settings.debug(settings.PLANS, lambda: f"variant {len(variants) + 1} for shapes {shapes}")
        settings.debug(settings.IR, lambda: f"IR\n{lowered.program}")
        placement = None
        if residence := self._store.residence:
            placement = Placement(lowered, residence, self._withdraw, len(variants))
        backend = self._context.backend
        variant = Variant(lowered, self._store, backend, placement, generation.is_current)
        if not lowered.replaced:
            variants[:] = [*variants[1 - _MOST_VARIANTS :], variant]
        return variant

    def _cut(self, position: int) -> list[Step]:
        """A loop that no cut before it can help is run trip by trip."""
        needy = self.nodes[position]
        is_stepped = position == 0 and needy.trip is not None
        first, second = self.nodes[: position + is_stepped], self.nodes[position + is_stepped :]
        made = {key for node in first for key in node.outputs if isinstance(key, Version)}
        passed: set[Key] = {key for node in first for key in node.outputs if key not in made}
        passed.update(key for node in first for key in node.overwritten)
        if not needy.trip:
            changed = needy.overwritten
            passed.update(x for x in needy.reads if isinstance(x, Version) and x not in changed)
        passed.difference_update(self.arguments)
        needed = dict.fromkeys(key for node in second for key in node.reads if key in passed)
        if not first and not needed:
            raise AssertionError(f"{needy.op.type} asks for a value that it computes itself")
        early = [key for key in self.results if key in passed or key in made]
        late = [key for key in self.results if key not in early]
        early = list(dict.fromkeys([*early, *needed]))
        settings.debug(settings.PLANS, lambda: f"cut at {needy.op.name}")
        context = self._context
        rest = Segment(second, [*self.arguments, *needed], late, context)
        if is_stepped:
            return [context.stepped(needy, self.arguments, early), rest]
        return [Segment(first, self.arguments, early, context), rest]


def _changed(lowered: Lowered, arrays: Sequence[np.ndarray]) -> list[ir.Symbol]:
    """The sizes that `lowered` was made for and that differ in `arrays`."""
    arguments = lowered.program.arguments
    if any(argument.rank != x.ndim for argument, x in zip(arguments, arrays, strict=True)):
        return []
    return [
        symbol
        for symbol, value in lowered.seen.items()
        if (not symbol.is_element or symbol.position < arrays[symbol.argument].size)
        and symbol.read(arrays) != value
    ]
