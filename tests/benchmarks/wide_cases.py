"""What `run.py wide` times. A case takes a size, and gives our job, or that and a peer's job with the same answer."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import matplotlib.figure
import networkx as nx
import numpy as np
import sklearn.svm
from data import blobs, normal, wavy
from measure import first_call
from scipy.interpolate import RBFInterpolator
from sklearn import gaussian_process, kernel_approximation, kernel_ridge, neighbors, preprocessing
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import pairwise
from sklearn.model_selection import GridSearchCV

import kalgebra as ka

CASES = []


def case(work, usual, peer=None, small=None):
    """Time this case at `small` (a tenth of `usual` by default), at `usual` and at ten times that."""

    def register(make):
        CASES.append((work, (small or usual // 10, usual, 10 * usual), peer, make))
        return make

    return register


def mixture(terms):
    shapes = "exp(-norm(x-y)^2/{})", "1/({} + norm(x-y)^2)", "({} + dot(x,y))^2", "exp(-norm1(x-y)/{})"
    return " + ".join(shapes[i % len(shapes)].format(i + 2) for i in range(terms))


def fresh(function, *arguments, **settings):
    return partial(first_call, partial(function, *arguments, **settings))


def command(*arguments):
    return partial(subprocess.run, [sys.executable, *map(str, arguments)], check=True, capture_output=True)


SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)

# Formulas and proofs.
case("`kernel`, terms", 10)(lambda n: fresh(ka.kernel, mixture(n)))
case("`from_json`, terms", 10)(lambda n: fresh(ka.from_json, ka.kernel(mixture(n)).to_json()))
case("`check`, proved, terms", 10)(lambda n: fresh(ka.check, mixture(n)))
case("`check`, refuted, terms", 4, small=1)(lambda n: fresh(ka.check, f"{mixture(n)} + {9 * n}*exp(-norm(x-y)^4)"))
case("`verify`, terms", 10)(lambda n: fresh(ka.verify, ka.check(mixture(n)).to_json()))
case("`demonstrate`, points", 5, small=2)(lambda n: partial(ka.demonstrate, ka.check(mixture(3)), n=n))
case("`check_similarity`, terms", 4, small=1)(lambda n: fresh(ka.check_similarity, mixture(n)))
case("`check_window`, dimension", 3, small=1)(lambda n: fresh(ka.check_window, "exp(-norm(x-y)^1.5)", n))
case("`check_mercer`, nodes", 100)(lambda n: partial(ka.check_mercer, ka.brownian_bridge(), nodes=n))
case("`check_gram`, rows", 100)(lambda n: partial(ka.check_gram, ka.cauchy()(normal(n, 4))))
case("`assert_mercer`, examples", 10)(lambda n: partial(ka.testing.assert_mercer, ka.cauchy(), 3, max_examples=n))


# Kernel values.
def against(work, kernel, peer, function, columns=12):
    def make(n):
        X, Y = np.abs(normal(n, columns)), np.abs(normal(500, columns, seed=1))
        return partial(kernel, X, Y), partial(function, X, Y)

    case(f"{work}, rows × 500", 500, f"`{peer}`", small=5)(make)


against("`laplacian`", ka.laplacian(0.1), "laplacian_kernel", partial(pairwise.laplacian_kernel, gamma=0.1))
against("`chi2`", ka.chi2(0.1), "chi2_kernel", partial(pairwise.chi2_kernel, gamma=0.1))
against("`matern`", ka.matern(nu=2.5), "Matern", gaussian_process.kernels.Matern(nu=2.5))
against("`cosine_similarity`", ka.cosine_similarity(), "cosine_similarity", pairwise.cosine_similarity)
against("`linear`, 300 columns", ka.linear(), "linear_kernel", pairwise.linear_kernel, 300)
against("`gaussian`, 784 columns", ka.gaussian(0.002), "rbf_kernel", partial(pairwise.rbf_kernel, gamma=0.002), 784)
case("`diag` of a sum, rows", 10_000)(lambda n: partial(ka.kernel(mixture(4)).diag, normal(n, 12)))
case("`lambdify`, rows × 500", 500)(lambda n: partial(ka.cauchy().lambdify(), normal(n, 12), normal(500, 12, seed=1)))
case("`delta`, labels", 300)(lambda n: partial(ka.delta(), [f"class {i % 17}" for i in range(n)]))


@case("`spectrum`, strings of 200 letters", 100, "`CountVectorizer`")
def _(n):
    words = ["".join(row) for row in np.random.default_rng(0).choice(list("acgt"), (n, 200))]

    def counted():
        counts = CountVectorizer(analyzer="char", ngram_range=(4, 4)).fit_transform(words)
        return (counts @ counts.T).toarray()

    return fresh(ka.spectrum(4), words), counted


@case("`weisfeiler_lehman`, graphs of 25 nodes", 100)
def _(n):
    return fresh(ka.weisfeiler_lehman(), [nx.gnm_random_graph(25, 40, seed) for seed in range(n)])


def sets(n):
    return [normal(10 + seed % 11, 8, seed) for seed in range(n)]


case("`mean_set`, sets of 15 vectors", 50)(lambda n: partial(ka.mean_set(), sets(n)))
case("`direct_matching`, the same", 50)(lambda n: partial(ka.direct_matching(), sets(n)))
case("`intermediate_matching`, the same", 50)(lambda n: partial(ka.intermediate_matching(pivots=normal(8, 8)), sets(n)))


# Feature maps.
@case("`feature_map` of a quadratic, dimension", 10)
def _(n):
    return partial(first_call, lambda: ka.feature_map("(2 + dot(x,y))^2", n).expr)


@case("series map of a Gaussian in R², order", 4, small=1)
def _(n):
    return partial(first_call, lambda: ka.feature_map(ka.gaussian(), 2).truncate(order=n)(normal(100, 2)))


@case("cubic map in R⁸, rows", 2000, "`PolynomialFeatures`")
def _(n):
    X = normal(n, 8)
    return partial(ka.feature_map("(1 + dot(x,y))^3", 8), X), partial(
        preprocessing.PolynomialFeatures(3).fit_transform, X
    )


def transformed(method, peer):
    def make(n):
        X, ours = normal(n, 12), ka.KernelFeatures(ka.gaussian(0.05), method, 300)
        return partial(ours.fit_transform, X), partial(peer(gamma=0.05, n_components=300).fit_transform, X)

    case(f"300 features by `{method}`, rows", 2000, f"`{peer.__name__}`", small=400)(make)


transformed("fourier", kernel_approximation.RBFSampler)
transformed("low_rank", kernel_approximation.Nystroem)
case("`mercer_features`, rank", 10)(lambda n: fresh(ka.mercer_features, ka.gaussian(), n, [(0, 1), (0, 1)]))
case("`cpd_features`, rows", 1000)(lambda n: partial(ka.cpd_features, "-norm(x-y)", normal(n, 5), rank=50))


# Estimators: a fit, then a prediction of 500 rows.
def estimator(work, usual, ours, make_data, peer=None, theirs=None, method="predict"):
    def use(model, X, y):
        return getattr(model.fit(X[500:], y[500:]), method)(X[:500])

    def make(n):
        X, y = make_data(n + 500)
        return (partial(use, ours, X, y), partial(use, theirs, X, y)) if theirs else partial(use, ours, X, y)

    case(f"{work}, rows", usual, peer and f"`{peer}`")(make)


def machine(work, usual, name, make_data, **settings):
    ours, theirs = getattr(ka, name)(**settings), getattr(sklearn.svm, name)(**settings)
    estimator(f"`{name}`{work}", usual, ours, make_data, name, theirs)


machine("", 2000, "SVC", blobs)
machine(", C = 10⁴", 200, "SVC", partial(blobs, columns=4), C=1e4)
machine(", linear", 1000, "SVC", blobs, kernel="linear")
machine(", cubic", 1000, "SVC", blobs, kernel="poly")
machine(", 784 columns", 300, "SVC", partial(blobs, columns=784))
machine(", 26 classes", 1000, "SVC", partial(blobs, classes=26))
machine("", 500, "SVR", wavy, C=10)
machine("", 1000, "OneClassSVM", blobs, nu=0.1)
GRID = {"C": [1, 10, 100]}
estimator(
    "grid search of 9 `SVC`s on 3 folds",
    300,
    GridSearchCV(ka.SVC(), GRID | {"kernel__gamma": [0.01, 0.03, 0.1]}, cv=3),
    blobs,
    "SVC",
    GridSearchCV(sklearn.svm.SVC(), GRID | {"gamma": [0.01, 0.03, 0.1]}, cv=3),
)
LOW = partial(blobs, columns=3)
for window in "gaussian", "epanechnikov":
    ours, theirs = ka.ParzenDensity(window, 2.0), neighbors.KernelDensity(kernel=window, bandwidth=2.0)
    estimator(f"`ParzenDensity`, {window}", 4000, ours, LOW, "KernelDensity", theirs, "score_samples")
estimator("`ParzenDensity`, leave-one-out", 1000, ka.ParzenDensity(), blobs, method="score_samples")
estimator("`ParzenDensity`, a width per column", 500, ka.ParzenDensity(per_column=True), LOW, method="score_samples")
estimator("`ParzenClassifier`, 26 classes", 1000, ka.ParzenClassifier(), partial(blobs, classes=26))
estimator("`ParzenClassifier`, 784 columns", 300, ka.ParzenClassifier(), partial(blobs, columns=784))
estimator("`NadarayaWatson`", 1000, ka.NadarayaWatson(), wavy)
estimator("`InfluenceZones`", 1000, ka.InfluenceZones(), blobs)
estimator("`SignedVote`", 1000, ka.SignedVote(), blobs)
estimator("`PotentialClassifier`", 1000, ka.PotentialClassifier(), blobs)
estimator("`PotentialRegressor`", 500, ka.PotentialRegressor(), wavy)
estimator("`RBFNetworkClassifier`", 1000, ka.RBFNetworkClassifier(), blobs)
estimator("`RBFNetworkRegressor`", 1000, ka.RBFNetworkRegressor(), wavy)
RIDGES = ka.KernelRidge(ka.gaussian(0.1)), kernel_ridge.KernelRidge(kernel="rbf", gamma=0.1)
estimator("`KernelRidge`", 300, RIDGES[0], wavy, "KernelRidge", RIDGES[1])
estimator("`KernelRidge`, leave-one-out", 200, ka.KernelRidge(alpha="loo"), wavy)


@case("thin-plate spline, rows", 300, "`RBFInterpolator`")
def _(n):
    (X, y), Y, ours = wavy(n, 2), normal(500, 2, seed=5), ka.KernelRidge("norm(x-y)^2*log(norm(x-y))", alpha=0.1)
    return lambda: ours.fit(X, y).predict(Y), lambda: RBFInterpolator(X, y, smoothing=0.1)(Y)


@case("`SVC.predict` of one row, training rows", 500, "`SVC`")
def _(n):
    X, y = blobs(n, classes=3)
    return tuple(partial(model.fit(X, y).predict, X[:1]) for model in (ka.SVC(), sklearn.svm.SVC()))


@case("`ParzenDensity.sample`, rows", 10_000, "`KernelDensity`")
def _(n):
    models = ka.ParzenDensity(bandwidth=0.3), neighbors.KernelDensity(bandwidth=0.3)
    return tuple(partial(model.fit(normal(1000, 3)).sample, n) for model in models)


@case("`error_reject_curve`, rows", 2000)
def _(n):
    return partial(ka.error_reject_curve, ka.ParzenClassifier().fit(*blobs(500)), *blobs(n))


@case("`plots.decision_regions`, rows", 300)
def _(n):
    X, y = blobs(n, columns=2)
    model = ka.SVC().fit(X, y)
    return lambda: ka.plots.decision_regions(model, X, y, ax=matplotlib.figure.Figure().subplots())


# Whole processes.
case("`kalgebra check`, terms", 10)(lambda n: command("-m", "kalgebra", "check", mixture(n)))


@case("`kalgebra verify`, terms", 10)
def _(n):
    (path := FOLDER / "certificate.json").write_text(ka.check(mixture(n)).to_json())
    return command("-m", "kalgebra", "verify", path)


@case("`kalgebra features`, dimension", 10)
def _(n):
    return command("-m", "kalgebra", "features", "(2 + dot(x,y))^2", "--domain", f"R^{n}")


@case("`kalgebra report`, terms", 2, small=1)
def _(n):
    return command("-m", "kalgebra", "report", mixture(n), "--output", FOLDER / "report.html")


@case("a script that fits an `SVC`, rows", 1000, "`SVC`")
def _(n):
    script = f"import numpy, {{0}}; X = numpy.random.randn({n}, 5); {{0}}.SVC().fit(X, X[:, 0] > X[:, 1] ** 2)"
    return command("-c", script.format("kalgebra")), command("-c", script.format("sklearn.svm"))


# These have no size.
CASES.append(("`valid_range`", (None,), None, lambda _: fresh(ka.valid_range, "exp(-norm(x-y)^p)", "p")))
CASES.append(("`import kalgebra`", (None,), None, lambda _: command("-c", "import kalgebra")))
CASES.append(("`kalgebra list`", (None,), None, lambda _: command("-m", "kalgebra", "list")))
