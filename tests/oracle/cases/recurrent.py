import numpy as np
from oracle.cases.layers import load_by_name, model
from oracle.table import Scenario, numbers

X, LENGTHS = numbers(2, 4, 3), [4, 2]
IDS = np.array([[0, 2, 1], [3, 3, 4]], "int32")


def cell(name, make, **options):
    return model(
        name,
        lambda tf: tf.nn.dynamic_rnn(
            make(tf.contrib.rnn), tf.constant(X), dtype=tf.float32, **options
        ),
    )


def steps(tf, x=X):
    return tf.unstack(tf.constant(x), axis=1)


def pair(tf):
    return tf.contrib.rnn.GRUCell(2), tf.contrib.rnn.BasicLSTMCell(2)


def own_cell(tf):
    class Leaky(tf.nn.rnn_cell.RNNCell):
        state_size = output_size = 3

        def __call__(self, inputs, state, scope=None):
            state = state * tf.get_variable("leak", []) + inputs
            return state, state

    return tf.nn.dynamic_rnn(
        Leaky(), tf.constant(X), dtype=tf.float32, time_major=True, scope="own"
    )


def raw(tf):
    gru, rows = tf.contrib.rnn.GRUCell(2), tf.constant(X.swapaxes(0, 1))

    def advance(time, output, state, extra):
        state = gru.zero_state(2, tf.float32) if output is None else state
        return time >= tf.constant(LENGTHS), rows[tf.minimum(time, 3)], state, output, None

    array, state, _ = tf.nn.raw_rnn(gru, advance)
    return tf.reshape(array.stack(), [4, 2, 2]), state


def legacy(name, **options):
    def build(tf):
        seq2seq, ids = tf.contrib.legacy_seq2seq, steps(tf, IDS)
        outputs, state = getattr(seq2seq, name)(
            ids, ids, tf.contrib.rnn.GRUCell(2), 5, 5, 3, **options
        )
        loss = seq2seq.sequence_loss(outputs, ids, steps(tf, abs(X[..., 0]))[:3])
        return tf.reshape(outputs, [3, 2, 5]), tf.reshape(state, [2, 2]), tf.reshape(loss, [])

    return model("_".join([name, *options]), build)


def decoded(name, attention=None, is_greedy=False, **options):
    def build(tf):
        seq2seq, cell = tf.contrib.seq2seq, tf.contrib.rnn.LSTMCell(2)
        if attention:
            cell = seq2seq.AttentionWrapper(
                cell, getattr(seq2seq, attention)(2, tf.constant(X), LENGTHS, **options), 3, True
            )
        table = tf.get_variable("table", [5, 3])
        helper = (
            seq2seq.GreedyEmbeddingHelper(table, [0, 1], 4)
            if is_greedy
            else seq2seq.TrainingHelper(tf.gather(table, IDS), [3, 2])
        )
        decoder = seq2seq.BasicDecoder(
            cell, helper, cell.zero_state(2, tf.float32), tf.layers.Dense(5)
        )
        outputs, state, lengths = seq2seq.dynamic_decode(
            decoder, impute_finished=True, maximum_iterations=3
        )
        results = [
            outputs.rnn_output,
            outputs.sample_id,
            lengths,
            state.alignment_history.stack() if attention else state.h,
        ]
        if not is_greedy:
            results.append(
                seq2seq.sequence_loss(
                    outputs.rnn_output, tf.constant(IDS), tf.constant(abs(X[:, :3, 0]))
                )
            )
        return [tf.placeholder_with_default(x, None) for x in results]

    return model(name, build)


def seeded(tf):
    """With only a graph seed, each initial value depends on the count of the nodes before it."""
    tf.set_random_seed(3)
    rnn, x = tf.nn.rnn_cell, tf.placeholder(tf.float32, [None, 4, 3])
    lengths, lstm = tf.placeholder(tf.int32, [None]), rnn.BasicLSTMCell(2)
    stack = rnn.MultiRNNCell([rnn.GRUCell(2), rnn.LSTMCell(3), rnn.BasicRNNCell(2)])
    tf.nn.dynamic_rnn(stack, x, lengths, dtype=tf.float32, scope="a")
    tf.nn.dynamic_rnn(lstm, tf.constant(X), initial_state=lstm.zero_state(2, tf.float32))
    tf.nn.dynamic_rnn(rnn.GRUCell(2), x, dtype=tf.float32, time_major=True, scope="b")
    tf.nn.bidirectional_dynamic_rnn(rnn.GRUCell(2), rnn.GRUCell(2), x, lengths, dtype=tf.float32)
    tf.nn.static_rnn(rnn.BasicLSTMCell(2), tf.unstack(x, axis=1), dtype=tf.float32, scope="c")
    tf.layers.dense(x, 2)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session.run(tf.global_variables())


def run_loaded(tf, fetches):
    session = tf.Session()
    load_by_name(tf, session)
    return session.run(fetches), [v.name for v in tf.global_variables()]


def beam_search(tf):
    seq2seq, table, results = tf.contrib.seq2seq, tf.get_variable("table", [5, 3]) * 4, []
    for end in range(3):
        attention = seq2seq.LuongAttention(2, seq2seq.tile_batch(tf.constant(X), 3))
        cell = seq2seq.AttentionWrapper(tf.contrib.rnn.LSTMCell(2), attention)
        first = cell.zero_state(6, tf.float32)
        decoder = seq2seq.BeamSearchDecoder(
            cell, table, [3, 4], end, first, 3, tf.layers.Dense(5), end / 2
        )
        results.append(seq2seq.dynamic_decode(decoder, maximum_iterations=5))
    return run_loaded(tf, tf.contrib.framework.nest.flatten(results))


def other_helpers(tf):
    seq2seq, x, table = tf.contrib.seq2seq, tf.constant(X), tf.get_variable("table", [3, 3])
    is_done = tf.constant([False, False])
    helpers = [
        seq2seq.ScheduledEmbeddingTrainingHelper(x, LENGTHS, table, 0.5, seed=1, scheduling_seed=2),
        seq2seq.InferenceHelper(tf.sin, [3], tf.float32, x[:, 0], lambda y: y[:, 0] > 0),
        seq2seq.CustomHelper(
            lambda: (is_done, x[:, 0]),
            lambda time, outputs, state: tf.fill([2], time),
            lambda time, outputs, state, sample_ids: (sample_ids > 1, outputs, state),
        ),
    ]
    decoders = [seq2seq.BasicDecoder(tf.contrib.rnn.GRUCell(3), h, x[:, 1]) for h in helpers]
    return run_loaded(tf, [seq2seq.dynamic_decode(d, maximum_iterations=4) for d in decoders])


def crf(tf):
    crf, x, lengths = tf.contrib.crf, tf.constant(X), tf.constant(LENGTHS)
    tags = tf.constant([[0, 2, 1, 1], [2, 1, 0, 0]])
    likelihood, transitions = crf.crf_log_likelihood(x, tags, lengths)
    grads = [tf.convert_to_tensor(g) for g in tf.gradients(likelihood, [x, transitions])]
    path, score = crf.viterbi_decode(X[0], numbers(3, 3))
    fetches = likelihood, grads, crf.crf_decode(x, transitions, lengths)
    return run_loaded(tf, fetches), list(map(int, path)), score


def conv_lstm(tf):
    conv = tf.contrib.rnn.Conv2DLSTMCell(
        input_shape=[3, 4, 1], output_channels=2, kernel_shape=[2, 3]
    )
    return tf.nn.dynamic_rnn(conv, tf.constant(numbers(2, 2, 3, 4, 1)), dtype=tf.float32)


def decoder_outputs(tf):
    seq2seq, x = tf.contrib.seq2seq, tf.constant(X)
    helper, gru = seq2seq.TrainingHelper(x, LENGTHS), tf.contrib.rnn.GRUCell(3)
    decoders = [seq2seq.BasicDecoder(gru, helper, x[:, 0], f) for f in (None, tf.layers.Dense(5))]
    return [[*map(str, d.output_size), *(t.name for t in d.output_dtype)] for d in decoders]


CASES = [
    model("conv_lstm", conv_lstm),
    Scenario(decoder_outputs),
    cell(
        "attention_cell",
        lambda rnn: rnn.AttentionCellWrapper(rnn.BasicLSTMCell(2), 3, attn_vec_size=4),
    ),
    Scenario(beam_search, tolerance=1e-5),
    Scenario(other_helpers, tolerance=1e-5),
    Scenario(crf, tolerance=1e-5),
    Scenario(seeded),
    cell("basic_rnn", lambda rnn: rnn.BasicRNNCell(2)),
    cell("gru", lambda rnn: rnn.GRUCell(2), sequence_length=LENGTHS),
    cell("basic_lstm", lambda rnn: rnn.BasicLSTMCell(2)),
    cell("lstm_with_one_state", lambda rnn: rnn.BasicLSTMCell(2, state_is_tuple=False)),
    cell("lstm", lambda rnn: rnn.LSTMCell(3, True, 0.5, num_proj=2), sequence_length=LENGTHS),
    cell("lstm_block", lambda rnn: rnn.LSTMBlockCell(2)),
    cell("layer_norm_lstm", lambda rnn: rnn.LayerNormBasicLSTMCell(3)),
    cell(
        "stacked",
        lambda rnn: rnn.MultiRNNCell([rnn.LSTMCell(2), rnn.ResidualWrapper(rnn.GRUCell(2))]),
    ),
    cell("one_cell_twice", lambda rnn: rnn.MultiRNNCell([rnn.BasicLSTMCell(3)] * 2)),
    cell(
        "projected",
        lambda rnn: rnn.OutputProjectionWrapper(rnn.InputProjectionWrapper(rnn.GRUCell(2), 4), 3),
    ),
    cell(
        "dropout",
        lambda rnn: rnn.DropoutWrapper(rnn.LSTMCell(4), 0.8, 0.7, 0.6, seed=1),
        parallel_iterations=1,
    ),
    cell(
        "variational",
        lambda rnn: rnn.DropoutWrapper(rnn.GRUCell(4), 0.8, 0.7, 0.6, True, 3, "float32", 1),
    ),
    model("own_cell", own_cell),
    model(
        "static",
        lambda tf: tf.nn.static_rnn(
            pair(tf)[1], steps(tf), dtype=tf.float32, sequence_length=LENGTHS
        ),
    ),
    model(
        "static_bidirectional",
        lambda tf: tf.nn.static_bidirectional_rnn(*pair(tf), steps(tf), dtype=tf.float32),
    ),
    model(
        "bidirectional",
        lambda tf: tf.nn.bidirectional_dynamic_rnn(
            *pair(tf), tf.constant(X), LENGTHS, dtype=tf.float32
        ),
    ),
    model(
        "stack_bidirectional",
        lambda tf: tf.contrib.rnn.stack_bidirectional_dynamic_rnn(
            list(pair(tf)), list(pair(tf)), tf.constant(X), dtype=tf.float32
        ),
    ),
    model("raw", raw),
    model(
        "rnn_decoder",
        lambda tf: tf.contrib.legacy_seq2seq.basic_rnn_seq2seq(steps(tf), steps(tf), pair(tf)[0]),
    ),
    legacy("embedding_rnn_seq2seq"),
    legacy("embedding_rnn_seq2seq", feed_previous=True),
    legacy("embedding_attention_seq2seq", num_heads=2),
    decoded("teacher_forcing"),
    decoded("greedy", is_greedy=True),
    decoded("luong", "LuongAttention", scale=True),
    decoded("bahdanau", "BahdanauAttention", normalize=True),
]
