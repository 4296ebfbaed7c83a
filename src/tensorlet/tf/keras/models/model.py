"""`Model`: trains, tests and predicts over whole data sets.

Batches are made in the calling thread, so the arguments about queues and workers change nothing.
"""

import itertools
from typing import Any

from . import loops
from .batches import Arrays, Repeats, Stream, evaluated, has_tensors, is_stream
from .stepping import Stepping, unlisted


class Model(Stepping):
    stop_training = False
    history: Any = None

    def _cut(self, arrays: list[Any], batch_size: Any, steps: Any, shuffle: Any = False) -> Any:
        if steps is not None and batch_size is None:
            return Repeats(arrays, steps)
        fixed = self.inputs[0].shape[0].value
        if fixed and batch_size and fixed != batch_size:
            raise ValueError(f"The model's batch size is {fixed}, not {batch_size}.")
        batches = Arrays(arrays, batch_size or fixed or 32, shuffle)
        if steps is None:
            return batches
        endless = (batch for _ in itertools.count() for _, batch in batches)
        return Stream(endless, steps, list)

    def _is_fed_tensors(self, parts: Any) -> bool:
        # A model that reads its own tensors would do so in another run, out of step with these.
        reads_tensors = self.inputs is not None and len(self._fed()) < len(self.inputs)
        return not reads_tensors and has_tensors(parts)

    def _labelled(
        self,
        parts: Any,
        batch_size: Any,
        steps: Any,
        class_weight: Any = None,
        shuffle: Any = False,
    ) -> Any:
        """Batches of `parts`: the inputs, and perhaps the targets and the samples' weights."""
        if self._is_fed_tensors(parts):
            parts = [evaluated(tuple(parts), steps)]
        if not is_stream(parts[0]):
            arrays = self._arrays(*parts, class_weight=class_weight)
            return self._cut(arrays, batch_size, steps, shuffle)
        if any(part is not None for part in parts[1:]):
            raise ValueError("A data set or generator must itself give the targets and weights.")

        def prepare(item: Any) -> list[Any]:
            item = item if isinstance(item, tuple | list) else [item]
            return self._arrays(*item, class_weight=class_weight)

        return Stream(parts[0], steps, prepare, shuffle)

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: int = 1,
        callbacks: Any = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: Any = True,
        class_weight: Any = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_freq: Any = 1,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
        nb_epoch: int | None = None,
    ) -> Any:
        held_out = None
        if validation_split and validation_data is None:
            if is_stream(x):
                raise ValueError("`validation_split` needs arrays, not a data set or generator.")
            arrays = self._arrays(x, y, sample_weight, class_weight=class_weight)
            cut = int(len(arrays[0]) * (1 - validation_split))
            first = [None if array is None else array[:cut] for array in arrays]
            rest = [None if array is None else array[cut:] for array in arrays]
            data = self._cut(first, batch_size, steps_per_epoch, shuffle)
            held_out = self._cut(rest, batch_size, validation_steps)
        else:
            parts = x, y, sample_weight
            data = self._labelled(parts, batch_size, steps_per_epoch, class_weight, shuffle)
        if validation_data is not None:
            given = [validation_data] if is_stream(validation_data) else validation_data
            has_steps = is_stream(given[0]) or has_tensors(given)
            held_out = self._labelled(given, batch_size, validation_steps if has_steps else None)
        if isinstance(held_out, Arrays):
            # As in TensorFlow, whatever `shuffle` is: the order of later epochs depends on it.
            held_out.shuffle = True
        elif isinstance(held_out, Stream):
            held_out.rewinds = True
        span = range(initial_epoch, epochs if nb_epoch is None else nb_epoch)
        return loops.train(self, data, held_out, span, validation_freq, callbacks, verbose)

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: int = 1,
        sample_weight: Any = None,
        steps: int | None = None,
        callbacks: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
    ) -> Any:
        data = self._labelled((x, y, sample_weight), batch_size, steps)
        return unlisted(loops.test(self, data, callbacks, verbose))

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: int = 0,
        steps: int | None = None,
        callbacks: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
    ) -> Any:
        def prepare(item: Any) -> list[Any]:
            return self._input_arrays(item[0] if isinstance(item, tuple) else item)

        if self._is_fed_tensors([x]):
            x = evaluated((x,), steps)
        if is_stream(x):
            data = Stream(x, steps, prepare)
        else:
            data = self._cut(self._input_arrays(x), batch_size, steps)
        return unlisted(loops.predict(self, data, callbacks, verbose))

    def fit_generator(
        self,
        generator: Any,
        steps_per_epoch: int | None = None,
        epochs: int = 1,
        verbose: int = 1,
        callbacks: Any = None,
        validation_data: Any = None,
        validation_steps: int | None = None,
        **options: Any,
    ) -> Any:
        options |= {"steps_per_epoch": steps_per_epoch, "validation_steps": validation_steps}
        return self.fit(
            generator, None, None, epochs, verbose, callbacks, 0, validation_data, **options
        )

    def evaluate_generator(self, generator: Any, steps: Any = None, **options: Any) -> Any:
        options.setdefault("verbose", 0)
        return self.evaluate(generator, steps=steps, **options)

    def predict_generator(self, generator: Any, steps: Any = None, **options: Any) -> Any:
        return self.predict(generator, steps=steps, **options)
