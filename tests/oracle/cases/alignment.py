import numpy as np
from oracle.table import Scenario, numbers, outcome

LOGITS, LENGTHS = numbers(6, 3, 4) * 2, [6, 4, 5]
PLACES = [[0, 0], [0, 1], [0, 2], [1, 0], [2, 0], [2, 1]]


def loss(tf, values=(1, 1, 2, 0, 2, 0), lengths=LENGTHS, **options):
    x = tf.placeholder(tf.float32, [None, None, 4])
    result = tf.nn.ctc_loss(tf.SparseTensor(PLACES, values, [3, 3]), x, lengths, **options)
    return tf.Session().run([result, tf.gradients(result, x)], {x: LOGITS})


def hard_losses(tf):
    return [
        outcome(lambda: loss(tf, lengths=[2, 4, 5])),
        outcome(lambda: loss(tf, lengths=[7, 4, 5])),
        outcome(lambda: loss(tf, values=(1, 3, 2, 0, 2, 0))),
        loss(tf, lengths=[2, 4, 5], ignore_longer_outputs_than_inputs=True),
        np.isinf(loss(tf, lengths=[3, 4, 5])[0]),
    ]


def decoded(name, label="", **options):
    def run(tf):
        return tf.Session().run(getattr(tf.nn, name)(tf.constant(LOGITS), LENGTHS, **options))

    return Scenario(run, name + label, tolerance=1e-5)  # sums of exponentials, in another order


CASES = [
    Scenario(loss, tolerance=1e-5),
    Scenario(hard_losses, tolerance=1e-5),
    decoded("ctc_greedy_decoder"),
    decoded("ctc_greedy_decoder", "_unmerged", merge_repeated=False),
    decoded("ctc_beam_search_decoder"),
    decoded("ctc_beam_search_decoder", "_narrow", beam_width=3, top_paths=2, merge_repeated=False),
]
