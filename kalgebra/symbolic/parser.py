"""A syntax tree to a SymPy expression. Text is never evaluated as Python."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp
from lark import Token, Tree

from kalgebra import limits
from kalgebra.errors import FormulaError, KalgebraError, LimitError
from kalgebra.symbolic import building
from kalgebra.symbolic.ambiguity import misread_name, misread_product
from kalgebra.symbolic.functions import FUNCTIONS
from kalgebra.symbolic.grammar import syntax_tree
from kalgebra.symbolic.lexer import pointing
from kalgebra.symbolic.literals import read_columns, read_number
from kalgebra.symbolic.nodes import (
    Point,
    Product,
    Reduction,
    Total,
    at_column,
    bare_points,
    d,
    extent,
    is_vector,
    parameter,
    replace_bare,
    x,
    y,
)
from kalgebra.symbolic.objects import COMPARISONS, Matching, Pivots
from kalgebra.symbolic.requirements import POWER, Defined, guard, requirements
from kalgebra.symbolic.spellings import SHORTHANDS, VECTOR_FUNCTIONS

Node = Tree[Token]
_RESERVED = {"x": x, "y": y, "d": d, "e": sp.E, "pi": sp.pi}
_DEEPEST_TREE = 7 * limits.FORMULA_NESTING


@dataclass(frozen=True)
class Parsed:
    expr: sp.Expr
    guards: tuple[sp.Expr, ...]
    """What was applied that is not defined everywhere, innermost first, whether or not `expr` still shows it."""
    values: tuple[tuple[str, sp.Expr], ...]
    """From a closing `where gamma = 0.5`."""


@lru_cache(maxsize=1024)
def _parse(text: str, scalars: bool | None) -> Parsed:
    formula, *rest = syntax_tree(text).children
    builder = _Builder(text, scalars)
    expr = builder.visit(formula)
    if scalars is None and builder.read_dot and is_vector(expr):
        return _parse(text, True)
    if any(point in builder.slices for point in bare_points(expr)):
        raise FormulaError("Several columns make a vector. Use them inside dot, norm, sum or prod.")
    bindings = [node.children for node in rest if isinstance(node, Tree)]
    values = tuple((str(name), _Builder(text, scalars).visit(value)) for name, _, value in bindings)
    return Parsed(expr, tuple(builder.guards), values)


def parse(text: str, scalars: bool | None = None) -> Parsed:
    """Read a formula. `scalars` says whether x and y are scalars, if that is known, which settles what · means."""
    if not isinstance(text, str):
        raise FormulaError(f"A formula is text, not {type(text).__name__}.")
    return _parse(text, scalars)


def parse_expression(text: str) -> sp.Expr:
    """Read a formula, with the values of any `where` clause substituted."""
    parsed = parse(text)
    return building.substitute(parsed.expr, {parameter(name): value for name, value in parsed.values})


def is_parameter_name(name: str) -> bool:
    """Whether the language reads this text as that very parameter."""
    try:
        return name.isascii() and name.isidentifier() and parse(name).expr == parameter(name)
    except KalgebraError:
        return False


class _Builder:
    """Builds bottom-up. Each method is named after a rule of the grammar."""

    def __init__(self, text: str, scalars: bool | None) -> None:
        self.text, self.scalars = text, scalars
        self.guards: list[sp.Expr] = []
        self.slices: dict[Point, tuple[Point, tuple[int, ...]]] = {}
        self.read_dot = False
        self.depth = 0

    def visit(self, node: Any) -> sp.Expr:
        self.depth += 1
        if self.depth > _DEEPEST_TREE:
            raise LimitError(f"A formula nests at most {limits.FORMULA_NESTING} levels deep.")
        try:
            return getattr(self, node.data)(*node.children)
        except (ValueError, TypeError) as error:
            if isinstance(error, KalgebraError) and str(error).endswith("^"):
                raise
            kind = type(error) if isinstance(error, LimitError) else FormulaError
            message = str(error) if isinstance(error, KalgebraError) else "This is not a real number."
            raise kind(pointing(self.text, _position(node), message)) from None
        finally:
            self.depth -= 1

    def number(self, token: Token) -> sp.Expr:
        return read_number(token)

    def name(self, token: Token) -> sp.Expr:
        if token in _RESERVED:
            return _RESERVED[token]
        if problem := misread_name(str(token)):
            raise FormulaError(problem)
        return parameter(str(token))

    def matrix(self, token: Token) -> sp.Expr:
        raise FormulaError("A list of rows can only give the pivots of pivot_match.")

    def sum(self, first: Node, *rest: Any) -> sp.Expr:
        terms = [self.term(*first.children)]
        terms += [self.term(sign, *term.children) for sign, term in zip(rest[::2], rest[1::2], strict=True)]
        return building.bounded(building.add(terms), len(self.text))

    def term(self, *children: Any) -> sp.Expr:
        return building.multiply(self.factors_of_term(children))

    def factors_of_term(self, children: Sequence[Any]) -> list[sp.Expr]:
        *signs, body = children
        factors = self.factors(body) if body.data == "product" else [self.visit(body)]
        return [*(sp.S.NegativeOne for sign in signs if sign.type == "MINUS"), *factors]

    def factors(self, product: Node) -> list[sp.Expr]:
        if problem := misread_product(product):
            raise FormulaError(pointing(self.text, _position(problem[0]), problem[1]))
        factors: list[sp.Expr] = []
        operator, pairing = "TIMES", ""
        for child in product.children:
            if isinstance(child, Token):
                if child.type == "MINUS":
                    factors.append(sp.S.NegativeOne)
                elif child.type != "PLUS":
                    operator = child.type
                    pairing = (
                        operator if operator in ("CDOT", "AT", "TRANSPOSE") and pairing != "TRANSPOSE" else pairing
                    )
                continue
            parts = self.parts(child)
            if operator == "OVER":
                parts = [self.located(child, self.power, part, sp.S.NegativeOne) for part in parts]
            if pairing and self.pairs(pairing, factors, parts, child):
                vectors, factors = sp.sift(factors + parts, is_vector, binary=True)
                parts, pairing = [self.reduce(Total, sp.Mul(*vectors))], ""
            factors += parts
            operator = "TIMES"
        return factors

    def located(self, node: Node, action: Any, *args: Any) -> sp.Expr:
        try:
            return action(*args)
        except (FormulaError, LimitError) as error:
            raise type(error)(pointing(self.text, _position(node), str(error))) from None

    def pairs(self, operator: str, left: Sequence[sp.Expr], right: Sequence[sp.Expr], node: Node) -> bool:
        """Whether the operator makes an inner product of these factors."""
        sides = [[factor for factor in side if is_vector(factor)] for side in (left, right)]
        if operator != "CDOT":
            if not all(sides):
                message = "An inner product needs a vector on each side. Write out a matrix product in components."
                raise FormulaError(pointing(self.text, _position(node), message))
            return True
        if self.scalars or not all(sides):
            return False
        found = self.scalars is False or all(len(side) == 1 and _is_linear(side[0]) for side in sides)
        self.read_dot |= found
        return found

    def parts(self, node: Node) -> list[sp.Expr]:
        """The factors of a bracketed product, so that a/(2*(x+y)) divides by each."""
        inner = node.children[0]
        if len(node.children) == 1 and isinstance(inner, Tree) and inner.data == "group" and len(inner.children) == 3:
            terms: Any = inner.children[1].children  # type: ignore[union-attr]
            if len(terms) == 1:
                return self.factors_of_term(terms[0].children)
        return [self.visit(node)]

    def factor(self, operand: Node, *rest: Any) -> sp.Expr:
        if not rest:
            return self.visit(operand)
        raised = rest[1].children[-1].children
        if raised[0].data == "positive_part":
            # In (1-r)^2_+ the subscript belongs to the base.
            raised[0], mark = raised[0].children
            operand = Tree("positive_part", [operand, mark])
        return self.power(self.visit(operand), self.visit(rest[1]))

    def exponent(self, *children: Any) -> sp.Expr:
        value = self.visit(children[-1])
        return -value if len(children) == 2 and children[0].type == "MINUS" else value

    def power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        result = building.power(base, exponent)
        if not (exponent.is_Integer and exponent >= 0) and not (base.is_Rational and base.p > 0):
            self.record(POWER, base, exponent)
        return result

    def record(self, name: str, *args: sp.Expr) -> None:
        application = guard(name, args)
        if isinstance(application, Total):
            application = self.reduce(Total, application.body)
        self.guards += [part for part in sp.Add.make_args(application) if part.has(Defined) and requirements(part)]

    def group(self, opening: Token, first: Node, *rest: Any) -> sp.Expr:
        if len(rest) > 1:
            message = "A comma only separates arguments. Write an inner product as dot(x,y), and decimals as 0.5."
            raise FormulaError(pointing(self.text, rest[0].start_pos, message))
        return self.visit(first)

    def index(self, operand: Node, token: Token) -> sp.Expr:
        vector, columns = self.visit(operand), tuple(column for run in read_columns(token) for column in run)
        if not is_vector(vector) or any(point in self.slices for point in bare_points(vector)):
            raise FormulaError("Only x, y and expressions in them have components.")
        if len(columns) == 1:
            return at_column(vector, columns[0])
        sliced = {point: Point(f"{point}[{token}]", real=True) for point in (x, y)}
        self.slices |= {part: (point, columns) for point, part in sliced.items()}
        return replace_bare(vector, sliced)

    def reduce(self, reduction: type[Reduction], body: sp.Expr) -> sp.Expr:
        sources = {point: self.slices.get(point, (point, None)) for point in bare_points(body)}
        choices = {columns for _, columns in sources.values()}
        if len(choices) <= 1:
            whole = {point: source for point, (source, _) in sources.items()}
            return reduction(replace_bare(body, whole), *choices)
        if len({len(columns or ()) for columns in choices}) > 1:
            raise FormulaError("These vectors have different widths. Select as many columns from each.")
        building.check_growth(max(len(columns or ()) for columns in choices) * extent(body)[0], len(self.text))
        rows = zip(*([source[i] for i in columns or ()] for source, columns in sources.values()), strict=True)
        return reduction.fold(*(replace_bare(body, dict(zip(sources, row, strict=True))) for row in rows))

    def vector_norm(self, vector: sp.Expr, order: sp.Expr) -> sp.Expr:
        if not is_vector(vector):
            return building.apply(FUNCTIONS["abs"], vector)
        if not (order.is_number and order.is_positive):
            raise FormulaError("A norm's order is a positive number. Or write sum(abs(x-y)^p)^(1/p).")
        entries = vector if order.is_even else building.apply(FUNCTIONS["abs"], vector)
        return building.power(self.reduce(Total, building.power(entries, order)), 1 / order)

    def inner_product(self, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        if is_vector(a) != is_vector(b):
            raise FormulaError("dot needs two vectors. For a weighted sum of the coordinates, write a*sum(x).")
        return self.reduce(Total, building.multiply([a, b])) if is_vector(a) else building.multiply([a, b])

    def angle(self, opening: Token, a: Node, comma: Token, b: Node, closing: Token) -> sp.Expr:
        return self.inner_product(self.visit(a), self.visit(b))

    def norm(self, opening: Token, inner: Node, order: Token) -> sp.Expr:
        return self.vector_norm(self.visit(inner), sp.Integer(int(order)))

    def absolute(self, opening: Token, inner: Node, closing: Token) -> sp.Expr:
        return building.apply(FUNCTIONS["abs"], self.visit(inner))

    def positive_part(self, operand: Node, token: Token) -> sp.Expr:
        return building.apply(FUNCTIONS["max"], sp.S.Zero, self.visit(operand))

    def fraction(self, token: Token, numerator: Node, denominator: Node) -> sp.Expr:
        above, below = (self.parts(Tree("factor", [node])) for node in (numerator, denominator))
        return building.multiply([*above, *(self.power(part, sp.S.NegativeOne) for part in below)])

    def root(self, order: Token, operand: Node) -> sp.Expr:
        return self.power(self.visit(operand), sp.Rational(1, int(order)))

    def big(self, name: Token, term: Node) -> sp.Expr:
        return self.function(name, self.arguments(name, [term]))

    def method(self, operand: Node, name: Token) -> sp.Expr:
        return self.big(name, operand)

    def call(self, name: Token, *rest: Any) -> sp.Expr:
        operand = rest[-1]
        nodes = operand.children[1::2] if operand.data == "group" else [operand]
        result = self.function(name, self.arguments(name, nodes))
        if len(rest) == 1:
            return result
        order = self.visit(rest[1])
        if not order.is_positive:
            raise FormulaError(f"Write {name}(t)^n for a power, or the inverse function by its name, such as acos.")
        return self.power(result, order)

    def arguments(self, name: str, nodes: Sequence[Node]) -> list[Any]:
        outer, recorded = self.scalars, len(self.guards)
        # Inside a sum over coordinates, x and y are scalars.
        self.scalars = True if name in ("sum", "prod") else outer
        args = [self.pivots(node) if name == "pivot_match" else self.visit(node) for node in nodes]
        self.scalars = outer
        if issubclass(COMPARISONS.get(name, object), Matching):
            del self.guards[recorded:]
        return args

    def pivots(self, node: Node) -> Any:
        tokens = list(node.scan_values(lambda token: True))
        if len(tokens) > 1 or tokens[0].type != "MATRIX":
            return self.visit(node)
        try:
            return Pivots.of(json.loads(tokens[0]))
        except json.JSONDecodeError:
            return Pivots.of([])

    def function(self, name: str, args: list[Any]) -> sp.Expr:
        if name in COMPARISONS:
            return COMPARISONS[name].read(*args)
        if name == "norm" and len(args) == 2:
            return self.vector_norm(*args)
        arity = FUNCTIONS[name].arity if name in FUNCTIONS else 2 if name == POWER else VECTOR_FUNCTIONS.get(name, 1)
        if len(args) != arity if arity else len(args) < 2:
            raise FormulaError(f"{name} takes {arity or '2 or more'} argument{'s' * (arity != 1)}, not {len(args)}.")
        if name == "dot":
            return self.inner_product(*args)
        if name in ("norm", "norm1"):
            return self.vector_norm(args[0], sp.Integer(1 if name == "norm1" else 2))
        if name in ("sum", "prod"):
            return self.reduce(Total if name == "sum" else Product, args[0])
        if name in (POWER, "sqrt"):
            return self.power(args[0], args[1] if name == POWER else sp.S.Half)
        if name in SHORTHANDS:
            shorthand, argument = parse(SHORTHANDS[name]), {parameter("t"): args[0]}
            for needed in shorthand.guards:
                self.record(needed.name, *(building.substitute(arg, argument) for arg in needed.args[1:]))
            return building.bounded(building.substitute(shorthand.expr, argument), len(self.text))
        result = building.apply(FUNCTIONS[name], *args)
        self.record(name, *args)
        return result


def _is_linear(vector: sp.Expr) -> bool:
    terms = (sp.Mul.make_args(term) for term in sp.Add.make_args(vector))
    return all(isinstance(factor, Point) or not is_vector(factor) for factors in terms for factor in factors)


def _position(node: Node | Token) -> int:
    while isinstance(node, Tree):
        node = node.children[0]
    return node.start_pos or 0
