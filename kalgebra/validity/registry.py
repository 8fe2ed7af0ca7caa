"""The table of proof rules. A rule is a function from a goal to the steps that would prove it."""

from __future__ import annotations

import importlib
import inspect
import logging
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar

from sympy import Expr
from sympy.polys.polyerrors import BasePolynomialError

from kalgebra.symbolic.bounds.spans import Undecided
from kalgebra.validity import rules as _package
from kalgebra.validity.claims import Claim, Step, Steps

DETOUR = 80
"""Rules of this order or later restate a goal without making it smaller, so the search takes as few as it can."""

_GIVING_UP = (ArithmeticError, BasePolynomialError, RuntimeError, TypeError, ValueError, Undecided)

Function = TypeVar("Function", bound=Callable[..., Steps])


@dataclass(frozen=True)
class Rule:
    """A theorem, with its name and statement in each language, and the function that applies it."""

    key: str
    kinds: tuple[str, ...] = field(compare=False)
    order: int = field(compare=False)
    group: str = field(compare=False)
    names: dict[str, str] = field(compare=False, repr=False)
    statements: dict[str, str] = field(compare=False, repr=False)
    apply: Callable[..., Steps] = field(compare=False, repr=False)
    decisive: bool = field(compare=False, repr=False)
    constructed: bool = field(compare=False, repr=False)

    def name(self, language: str = "en") -> str:
        return self.names[language]

    def statement(self, language: str = "en") -> str:
        return self.statements[language]

    def steps(self, goal: Claim, given: Sequence[Expr] | None = None) -> list[Step]:
        """The steps that the rule proposes for a goal.

        SymPy raises these errors where it meets its own limits, as on comparing two numbers that it cannot order.
        A rule that cannot finish has proved nothing, and the search goes on to the next.
        """
        found: list[Step] = []
        try:
            found.extend(self.apply(goal) if given is None else self.apply(goal, given))
        except _GIVING_UP:
            logging.getLogger(__name__).debug("The rule %s gave up on %s", self.key, goal.expr, exc_info=True)
        return found


_RULES: dict[str, Rule] = {}


def rule(
    key: str,
    kinds: str,
    *,
    order: int,
    name: str,
    french: tuple[str, str],
    group: str | None = None,
    decisive: bool = False,
    constructed: bool = False,
) -> Callable[[Function], Function]:
    """Register a rule. The first paragraph of its docstring is the English statement.

    `key` names the rule in certificates, `kinds` lists the claims that it proves ("pd cpd"), and rules of low `order`
    are tried first. `french` is the name and the statement. A `decisive` rule is an equivalence: where it applies, no
    later rule is tried. A `constructed` rule takes the operands of the kernel's construction as its second argument.
    """

    def register(function: Function) -> Function:
        if key in _RULES and _RULES[key].apply.__module__ != function.__module__:
            raise RuntimeError(f"Two rules have the key {key!r}.")
        statement = " ".join((inspect.getdoc(function) or name).split("\n\n")[0].split())
        _RULES[key] = Rule(
            key,
            tuple(kinds.split()),
            order,
            group or function.__module__.rpartition(".")[2].replace("_", " "),
            {"en": name, "fr": french[0]},
            {"en": statement, "fr": french[1]},
            function,
            decisive,
            constructed,
        )
        return function

    return register


@cache
def rules(kind: str | None = None) -> tuple[Rule, ...]:
    """Every rule, or those that prove one kind of claim, in the order in which the search tries them."""
    for module in pkgutil.iter_modules(_package.__path__):
        if module.name != "__main__":
            importlib.import_module(f"{_package.__name__}.{module.name}")
    chosen = (entry for entry in _RULES.values() if kind is None or kind in entry.kinds)
    return tuple(sorted(chosen, key=lambda entry: (entry.order, entry.key)))


def rule_table(language: str = "en") -> str:
    """The rules as a Markdown table, group by group."""
    from kalgebra.validity.wording import markdown_text, phrase

    first = {entry.group: entry.order for entry in reversed(rules())}
    lines = [phrase("table", language), "|---|---|---|---|"]
    for entry in sorted(rules(), key=lambda entry: (first[entry.group], entry.group)):
        cells = (markdown_text(text) for text in (entry.group, entry.name(language), entry.statement(language)))
        lines.append("| {} | {} | {} | `{}` |".format(*cells, entry.key))
    return "\n".join(lines)


def rule_page() -> str:
    """The text of docs/rules.md."""
    return (
        "# Proof rules\n\n"
        "Every theorem that a [proof](proofs.md) can use. The key is the rule's name in certificates. PD means\n"
        "positive definite, CPD conditionally positive definite, and a kernel is CND when its negative is CPD.\n\n"
        "`python -m kalgebra.validity.rules > docs/rules.md` generates this page from the registry.\n\n"
        f"{rule_table()}\n"
    )
