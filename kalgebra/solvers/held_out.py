"""The loss of a Parzen estimate on rows held out from it, as a function of the bandwidth, and its minimum.

For a density the loss is −log p(x). For real targets it is the squared error of the local mean, and for classes the
same on one-hot targets, which is the Brier score of the posteriors.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kalgebra.solvers.samples import Sample

if TYPE_CHECKING:
    from kalgebra.numeric.evaluator import Evaluator
    from kalgebra.solvers.sweep import Sums

Split = tuple[Sample, Sample]
"""The rows that make the estimate, and the rows that test it."""

CANDIDATES = 32
_SCOUTS = 300
_UNDERFLOW = 1e-230


class Search(NamedTuple):
    """The bandwidth that a rule chose, the candidates that it tried, in order, and their losses."""

    bandwidth: float
    candidates: np.ndarray = np.empty(0)
    losses: np.ndarray = np.empty(0)
    error_bound: float | None = None


@dataclass(frozen=True)
class HeldOutLoss:
    squared_distance: "Evaluator"
    log_window: Callable[[np.ndarray], np.ndarray]
    support: float
    radius: float
    """The median distance from the centre, under the window of bandwidth 1."""
    diameter: float
    tie: float
    """Points nearer than this to a test row are left out of its estimate."""
    n_jobs: int | None

    def of_rows(self, split: Split, bandwidths: np.ndarray, count_errors: bool = False) -> np.ndarray:
        """(test rows, bandwidths). With `count_errors`, the loss for classes is 1 for a wrong class."""
        from kalgebra.solvers.sweep import sweep  # It loads Numba, which a given bandwidth may never need.

        train, test = split
        weights = train.weights / train.weights.sum()
        channels, values = np.zeros((len(train), 1), np.intp), weights[:, None]
        if not train.has_targets:
            log_volumes = train.points.shape[1] * np.log(bandwidths)

            def summarise(rows: slice, sums: "Sums") -> np.ndarray:
                totals = sums.totals[:, 0]
                lost, log_nearest = self._underflow(totals, sums, bandwidths)
                log_totals = np.log(np.where(lost, weights[sums.nearest, None], totals))
                log_shares = np.log(np.maximum(1 - sums.tied, 1e-16))[:, None]
                return log_volumes + log_shares - log_totals - np.where(lost, log_nearest, sums.log_peak)

        else:
            known, wanted = train.targets, test.targets
            if train.has_classes:
                channels = known[:, None]
                mean = np.bincount(known, weights)
            else:
                channels = np.broadcast_to(np.arange(known.shape[1] + 1), (len(train), known.shape[1] + 1))
                values = np.column_stack([values * known, weights])
                mean = weights @ known

            def as_vectors(targets: np.ndarray) -> np.ndarray:
                return (targets[:, None] == np.arange(len(mean)) if train.has_classes else targets)[:, :, None]

            def summarise(rows: slice, sums: "Sums") -> np.ndarray:
                totals = sums.totals.sum(axis=1) if train.has_classes else sums.totals[:, -1]
                lost, log_nearest = self._underflow(totals, sums, bandwidths)
                means = sums.totals[:, : len(mean)] / np.where(lost, 1, totals)[:, None]
                row, column = np.nonzero(lost)
                reached = np.isfinite(log_nearest[row, column])[:, None]
                means[row, :, column] = np.where(reached, as_vectors(known[sums.nearest[row]])[:, :, 0], mean)
                squares = np.square(means - as_vectors(wanted[rows])).sum(axis=1)
                if not train.has_classes:
                    return squares
                if count_errors:
                    # The Brier score only breaks ties.
                    return np.maximum(means.argmax(axis=1) != wanted[rows, None], 1e-6 * squares)
                return squares + (wanted[rows, None] >= len(mean))

        span = bandwidths[0] * min(self.radius, 1) / 256, self.diameter
        return sweep(
            self.squared_distance, test.points, train.points, channels, values,
            self.log_window, bandwidths, (min(span[0], span[1] / 2), span[1]), self.tie, summarise, self.n_jobs,
        )  # fmt: skip

    def _underflow(self, totals: np.ndarray, sums: "Sums", bandwidths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the sum is lost, and there log G for the nearest point, which then stands for all of them."""
        radii = sums.distance[:, None] / bandwidths
        lost = (totals < _UNDERFLOW) | (radii > self.support)
        log_nearest = np.full(radii.shape, -np.inf)
        needed = lost & np.isfinite(radii) & (radii <= self.support)
        if needed.any():
            log_nearest[needed] = self.log_window(radii[needed])
        return lost, log_nearest

    def mean(self, splits: Sequence[Split], bandwidths: np.ndarray) -> np.ndarray:
        losses = np.concatenate([self.of_rows(split, bandwidths) for split in splits])
        return np.average(losses, axis=0, weights=np.concatenate([test.weights for _, test in splits]))

    def candidates(self, points: np.ndarray) -> np.ndarray:
        """From a bandwidth at which each point stands alone to one that covers them all."""
        squares = self.squared_distance.gram(points[:: len(points) // 64 + 1], points)
        spacing = np.sqrt(np.median(squares.min(axis=1, where=squares > self.tie**2, initial=self.diameter**2)))
        return np.geomspace(spacing / self.radius / 8, 2 * self.diameter / min(self.radius, 1), CANDIDATES)

    def minimum(self, splits: Sequence[Split], candidates: np.ndarray) -> Search:
        """The least mean loss. A few test rows say roughly where it is, so that one pass over all usually finds it."""
        stride = sum(len(test) for _, test in splits) // _SCOUTS
        if stride >= 2:
            best = self._best(splits, candidates, self.mean([(a, b[::stride]) for a, b in splits], candidates))[0]
            around = _around(candidates, best, 3)
            search = self._zoom(splits, around)
            # At an end of this range, the minimum may lie beyond it.
            clear_below = search.bandwidth > around[1] or around[0] == candidates[0]
            clear_above = search.bandwidth < around[-2] or around[-1] == candidates[-1]
            if clear_below and clear_above:
                return search
        return self._zoom(splits, candidates)

    def _zoom(self, splits: Sequence[Split], candidates: np.ndarray) -> Search:
        """Search the candidates, then finer grids around the best, then a parabola."""
        # A compact window gives a loss with kinks, which a parabola does not follow.
        is_smooth = np.isinf(self.support)
        tried, losses = [], []
        while True:
            tried.append(candidates)
            losses.append(self.mean(splits, candidates))
            best, vertex = self._best(splits, candidates, losses[-1])
            if candidates[1] / candidates[0] < (1.1 if is_smooth else 1.005):
                break
            candidates = _around(candidates, best, 1)
        ordered, first = np.unique(np.concatenate(tried), return_index=True)
        return Search(vertex if is_smooth else float(candidates[best]), ordered, np.concatenate(losses)[first])

    @staticmethod
    def _best(splits: Sequence[Split], candidates: np.ndarray, losses: np.ndarray) -> tuple[int, float]:
        """The best candidate, and the bandwidth at the vertex of the parabola through it and its neighbours."""
        # Where losses are equal, as between well separated classes, a slight slope prefers the smoother estimate.
        step = np.log(candidates[1] / candidates[0])
        tilted = losses - (1e-5 if splits[0][0].has_classes else 1e-12) * step * np.arange(CANDIDATES)
        best = CANDIDATES - 1 - int(tilted[::-1].argmin())
        if not (0 < best < CANDIDATES - 1 and np.isfinite(tilted[best - 1 : best + 2]).all()):
            return best, float(candidates[best])
        before, after = tilted[[best - 1, best + 1]] - tilted[best]
        return best, float(candidates[best] * np.exp(step * (before - after) / (before + after) / 2))


def _around(candidates: np.ndarray, best: int, steps: int) -> np.ndarray:
    return np.geomspace(candidates[max(best - steps, 0)], candidates[min(best + steps, CANDIDATES - 1)], CANDIDATES)
