"""Fitting and predicting with SVC."""

from functools import partial

import numpy as np
import sklearn.svm
from data import OTHER_SETS, TARGET_SETS, split
from measure import compare, summarise
from sklearn.metrics.pairwise import euclidean_distances

import kalgebra as ka


def machines():
    import sklearnex.svm

    return {"scikit-learn": sklearn.svm.SVC, "intelex": sklearnex.svm.SVC}


def same_classes(ours, theirs):
    share = np.mean(ours == theirs)
    assert share >= 0.995, f"Only {share:.2%} of the predictions are the same."


def fit(work, X, y, X_test, ours, peers, **goals):
    """Print the row of `fit`, and give its ratio and the fitted models."""

    def agree(ours, theirs):
        same_classes(ours.predict(X_test), theirs.predict(X_test))

    jobs = {name: partial(model.fit, X, y) for name, model in peers.items()}
    return compare(f"`SVC.fit`, {work}", partial(ours.fit, X, y), jobs, agree, cold=list(peers), **goals)


def predict(work, X, models, **goals):
    jobs = {name: partial(model.predict, X) for name, model in models.items()}
    ours = jobs.pop("kalgebra")
    return compare(f"`SVC.predict`, {work}", ours, jobs, same_classes, cold=list(jobs), **goals)[0]


def fit_named(work, name, rows=None, must=None, **settings):
    X, X_test, y, _ = split(name)
    peers = {peer: machine(**settings) for peer, machine in machines().items()}
    return fit(work, X[:rows], y[:rows], X_test[:1000], ka.SVC(**settings), peers, must=must)


def on_sets(title, names, has_targets):
    fits = {name: fit_named(f"{name}", name, C=10, must=1.5 if has_targets else None) for name in names}
    goals = {"must": 4, "aim": 10} if has_targets else {}
    summarise(f"`SVC.fit`, {title}", [ratio for ratio, _ in fits.values()], **goals)
    goals = {"must": 3, "aim": 6} if has_targets else {}
    ratios = [predict(name, split(name)[1], models, **goals) for name, (_, models) in fits.items()]
    summarise(f"`SVC.predict`, {title}", ratios, **goals)


def svc():
    on_sets("Gaussian, C = 10", TARGET_SETS, has_targets=True)


def svc_other_sets():
    on_sets("other sets", OTHER_SETS, has_targets=False)


def svc_formula():
    def rational(X, Y):
        scaled = euclidean_distances(X, Y, squared=True) / 10
        return 1 / (1 + scaled) + np.exp(-np.sqrt(scaled)) / 2

    X, X_test, y, _ = split("magic")
    ours = ka.SVC("1/(1 + norm(x-y)^2/10) + exp(-norm(x-y)/sqrt(10))/2", C=10)
    peers = {"scikit-learn with a callable": sklearn.svm.SVC(kernel=rational, C=10)}
    work = "Cauchy + exponential, 10⁴ rows of magic"
    _, models = fit(work, X[:10_000], y[:10_000], X_test, ours, peers, must=8, aim=20)
    predict(work, X_test, models, must=8, aim=20)


def svc_shapes():
    fit_named("100 rows of phoneme", "phoneme", rows=100, C=10)
    fit_named("1000 rows of spambase", "spambase", rows=1000, C=10)
    fit_named("linear kernel, spambase", "spambase", kernel="linear")
    _, models = fit_named("C = 1000, phoneme", "phoneme", C=1000)
    predict("one row, phoneme", split("phoneme")[1][:1], models)
    _, models = fit_named("4000 rows of letter", "letter", rows=4000, C=10)
    predict("one row, 26 classes", split("letter")[1][:1], models)
