"""Decisions that may be rejected, and the trade between errors and rejects."""

from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple

import numpy as np

from kalgebra.errors import ParameterError
from kalgebra.learn.inputs import class_targets


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One entry for each row. `pandas.DataFrame(decisions.to_dict())` makes a table of them."""

    label: np.ndarray
    """The class that `predict` gives, whatever the outcome."""
    outcome: np.ndarray
    """One of "accepted", "ambiguous" and "distant"."""

    @property
    def accepted(self) -> np.ndarray:
        return self.outcome == "accepted"

    def to_dict(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __getitem__(self, name: str) -> np.ndarray:
        return self.to_dict()[name]

    def __len__(self) -> int:
        return len(self.label)


@dataclass(frozen=True, eq=False)
class Votes(Outcomes):
    margin: np.ndarray
    """How far the best class leads the second."""


@dataclass(frozen=True, eq=False)
class Decisions(Votes):
    posterior: np.ndarray
    """P(label | x)."""
    log_density: np.ndarray
    """log p(x), over all classes."""


def outcomes(ambiguous: np.ndarray, distant: np.ndarray | bool = False) -> np.ndarray:
    """Distance is tested first: far from all the data, one class can lead by any margin."""
    return np.where(distant, "distant", np.where(ambiguous, "ambiguous", "accepted"))


def lead(scores: np.ndarray) -> np.ndarray:
    """The largest score of each row minus the second largest."""
    if scores.shape[1] == 1:
        return scores[:, 0]
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    return best - second


def winners(scores: np.ndarray) -> np.ndarray:
    """The class codes for a decision function: its sign with two classes, else its largest column."""
    return (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)


class RejectCurve(NamedTuple):
    """Rejecting the rows that score below `threshold[i]` rejects the share `reject_rate[i]` of all rows,
    and misclassifies the share `error_rate[i]` of the others."""

    reject_rate: np.ndarray
    error_rate: np.ndarray
    threshold: np.ndarray


def error_reject_curve(
    model: Any, X: Any, y: Any, reject: Literal["ambiguity", "distance"] = "ambiguity"
) -> RejectCurve:
    """The error among accepted rows against the share of rows rejected, for every threshold.

    Rows are rejected in order of their margin ("ambiguity") or of their log density ("distance").
    `model` is a fitted classifier with `decide` or `predict_proba`.
    """
    predicted, confidence = _confidence(model, X, reject)
    classes, codes = class_targets(y, len(predicted), model)
    order = np.argsort(confidence)
    wrong = (predicted != classes[codes])[order]
    threshold, rejected = np.unique(confidence[order], return_index=True)
    errors = np.cumsum(wrong[::-1])[::-1][rejected]
    return RejectCurve(rejected / len(wrong), errors / (len(wrong) - rejected), threshold)


def _confidence(model: Any, X: Any, reject: str) -> tuple[np.ndarray, np.ndarray]:
    if reject not in ("ambiguity", "distance"):
        raise ParameterError(f'reject must be "ambiguity" or "distance", not {reject!r}.')
    if hasattr(model, "steps"):  # A Pipeline does not pass `decide` on.
        return _confidence(model[-1], model[:-1].transform(X) if len(model) > 1 else X, reject)
    if hasattr(model, "best_estimator_"):
        return _confidence(model.best_estimator_, X, reject)
    score = "margin" if reject == "ambiguity" else "log_density"
    if hasattr(model, "decide") and hasattr(decisions := model.decide(X), score):
        return decisions.label, getattr(decisions, score)
    if reject == "ambiguity" and hasattr(model, "predict_proba"):
        return model.predict(X), lead(model.predict_proba(X))
    raise ParameterError(
        f"{type(model).__name__} gives no {score.replace('_', ' ')} to reject by. Use a model such as ParzenClassifier."
    )
