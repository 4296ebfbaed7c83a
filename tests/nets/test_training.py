from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from tensorlet.nets import network, recipe
from tensorlet.nets.arrays import from_arrays
from tensorlet.nets.dataset import InputError
from tensorlet.nets.experiment import run
from tensorlet.nets.settings import OPTIONS, Settings
from tensorlet.nets.training import Diverged, fit

PLAIN = Settings(
    optimizer="sgd", schedule="constant", scale=False, shuffle=False, keep="last", holdout=0
)
# Few enough steps to be interpreted, and enough to learn blobs.
BRIEF = Settings(hidden=8, epochs=15, batch_size=80, learning_rate=0.05, validation=0)
CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


def blobs(rows=200, classes=2, spread=0.5, seed=0):
    labels = np.arange(rows) % classes
    centres = np.array([[0, 0], [3, 1], [1, 4]])
    points = centres[labels] + np.random.default_rng(seed).normal(0, spread, (rows, 2))
    return points, labels


def dataset(points, labels):
    return from_arrays(points, labels, "abc"[: max(labels) + 1])


def flat(model):
    return np.concatenate([array.ravel() for layer in model.layers for array in layer])


def start_of(data, settings):
    """The start weights: a step this small changes no float32."""
    return fit(data, replace(settings, epochs=1, learning_rate=1e-30)).model


def test_settings_read_their_own_text():
    settings = Settings(hidden="64x32", class_weight="a=2, b=1", scale="false", epochs="3")
    assert settings.hidden == (64, 32)
    assert settings.class_weight == (("a", 2), ("b", 1))
    assert Settings(**settings.texts()) == settings
    assert Settings(**Settings().texts()) == Settings()
    assert Settings(hidden=0).hidden == ()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("hidden", "8x0"),
        ("hidden", 1.5),
        ("activation", "swish"),
        ("learning_rate", "nan"),
        ("epochs", 0),
        ("dropout", 1),
        ("class_weight", "a"),
        ("class_weight", {"a": -1}),
        ("scale", "perhaps"),
        ("seed", -1),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must be .*, not"):
        Settings(**{name: value})


def test_plain_descent_equals_the_textbook_rule(backend):
    """Five hidden units of sixteen, a short last batch, row weights and l2 all take part."""
    x, labels = blobs(23, classes=3)
    weights = np.linspace(0.5, 1.5, 23)
    data = dataset(x, labels)
    settings = replace(
        PLAIN, hidden=5, activation="sigmoid", learning_rate=0.3, batch_size=10, epochs=3, l2=0.01
    )
    (w1, b1), (w2, b2) = start_of(data, settings).layers
    for rows in [slice(0, 10), slice(10, 20), slice(20, 23)] * 3:
        hidden = 1 / (1 + np.exp(-(x[rows] @ w1 + b1)))
        odds = np.exp(hidden @ w2 + b2)
        error = odds / odds.sum(axis=1, keepdims=True) - np.eye(3)[labels[rows]]
        error *= weights[rows, None] / len(error)
        back = error @ w2.T * hidden * (1 - hidden)
        w1, b1 = w1 - 0.3 * (x[rows].T @ back + 0.01 * w1), b1 - 0.3 * back.sum(axis=0)
        w2, b2 = w2 - 0.3 * (hidden.T @ error + 0.01 * w2), b2 - 0.3 * error.sum(axis=0)
    expected = np.concatenate([array.ravel() for array in (w1, b1, w2, b2)])
    trained = fit(data, settings, weights=weights).model
    np.testing.assert_allclose(flat(trained), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "value", "classes"),
    [
        *((name, x, 3) for name in ("activation", "optimizer") for x in OPTIONS[name].kind.choices),
        *(("loss", x, classes) for x in OPTIONS["loss"].kind.choices for classes in (2, 3)),
    ],
)
def test_every_choice_learns_and_its_curve_agrees_with_its_scores(name, value, classes):
    rate = 0.5 if value in ("sgd", "adagrad") else 0.1
    settings = replace(BRIEF, learning_rate=rate, batch_size=27, epochs=18, **{name: value})
    result = run(dataset(*blobs(100, classes)), settings)
    assert result.scores.accuracy >= 0.95
    assert result.curves["test"].score[-1] == result.scores.accuracy
    assert result.curves["test"].loss[-1] == pytest.approx(result.scores.loss, rel=1e-4, abs=1e-6)
    np.testing.assert_allclose(result.model.probabilities(CORNERS).sum(axis=1), 1)


def test_start_weights():
    def start(**given):
        return start_of(dataset(*blobs()), replace(PLAIN, hidden="100x50", **given)).layers[1]

    assert np.abs(start().weights).max() == pytest.approx(0.2, rel=0.01)
    assert start(stddev=0.5).weights.std() == pytest.approx(0.5, rel=0.05)
    assert 0.19 < np.abs(start(init="truncated-normal").weights).max() <= 0.2
    weights, biases = start(init="zeros", bias_init=0.25)
    np.testing.assert_allclose(weights, 0, atol=1e-20)
    np.testing.assert_array_equal(biases, 0.25)


@pytest.mark.parametrize("labels", [[0, 1, 1, 1], [0, 0, 0, 1], [0, 1, 1, 0]])
def test_a_truth_table_is_learned_and_said_to_be_scored_on_its_training_rows(labels):
    result = run(dataset(CORNERS, labels), Settings())
    assert (result.scored_on, result.rows) == ("training", {"train": 4})
    assert result.model.predict(CORNERS).tolist() == labels


def test_the_holdout_is_stratified_and_leaves_each_class_a_row():
    labels = np.repeat([0, 1, 2], [80, 20, 1])
    data = dataset(np.zeros((101, 1)), labels)
    masks = [recipe.set_aside(data, 0.25, np.random.default_rng(seed)) for seed in range(30)]
    for mask in masks:
        np.testing.assert_allclose(np.bincount(labels, mask), [20, 5, 0], atol=1)
        assert not mask[-1]
    assert len({mask.tobytes() for mask in masks}) == 30


def test_test_rows_decide_nothing():
    data, settings = dataset(*blobs(spread=2)), replace(BRIEF, validation=0.2)
    points, labels = blobs(50, seed=1)
    one = run(data, settings, dataset(points, labels))
    other = run(data, settings, dataset(points * 100, 1 - labels))
    assert one.model.encoder == other.model.encoder
    np.testing.assert_array_equal(flat(one.model), flat(other.model))


def test_held_out_rows_do_not_reach_the_scaling():
    points, labels = blobs()
    first = run(dataset(points, labels), BRIEF)
    points[first.scored.rows] += 1000
    assert run(dataset(points, labels), BRIEF).model.encoder == first.model.encoder


def test_the_best_validation_epoch_is_kept_unless_the_last_is_asked_for():
    random = np.random.default_rng(0)
    noise = dataset(random.normal(size=(60, 10)), np.arange(60) % 2)
    settings, models = replace(BRIEF, validation=0.3, l2=0), []
    best = fit(noise, settings, on_epoch=lambda epoch: models.append(epoch.model()))
    assert best.kept_epoch == 1 + np.argmin(best.curves["validation"].loss) < 15
    np.testing.assert_array_equal(flat(best.model), flat(models[best.kept_epoch - 1]))
    last = fit(noise, replace(settings, keep="last"))
    np.testing.assert_array_equal(flat(last.model), flat(models[-1]))


@pytest.mark.parametrize("dropout", [0, 0.3])
def test_a_seed_repeats_whatever_ran_before_or_beside_it(dropout):
    data = dataset(*blobs())

    def weights(hidden, seed):
        settings = Settings(hidden=hidden, epochs=20, dropout=dropout, seed=seed)
        return flat(run(data, settings).model).tolist()

    network._idle.cache_clear()
    first = weights(5, 1)
    with ThreadPoolExecutor(3) as pool:
        others = list(pool.map(weights, [16, 5, 5, 5], [1, 2, 1, 1]))
    assert others[1] != others[2] == others[3] == first


def test_a_sweep_over_widths_builds_one_network():
    network._idle.cache_clear()
    for hidden in (1, 7, 15):
        run(dataset(*blobs()), Settings(hidden=hidden, epochs=20, seed=hidden))
    assert network._idle.cache_info().misses == 1


def test_dropout_changes_training_but_not_measuring():
    data = dataset(*blobs())
    result = run(data, replace(BRIEF, dropout=0.5))
    assert flat(result.model).tolist() != flat(run(data, BRIEF).model).tolist()
    assert result.curves["test"].loss[-1] == pytest.approx(result.scores.loss, rel=1e-4)


@pytest.mark.parametrize(
    ("given", "chance"),
    [
        ({}, 0.2),
        ({"class_weight": "balanced"}, 0.5),
        ({"class_weight": "b=12"}, 0.75),
        ({"loss": "weighted"}, 0.5),
        ({"pos_weight": 12}, 0.75),
    ],
)
def test_weights_move_the_odds_by_their_ratio(given, chance):
    data = dataset(np.zeros((10, 1)), [0] * 8 + [1] * 2)
    model = fit(data, replace(PLAIN, hidden=0, learning_rate=1, epochs=45, **given)).model
    assert model.probabilities([[0]])[0, 1] == pytest.approx(chance, abs=0.002)


def test_regression_answers_in_the_datas_own_units():
    x = np.random.default_rng(0).normal([1000, 0], [50, 0.01], (200, 2))
    result = run(from_arrays(x, x @ [3, -2e4] + 5e4), Settings(hidden=0, l2=0))
    [(weights, biases)] = result.model.layers_in_own_units()
    np.testing.assert_allclose([*weights[:, 0], *biases], [3, -2e4, 5e4], rtol=1e-3)
    assert result.scores.r2 > 0.9999
    assert result.scores.baseline > 100 * result.scores.rmse


@pytest.mark.parametrize("loss", ["softmax", "sigmoid"])
def test_the_separating_line_is_where_the_model_is_undecided(loss):
    points, labels = blobs()
    model = fit(dataset(points * [100, 1] + 7, labels), replace(BRIEF, hidden=0, loss=loss)).model
    a, b, c = model.separating_line()
    on_line = np.array([[x, -(a * x + c) / b] for x in (0, 150, 5000)])
    np.testing.assert_allclose(model.probabilities(on_line), 0.5, atol=1e-4)
    assert model.predict(on_line + np.sign([a, b])).tolist() == [1, 1, 1]


@pytest.mark.parametrize(("optimizer", "sign"), [("sgd", "finite"), ("adam", "grew")])
def test_divergence_is_reported(optimizer, sign):
    points, _ = blobs()
    settings = replace(BRIEF, hidden=0, optimizer=optimizer, learning_rate=1e6)
    with pytest.raises(Diverged, match=rf"{sign}.* below 1e\+06"):
        run(from_arrays(points, points[:, 0]), settings)


@pytest.mark.parametrize(
    ("labels", "classes", "given", "message"),
    [
        ([1, 1, 1, 1], "ab", {}, "only one class, 'b'"),
        ([0, 1, 1, 0], "", {"loss": "softmax"}, "needs classes"),
        ([0, 1, 1, 0], "", {"class_weight": "balanced"}, "needs classes"),
        ([0, 1, 1, 0], "ab", {"class_weight": "z=2"}, r"names \['z'\]"),
        ([0, 1, 1, 0], "ab", {"class_weight": "a=0,b=0"}, "weight of zero"),
        ([0, 1, 1, 0], "ab", {"hidden": "100000x100000"}, "the limit is"),
    ],
)
def test_what_cannot_be_trained_says_why(labels, classes, given, message):
    with pytest.raises(InputError, match=message):
        run(from_arrays(CORNERS, labels, classes), Settings(**given))
