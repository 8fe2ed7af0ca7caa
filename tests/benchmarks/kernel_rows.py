"""Kernel sums and Gram matrices."""

import contextlib
import sys
from functools import partial

import numpy as np
from data import normal
from measure import compare, summarise
from sklearn.gaussian_process.kernels import RBF, DotProduct, RationalQuadratic
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel

import kalgebra as ka

COMPOSITE = "exp(-g*norm(x-y)^2) * (1 + dot(x,y))^2 + 1/(1 + g*norm(x-y)^2)"


def composite(X, Y, g):
    """The composite formula as a NumPy user would write it."""
    scaled = g * euclidean_distances(X, Y, squared=True)
    return np.exp(-scaled) * (1 + X @ Y.T) ** 2 + 1 / (1 + scaled)


def in_blocks(gram, X, Y, w, rows):
    return np.concatenate([gram(X[start : start + rows], Y) @ w for start in range(0, len(X), rows)])


def keops(name, X, Y, w, g):
    with contextlib.redirect_stdout(sys.stderr):  # It prints while it compiles.
        from pykeops.numpy import LazyTensor

        x, y = LazyTensor(X[:, None, :]), LazyTensor(Y[None, :, :])
        scaled = LazyTensor(np.array([g])) * x.sqdist(y)
        values = (-scaled).exp()
        if name == "composite":
            values = values * (1 + (x | y)) ** 2 + 1 / (1 + scaled)
        return (values * LazyTensor(w[None, :, None])).sum(axis=1, backend="CPU").ravel()


def matvec():
    ratios = []
    for d in 3, 16, 64:
        X, Y, w, g = normal(10_000, d), normal(10_000, d, seed=1), normal(10_000, 1, seed=2).ravel(), 1 / d
        for name, kernel, gram in (
            ("Gaussian", ka.gaussian(gamma=g), partial(rbf_kernel, gamma=g)),
            ("composite", ka.kernel(COMPOSITE, g=g), partial(composite, g=g)),
        ):
            keops(name, X[:10], Y, w, g)  # Compiles.
            peers = {
                "KeOps": partial(keops, name, X, Y, w, g),
                "blocked scikit-learn": partial(in_blocks, gram, X, Y, w, 128),
            }
            work = f"`k.matvec`, 10⁴ × 10⁴, d = {d}, {name}"
            job = partial(kernel.matvec, X, Y, w)
            ratios.append(compare(work, job, peers, must=1.5, cold=peers)[0])
    summarise("`k.matvec`", ratios, must=3, aim=8)


def gram():
    for d in 3, 16:
        X, Y, g = normal(5000, d), normal(5000, d, seed=1), 1 / d
        work, peers = f"`k(X, Y)`, 5000 × 5000, d = {d}", {"`rbf_kernel`": partial(rbf_kernel, X, Y, gamma=g)}
        compare(f"{work}, Gaussian", partial(ka.gaussian(gamma=g), X, Y), peers, must=2, aim=3)
        scale = np.sqrt(d / 2)
        peers = {"GP kernels": partial(RBF(scale) * DotProduct(1) ** 2 + RationalQuadratic(scale, 1), X, Y)}
        compare(f"{work}, composite", partial(ka.kernel(COMPOSITE, g=g), X, Y), peers, must=5, aim=15)
