"""A Newton step on the free vectors. It does at once what SMO needs millions of steps for when K is ill-conditioned."""

import numpy as np
from scipy.linalg import lapack


def newton_step(
    gram: np.ndarray, slopes: np.ndarray, start: np.ndarray, floor: np.ndarray, ceiling: np.ndarray
) -> np.ndarray:
    """A point c in the box, with Σc = Σstart, that lowers ½ dᵀKd − slopesᵀd for d = c − start; else `start`.

    It walks toward the unconstrained minimum, fixes each coefficient that meets its bound, and walks on with the rest.
    """
    size = len(start)
    # Only directions that sum to 0 matter, and on those a CPD matrix is PD.
    centred = gram - gram.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    slopes = slopes - slopes.mean()
    inverse = _regularised_inverse(centred, np.abs(gram.diagonal()).max())
    if inverse is None:
        return start

    # Each constraint takes a rank-one term from the inverse. The first is the sum, and the others are fixed bounds.
    terms = np.empty((size, size))
    terms[0] = inverse.sum(axis=0) / np.sqrt(inverse.sum())
    direction = inverse @ slopes - terms[0] * (terms[0] @ slopes)
    point, moving = start.copy(), np.ones(size)
    for fixed in range(1, size):
        direction = moving * (direction - (moving @ direction) / (size - fixed + 1))
        bounds = np.where(direction > 0, ceiling, floor)
        reach = np.divide(bounds - point, direction, out=np.full(size, np.inf), where=direction != 0)
        k = reach.argmin()
        if reach[k] >= 1:
            point += direction
            break
        point += reach[k] * direction
        point[k], moving[k] = bounds[k], 0
        column = inverse[k] - terms[:fixed, k] @ terms[:fixed]
        if not column[k] > 0:
            break
        direction = (1 - reach[k]) * (direction - column * (direction[k] / column[k]))
        terms[fixed] = column / np.sqrt(column[k])

    point = np.clip(point, floor, ceiling)
    change = point - start
    return point if change @ (centred @ change / 2 - slopes) < 0 else start


def _regularised_inverse(centred: np.ndarray, largest_entry: float) -> np.ndarray | None:
    """The inverse after adding the least ridge that rounding asks for, or None if the matrix is indefinite."""
    size, scale = len(centred), centred.diagonal().mean()
    if not scale > 0:
        return None
    matrix = centred + scale / size  # Lifts the eigenvalue that centring set to 0.
    matrix[np.diag_indices(size)] += 1e-11 * scale + 1e-15 * size * largest_entry
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        return None
    triangle, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    return triangle + np.tril(triangle, -1).T
