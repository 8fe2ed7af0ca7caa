"""Gram error at equal dimension, beside scikit-learn's RBFSampler and Nystroem: python tests/benchmarks/gram_error.py

Each map is fitted on training rows, and judged on other rows by ‖K − FFᵀ‖ / ‖K‖ in Frobenius norm. The kernel is the
Gaussian with gamma="scale". The table gives the mean over the seeds, in per cent.
"""

import numpy as np
from data import split
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.metrics.pairwise import rbf_kernel

import kalgebra as ka

SETS = ("phoneme", "magic", "letter", "satimage", "spambase", "optdigits")
DIMENSIONS = (64, 256)
TRAINING_ROWS, TEST_ROWS, SEEDS = 3000, 1000, range(10)


def maps(X, gamma, n, seed):
    k = ka.gaussian(gamma=gamma)
    return {
        "`RBFSampler`": RBFSampler(gamma=gamma, n_components=n, random_state=seed).fit(X).transform,
        "Fourier": ka.fourier_features(k, n, seed),
        "Fourier, quasi": ka.fourier_features(k, n, seed, quasi=True),
        "`Nystroem`": Nystroem(gamma=gamma, n_components=n, random_state=seed).fit(X).transform,
        "low rank": ka.low_rank_features(k, X, n, seed=seed),
        "low rank, no oversampling": ka.low_rank_features(k, X, n, seed=seed, oversampling=1),
    }


def errors(name, n):
    train, test = split(name)[:2]
    train, test = train[:TRAINING_ROWS], test[:TEST_ROWS]
    gamma = 1 / (train.shape[1] * train.var())
    K, found = rbf_kernel(test, gamma=gamma), {}
    for seed in SEEDS:
        for label, transform in maps(train, gamma, n, seed).items():
            features = transform(test)
            assert features.shape[1] <= n
            found.setdefault(label, []).append(100 * np.linalg.norm(K - features @ features.T) / np.linalg.norm(K))
    return train.shape[1], {label: np.mean(values) for label, values in found.items()}


def main():
    for position, (name, n) in enumerate((name, n) for name in SETS for n in DIMENSIONS):
        columns, means = errors(name, n)
        if not position:
            print("| data | columns | features | " + " | ".join(means) + " |\n" + "|---" * (3 + len(means)) + "|")
        print(
            f"| {name} | {columns} | {n} | " + " | ".join(f"{mean:.3g}" for mean in means.values()) + " |", flush=True
        )


if __name__ == "__main__":
    main()
