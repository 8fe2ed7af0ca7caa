"""Whether a formula is real and finite on its whole domain, and if not, where it fails."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import sympy as sp

from kalgebra.errors import DomainError
from kalgebra.symbolic.bounds.asymptotics import substitute
from kalgebra.symbolic.bounds.constants import constant_sign
from kalgebra.symbolic.bounds.pieces import first_kink
from kalgebra.symbolic.bounds.spans import POSITIVE_LINE, Undecided
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.nodes import Comparison, Reduction, at_column, in_coordinates, is_vector, x, y
from kalgebra.symbolic.objects import Matching
from kalgebra.symbolic.printing import to_text
from kalgebra.symbolic.ranges import Known, Span, proves, range_of
from kalgebra.symbolic.requirements import Requirement, requirements
from kalgebra.symbolic.singularities import Filled, remove_singularities
from kalgebra.validity import shapes
from kalgebra.validity.rules.objects import element_domain

Coordinates = tuple[sp.Expr, ...]
_FAILING_SIGNS = {">=": (-1,), ">": (-1, 0), "!=": (0,)}
_WIDEST_SEARCHED = 16
_MOST_BRANCHES = 64


@dataclass(frozen=True)
class Undefined:
    """A requirement that is not proved. It need not hold where one of the `guards` is 0: a limit is taken there."""

    requirement: Requirement
    domain: Domain
    guards: tuple[sp.Expr, ...] = field(default=(), repr=False)

    @cached_property
    def point(self) -> tuple[Coordinates, Coordinates] | None:
        """Exact x and y at which the requirement provably fails, if a brief search finds them."""
        dim = self.domain.min_dim
        if not self.domain.is_numeric or dim > _WIDEST_SEARCHED:
            return None
        cases = [
            [in_coordinates(at_column(part, column), dim) for part in (self.requirement.subject, *self.guards)]
            for column in (self.requirement.columns or range(dim))[:3]
        ]
        points = _candidates(self.domain)
        for left, right in itertools.chain(zip(points, points, strict=True), itertools.permutations(points, 2)):
            values = {point[i]: at[i] for point, at in ((x, left), (y, right)) for i in range(dim)}
            for case in cases:
                with suppress(Undecided):
                    subject, *guards = (constant_sign(substitute(part, values)) for part in case)
                    if subject in _FAILING_SIGNS[self.requirement.relation] and all(guards):
                        return left, right
        return None

    def __str__(self) -> str:
        needed = self.requirement
        need = f"it needs {to_text(needed.subject)} {needed.relation} 0"
        if self.point is None:
            return f"{to_text(needed.source)} is not proved real and finite on {self.domain}: {need}."
        left, right = (str(at[0]) if len(at) == 1 else f"({', '.join(map(str, at))})" for at in self.point)
        return (
            f"{to_text(needed.source)} is not real and finite at x = {left}, y = {right}: {need}. "
            f"Choose a smaller domain than {self.domain}."
        )


def undefined(
    needed: Iterable[Requirement],
    domain: Domain,
    known: Known | None = None,
    *,
    values: Mapping[sp.Symbol, sp.Expr] | None = None,
    expr: sp.Expr | None = None,
) -> Undefined | None:
    """The first requirement that is not proved on the domain, or None if all are.

    `known` holds the ranges of free parameters and `values` the bound ones. Given `expr`, the formula that the
    requirements come from, a singularity with a proved limit is no failure.
    """
    known = known or {}
    needed = [replace(r, subject=r.subject.xreplace(values)) for r in needed] if values else list(needed)
    for node in sorted(expr.atoms(Matching), key=sp.default_sort_key) if expr is not None else ():
        if inner := undefined(requirements(node.inner), element_domain(node, domain), known, expr=node.inner):
            return inner
    failed = next((r for r in needed if not _holds(r, domain, known)), None)
    if failed is None:
        return None
    filled = expr if expr is None else _filled(expr, domain, known)
    if expr is None or filled == expr:
        return Undefined(failed, domain)
    shown = set(requirements(expr))
    # What the caller leaves out of `needed`, it has settled itself.
    settled = shown.difference(needed)
    for requirement, guards in (*_guarded(filled, ()), *((r, ()) for r in needed if r not in shown)):
        if requirement not in settled and not _holds(requirement, domain, known, guards):
            bare = replace(requirement, subject=_unfilled(requirement.subject), source=_unfilled(requirement.source))
            return Undefined(bare, domain, guards)
    # A sign is proved only where the formula is defined as written. It reaches the filled points by continuity, so
    # these must be limits of the others, and no jump may depend on what is filled in.
    written = sp.Tuple(expr, *(requirement.subject for requirement in needed))
    jumps = [*written.atoms(Comparison), *filter(_jumps, written.atoms(sp.Function))]
    under_jumps = {requirement.subject for node in jumps for requirement in requirements(node)}
    for requirement in (r for r in needed if not _holds(r, domain, known)):
        if requirement.subject in under_jumps or _may_fail_widely(requirement, domain, known):
            return Undefined(requirement, domain, (sp.S.Zero,))
    return None


def _jumps(node: sp.Expr) -> bool:
    function = function_of(node)
    return function is not None and not function.continuous


def _may_fail_widely(requirement: Requirement, domain: Domain, known: Known) -> bool:
    """Whether the subject may jump or have the wrong sign, or has a branch that is 0 throughout, like max(0, x)."""

    def holds(subject: sp.Expr, relation: str) -> bool:
        return proves(subject, relation, domain, known, requirement.columns)

    if not shapes.is_continuous(requirement.subject):
        return True
    if requirement.relation != "!=" and not holds(requirement.subject, ">="):
        return True
    branches = [requirement.subject]
    with suppress(Undecided):
        for branch in itertools.islice(branches, _MOST_BRANCHES):
            if kink := first_kink(branch):
                branches += [substitute(branch, {kink.node: side}) for side in (kink.above, kink.below)]
            elif holds(branch, "<=") and holds(branch, ">="):
                return True
        return len(branches) > _MOST_BRANCHES
    return True


def _holds(requirement: Requirement, domain: Domain, known: Known, guards: tuple[sp.Expr, ...] = ()) -> bool:
    """Whether the requirement is proved wherever no guard is 0."""
    if proves(requirement.subject, requirement.relation, domain, known, requirement.columns):
        return True
    for position, guard in enumerate(guards):
        value = sp.Symbol(f"#guard{len(known)}", real=True)
        rewritten = replace(requirement, subject=shapes.substitute(requirement.subject, guard, value))
        if rewritten != requirement:
            span = range_of(guard, domain, known, requirement.columns)
            halves = [half for half in (span & POSITIVE_LINE, span & -POSITIVE_LINE) if not half.is_empty]
            if all(_holds(rewritten, domain, {**known, value: half}, guards[position + 1 :]) for half in halves):
                return True
    return False


def _filled(expr: sp.Expr, domain: Domain, known: Known) -> sp.Expr:
    """expr with its limits filled in. A limit may depend on the sign of a parameter, as that of r^a·log(r) does."""
    signed = {s: sp.Symbol(s.name, positive=True) for s in known if Span.of(known[s]).satisfies(">")}
    plain = expr.xreplace(signed)
    filled = remove_singularities(plain, domain)
    return expr if filled == plain else filled.xreplace({new: old for old, new in signed.items()})


def _unfilled(expr: sp.Expr) -> sp.Expr:
    return expr.replace(lambda node: isinstance(node, Filled), lambda node: node.args[0])


def _guarded(node: sp.Expr, guards: tuple[sp.Expr, ...]) -> Iterator[tuple[Requirement, tuple[sp.Expr, ...]]]:
    """The requirements of a filled formula, each with the subjects of the limits around it."""
    if not node.has(Filled, Reduction) or isinstance(node, Comparison):
        yield from ((requirement, guards) for requirement in requirements(node))
    elif isinstance(node, Filled):
        value, subject, limit = node.args
        # A product is not 0 exactly where none of its factors is.
        within = tuple(dict.fromkeys((*guards, subject, *(f for f in sp.Mul.make_args(subject) if not f.is_number))))
        yield from (*_guarded(subject, guards), *_guarded(value, within), *_guarded(limit, guards))
    elif isinstance(node, Reduction) and not node.has(Filled):
        scalar = tuple(guard for guard in guards if not is_vector(guard))
        yield from ((requirement, scalar) for requirement in requirements(node))
    elif isinstance(node, Reduction):
        # A guard that is a vector speaks of one coordinate, and a reduction runs over the others too.
        yield from _guarded(node.body, tuple(guard for guard in guards if not is_vector(guard)))
    else:
        for arg in node.args:
            yield from _guarded(arg, guards)
        if node.is_Pow or function_of(node):
            names = {arg: sp.Dummy(real=True) for arg in node.args if arg.has(Filled, Reduction)}
            inner = set().union(*(requirements(arg) for arg in node.args if arg not in names))
            for own in requirements(node.func(*(names.get(arg, arg) for arg in node.args))):
                if own not in inner:
                    subject = own.subject.xreplace({name: arg for arg, name in names.items()})
                    yield Requirement(subject, own.relation, node), guards


def _candidates(domain: Domain) -> list[Coordinates]:
    """Points with small coordinates, the ends of the intervals, and a few at random."""
    from kalgebra.validity.refute.sampling import sample

    dim, interval = domain.min_dim, domain.interval()
    ends = [end for end in (interval.low, interval.high) if end.is_Rational]
    numbers = list(dict.fromkeys([*map(sp.Rational, (0, 1, -1, 2, -2, 0.5, -0.5)), *ends]))
    simple = [(number, *[fill] * (dim - 1)) for number in numbers for fill in (sp.S.Zero, number)]
    points = [point for point in dict.fromkeys(simple) if domain.contains(point)][:9]
    with suppress(DomainError):
        points += [tuple(map(sp.Rational, point)) for point in sample(domain, 3)]
    return points
