"""What must hold for a formula to be real and finite.

SymPy turns sqrt(t)^2 into t as it builds. A `Defined` guard keeps the application that was lost.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import sympy as sp
from sympy.core.symbol import Str

from kalgebra.symbolic.functions import FUNCTIONS, Condition, function_of
from kalgebra.symbolic.nodes import Comparison, Point, Reduction, Total, bare_points, is_vector

POWER = "pow"
_ASSUMPTIONS = {">=": "is_nonnegative", ">": "is_positive", "!=": "is_nonzero"}


class Defined(sp.Expr):
    """An application kept unevaluated: (name of a function or `POWER`, *arguments)."""

    is_commutative = True
    is_number = False

    @property
    def name(self) -> str:
        return self.args[0].name


@dataclass(frozen=True)
class Requirement:
    """`subject relation 0` on the whole domain. A vector subject must meet it in `columns`, or in every column."""

    subject: sp.Expr
    relation: str
    source: sp.Expr = field(compare=False)
    """The subexpression that needs it, for messages."""
    columns: tuple[int, ...] | None = None

    @property
    def weakenings(self) -> set[Requirement]:
        relations = (">", ">=", "!=") if self.relation == ">" else (self.relation,)
        return {Requirement(self.subject, relation, self.source, self.columns) for relation in relations}


def guard(name: str, args: Sequence[sp.Expr], columns: Iterable[int] | None = None) -> sp.Expr:
    """A scalar expression that needs what the application needs, and that substitutions treat like any other."""
    application = Defined(Str(name), *args)
    return Total(application, columns) if is_vector(application) else application


def _power_conditions(base: sp.Expr, exponent: sp.Expr) -> list[Condition]:
    if exponent.is_integer:
        return [] if exponent.is_nonnegative else [(base, "!=")]
    if exponent.is_number:
        return [(base, ">=" if exponent.is_positive else ">")]
    if base.is_positive:
        return []
    if base.is_nonnegative and not exponent.has(Point):
        return [(exponent, ">")]
    # A base that may be 0 needs a positive exponent: the second sum is positive exactly then.
    return [(base, ">="), (base + sp.Max(0, exponent, evaluate=False), ">")]


def _simplest(subject: sp.Expr, relation: str) -> Iterator[Condition]:
    """Drop what SymPy's assumptions settle, and split a product that must not vanish."""
    if relation == "!=" and subject.is_Mul:
        for factor in subject.args:
            yield from _simplest(factor, relation)
    elif relation == "!=" and (subject.is_Pow or isinstance(subject, sp.Abs)):
        yield from _simplest(subject.args[0], relation)
    elif relation == ">" and subject.is_Pow and subject.exp.is_number and subject.exp.is_integer is False:
        yield from _simplest(subject.base, relation)
    elif not getattr(subject, _ASSUMPTIONS[relation]) and (relation != "!=" or not isinstance(subject, sp.exp)):
        yield subject, relation


def _applications(
    expr: sp.Basic, columns: tuple[int, ...] | None = None
) -> Iterator[tuple[sp.Expr, str, Sequence[sp.Expr], tuple[int, ...] | None]]:
    if isinstance(expr, Reduction):
        yield from _applications(expr.body, expr.columns)
        return
    for arg in expr.operands if isinstance(expr, Comparison) else expr.args:
        if arg.args:
            yield from _applications(arg, columns)
    if isinstance(expr, Defined):
        yield expr, expr.name, expr.args[1:], columns
    elif expr.is_Pow:
        yield expr, POWER, expr.args, columns
    elif function := function_of(expr):
        yield expr, function.name, expr.args, columns


def _conditions(name: str, args: Sequence[sp.Expr]) -> list[Condition]:
    needed = _power_conditions(*args) if name == POWER else FUNCTIONS[name].requires(*args)
    return [simple for condition in needed for simple in _simplest(*condition)]


def requirements(expr: sp.Basic) -> list[Requirement]:
    """What expr needs to be real and finite, innermost first. A comparison's inner kernel is left to its own proof."""
    found = (
        Requirement(subject, relation, source, columns if is_vector(subject) else None)
        for source, name, args, columns in _applications(expr)
        for subject, relation in _conditions(name, args)
    )
    return list(dict.fromkeys(found))


def guards(expr: sp.Basic) -> list[sp.Expr]:
    """A guard for each application in expr that needs something."""
    found = (guard(name, args, columns) for _, name, args, columns in _applications(expr) if _conditions(name, args))
    return list(dict.fromkeys(found))


def _cancelled(requirement: Requirement) -> bool:
    """Whether a division that cancelled was by x − y, ‖x − y‖ or the like, so that what is left is its limit."""
    subject = requirement.subject
    if isinstance(subject, Total) and subject.body.is_Pow:
        subject = subject.body.base
    terms = (term.as_coeff_Mul()[1] for term in sp.Add.make_args(subject))
    return requirement.relation == "!=" and all(term in bare_points(subject) for term in terms)


def hidden_requirements(expr: sp.Expr, candidates: Iterable[sp.Expr]) -> dict[Requirement, sp.Expr]:
    """What the guards need and expr no longer shows, each with the first guard that needs it."""
    shown = set().union(*(requirement.weakenings for requirement in requirements(expr)))
    hidden: dict[Requirement, sp.Expr] = {}
    for candidate in candidates:
        for requirement in requirements(candidate):
            if requirement not in shown and not _cancelled(requirement):
                hidden.setdefault(requirement, candidate)
    return hidden
