import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from tensorlet.nets import MLPClassifier, MLPRegressor

BRIEF = {"hidden_layer_sizes": 16, "max_iter": 15, "batch_size": 200, "learning_rate_init": 0.1}


def expected_failures(estimator):
    return {
        "check_sample_weight_equivalence_on_dense_data": (
            "A repeated row moves the quartiles that scale its columns, and changes the batches "
            "and the default l2; a weight does not. The check allows an error of 1e-7."
        )
    }


@parametrize_with_checks(
    [MLPClassifier(**BRIEF), MLPRegressor(**BRIEF)], expected_failed_checks=expected_failures
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_data_frame_with_categories_gaps_and_string_labels():
    random = np.random.default_rng(0)
    colour, size = random.choice(["red", "blue", None], 300), random.normal(size=300)
    size[::7] = np.nan
    table = pd.DataFrame({"colour": colour, "size": size})
    labels = np.where((colour == "red") ^ np.isnan(size), "yes", "no")
    model = MLPClassifier(random_state=0).fit(table[:250], labels[:250])
    model = pickle.loads(pickle.dumps(model))
    assert model.score(table[250:], labels[250:]) == 1
    assert model.feature_names_in_.tolist() == ["colour", "size"]
    assert model.predict(pd.DataFrame({"colour": ["green"], "size": [0.0]}))[0] in ("yes", "no")
    curves = model.loss_curve_, model.validation_loss_curve_, model.validation_scores_
    assert {len(curve) for curve in curves} == {model.n_iter_}
    with pytest.raises(ValueError, match="same order"):
        model.predict(table[["size", "colour"]])


def test_durations_are_numbers_and_objects_go_by_their_types():
    days = pd.Series(pd.date_range("2024-01-01", periods=40)).where(lambda x: x.dt.day != 9)
    table = pd.DataFrame({"wait": days - days[0], "day": days.dt.date, "tag": [b"a", b"b"] * 20})
    table["flag"] = [True, None, False, True] * 10
    model = MLPRegressor(**BRIEF, random_state=0).fit(table, np.arange(40.0))
    kinds = {"wait": "number", "day": "date", "tag": "category", "flag": "number"}
    assert model.model_.schema.kinds == kinds
    assert model.model_.encoder.parts[0].centre == 19.5
    np.testing.assert_array_equal(model.predict(table), model.predict(table.assign(day=days)))
    with pytest.raises(ValueError, match="'flag' held numbers"):
        model.predict(table.assign(flag=table["day"]))


def test_class_weight_is_keyed_by_the_labels():
    x, y = np.zeros((10, 1)), np.array([5.0] * 8 + [7.0] * 2)
    assert MLPClassifier(**BRIEF, random_state=0).fit(x, y).predict([[0]]) == 5
    assert (
        MLPClassifier(**BRIEF, random_state=0, class_weight={7: 20}).fit(x, y).predict([[0]]) == 7
    )


def test_a_row_of_weight_zero_is_as_if_absent():
    x, y = datasets.load_diabetes(return_X_y=True)
    weights, model = np.arange(len(y)) % 3, MLPRegressor(**BRIEF, random_state=0)
    used = weights > 0
    without = model.fit(x[used], y[used], weights[used]).predict(x)
    np.testing.assert_array_equal(model.fit(x, y, weights).predict(x), without)
    with pytest.raises(ValueError, match="from 0 up"):
        model.fit(x, y, -weights)


def test_a_grid_search_over_a_pipeline():
    pipeline = make_pipeline(PCA(3), MLPClassifier(16, max_iter=45, batch_size=100, random_state=0))
    grid = {"mlpclassifier__learning_rate_init": [1e-6, 0.1]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(*datasets.load_iris(return_X_y=True))
    assert search.best_index_ == 1
    assert search.best_score_ > 0.9


def test_an_error_uses_the_parameters_name():
    with pytest.raises(ValueError, match="max_iter must be a whole number"):
        MLPRegressor(max_iter=0).fit([[0], [1]], [0, 1])


def test_the_defaults_are_strong():
    wine, diabetes = datasets.load_wine(return_X_y=True), datasets.load_diabetes(return_X_y=True)
    folds = KFold(5, shuffle=True, random_state=0)
    assert cross_val_score(MLPClassifier(random_state=0), *wine, cv=folds).mean() > 0.96
    assert cross_val_score(MLPRegressor(random_state=0), *diabetes, cv=folds).mean() > 0.4


def test_training_needs_no_scikit_learn_and_the_estimators_say_how_to_get_it():
    program = (
        "import sys; sys.modules['sklearn'] = None\n"
        "from tensorlet.nets import experiment, model_file; print('loaded')\n"
        "from tensorlet.nets import MLPClassifier"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "loaded\n"
    assert "pip install 'tensorlet[sklearn]'" in done.stderr
