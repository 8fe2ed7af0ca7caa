"""Inner products and distances in NumPy, between (n, 1, width) and either (1, m, width) or (n, 1, width) arrays."""

from collections.abc import Callable
from functools import partial

import numpy as np

from kalgebra.numeric.steps import EXPANDED_FROM, MOST_CANCELLATION
from kalgebra.numeric.threads import split

_VALUES_AT_ONCE = 1 << 15
_FEW_VALUES = 256

Term = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _summed(term: Term, u: np.ndarray, v: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Σₖ weights[k]·term(uₖ, vₖ), a few coordinates at a time."""
    if v.shape[1] == 1 or u.size * v.shape[1] <= _FEW_VALUES:
        terms = term(u, v)
        return (terms if weights is None else terms * weights.ravel()).sum(axis=2, keepdims=True)
    # With the coordinate first, NumPy's inner loops run across points, which are many.
    u, v = np.ascontiguousarray(u.transpose(2, 0, 1)), np.ascontiguousarray(v.transpose(2, 0, 1))
    total = None
    for part in split(len(u), max(1, _VALUES_AT_ONCE // max(1, u.shape[1] * v.shape[2]))):
        terms = term(u[part], v[part])
        if weights is not None:
            terms *= weights.ravel()[part, None, None]
        terms = terms[0] if len(terms) == 1 else terms.sum(axis=0)
        total = terms if total is None else np.add(total, terms, out=total)
    assert total is not None
    return total[..., None]


def _squared_gap(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return np.square(gap := u - v, out=gap)


def _absolute_gap(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return np.abs(gap := u - v, out=gap)


def _dot(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return (u[:, 0] @ v[0].T)[..., None] if len(v) == 1 else (u * v).sum(axis=2, keepdims=True)


def _squared_distance(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """In high dimension, a matrix product on centred points; the pairs that lose digits to it go by differences."""
    if u.shape[2] < EXPANDED_FROM or min(len(u), v.shape[1]) < 8:
        return _summed(_squared_gap, u, v)
    left, right = u[:, 0], v[0]
    centre = right.mean(axis=0)
    a, b = left - centre, right - centre
    size = np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b)
    distances = size - 2 * (a @ b.T)
    rows, columns = np.nonzero(~(distances * MOST_CANCELLATION > size))
    for part in split(len(rows), max(1, _VALUES_AT_ONCE // u.shape[2])):
        distances[rows[part], columns[part]] = _squared_gap(left[rows[part]], right[columns[part]]).sum(axis=1)
    return distances[..., None]


CONTRACTIONS: dict[str, Callable[..., np.ndarray]] = {
    "dot": _dot,
    "squared_distance": _squared_distance,
    "l1_distance": partial(_summed, _absolute_gap),
    "intersection": partial(_summed, np.minimum),
    "weighted_squared_distance": partial(_summed, _squared_gap),
    "weighted_l1_distance": partial(_summed, _absolute_gap),
}
