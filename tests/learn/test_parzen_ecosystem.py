"""The scikit-learn contract, for the estimators other than the SVMs."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_moons
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import kalgebra as ka

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

POINTS, LABELS = make_moons(120, noise=0.15, random_state=0)
GRIDS = [
    (ka.ParzenDensity(), "bandwidth", 0.2, 30),
    (ka.ParzenClassifier(false_reject_rate=0.05), "bandwidth", 0.2, 30),
    (ka.NadarayaWatson(), "bandwidth", 0.2, 30),
    (ka.InfluenceZones(), "radius", 0.2, 0.2),
    (ka.SignedVote(), "kernel__gamma", 5, 1e-4),
    (ka.PotentialClassifier(max_iter=10), "kernel__gamma", 5, 1e-4),
    (ka.PotentialRegressor(), "kernel__gamma", 5, 1e-4),
    (ka.RBFNetworkClassifier(max_iter=10), "n_centers", 8, 1),
    (ka.RBFNetworkRegressor(max_iter=10), "n_centers", 8, 1),
    (ka.KernelRidge(), "kernel__gamma", 5, 1e-4),
]


@pytest.mark.parametrize("estimator", [*(row[0] for row in GRIDS), ka.KernelRidge("thin_plate", "loo")], ids=repr)
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert len(results) > 30


@pytest.mark.parametrize(("estimator", "name", "good", "bad"), GRIDS, ids=lambda value: type(value).__name__)
def test_grid_search_in_a_pipeline_and_pickle(estimator, name, good, bad):
    table = pd.DataFrame(POINTS, columns=["u", "v"])
    pipeline = Pipeline([("scale", StandardScaler()), ("model", estimator)]).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {f"model__{name}": [bad, good]}, cv=2, error_score="raise").fit(table, LABELS)
    assert search.best_params_ == {f"model__{name}": good}
    assert pickle.loads(pickle.dumps(search)).score(table, LABELS) == search.score(table, LABELS)


@pytest.mark.parametrize("estimator", [GRIDS[i][0] for i in (1, 4, 5, 7)], ids=repr)
def test_calibration(estimator):
    probabilities = CalibratedClassifierCV(clone(estimator), cv=2).fit(POINTS, LABELS).predict_proba(POINTS)
    assert np.mean(probabilities.argmax(axis=1) == LABELS) > 0.9
