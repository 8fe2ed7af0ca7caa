"""Validation of the data and the settings that estimators are given."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from kalgebra import limits
from kalgebra.errors import DataError, KalgebraError, LimitError


@contextmanager
def data_errors() -> Iterator[None]:
    """Turn the `ValueError` of a scikit-learn validator into a `DataError` with the same message."""
    try:
        yield
    except KalgebraError:
        raise
    except ValueError as error:
        raise DataError(str(error)) from None


def dense(X: Any) -> Any:
    """A sparse matrix as an array, and anything else as it is."""
    if not sparse.issparse(X):
        return X
    size = 8 * math.prod(X.shape)
    if size > limits.DENSIFIED_BYTES:
        raise LimitError(
            f"Kernels are evaluated on dense rows, and this sparse matrix would take {size / 1e9:.1f} GB as an array; "
            f"the limit is {limits.DENSIFIED_BYTES / 1e9:.1f} GB. Reduce its width first, as with TruncatedSVD."
        )
    return X.toarray()


def vectors(estimator: BaseEstimator, X: Any, reset: bool, scalars: bool = False) -> np.ndarray:
    """X as a finite, C-contiguous float64 matrix. Its width and column names are recorded if `reset`, else checked.

    With `scalars` the points are known to be numbers, so a flat list of them is a column.
    """
    if _is_ready(X) and not hasattr(estimator, "feature_names_in_"):
        if reset:
            estimator.n_features_in_ = X.shape[1]
        if X.shape[1] == getattr(estimator, "n_features_in_", None):
            return X
    if np.ma.is_masked(X):
        raise DataError("X has masked values. Remove or impute them.")
    with data_errors():
        if scalars and np.ndim(X) == 1:
            X = np.asarray(X)[:, None]
        return validate_data(estimator, dense(X), reset=reset, dtype=np.float64, order="C")


def _is_ready(X: Any) -> bool:
    """Whether X would pass validation unchanged. The full validation costs more than predicting one row."""
    return (
        type(X) is np.ndarray
        and X.dtype == np.float64
        and X.flags.c_contiguous
        and X.ndim == 2
        and X.size > 0
        and bool(np.isfinite(X).all())
    )


def class_targets(y: Any, n: int, estimator: BaseEstimator) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes of n labels, and each label's position among them."""
    _require_targets(y, estimator)
    if type(y) is np.ndarray and y.shape == (n,) and y.dtype.kind in "biuU":
        return np.unique(y, return_inverse=True)
    with data_errors():
        labels = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        _require_length("y", labels, n)
        try:
            check_classification_targets(labels)
            return np.unique(labels, return_inverse=True)
        except TypeError as error:
            raise DataError(
                f"The labels in y cannot be sorted ({error}). Give labels of one type, none missing."
            ) from None


def real_targets(y: Any, n: int, estimator: BaseEstimator, multi_output: bool = False) -> np.ndarray:
    """n finite float64 targets; n rows of them are allowed too if `multi_output`."""
    _require_targets(y, estimator)
    with data_errors():
        targets = y if multi_output else column_or_1d(y, warn=True)
        targets = check_array(targets, ensure_2d=False, dtype=np.float64, order="C", input_name="y")
    _require_length("y", targets, n)
    return targets


def sample_weights(sample_weight: Any, n: int) -> np.ndarray:
    """n finite, nonnegative weights, not all zero. None gives ones."""
    if sample_weight is None:
        return np.ones(n)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n, sample_weight)
    with data_errors():
        weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight")
    if weights.ndim != 1:
        raise DataError(f"sample_weight has shape {weights.shape}. Give one weight for each row.")
    _require_length("sample_weight", weights, n)
    if weights.min() < 0:
        raise DataError("Negative values in sample_weight. Give weights of 0 or more.")
    if not weights.any():
        raise DataError("Every sample weight is zero. Give at least one row a positive weight.")
    return weights


def _require_targets(y: Any, estimator: BaseEstimator) -> None:
    if y is None:
        raise DataError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")


def _require_length(name: str, values: np.ndarray, n: int) -> None:
    if len(values) != n:
        raise DataError(f"X and {name} have inconsistent numbers of samples: {n} and {len(values)}.")
