import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles
from sklearn.linear_model import RidgeClassifier, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import kalgebra as ka

X, LABELS = make_circles(200, noise=0.05, factor=0.4, random_state=0)


@pytest.mark.parametrize(
    "features",
    [ka.KernelFeatures(n_components=8), ka.KernelFeatures(method="fourier"), ka.KernelFeatures("(1 + dot(x,y))^2")],
)
def test_scikit_learn_contract(features):
    check_estimator(features, on_skip=None)


@pytest.mark.parametrize(
    ("formula", "options", "error"),
    [
        ("(1 + dot(x,y))^3", {}, 1e-12),
        ("(1 + dot(x,y))^3", {"method": "exact"}, 1e-12),
        ("exp(-norm(x-y)^2)", {}, 1e-5),
        ("exp(-norm(x-y)^2)", {"method": "low_rank", "tol": 1e-8}, 1e-5),
        ("exp(-norm(x-y)^2)", {"method": "series"}, 1e-6),
        ("exp(-norm(x-y)^2)", {"method": "fourier", "n_components": 2048, "quasi": True}, 0.03),
        ("exp(-norm(x-y)^2)", {"method": "mercer", "box": (-1.3, 1.3)}, 1e-5),
        ("-norm(x-y)^2", {"method": "cpd"}, 1e-12),
        ("-norm(x-y)", {"method": "cpd", "n_components": 200}, 1e-8),
    ],
)
def test_each_method_gives_the_gram_matrix(formula, options, error):
    features = ka.KernelFeatures(formula, **options)
    lifted = features.fit_transform(X)
    assert abs(lifted * features.map_.signs @ lifted.T - ka.kernel(formula)(X)).max() <= error
    assert len(set(features.get_feature_names_out())) == lifted.shape[1] == features.n_components_


def test_names_follow_the_columns():
    frame = pd.DataFrame(X, columns=["mass", "size"])
    lifted = ka.KernelFeatures("dot(x,y)^2").set_output(transform="pandas").fit_transform(frame)
    assert list(lifted.columns) == ["mass^2", "sqrt(2)*mass*size", "size^2"]
    assert list(ka.KernelFeatures(ka.linear().on(["size"])).fit(frame).get_feature_names_out()) == ["size"]
    assert list(ka.KernelFeatures("dot(x,y)").fit(X).get_feature_names_out()) == ["x0", "x1"]


def test_auto_falls_back_when_the_exact_map_is_large():
    wide = np.random.default_rng(0).normal(size=(150, 100))
    assert ka.KernelFeatures("(1 + dot(x,y)/100)^8").fit_transform(wide).shape == (150, 100)
    with pytest.raises(ka.LimitError, match="352025629371"):
        ka.KernelFeatures("(1 + dot(x,y)/100)^8", method="exact").fit(wide)


def test_grid_search_over_the_kernel():
    pipeline = make_pipeline(ka.KernelFeatures(ka.gaussian(), n_components=3), RidgeClassifier())
    search = GridSearchCV(pipeline, {"kernelfeatures__kernel__gamma": [1e3, 2]}, cv=2).fit(X, LABELS)
    assert search.best_params_ == {"kernelfeatures__kernel__gamma": 2} and search.best_score_ > 0.95


def test_training_in_batches():
    features, model = ka.KernelFeatures(n_components=20, max_samples=60).fit(X), SGDClassifier(random_state=0)
    for rows in np.array_split(np.tile(np.arange(200), 5), 20):
        model.partial_fit(features.transform(X[rows]), LABELS[rows], classes=[0, 1])
    assert model.score(features.transform(X), LABELS) > 0.95


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"method": "taylor"}, ka.ParameterError),
        ({"n_components": 0}, ka.ParameterError),
        ({"kernel": "-norm(x-y)"}, ka.InvalidKernelError),
        ({"method": "exact"}, ka.FeatureMapError),
        ({"kernel": "linear", "method": "fourier"}, ka.FeatureMapError),
    ],
)
def test_refusals(options, error):
    with pytest.raises(error):
        ka.KernelFeatures(**options).fit(X)
