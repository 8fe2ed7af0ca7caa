"""Explicit features on arrays, at one product for each: a monomial is an earlier one times an atom."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence

import numpy as np
import sympy as sp

from kalgebra.errors import DataError
from kalgebra.numeric.reference import lambdify
from kalgebra.numeric.threads import run_tasks, split
from kalgebra.symbolic.congruence import Square
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.monomials import Monomial, graded
from kalgebra.symbolic.nodes import Component
from kalgebra.symbolic.separable import Separation

# Below this many values NumPy ends before Numba has loaded. Once it has, a small share of them is enough.
_COMPILED_VALUES, _SHARE_ONCE_LOADED = 5_000_000, 0.02
_BLOCK_VALUES, _CACHED_VALUES = 2_000_000, 200_000


class Program:
    """The features √|dₖ| · lₖᵀu(x) of a factorised separation.

    Slot 0 holds a constant, and each later slot its parent's value times an atom and a ratio. The ratios carry the
    weights, so that xⁿ/√(n!) is found even where xⁿ or n! would overflow. A row of `runs` is (first slot, first parent,
    length, atom) for consecutive slots whose parents are consecutive too.
    """

    def __init__(self, separation: Separation, squares: Sequence[Square], domain: Domain) -> None:
        functions = separation.functions
        monomials = _with_ancestors({functions[index] for _, column in squares for index in column})
        slots = {monomial: slot for slot, monomial in enumerate(monomials)}
        parents = [0, *(slots[_parent(monomial)] for monomial in monomials[1:])]
        used = sorted({monomial[0][0] for monomial in monomials[1:]})
        self.atoms = [
            atom.index if isinstance(atom := separation.atoms[index], Component) else lambdify(atom, {}, domain)
            for index in used
        ]
        positions = {atom: position for position, atom in enumerate(used)}
        self.runs = _runs(parents, [0, *(positions[monomial[0][0]] for monomial in monomials[1:])])

        roots = {pivot: _root(pivot) for pivot in {pivot for pivot, _ in squares}}
        self.outputs = np.array([slots[functions[min(column)]] for _, column in squares], dtype=np.int64)
        own = {int(slot): roots[pivot] for slot, (pivot, _) in zip(self.outputs, squares, strict=True)}
        scales = [own.get(0, (1.0, 0))]
        for slot, parent in enumerate(parents[1:], 1):
            scales.append(own.get(slot, scales[parent]))
        mantissas, exponents = (np.array(part) for part in zip(*scales, strict=True))
        with np.errstate(over="ignore"):
            self.ratios = np.ldexp(mantissas / mantissas[parents], exponents - exponents[parents])
            self.ratios[0] = np.ldexp(*scales[0])

        self.mixing = None
        if any(len(column) > 1 or sp.S.One not in column.values() for _, column in squares):
            from scipy.sparse import csr_array

            rows, columns, values = [], [], []
            for feature, (pivot, column) in enumerate(squares):
                for index, value in column.items():
                    slot, (mantissa, exponent) = slots[functions[index]], roots[pivot]
                    rows.append(slot)
                    columns.append(feature)
                    values.append(np.ldexp(float(value) * mantissa / scales[slot][0], exponent - scales[slot][1]))
            self.mixing = csr_array((values, (rows, columns)), shape=(len(slots), len(squares)))
        self.is_direct = self.mixing is None and np.array_equal(self.outputs, np.arange(len(slots)))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        out = np.empty((len(points), len(self.outputs)))
        if not out.size:
            return out
        atoms = np.empty((len(points), len(self.atoms)))
        for position, atom in enumerate(self.atoms):
            atoms[:, position] = points[:, atom] if isinstance(atom, int) else atom(points, points[:1])[:, 0]
        fill = _fill
        share = _SHARE_ONCE_LOADED if "kalgebra.numeric.interpreter" in sys.modules else 1
        if len(points) * len(self.ratios) > share * _COMPILED_VALUES:
            from kalgebra.features.compiled import fill

        def block(rows: slice) -> None:
            values = out[rows] if self.is_direct else np.empty((len(out[rows]), len(self.ratios)))
            fill(atoms[rows], self.runs, self.ratios, values)
            if self.mixing is not None:
                out[rows] = values @ self.mixing
            elif not self.is_direct:
                np.take(values, self.outputs, axis=1, out=out[rows], mode="clip")

        run_tasks(block, split(len(points), max(1, _BLOCK_VALUES // len(self.ratios))))
        # No slot exceeds its value at the largest atoms, which spares a pass over the result.
        largest = np.empty((1, len(self.ratios)))
        _fill_block(np.abs(atoms).max(axis=0, keepdims=True), self.runs, self.ratios, largest)
        if not (largest.max() < 1e150 or np.isfinite(out).all()):
            row = int(np.argmin(np.isfinite(out).all(axis=1)))
            raise DataError(f"A feature of row {row} overflows. Rescale the data or the kernel.")
        return out


def _fill(atoms: np.ndarray, runs: np.ndarray, ratios: np.ndarray, values: np.ndarray) -> None:
    # NumPy needs long inner loops. Where the runs are short, those go down the columns of a transposed block.
    is_short = values.shape[1] < 64 * len(runs)
    for rows in split(len(values), max(256, _CACHED_VALUES // values.shape[1])):
        block = np.empty(values[rows].shape, order="F") if is_short else values[rows]
        _fill_block(np.asfortranarray(atoms[rows]), runs, ratios, block)
        if is_short:
            values[rows] = block


def _fill_block(atoms: np.ndarray, runs: np.ndarray, ratios: np.ndarray, values: np.ndarray) -> None:
    values[:, 0] = ratios[0]
    with np.errstate(over="ignore", invalid="ignore"):
        for start, parent, length, atom in runs.tolist():
            target = values[:, start : start + length]
            np.multiply(values[:, parent : parent + length], atoms[:, atom, None], out=target)
            target *= ratios[start : start + length]


def _parent(monomial: Monomial) -> Monomial:
    atom, exponent = monomial[0]
    return monomial[1:] if exponent == 1 else ((atom, exponent - 1), *monomial[1:])


def _with_ancestors(wanted: set[Monomial]) -> list[Monomial]:
    found = {(), *wanted}
    for monomial in wanted:
        while monomial and (monomial := _parent(monomial)) not in found:
            found.add(monomial)
    return sorted(found, key=graded)


def _runs(parents: list[int], atoms: list[int]) -> np.ndarray:
    runs: list[list[int]] = []
    for slot in range(1, len(parents)):
        last = runs[-1] if runs else [0, 0, 0, -1]
        if atoms[slot] == last[3] and parents[slot] == last[1] + last[2] < last[0]:
            last[2] += 1
        else:
            runs.append([slot, parents[slot], 1, atoms[slot]])
    return np.array(runs, dtype=np.int64).reshape(-1, 4)


def _root(pivot: sp.Expr) -> tuple[float, int]:
    """√|pivot| as a mantissa and a power of 2, since it may lie outside the range of floats."""
    _, mantissa, exponent, _ = sp.Float(abs(pivot).evalf(20), 20)._mpf_
    mantissa, exponent = int(mantissa) << (exponent & 1), exponent >> 1
    fraction, shift = math.frexp(math.sqrt(mantissa))
    return fraction, int(exponent) + shift
