"""Parzen densities, and the choice of their bandwidth."""

from functools import partial

import numpy as np
from data import normal
from measure import compare
from scipy.stats import gaussian_kde
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KernelDensity

import kalgebra as ka


def fit_and_score(model, X, Y):
    return model.fit(X).score_samples(Y)


def scipy_log_density(bandwidth, X, Y):
    return gaussian_kde(X.T, bandwidth).logpdf(Y.T)


def same_log_densities(ours, theirs):
    # KernelDensity's tree loses digits on the few rows far from all the data.
    share = np.isclose(ours, theirs, rtol=1e-7, atol=0).mean()
    assert share >= 0.99, f"Only {share:.2%} of the log densities are the same."


def parzen():
    for d, bandwidth in (3, 0.3), (16, 0.7):
        X, Y = normal(10_000, d), normal(10_000, d, seed=1)
        # gaussian_kde shapes its window by the covariance, so only on whitened data is its job the same.
        X = X @ np.linalg.inv(np.linalg.cholesky(np.cov(X.T))).T
        peers = {
            "`gaussian_kde`": partial(scipy_log_density, bandwidth, X, Y),
            "`KernelDensity`": partial(fit_and_score, KernelDensity(bandwidth=bandwidth), X, Y),
        }
        job = partial(fit_and_score, ka.ParzenDensity(bandwidth=bandwidth), X, Y)
        compare(f"Parzen log density, 10⁴ × 10⁴, d = {d}", job, peers, same_log_densities, must=8, aim=20, cold=peers)


def bandwidth():
    def agree(ours, theirs):
        # Five folds train on fewer rows, and the grid is coarse.
        assert 1 / 1.3 < ours / theirs < 1.3, f"The bandwidths are {ours} and {theirs}."

    X = normal(3000, 3)
    search = GridSearchCV(KernelDensity(), {"bandwidth": np.geomspace(0.05, 2, 20)}, cv=5, n_jobs=-1)
    search.fit(X[:100])  # Starts its worker processes.
    peers = {"`GridSearchCV`": lambda: search.fit(X).best_params_["bandwidth"]}
    work = "bandwidth by leave-one-out, n = 3000, d = 3"
    compare(work, lambda: ka.ParzenDensity().fit(X).bandwidth_, peers, agree, must=15, aim=50, cold=peers)
