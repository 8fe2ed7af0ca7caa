"""Zones of influence: each training point gives its label to everything nearer to it than a radius."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kalgebra.errors import ParameterError
from kalgebra.learn.bandwidth import affordable_queries, is_replicated
from kalgebra.learn.decisions import Outcomes, outcomes
from kalgebra.learn.inputs import class_targets, vectors
from kalgebra.learn.windows import Frame, squared_distance
from kalgebra.options import real_number
from kalgebra.solvers.nearest import ClassDistances
from kalgebra.solvers.samples import Sample


@dataclass(frozen=True, eq=False)
class ZoneDecisions(Outcomes):
    case: np.ndarray
    """"single" (in one zone), "unanimous" (in several of one class), "ambiguous" (of several classes) or "distant"."""
    count: np.ndarray
    """The number of zones that hold the row."""
    distance: np.ndarray
    """To the nearest training point."""


class InfluenceZones(ClassifierMixin, BaseEstimator):
    """x is in the zone of xᵢ when ‖x − xᵢ‖ < radius, and is accepted when its zones are all of one class.

    `predict` gives the class of the nearest point, which is that class whenever x is accepted. The radius "loo"
    maximises, by leave-one-out, the rows accepted rightly less those accepted wrongly.

    Attributes
    ----------
    classes_, radius_
    """

    def __init__(self, radius: float | str = "loo", *, n_jobs: int | None = None) -> None:
        self.radius = radius
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        if isinstance(self.radius, str) and self.radius != "loo":
            raise ParameterError(f'radius must be a positive number or "loo", not {self.radius!r}.')
        points = vectors(self, X, reset=True)
        self.classes_, codes = class_targets(y, len(points), self)
        self._frame = Frame.of(float(np.abs(points).max()) or 1.0, points)
        sample = Sample(self._frame.place(points), np.ones(len(points)), codes)
        self._classes = ClassDistances(sample, squared_distance(points.shape[1]), self.n_jobs)
        if isinstance(self.radius, str):
            self.radius_ = self._best_radius(sample.merged()[0]) * float(self._frame.unit)
        else:
            self.radius_ = real_number("radius", self.radius)
        return self

    def predict(self, X: Any) -> np.ndarray:
        queries = self._queries(X)
        distances = self._classes.survey(queries)[0]
        return self.classes_[distances.argmin(axis=1)]

    def decide(self, X: Any) -> ZoneDecisions:
        """For each row its `label`, `outcome`, `case`, `count` and `distance`."""
        queries = self._queries(X)
        radius = self.radius_ / float(self._frame.unit)
        distances, count = self._classes.survey(queries, radius)
        classes = (distances < radius).sum(axis=1)
        outcome = outcomes(classes > 1, classes == 0)
        case = np.where(classes == 1, np.where(count > 1, "unanimous", "single"), outcome)
        nearest = distances.min(axis=1) * self._frame.unit
        return ZoneDecisions(self.classes_[distances.argmin(axis=1)], outcome, case, count, nearest)

    def _queries(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "radius_")
        return self._frame.place(vectors(self, X, reset=False))

    def _best_radius(self, distinct: Sample) -> float:
        """A row is accepted for radii above its distance to the nearest class, and up to that to the second."""
        rows = distinct.thinned(affordable_queries(distinct.points), np.random.RandomState(0))
        distances = self._classes.to_others(rows.points)
        if np.isinf(distances).all():
            return 1 / float(self._frame.unit)
        if is_replicated(distinct, int(distinct.size)):
            return float(distances.min()) / 2
        gains = np.where(distances.argmin(axis=1) == rows.targets, rows.weights, -rows.weights)
        ends = np.sort(np.column_stack([distances, np.full(len(rows), np.inf)]), axis=1)[:, :2].T.ravel()
        order = np.argsort(ends)[: np.isfinite(ends).sum()]
        radii, scores = ends[order], np.cumsum(np.r_[gains, -gains][order])
        following = np.r_[radii[1:], 2 * radii[-1]]
        best = np.where(following > radii * (1 + 1e-9), scores, -np.inf).argmax()
        return float(radii[best] + following[best]) / 2
