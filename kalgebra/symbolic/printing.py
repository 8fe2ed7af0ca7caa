"""Formulas as plain text (which parses back to the same expression), as Unicode and as LaTeX."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from decimal import Context, Decimal

import sympy as sp

from kalgebra import limits
from kalgebra.symbolic.functions import FUNCTIONS, function_of
from kalgebra.symbolic.nodes import Component, Point, Product, Reduction, Total
from kalgebra.symbolic.objects import ObjectComparison, Pivots
from kalgebra.symbolic.requirements import POWER, Defined
from kalgebra.symbolic.spellings import GREEK, SUBSCRIPTS, SUPERSCRIPTS

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
Printed = tuple[str, int]
"""Text, and how tightly it binds."""

_RAISED = str.maketrans({plain: raised for raised, plain in SUPERSCRIPTS.items()})
_LOWERED = str.maketrans({plain: lowered for lowered, plain in SUBSCRIPTS.items()})
_LATEX_ESCAPES = str.maketrans(
    {c: "\\" + c for c in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


def latex_escape(text: str) -> str:
    """Text that LaTeX will set as it is, in text mode."""
    return text.translate(_LATEX_ESCAPES)


def decimal_text(number: sp.Rational) -> str | None:
    """The number as an exact decimal, if that reads better than a fraction."""
    if number.q == 1 or pow(10, number.q.bit_length(), number.q) or (number.q < 100 and number.q not in (10, 20, 50)):
        return None
    value = Context(prec=5 * limits.NUMBER_DIGITS).divide(Decimal(number.p), Decimal(number.q))
    text = f"{value:f}" if value.adjusted() > -7 else f"{value:e}"
    return text if len(text) <= len(str(number)) + 2 else None


def _columns_text(columns: Sequence[int]) -> str:
    runs = ([c for _, c in run] for _, run in itertools.groupby(enumerate(columns), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}:{run[-1] + 1}" if len(run) > 2 else ",".join(map(str, run)) for run in runs)


def _degree(expr: sp.Basic) -> int:
    return sum(isinstance(node, Point) for node in sp.preorder_traversal(expr))


class _Text:
    """The layout of a formula. Subclasses change only the signs."""

    minus, times = "-", "*"

    def __init__(self) -> None:
        self.columns: tuple[int, ...] | None = None

    def __call__(self, expr: sp.Basic, level: int = _SUM) -> str:
        text, binding = self.layout(expr)
        return text if binding >= level else self.brackets(text)

    def layout(self, expr: sp.Basic) -> Printed:
        if expr.is_Add:
            return self.sum(expr), _SUM
        if expr.is_Rational and expr >= 0 and (expr.is_Integer or decimal_text(expr)):
            return self.number(expr)
        if expr.is_Mul or expr.is_Rational or (expr.is_Pow and self.is_divisor(expr)):
            return self.product(expr)
        if expr.is_Pow or isinstance(expr, Total):
            return self.power(*(expr.args if expr.is_Pow else (expr, sp.S.One)))
        if isinstance(expr, Defined):
            if expr.name == POWER:
                return self.raised(self(expr.args[1], _ATOM), expr.args[2]), _POWER
            return self.call(expr.name, expr.args[1:])
        if isinstance(expr, Product):
            return self.reduction(expr)
        if isinstance(expr, ObjectComparison):
            return self.call(expr.name, expr.shown)
        if function := function_of(expr):
            args = sorted(expr.args, key=self.order) if function.arity is None else expr.args
            return self.call(function.name, args)
        if isinstance(expr, sp.core.relational.Relational):
            return f"{self(expr.lhs)} {self.relation(expr.rel_op)} {self(expr.rhs)}", _SUM
        return self.atom(expr), _ATOM

    @staticmethod
    def order(expr: sp.Expr) -> tuple[object, ...]:
        """Numbers first, then parameters, then x before y and low powers before high ones."""
        base, exponent = expr.as_coeff_Mul()[1].as_base_exp()
        degree = _degree(expr) * (float(exponent) if exponent.is_Rational and base is not sp.E else 1)
        return not expr.is_number, abs(degree), sp.default_sort_key(base), sp.default_sort_key(expr)

    def sum(self, expr: sp.Add) -> str:
        terms = sorted(expr.args, key=self.order)
        negative = [term.as_coeff_Mul()[0].is_negative for term in terms]
        first = negative.index(False) if False in negative else 0
        tight = len(terms) == 2 and all(isinstance(t.as_coeff_Mul()[1], Point | Component) for t in terms)
        text = self(terms[first])
        for position, term in enumerate(terms):
            if position != first:
                sign = self.minus if negative[position] else "+"
                text += self.spaced(sign, tight) + self(term).removeprefix(self.minus)
        return text

    def spaced(self, sign: str, tight: bool) -> str:
        return sign if tight else f" {sign} "

    @staticmethod
    def is_divisor(factor: sp.Expr) -> bool:
        return bool(factor.is_Pow and factor.exp.is_Rational and factor.exp < 0)

    def product(self, expr: sp.Expr) -> Printed:
        coefficient, rest = expr.as_coeff_Mul()
        size = abs(coefficient)
        above = [] if size == 1 else [self.number(size if decimal_text(size) else sp.Integer(size.p))]
        below = [] if size.q == 1 or decimal_text(size) else [self.number(sp.Integer(size.q))]
        above = [] if below and size.p == 1 else above
        for factor in sorted(() if rest == 1 else sp.Mul.make_args(rest), key=self.order):
            if self.is_divisor(factor):
                below.append(self.power(factor.base, -factor.exp))
            else:
                above.append(self.layout(factor))
        text = self.fraction(above or [("1", _ATOM)], below) if below else self.joined(above or [("1", _ATOM)])
        return (self.minus + text, _SUM) if coefficient < 0 else (text, _PRODUCT)

    def joined(self, factors: Sequence[Printed]) -> str:
        return self.times.join(text if binding > _SUM else self.brackets(text) for text, binding in factors)

    def fraction(self, above: Sequence[Printed], below: Sequence[Printed]) -> str:
        divisor = self.joined(below)
        return f"{self.joined(above)}/{divisor if len(below) == 1 else self.brackets(divisor)}"

    def power(self, base: sp.Expr, exponent: sp.Expr) -> Printed:
        if isinstance(base, Total):
            square = base.body.is_Pow and base.body.exp == 2
            text, binding = self.inside(base, self.norm, base.body.base) if square else self.reduction(base)
            if not square and exponent == sp.S.Half:
                return self.call("sqrt", [base])
            exponent = 2 * exponent if square else exponent
        elif exponent == sp.S.Half:
            return self.call("sqrt", [base])
        else:
            text, binding = self.layout(base)
        if exponent == 1:
            return text, binding
        return self.raised(text if binding == _ATOM else self.brackets(text), exponent), _POWER

    def inside(self, reduction: Reduction, show: object, *args: object) -> Printed:
        outer, self.columns = self.columns, reduction.columns
        printed = show(*args)  # type: ignore[operator]
        self.columns = outer
        return printed

    def reduction(self, expr: Reduction) -> Printed:
        body = expr.body
        if isinstance(expr, Product):
            return self.inside(expr, self.call, "prod", [body])
        if isinstance(body, sp.Abs):
            return self.inside(expr, self.call, "norm1", body.args)
        if body.is_Mul and len(body.args) == 2 and all(isinstance(arg, Point) for arg in body.args):
            return self.inside(expr, self.call, "dot", body.args)
        return self.inside(expr, self.call, "sum", [body])

    def norm(self, vector: sp.Expr) -> Printed:
        return self.call("norm", [vector])

    def raised(self, base: str, exponent: sp.Expr) -> str:
        if exponent.is_Rational and exponent.q in (2, 4, 5, 25) and 0 < exponent <= limits.EXPONENT:
            return f"{base}^{Decimal(exponent.p) / exponent.q}"
        return f"{base}^{self(exponent, _ATOM)}"

    def call(self, name: str, args: Sequence[sp.Basic]) -> Printed:
        texts = [self(arg) for arg in args]
        return f"{name}({(',' if all(len(text) == 1 for text in texts) else ', ').join(texts)})", _ATOM

    def brackets(self, text: str) -> str:
        return f"({text})"

    def number(self, number: sp.Rational) -> Printed:
        return decimal_text(number) or str(number), _ATOM

    def relation(self, operator: str) -> str:
        return operator

    def atom(self, expr: sp.Basic) -> str:
        if isinstance(expr, Component):
            return self.component(expr.point.name, expr.index)
        if isinstance(expr, Point):
            return self.point(expr.name)
        if isinstance(expr, Pivots):
            return self.pivots(expr)
        constants = {sp.E: "e", sp.pi: "pi", sp.oo: "inf", -sp.oo: "-inf"}
        return (
            self.symbol(constants.get(expr) or expr.name) if expr.is_Symbol or expr in constants else self.other(expr)
        )

    def component(self, name: str, index: int) -> str:
        return f"{name}[{index}]"

    def point(self, name: str) -> str:
        return f"{name}[{_columns_text(self.columns)}]" if self.columns else name

    def pivots(self, pivots: Pivots) -> str:
        return pivots.name

    def symbol(self, name: str) -> str:
        return name

    def other(self, expr: sp.Basic) -> str:
        return str(expr)


class _Unicode(_Text):
    minus, times = "−", "·"

    def spaced(self, sign: str, tight: bool) -> str:
        return f" {sign} "

    def raised(self, base: str, exponent: sp.Expr) -> str:
        return base + str(exponent).translate(_RAISED) if exponent.is_Integer else super().raised(base, exponent)

    def call(self, name: str, args: Sequence[sp.Basic]) -> Printed:
        if name == "sqrt":
            return f"√{self(args[0], _ATOM)}", _POWER
        forms = {"norm": "‖{}‖", "norm1": "‖{}‖₁", "abs": "|{}|", "dot": "⟨{}, {}⟩", "sum": "Σ({})", "prod": "∏({})"}
        if name in forms:
            return forms[name].format(*map(self, args)), _ATOM
        return f"{GREEK.get(name, name)}({', '.join(map(self, args))})", _ATOM

    def relation(self, operator: str) -> str:
        return {">=": "≥", "<=": "≤", "!=": "≠", "==": "="}.get(operator, operator)

    def component(self, name: str, index: int) -> str:
        return name + str(index).translate(_LOWERED)

    def pivots(self, pivots: Pivots) -> str:
        return f"[{len(pivots.rows)} pivots]"

    def symbol(self, name: str) -> str:
        stem, bar, rest = name.partition("_")
        rest = rest.translate(_LOWERED) if rest.isdigit() else bar + rest
        return {"inf": "∞", "-inf": "−∞"}.get(name) or GREEK.get(stem, stem) + rest


class _Latex(_Text):
    times = " "

    def spaced(self, sign: str, tight: bool) -> str:
        return f" {sign} "

    def joined(self, factors: Sequence[Printed]) -> str:
        # A sum over coordinates reaches to the end of the product, so one that is not last needs brackets.
        last = len(factors) - 1
        texts = [
            self.brackets(text) if binding == _SUM or (binding == _PRODUCT and position < last) else text
            for position, (text, binding) in enumerate(factors)
        ]
        return texts[0] + "".join((r" \cdot " if text[0].isdigit() else " ") + text for text in texts[1:])

    def fraction(self, above: Sequence[Printed], below: Sequence[Printed]) -> str:
        top, bottom = (side[0][0] if len(side) == 1 else self.joined(side) for side in (above, below))
        return rf"\frac{{{top}}}{{{bottom}}}"

    def raised(self, base: str, exponent: sp.Expr) -> str:
        simple = exponent.is_Rational and not decimal_text(exponent)
        return f"{base}^{{{exponent if simple else self(exponent)}}}"

    def call(self, name: str, args: Sequence[sp.Basic]) -> Printed:
        if name in ("sum", "prod"):
            body = self(args[0], _PRODUCT)
            return rf"\{name}_i " + body, _PRODUCT
        forms = {
            "sqrt": r"\sqrt{%s}",
            "norm": r"\left\|%s\right\|",
            "norm1": r"\left\|%s\right\|_1",
            "abs": r"\left|%s\right|",
            "dot": r"\langle %s, %s\rangle",
        }
        if name in forms:
            return forms[name] % tuple(map(self, args)), _ATOM
        command = FUNCTIONS[name].latex if name in FUNCTIONS else ""
        return (command or rf"\operatorname{{{latex_escape(name)}}}") + self.brackets(", ".join(map(self, args))), _ATOM

    def inside(self, reduction: Reduction, show: object, *args: object) -> Printed:
        outer, self.indexed = self.indexed, args[0] in ("sum", "prod")
        printed = super().inside(reduction, show, *args)
        self.indexed = outer
        return printed

    indexed = False

    def brackets(self, text: str) -> str:
        return rf"\left({text}\right)"

    def number(self, number: sp.Rational) -> Printed:
        text, changed = re.subn(r"e(-\d+)", r" \\cdot 10^{\1}", super().number(number)[0])
        return text, _PRODUCT if changed else _ATOM

    def relation(self, operator: str) -> str:
        return {">=": r"\ge", "<=": r"\le", "!=": r"\ne", "==": "="}.get(operator, operator)

    def component(self, name: str, index: int) -> str:
        return f"{name}_{{{index}}}"

    def point(self, name: str) -> str:
        return (
            f"{{{super().point(name)}}}_i"
            if self.indexed and self.columns
            else super().point(name) + "_i" * self.indexed
        )

    def pivots(self, pivots: Pivots) -> str:
        return rf"\text{{{len(pivots.rows)} pivots}}"

    def symbol(self, name: str) -> str:
        if name in ("inf", "-inf"):
            return name.replace("inf", r"\infty")
        stem, _, rest = name.partition("_")
        plain = stem if len(stem) == 1 and stem.isalpha() else rf"\mathit{{{latex_escape(stem)}}}"
        return (f"\\{stem}" if stem in GREEK else plain) + (f"_{{{latex_escape(rest)}}}" if rest else "")

    def other(self, expr: sp.Basic) -> str:
        return sp.latex(expr)


def to_text(expr: sp.Basic) -> str:
    return _Text()(sp.sympify(expr, strict=True))


def to_unicode(expr: sp.Basic) -> str:
    return _Unicode()(sp.sympify(expr, strict=True))


def to_latex(expr: sp.Basic) -> str:
    """LaTeX for math mode, using amsmath."""
    return _Latex()(sp.sympify(expr, strict=True))
