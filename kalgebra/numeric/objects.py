"""Comparisons of strings, graphs and sets, on arrays of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy as sp

from kalgebra.errors import DataError, ParameterError
from kalgebra.numeric.evaluator import Evaluator
from kalgebra.numeric.objects_described import ColouredGraph, Elements, word_ids
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.nodes import Comparison, parameters
from kalgebra.symbolic.objects import BestMatch, Counts, Matching, MeanMatch, PivotMatch, Pivots, Spectrum

_DENSE_SHARE = 0.03
"""A feature that more than this share of the objects have is quicker to multiply as a dense column."""
_BLOCK_PAIRS = 1 << 21


def compare(
    node: Comparison, left: np.ndarray, right: np.ndarray, values: Mapping[sp.Symbol, float], paired: bool
) -> np.ndarray:
    """The comparison of each row of `left` with each row of `right`, or only with its own if `paired`."""
    if isinstance(node, Counts):
        return _counts(node, left[:, 0], right[:, 0], paired)
    assert isinstance(node, Matching)
    return _matching(node, left[:, 0], right[:, 0], values, paired)


def _counts(node: Counts, left: np.ndarray, right: np.ndarray, paired: bool) -> np.ndarray:
    from scipy.sparse import csr_array

    objects = [*left, *right]
    ids, sizes = word_ids(objects, node.depth) if isinstance(node, Spectrum) else _colour_ids(objects, node.depth)
    distinct, features = np.unique(ids, return_inverse=True)
    owners = np.repeat(np.arange(len(objects)), sizes)
    counts = csr_array((np.ones(len(ids)), (owners, features)), shape=(len(objects), len(distinct)))
    a, b = counts[: len(left)], counts[len(left) :]
    if paired:
        return (a * b).sum(axis=1)
    common = np.bincount(counts.indices, minlength=len(distinct)) > _DENSE_SHARE * len(objects)
    return a[:, common].toarray() @ b[:, common].toarray().T + (a[:, ~common] @ b[:, ~common].T).toarray()


def _colour_ids(graphs: Sequence[ColouredGraph], rounds: int) -> tuple[np.ndarray, np.ndarray]:
    colours = [graph.colours(rounds) for graph in graphs]
    return np.concatenate(colours), np.array([len(own) for own in colours])


def _matching(
    node: Matching, left: np.ndarray, right: np.ndarray, values: Mapping[sp.Symbol, float], paired: bool
) -> np.ndarray:
    result = np.zeros(len(left) if paired else (len(left), len(right)))
    rows, columns = (np.array([len(elements) > 0 for elements in side], dtype=bool) for side in (left, right))
    if paired:
        rows = columns = rows & columns
    a, b = left[rows], right[columns]
    widths = {elements.shape[1] for elements in (*a, *b)}
    if len(widths) > 1:
        raise DataError(f"The sets hold elements of different widths, {sorted(widths)}. All need the same.")
    if len(a) and len(b):
        own = {symbol: values[symbol] for symbol in parameters(node.inner)}
        inner = Evaluator(node.inner, own, Domain(widths.pop()))
        result[rows if paired else np.ix_(rows, columns)] = _MATCHINGS[type(node)](node, inner, a, b, paired)
    return result


def _folded(inner: Evaluator, left: Sequence[Elements], right: Sequence[Elements], fold: np.ufunc) -> np.ndarray:
    """For each pair of sets, Σ over u in the left one of `fold` over v in the right one of K(u, v)."""
    targets = inner.prepare(np.concatenate([*map(np.asarray, right)]))
    starts = np.cumsum([0, *map(len, right)])[:-1]
    elements = np.concatenate([*map(np.asarray, left)])
    owners = np.repeat(np.arange(len(left)), [*map(len, left)])
    result = np.zeros((len(left), len(right)))
    height = max(1, _BLOCK_PAIRS // len(targets))
    for start in range(0, len(elements), height):
        block = fold.reduceat(inner.gram(elements[start : start + height], targets), starts, axis=1)
        sets, firsts = np.unique(owners[start : start + height], return_index=True)
        result[sets] += np.add.reduceat(block, firsts)
    return result


def _mean_match(node: Any, inner: Evaluator, left: np.ndarray, right: np.ndarray, paired: bool) -> np.ndarray:
    if paired:
        return np.array([inner.gram(np.asarray(a), np.asarray(b)).mean() for a, b in zip(left, right, strict=True)])
    return _folded(inner, list(left), list(right), np.add) / np.outer([*map(len, left)], [*map(len, right)])


def _best_match(node: Any, inner: Evaluator, left: np.ndarray, right: np.ndarray, paired: bool) -> np.ndarray:
    if paired:
        pairs = zip(map(np.asarray, left), map(np.asarray, right), strict=True)
        return np.array([inner.gram(a, b).max(axis=1).sum() + inner.gram(b, a).max(axis=1).sum() for a, b in pairs]) / 2
    a, b = list(left), list(right)
    return (_folded(inner, a, b, np.maximum) + _folded(inner, b, a, np.maximum).T) / 2


def _pivot_match(node: Any, inner: Evaluator, left: np.ndarray, right: np.ndarray, paired: bool) -> np.ndarray:
    if not isinstance(node.pivots, Pivots):
        raise ParameterError("The pivots are not fitted. Use k.resolve(training_sets); an estimator's fit does so.")
    a, b = (np.stack([elements.nearest(node.pivots) for elements in side], axis=1) for side in (left, right))
    evaluate = inner.reference.paired if paired else inner.gram
    return np.asarray(sum(map(evaluate, a, b)))


_MATCHINGS: dict[type, Callable[..., np.ndarray]] = {
    MeanMatch: _mean_match,
    BestMatch: _best_match,
    PivotMatch: _pivot_match,
}
