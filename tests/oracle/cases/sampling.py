import numpy as np
from oracle.table import Scenario, Values, numbers

LABELS = np.array([[1], [7], [3]])
WEIGHTS, BIASES, INPUTS = numbers(9, 4), numbers(9), numbers(3, 4)


def twice(name, build):
    def run(tf):
        drawn, session = build(tf), tf.Session()
        return [session.run(drawn) for _ in range(2)]

    return Scenario(run, name, tolerance=1e-5)  # logarithms and powers of the same draws


def sampled_loss(name, **options):
    def build(tf, w, b, x):
        values = [2, 7, 0], np.full((3, 1), 0.3, "f"), np.array([0.2, 0.3, 0.9], "f")
        return getattr(tf.nn, name)(
            w, b, tf.constant(LABELS), x, 3, 9, sampled_values=values, **options
        )

    return Values("_".join([name, *options]), build, WEIGHTS, BIASES, INPUTS, smooth=False)


def with_graph_seed(tf):
    tf.set_random_seed(5)
    loss = tf.nn.nce_loss(
        tf.constant(WEIGHTS), tf.constant(BIASES), tf.constant(LABELS), tf.constant(INPUTS), 4, 9
    )
    return tf.Session().run(loss)


def distribution(name, x, *parameters, methods="entropy mean stddev", compares=True):
    def run(tf):
        kind = getattr(tf.distributions, name)
        d, other = kind(*parameters), kind(*(np.flip(p) * np.float32(0.3) for p in parameters))
        results = [
            d.sample([2], seed=3),
            d.log_prob(x),
            d.prob(x),
            *(getattr(d, m)() for m in methods.split()),
        ]
        results += [tf.distributions.kl_divergence(d, other)] if compares else []
        return tf.Session().run(results), str(results[0].shape), str(d.batch_shape)

    return Scenario(run, name, tolerance=1e-5)  # differences of log gammas


A, B = numbers(3, low=0.5, high=3), numbers(3, low=1, high=2)
SHARES = np.array([0.2, 0.5, 0.3], "float32")

CASES = [
    twice("multinomial", lambda tf: tf.multinomial(numbers(3, 5), 6, seed=1)),
    twice(
        "categorical", lambda tf: tf.random.categorical([[0.0, -np.inf, 1.0]], 30, tf.int32, seed=2)
    ),
    twice("gamma", lambda tf: tf.random_gamma([4], [0.3, 1.0, 5.0], 2.0, seed=3)),
    twice("random_crop", lambda tf: tf.random_crop(numbers(5, 6), [2, 3], seed=4)),
    twice(
        "log_uniform_sampler",
        lambda tf: tf.nn.log_uniform_candidate_sampler(LABELS, 1, 6, True, 20, 5),
    ),
    twice(
        "uniform_sampler", lambda tf: tf.nn.uniform_candidate_sampler(LABELS, 1, 6, False, 11, 6)
    ),
    twice(
        "unigram_sampler",
        lambda tf: tf.nn.fixed_unigram_candidate_sampler(
            LABELS, 1, 4, True, 8, distortion=0.75, unigrams=[1, 2, 3, 4, 5, 6, 7, 8], seed=7
        ),
    ),
    sampled_loss("nce_loss"),
    sampled_loss("nce_loss", remove_accidental_hits=True),
    sampled_loss("sampled_softmax_loss"),
    Scenario(with_graph_seed),
    distribution("Normal", SHARES, A, B),
    distribution("Laplace", SHARES, A, B, compares=False),
    distribution("Uniform", SHARES, -A, B, compares=False),
    distribution("Gamma", SHARES, A, B),
    distribution("Exponential", SHARES, A),
    distribution("Beta", SHARES, A, B),
    distribution("Dirichlet", SHARES, A),
    distribution("Bernoulli", [0, 1, 1], A - 2, methods="entropy mean variance mode"),
    distribution("Categorical", [2, 0], numbers(2, 3), methods="entropy mode"),
]
