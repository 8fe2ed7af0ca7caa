"""The loop of `evaluation.Program` for large arrays. Importing this module loads Numba."""

import numpy as np

from kalgebra.numeric.jit import njit


@njit
def fill(atoms: np.ndarray, runs: np.ndarray, ratios: np.ndarray, values: np.ndarray) -> None:
    """One row at a time, so that the parents are still in the cache."""
    for i in range(values.shape[0]):
        row = values[i]
        row[0] = ratios[0]
        for run in range(runs.shape[0]):
            start, parent, length = runs[run, 0], runs[run, 1], runs[run, 2]
            atom = atoms[i, runs[run, 3]]
            target, source, ratio = row[start : start + length], row[parent : parent + length], ratios[start:]
            for j in range(length):
                target[j] = source[j] * atom * ratio[j]
