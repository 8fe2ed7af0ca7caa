"""Random numbers for frequencies. Each row has its exact law, and the rows are spread more evenly than by chance."""

from __future__ import annotations

import warnings

import numpy as np
from scipy import special

from kalgebra.numeric.threads import single_threaded_blas

_TINY = 2.0**-53
# Coordinates of the Sobol' sequence beyond the dimension, for the choices of mixtures and scales.
_SPARE_COORDINATES = 8
# With fewer rows than this for each coordinate, orthogonal directions are more even than Sobol' points.
_ROWS_PER_COORDINATE = 16


class Source:
    """Numbers for `count` frequencies in dimension `dim`: stratified and orthogonal, or from a Sobol' sequence."""

    def __init__(self, rng: np.random.Generator, count: int, dim: int, quasi: bool) -> None:
        self.rng = rng
        self._sequence = np.empty((count, 0))
        if quasi:
            from scipy.stats import qmc

            engine = qmc.Sobol(min(4 * dim + _SPARE_COORDINATES, qmc.Sobol.MAXDIM), seed=rng)
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # count need not be a power of 2
                self._sequence = engine.random(count)

    def uniform(self, rows: np.ndarray) -> np.ndarray:
        """A number in (0, 1) for each row."""
        if self._sequence.shape[1]:
            return self._take(rows, 1)[:, 0]
        return _inside((self.rng.permutation(len(rows)) + self.rng.random(len(rows))) / len(rows))

    def normal(self, rows: np.ndarray, dim: int) -> np.ndarray:
        """A standard normal vector for each row. Orthogonal directions cancel much of the error of their neighbours."""
        if self._sequence.shape[1] >= dim and len(rows) >= _ROWS_PER_COORDINATE * dim:
            return special.ndtri(self._take(rows, dim))
        if dim == 1:
            return special.ndtri(self.uniform(rows))[:, None]
        width = min(dim, len(rows))
        with single_threaded_blas():
            frames, triangles = np.linalg.qr(self.rng.standard_normal((-(-len(rows) // width), dim, width)))
        frames *= np.sign(np.diagonal(triangles, axis1=1, axis2=2))[:, None, :]
        lengths = np.sqrt(2 * special.gammaincinv(dim / 2, self.uniform(rows)))
        return frames.transpose(0, 2, 1).reshape(-1, dim)[: len(rows)] * lengths[:, None]

    def _take(self, rows: np.ndarray, count: int) -> np.ndarray:
        taken, self._sequence = self._sequence[rows, :count], self._sequence[:, count:]
        return _inside(taken)


def _inside(numbers: np.ndarray) -> np.ndarray:
    return np.clip(numbers, _TINY, 1 - _TINY)
