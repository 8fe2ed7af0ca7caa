import joblib
import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.model_selection import GridSearchCV

import kalgebra as ka

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

X, y = make_moons(120, noise=0.2, random_state=0)
LABELS = np.array(["up", "down"])[y]
BLOCKS = da.from_array(X, chunks=(50, 1))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """One worker in a process of its own, so that models must survive pickling."""
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            # Without this, the scheduler's health endpoint takes the fixed port 8787.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


FUNCTIONS = {
    "labels": lambda: ka.SVC(ka.gaussian()).fit(X, LABELS).predict,
    "decisions": lambda: ka.SVC("-norm(x-y)").fit(X, LABELS).decision_function,
    "density": lambda: ka.ParzenDensity(bandwidth=0.3).fit(X).score_samples,
    "posteriors": lambda: ka.ParzenClassifier(bandwidth=0.3).fit(X, LABELS).predict_proba,
    "exact map": lambda: ka.feature_map(ka.kernel("(1 + dot(x,y))^2", "R^2")),
    "Fourier map": lambda: ka.fourier_features(ka.gaussian(domain="R^2"), n=16, seed=0),
    "transformer": lambda: ka.KernelFeatures(ka.gaussian()).fit(X).transform,
    "Gram matrix": lambda: lambda rows: ka.gaussian()(rows, X[:7]),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_blocks_on_a_cluster_equal_the_whole(client, name):
    function = FUNCTIONS[name]()
    lazy, expected = ka.map_rows(function, BLOCKS), function(X)
    assert (lazy.shape, lazy.dtype, lazy.chunks[0]) == (expected.shape, expected.dtype, (50, 50, 20))
    if name == "labels":
        np.testing.assert_array_equal(lazy.compute(), expected)
    else:
        np.testing.assert_allclose(lazy.compute(), expected, atol=1e-8)


def test_grid_search_runs_on_the_workers(client):
    def search():
        grid = {"C": [0.1, 10], "kernel__gamma": [0.1, 2]}
        return GridSearchCV(ka.SVC(ka.gaussian()), grid, cv=2, error_score="raise").fit(X, y)

    with distributed.get_task_stream(client) as stream, joblib.parallel_config(backend="dask", n_jobs=-1):
        remote = search()
    assert any("fit_and_score" in str(task["key"]) for task in stream.data)
    np.testing.assert_array_equal(remote.cv_results_["mean_test_score"], search().cv_results_["mean_test_score"])


def test_filtering_leaves_empty_blocks_of_unknown_size():
    model, rows = ka.SVC().fit(X, y), da.from_array(X, chunks=(40, 2))
    lazy = ka.map_rows(model.predict, rows[da.arange(120, chunks=40) > 60])
    np.testing.assert_array_equal(lazy.compute(scheduler="threads"), model.predict(X[61:]))


def test_bad_input():
    model = ka.SVC().fit(X, y)
    with pytest.raises(ka.DataError, match="Dask array"):
        ka.map_rows(model.predict, X)
    with pytest.raises(ka.DataError, match="features"):
        ka.map_rows(model.predict, BLOCKS[:, :1])
    with pytest.raises(ka.DataError, match="no rows"):
        ka.map_rows(model.predict, BLOCKS[:0])
    with pytest.raises(ka.ParameterError, match="predict"):
        ka.map_rows(model, BLOCKS)
    with pytest.raises(ka.DataError, match="each row"):
        ka.map_rows(ka.gaussian(), BLOCKS).compute(scheduler="sync")
