"""The limits on memory and on compilation, which have no peer."""

import os
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
from data import normal, two_clouds
from measure import close, duration, print_row, resident_megabytes, timed, verdict
from scipy.special import logsumexp

import kalgebra as ka


def print_memory(work, seconds):
    peak = resident_megabytes()
    print_row(work, duration(seconds), "", "", f"under 1 GB {verdict(peak < 1000)}", "", f"{peak:.0f}", "")


def svc_memory():
    (X, y), model = two_clouds(200_000, 20), ka.SVC()
    seconds = timed(partial(model.fit, X, y))
    accuracy = model.score(*two_clouds(10_000, 20, seed=1))
    assert accuracy > 0.97, f"The accuracy is {accuracy}, and the Bayes rule reaches 0.977."
    print_memory(f"`SVC.fit`, 200,000 × 20 ({len(model.support_):,} support vectors)", seconds)


def parzen_memory():
    X, Y, answers = normal(1_000_000, 3), normal(10_000, 3, seed=1), []
    seconds = timed(lambda: answers.extend(ka.ParzenDensity(bandwidth=1).fit(X).score_samples(Y)))
    close(answers[0], logsumexp(-((X - Y[0]) ** 2).sum(axis=1) / 2) - np.log(len(X) * (2 * np.pi) ** 1.5))
    print_memory("Parzen log density, 10⁶ × 10⁴, d = 3", seconds)


def million_rows():
    def fit():
        features.fit(X)
        # Ridge regression needs only these two sums, so no batch of features outlives its turn.
        normal_matrix, moments = 1e-3 * np.eye(features.n_components_), 0.0
        for start in range(0, len(X), 20_000):
            batch = features.transform(X[start : start + 20_000])
            normal_matrix += batch.T @ batch
            moments += signs[start : start + 20_000] @ batch
        weights.extend(np.linalg.solve(normal_matrix, moments))

    def rings(rows, seed):
        """Classes that no hyperplane separates."""
        X = normal(rows, 10, seed)
        return X, np.sign(np.linalg.norm(X[:, :3], axis=1) - 1.5)

    (X, signs), (X_test, right), weights = rings(1_000_000, 0), rings(10_000, 1), []
    features = ka.KernelFeatures(ka.gaussian(0.03), "low_rank", 300)
    seconds = timed(fit)
    accuracy = np.mean(np.sign(features.transform(X_test) @ weights) == right)
    assert accuracy > 0.9, f"The accuracy is {accuracy}."
    print_memory(f"10⁶ × 10 rows through 300 low-rank features, in batches ({accuracy:.1%} right)", seconds)


def use_every_routine():
    for d in 3, 200:
        X, y = two_clouds(3000, d)
        ka.SVC().fit(X, y).predict(X)
        ka.SVC().fit(X, np.arange(len(X)) % 3).predict(X)
        ka.ParzenClassifier().fit(X, y).predict(X)
        ka.gaussian()(X)


def compilation():
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", "import limit_rows; limit_rows.use_every_routine()"]
        process = partial(subprocess.run, command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)
        seconds = timed(process) - timed(process)
    work = "one-time compilation: first process less second"
    print_row(work, duration(seconds), "", "", f"under 20 s {verdict(seconds < 20)}", "", "", "")
