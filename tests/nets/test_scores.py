import numpy as np
import pytest
from sklearn import metrics

from tensorlet.nets import scores


@pytest.mark.parametrize("classes", ["ab", "abcd"])
def test_class_scores_equal_scikit_learns(classes):
    random = np.random.default_rng(0)
    truth = random.integers(len(classes), size=300)
    # So few values make many ties.
    counts = random.integers(1, 4, (300, len(classes))) + np.eye(len(classes))[truth]
    chances = counts / counts.sum(axis=1, keepdims=True)
    guesses = chances.argmax(axis=1)
    got = scores.of_classes(truth, chances, tuple(classes), commonest=1, loss=0)
    precision, recall, _, _ = metrics.precision_recall_fscore_support(truth, guesses, average=None)
    np.testing.assert_array_equal(got.confusion, metrics.confusion_matrix(truth, guesses))
    np.testing.assert_allclose([got.precision, got.recall], [precision, recall])
    assert got.accuracy == metrics.accuracy_score(truth, guesses)
    assert got.baseline == np.mean(truth == 1)
    ranked = chances[:, 1] if classes == "ab" else chances
    assert got.auc == pytest.approx(metrics.roc_auc_score(truth, ranked, multi_class="ovr"))


def test_number_scores_equal_scikit_learns():
    truth, noise = np.random.default_rng(0).normal(size=(2, 50))
    got = scores.of_numbers(truth, truth + noise, training_mean=3)
    assert got.rmse == pytest.approx(metrics.root_mean_squared_error(truth, truth + noise))
    assert got.r2 == pytest.approx(metrics.r2_score(truth, truth + noise))
    assert got.baseline == pytest.approx(metrics.root_mean_squared_error(truth, [3] * 50))


def test_undefined_figures_are_nan():
    got = scores.of_classes(np.array([0, 0]), np.array([[0.9, 0.1]] * 2), ("a", "b"), 0, 0)
    np.testing.assert_array_equal([got.precision, got.recall], [[1, np.nan]] * 2)
    assert np.isnan(got.auc)
    assert np.isnan(scores.of_numbers(np.full(3, 0.1), np.zeros(3), 0).r2)
