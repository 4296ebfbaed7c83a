"""Decoders, and the helpers that choose their next inputs."""

from typing import Any, NamedTuple

from tensorlet import tf
from tensorlet.graph import nest
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.control import composites
from tensorlet.ops.control.loops import run_steps

from ...nn.recurrence import swapped, unless_done


def embedder(embedding: Any) -> Any:
    return embedding if callable(embedding) else lambda ids: tf.nn.embedding_lookup(embedding, ids)


class Helper:
    """Programs subclass it, with `batch_size`, `initialize`, `sample` and `next_inputs`."""

    sample_ids_dtype = tf.int32
    sample_ids_shape = tf.TensorShape([])

    def sample(self, time: Tensor, outputs: Tensor, state: Any, name: str | None = None) -> Tensor:
        return tf.argmax(outputs, -1, output_type=tf.int32)


class TrainingHelper(Helper):
    def __init__(
        self, inputs: Any, sequence_length: Any, time_major: bool = False, name: str | None = None
    ) -> None:
        self.inputs = inputs
        self.sequence_length = tf.convert_to_tensor(sequence_length, name="sequence_length")
        self.batch_size = tf.size(self.sequence_length)
        self._steps = nest.map_structure(tf.convert_to_tensor if time_major else swapped, inputs)

    def _at(self, time: Any) -> tuple[Tensor, Any]:
        """Once all rows have ended, the input is never used."""
        is_done = tf.cast(time, self.sequence_length.dtype) >= self.sequence_length
        place = tf.where(tf.reduce_all(is_done), 0, time)
        return is_done, nest.map_structure(lambda x: tf.gather(x, place), self._steps)

    def initialize(self, name: str | None = None) -> tuple[Tensor, Any]:
        return self._at(0)

    def next_inputs(
        self,
        time: Tensor,
        outputs: Tensor,
        state: Any,
        sample_ids: Any = None,
        name: str | None = None,
    ) -> tuple[Tensor, Any, Any]:
        return *self._at(time + 1), state


class ScheduledEmbeddingTrainingHelper(TrainingHelper):
    """A row's id is -1 where its next input is the true one."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        embedding: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        scheduling_seed: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(inputs, sequence_length, time_major)
        self._embed = embedder(embedding)
        self._probability = sampling_probability
        self._seed, self._scheduling_seed = seed, scheduling_seed

    def sample(self, time: Tensor, outputs: Tensor, state: Any, name: str | None = None) -> Tensor:
        draws = tf.random_uniform([self.batch_size], seed=self._scheduling_seed)
        ids = tf.multinomial(outputs, 1, self._seed, output_dtype=tf.int32)[:, 0]
        return tf.where_v2(draws < self._probability, ids, -1)

    def next_inputs(
        self,
        time: Tensor,
        outputs: Tensor,
        state: Any,
        sample_ids: Any = None,
        name: str | None = None,
    ) -> tuple[Tensor, Any, Any]:
        is_done, given = self._at(time + 1)
        inputs = tf.where(sample_ids < 0, given, self._embed(tf.maximum(sample_ids, 0)))
        inputs.set_shape(given.shape)
        return is_done, inputs, state


class CustomHelper(Helper):
    def __init__(
        self,
        initialize_fn: Any,
        sample_fn: Any,
        next_inputs_fn: Any,
        sample_ids_shape: Any = None,
        sample_ids_dtype: Any = None,
    ) -> None:
        self._initialize = initialize_fn
        self._sample = sample_fn
        self._next_inputs = next_inputs_fn
        self.sample_ids_shape = tf.TensorShape(sample_ids_shape or [])
        self.sample_ids_dtype = sample_ids_dtype or tf.int32

    def initialize(self, name: str | None = None) -> tuple[Tensor, Any]:
        is_done, inputs = self._initialize()
        self.batch_size = tf.size(is_done)
        return is_done, inputs

    def sample(self, time: Tensor, outputs: Tensor, state: Any, name: str | None = None) -> Tensor:
        return self._sample(time=time, outputs=outputs, state=state)

    def next_inputs(
        self, time: Tensor, outputs: Tensor, state: Any, sample_ids: Tensor, name: str | None = None
    ) -> tuple[Tensor, Any, Any]:
        return self._next_inputs(time=time, outputs=outputs, state=state, sample_ids=sample_ids)


class InferenceHelper(Helper):
    def __init__(
        self,
        sample_fn: Any,
        sample_shape: Any,
        sample_dtype: Any,
        start_inputs: Any,
        end_fn: Any,
        next_inputs_fn: Any = None,
    ) -> None:
        self._sample = sample_fn
        self._ends = end_fn
        self._next_inputs = next_inputs_fn or tf.identity
        self.sample_ids_shape = tf.TensorShape(sample_shape)
        self.sample_ids_dtype = sample_dtype
        self._start_inputs = start_inputs
        self.batch_size = tf.shape(start_inputs)[0]

    def initialize(self, name: str | None = None) -> tuple[Tensor, Any]:
        return tf.zeros([self.batch_size], tf.bool), self._start_inputs

    def sample(self, time: Tensor, outputs: Tensor, state: Any, name: str | None = None) -> Tensor:
        return self._sample(outputs)

    def next_inputs(
        self, time: Tensor, outputs: Tensor, state: Any, sample_ids: Tensor, name: str | None = None
    ) -> tuple[Tensor, Any, Any]:
        return self._ends(sample_ids), self._next_inputs(sample_ids), state


class GreedyEmbeddingHelper(Helper):
    def __init__(self, embedding: Any, start_tokens: Any, end_token: Any) -> None:
        self._embed = embedder(embedding)
        self._start_tokens, self._end_token = (
            tf.convert_to_tensor(x, tf.int32) for x in (start_tokens, end_token)
        )
        self.batch_size = tf.size(self._start_tokens)

    def initialize(self, name: str | None = None) -> tuple[Tensor, Any]:
        return tf.zeros_like(self._start_tokens, tf.bool), self._embed(self._start_tokens)

    def next_inputs(
        self, time: Tensor, outputs: Tensor, state: Any, sample_ids: Tensor, name: str | None = None
    ) -> tuple[Tensor, Any, Any]:
        return tf.equal(sample_ids, self._end_token), self._embed(sample_ids), state


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    def __init__(
        self,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        softmax_temperature: Any = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._temperature = softmax_temperature
        self._seed = seed

    def sample(self, time: Tensor, outputs: Tensor, state: Any, name: str | None = None) -> Tensor:
        logits = outputs if self._temperature is None else outputs / self._temperature
        return tf.multinomial(logits, 1, self._seed, output_dtype=tf.int32)[:, 0]


class BasicDecoderOutput(NamedTuple):
    rnn_output: Any
    sample_id: Any


class Decoder:
    """Programs subclass it, with `initialize` and `step`."""

    tracks_own_finished = False

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        return outputs, final_state


class BasicDecoder(Decoder):
    def __init__(
        self, cell: Any, helper: Any, initial_state: Any, output_layer: Any = None
    ) -> None:
        self._cell = cell
        self._helper = helper
        self._initial_state = initial_state
        self._output_layer = output_layer

    @property
    def batch_size(self) -> Tensor:
        return self._helper.batch_size

    @property
    def output_size(self) -> BasicDecoderOutput:
        size = self._cell.output_size
        if self._output_layer is not None:
            size = self._output_layer.compute_output_shape(
                tf.TensorShape([None]).concatenate(size)
            )[1:]
        return BasicDecoderOutput(size, self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> BasicDecoderOutput:
        dtype = nest.flatten(self._initial_state)[0].dtype
        return BasicDecoderOutput(dtype, self._helper.sample_ids_dtype)

    def initialize(self, name: str | None = None) -> tuple[Tensor, Any, Any]:
        return *self._helper.initialize(), self._initial_state

    def step(
        self, time: Tensor, inputs: Any, state: Any, name: str | None = None
    ) -> tuple[Any, Any, Any, Tensor]:
        outputs, state = self._cell(inputs, state)
        outputs = outputs if self._output_layer is None else self._output_layer(outputs)
        ids = self._helper.sample(time=time, outputs=outputs, state=state)
        is_done, inputs, state = self._helper.next_inputs(
            time=time, outputs=outputs, state=state, sample_ids=ids
        )
        return BasicDecoderOutput(outputs, ids), state, inputs, is_done


def dynamic_decode(
    decoder: Any,
    output_time_major: bool = False,
    impute_finished: bool = False,
    maximum_iterations: Any = None,
    parallel_iterations: int = 32,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, Any, Tensor]:
    with tf.variable_scope(scope, "decoder"):
        is_done, inputs, state = decoder.initialize()
        firsts = [is_done, tf.zeros_like(is_done, tf.int32), inputs, state]
        returned: list[Any] = []  # the decoder's outputs, for their structure

        def step(time: Tensor, carried: list[Tensor], rows: Any) -> tuple[Any, Any]:
            was_done, lengths, inputs, state = composites.rebuilt(firsts, carried)
            outputs, new_state, inputs, is_done = decoder.step(time, inputs, state)
            if impute_finished:
                outputs = unless_done(was_done, None, outputs)
                new_state = unless_done(was_done, state, new_state)
            lengths = tf.where(was_done, lengths, tf.fill(tf.shape(lengths), time + 1))
            returned.append(outputs)
            is_done = is_done if decoder.tracks_own_finished else is_done | was_done
            return composites.flatten([is_done, lengths, inputs, new_state]), nest.flatten(outputs)

        steps = run_steps(
            step,
            composites.flatten(firsts),
            limit=maximum_iterations,
            proceed=lambda x: ~tf.reduce_all(x[0]),
        )
        _, lengths, _, state = composites.rebuilt(firsts, steps.carried)
        outputs = nest.pack_sequence_as(returned[0], steps.stacked)
        outputs, state = decoder.finalize(outputs, state, lengths)
        if not output_time_major:
            outputs = nest.map_structure(swapped, outputs)
        return outputs, state, lengths
