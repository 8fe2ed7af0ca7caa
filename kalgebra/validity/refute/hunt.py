"""What every strategy shares: the kernel, the claim under attack, the budget, and where the formula has features."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import sympy as sp
from flint import arb

from kalgebra import limits
from kalgebra.numeric.balls import BallProgram, exact_point
from kalgebra.numeric.balls_gram import BallKernel
from kalgebra.symbolic.functions import step
from kalgebra.symbolic.nodes import Component, Reduction, is_vector
from kalgebra.symbolic.nodes import Point as PointSymbol
from kalgebra.symbolic.precision import working_precision
from kalgebra.validity.budget import Work
from kalgebra.validity.refute.factorise import negative_direction
from kalgebra.validity.refute.sampling import Point, Space

_PROBED_OCTAVES = range(-56, 57)
_MOST_SCALES = 3
_MOST_CENTRES = 6


@dataclass(frozen=True)
class Candidate:
    """Points and whole coefficients that are thought to give cᵀKc < 0, as seen at a precision of `bits`."""

    points: Sequence[Point]
    coefficients: Sequence[int]
    bits: int


class Hunt:
    """One search. With `centred`, coefficients must sum to 0, so that they refute CPD and not only PD."""

    def __init__(self, kernel: BallKernel, work: Work, seed: int, budget: float) -> None:
        self.kernel, self.domain, self.work, self.seed = kernel, kernel.domain, work, seed
        self.centred = False
        self.effort = max(1.0, budget)
        """How much further than by default a strategy may go."""
        self.most_points = min(int(1200 * math.sqrt(self.effort)), limits.WITNESS_POINTS)
        self._spaces: dict[int, Space] = {}

    def generator(self) -> random.Random:
        return random.Random(self.seed)

    def space(self, dim: int) -> Space:
        """The space in which to lay a pattern of `dim` dimensions: the narrowest that holds it, or the widest."""
        width = self.domain.dim or max(dim + self.curved, self.domain.min_dim)
        seen = min(dim + self.curved, width) if self._zeros_are_idle else width
        if seen not in self._spaces:
            self.work.spend(5 * width)
            self._spaces[seen] = Space(self.domain, seen, width - seen)
        return self._spaces[seen]

    def dimensions(self, *wanted: int) -> list[int]:
        """The wanted dimensions of patterns, cut down to the domain's own."""
        most = max(self.domain.dim - self.curved, 1) if self.domain.dim else math.inf
        return list(dict.fromkeys(int(min(dim, most)) for dim in wanted))

    @cached_property
    def curved(self) -> int:
        """The number of spheres in the domain. Each costs a pattern one dimension."""
        return len(Space(self.domain, self.domain.min_dim).spheres) if self.domain.constraints else 0

    @cached_property
    def uniform(self) -> bool:
        """Whether neither the formula nor the domain singles out a column."""
        named = self.kernel.expr.has(Component) or any(node.columns for node in self.kernel.expr.atoms(Reduction))
        return not named and all(constraint.columns is None for constraint in self.domain.constraints)

    def named_columns(self, space: Space, most: int) -> list[int]:
        """Columns that may behave unlike the others: those that the formula names, and then the first few."""
        named = {node.index for node in self.kernel.expr.atoms(Component)}
        named |= {node.columns[0] for node in self.kernel.expr.atoms(Reduction) if node.columns}
        return list(dict.fromkeys([*sorted(named), *range(1 if self.uniform else min(space.dim, 4))]))[:most]

    @cached_property
    def _zeros_are_idle(self) -> bool:
        """Whether columns of zeros change nothing, so that a pattern in a wide domain may ignore them."""
        wide = (self.domain.dim or 0) > 8
        return wide and self.kernel.isotropic and self.uniform and sp.S.Zero in self.domain.interval()

    def gram(self, points: Sequence[Point], bits: int) -> list[list[arb]]:
        """The lower triangle of the Gram matrix, accurate to about `bits` bits."""
        pairs, dim = len(points) * (len(points) + 1) / 2, len(points[0])
        self.work.spend(pairs * self.kernel.cost(dim, bits) * (0.4 if self.kernel.stationary else 1))
        with working_precision(bits + 64):
            return self.kernel.gram(points)

    def direction(self, gram: Sequence[Sequence[arb]], bits: int, margin: int = 0) -> list[int] | None:
        self.work.spend(10 + 4 * len(gram) ** 2 + len(gram) ** 3 * (0.02 + (bits / 3000) ** 1.6 / 3))
        with working_precision(bits + 64):
            return negative_direction(gram, self.centred, bits, margin)

    def propose(self, points: Sequence[Point], bits: int) -> Iterator[Candidate]:
        """A candidate among the points at which the formula is defined, if their Gram matrix is indefinite."""
        if not points:
            return
        gram = self.gram(points, bits)
        kept: list[int] = []
        for i, row in enumerate(gram):
            if all(row[j].is_finite() for j in (*kept, i)):
                kept.append(i)
        if direction := self.direction(submatrix(gram, kept), bits):
            yield Candidate([points[i] for i in kept[: len(direction)]], direction, bits)

    def centres(self, space: Space) -> list[Point]:
        """Points around which to search: the origin, the domain's middle and ends, and the formula's own offsets."""
        found = [space.origin]
        if self.kernel.stationary and not self.domain.constraints:
            return found
        columns = [i for i in range(space.dim) if not any(i in block for block in space.spheres)]
        shrink = Fraction(1, 1 + math.isqrt(space.dim - 1)) if space.balls else 1

        def moved(values: Sequence[Fraction | None]) -> Point:
            chosen = {i: t for i in columns if (t := values[i]) is not None}
            return tuple(chosen[i] * shrink if i in chosen else t for i, t in enumerate(space.origin))

        found.append(moved([side.middle or Fraction(1, 2 if side.high else 1) for side in space.sides]))
        if not self.kernel.stationary:
            found += [moved([side.high for side in space.sides]), moved([side.low for side in space.sides])]
            for offsets in self._offsets:
                found.append(moved([offsets.get(i, offsets.get(None)) for i in range(space.dim)]))
            if space.spheres and not self.kernel.isotropic:
                found += filter(None, [space.random_point(self.generator())])
        return list(dict.fromkeys(point[: space.dim] for point in found))[: 4 + _MOST_CENTRES]

    @cached_property
    def _offsets(self) -> list[dict[int | None, Fraction]]:
        """Where a linear part of the formula, such as x − 37, vanishes: by column, or None for every column."""
        roots: dict[int | None, set[Fraction]] = {}
        for node in self.kernel.expr.atoms(sp.Add, sp.Min, sp.Max):
            constant = sum(float(arg) for arg in node.args if arg.is_Rational and abs(arg) < 1e100)
            for slope, variable in (arg.as_coeff_Mul() for arg in node.args if constant):
                variable = variable.args[0] if isinstance(variable, sp.Abs) else variable
                if isinstance(variable, PointSymbol | Component) and 1e-100 < abs(slope) < 1e100:
                    root = Fraction(f"{constant / float(slope):.15g}") * (-1 if node.is_Add else 1)
                    roots.setdefault(None if is_vector(variable) else variable.index, set()).add(root)
        ordered = {column: sorted(values, key=lambda t: (-abs(t), t)) for column, values in roots.items()}
        count = min(max(map(len, ordered.values()), default=0), _MOST_CENTRES)
        return [{column: values[i % len(values)] for column, values in ordered.items()} for i in range(count)]

    @cached_property
    def corners(self) -> list[Point]:
        """Points y along the first axis at which K(origin, y) switches from one formula to another."""
        space = self.space(1)
        if space.spheres:
            return [tuple(-t if i in space.spheres[0] else t for i, t in enumerate(space.origin))]
        switches = [node.args[0] - node.args[1] for node in self.kernel.expr.atoms(sp.Min, sp.Max)]
        switches += [node.args[0] for node in self.kernel.expr.atoms(sp.Abs, sp.sign, step)]
        found = (self._root(space, switch) for switch in sorted(switches, key=sp.default_sort_key)[:_MOST_CENTRES])
        return [(space.origin[0] + root, *space.origin[1:]) for root in dict.fromkeys(found) if root]

    def _root(self, space: Space, switch: sp.Expr) -> Fraction | None:
        """The least distance along the first axis at which an expression changes sign, by bisection."""
        program, base = BallProgram(switch, self.domain, False), exact_point(space.origin)
        self.work.spend(500 * (10 + len(program) * space.dim))

        def sign(distance: Fraction) -> int:
            value = program(base, exact_point((space.origin[0] + distance, *space.origin[1:])))
            return int(value > 0) - int(value < 0)

        with working_precision(320):
            ends = [Fraction(2) ** octave * Fraction(32, 31) for octave in _PROBED_OCTAVES]
            signs = list(map(sign, ends))
            start = next((i for i in range(len(ends) - 1) if signs[i] * signs[i + 1] < 0), None)
            if start is None:
                return None
            low, high = ends[start : start + 2]
            for _ in range(280):
                middle = (low + high) / 2
                low, high = (middle, high) if sign(middle) == signs[start] else (low, middle)
        return low.limit_denominator(10**40)

    @cached_property
    def scales(self) -> list[int]:
        """The octaves e at which the kernel changes its behaviour, for distances 2^e. There is at least one."""
        space = self.space(1)
        found: list[int] = []
        named = self.named_columns(space, 3)
        for column, centre in itertools.product(named, self.centres(space)[:2]):
            for octave in self._bends(space, centre, column):
                if all(abs(octave - other) > 2 for other in found):
                    found.append(octave)
        side = space.sides[0]
        whole = 0
        if side.low is not None and side.high is not None and side.low < side.high:
            whole = math.ceil(math.log2(side.high - side.low) - 1)
        found = found[: _MOST_SCALES + len(named) - 1]
        return found if any(abs(whole - octave) <= 2 for octave in found) else [*found, whole]

    def _bends(self, space: Space, centre: Point, column: int) -> list[int]:
        """Where the squared feature distance from the centre stops being a power of the distance."""
        self.work.spend(len(_PROBED_OCTAVES) * (3 * self.kernel.cost(space.dim, 256) + 10 * space.dim))
        base = space.snap(centre)
        heights: list[float] = []
        with working_precision(320):
            for octave in _PROBED_OCTAVES if base else ():
                offsets = ([0] * column + [sign] for sign in (1, -1))
                far = next(space.place(centre, Fraction(2) ** octave, offsets), None)
                if base is None or far is None or (space.spheres and octave > 1):
                    break
                value = self.kernel.value
                gap = abs(value(base, base) + value(far, far) - 2 * value(base, far))
                heights.append(float(gap.log()) / math.log(2) if gap.is_finite() and gap > 0 else math.nan)
        bends = [min(abs(a - 2 * b + c), 0.5) for a, b, c in zip(heights, heights[1:], heights[2:], strict=False)]
        bends = [bend if bend > 0.01 else 0 for bend in bends]
        peaks = [i for i in range(len(bends)) if bends[i] > max(bends[max(i - 3, 0) : i], default=0)]
        return [_PROBED_OCTAVES[i + 1] for i in peaks if bends[i] >= max(bends[i : i + 2])]


def submatrix(gram: Sequence[Sequence[arb]], chosen: Sequence[int]) -> list[list[arb]]:
    """The lower triangle for the chosen points, in their order."""
    return [[gram[max(i, j)][min(i, j)] for j in chosen[: row + 1]] for row, i in enumerate(chosen)]
