"""The nodes that kernel formulas add to SymPy.

`x` and `y` stand for vectors with elementwise arithmetic, which obeys the laws that SymPy applies to real symbols.
A `Reduction` or a `Component` turns a vector into a scalar. Inner products and norms are spellings of `Total`.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, ClassVar

import sympy as sp

from kalgebra import limits
from kalgebra.errors import FormulaError, LimitError, ParameterError


class Point(sp.Symbol):
    """An argument of a kernel: a vector, or a scalar in dimension 1."""

    __slots__ = ()
    __iter__ = None  # Indexing never ends, so Python must not iterate by it.
    _iterable = False

    def __getitem__(self, index: int) -> sp.Expr:
        return Component(self, index)


x = Point("x", real=True)
y = Point("y", real=True)
d = sp.Symbol("d", integer=True, positive=True)


class Scalar(sp.Expr):
    """A node whose value is a scalar though its arguments are vectors."""

    is_commutative = True
    is_number = False


class Component(Scalar):
    """x[i], counted from 0."""

    is_real = True
    _diff_wrt = True

    def __new__(cls, vector: Any, index: Any) -> sp.Expr:
        if not isinstance(index, numbers.Integral) or not 0 <= int(index) < limits.DIMENSION:
            raise FormulaError(f"A component's index is a whole number from 0 to {limits.DIMENSION - 1}, not {index}.")
        if isinstance(vector, Point):
            return sp.Expr.__new__(cls, vector, sp.Integer(int(index)))
        return at_column(sp.sympify(vector, strict=True), int(index))

    @property
    def point(self) -> Point:
        return self.args[0]

    @property
    def index(self) -> int:
        return int(self.args[1])

    def _eval_derivative(self, symbol: sp.Expr) -> sp.Expr:
        return sp.S.One if symbol == self else sp.S.Zero

    def _sympystr(self, printer: Any) -> str:
        return f"{self.point}[{self.index}]"

    def _latex(self, printer: Any) -> str:
        return f"{self.point}_{{{self.index}}}"


class Reduction(Scalar):
    """An elementwise `body` folded over `columns`, or over all coordinates."""

    fold: ClassVar[Callable[..., sp.Expr]]

    def __new__(cls, body: Any, columns: Iterable[int] | None = None) -> sp.Expr:
        body = sp.sympify(body, strict=True)
        listed = None if columns is None else sp.Tuple(*map(int, columns))
        if not is_vector(body):
            return cls._repeat(body, d if listed is None else sp.Integer(len(listed)))
        if listed is not None and len(listed) == 1:
            return at_column(body, int(listed[0]))
        factor, body = cls._split(body)
        return factor * sp.Expr.__new__(cls, body, *([] if listed is None else [listed]))

    @staticmethod
    def _repeat(value: sp.Expr, count: sp.Expr) -> sp.Expr:
        raise NotImplementedError

    @staticmethod
    def _split(body: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        return sp.S.One, body

    @property
    def body(self) -> sp.Expr:
        return self.args[0]

    @property
    def columns(self) -> tuple[int, ...] | None:
        return tuple(map(int, self.args[1])) if len(self.args) > 1 else None

    def _eval_is_real(self) -> bool | None:
        return self.body.is_real or None

    def _eval_is_extended_nonnegative(self) -> bool | None:
        return self.body.is_extended_nonnegative or None

    def _eval_is_extended_positive(self) -> bool | None:
        return self.body.is_extended_positive or None

    def _sympystr(self, printer: Any) -> str:
        from kalgebra.symbolic.printing import to_text

        text = to_text(self)
        return f"({text})" if text.endswith("^2") else text

    def _latex(self, printer: Any) -> str:
        from kalgebra.symbolic.printing import to_latex

        return rf"\left({to_latex(self)}\right)"


class Total(Reduction):
    """Σᵢ body(xᵢ, yᵢ). Scalar factors move outside."""

    fold = sp.Add

    @staticmethod
    def _repeat(value: sp.Expr, count: sp.Expr) -> sp.Expr:
        return value * count

    @staticmethod
    def _split(body: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        vectors, scalars = sp.sift(sp.Mul.make_args(body), is_vector, binary=True)
        return sp.Mul(*scalars), sp.Mul(*map(_oriented, vectors))

    def _eval_derivative(self, symbol: sp.Expr) -> sp.Expr | None:
        return None if symbol.has(Point) else Total(self.body.diff(symbol), self.columns)


class Product(Reduction):
    """∏ᵢ body(xᵢ, yᵢ)."""

    fold = sp.Mul

    @staticmethod
    def _repeat(value: sp.Expr, count: sp.Expr) -> sp.Expr:
        return value**count

    def _eval_derivative(self, symbol: sp.Expr) -> sp.Expr | None:
        return None if symbol.has(Point) else self * Total(self.body.diff(symbol) / self.body, self.columns)


class Comparison(Scalar):
    """A number computed from two labels, strings, graphs or sets. Its arguments are (left, right, *settings)."""

    is_real = True

    @property
    def operands(self) -> tuple[sp.Expr, sp.Expr]:
        return self.args[0], self.args[1]

    def with_operands(self, change: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
        return self.func(*map(change, self.operands), *self.args[2:])


def _oriented(factor: sp.Expr) -> sp.Expr:
    """Write (y − x)² as (x − y)², so that a distance has one form."""
    if factor.is_Pow and factor.base.is_Add and factor.exp.is_even and factor.base.could_extract_minus_sign():
        return (-factor.base) ** factor.exp
    return factor


def dot(a: Any, b: Any) -> sp.Expr:
    """⟨a, b⟩ = Σᵢ aᵢbᵢ."""
    return Total(a * b)


def norm(a: Any) -> sp.Expr:
    """‖a‖ = √(Σᵢ aᵢ²)."""
    return sp.sqrt(Total(a**2))


def norm1(a: Any) -> sp.Expr:
    """‖a‖₁ = Σᵢ |aᵢ|."""
    return Total(sp.Abs(a))


def parameter(name: str) -> sp.Symbol:
    """The symbol of a parameter. It is only real, so that SymPy simplifies nothing on the strength of a range."""
    return sp.Symbol(name, real=True)


@lru_cache(maxsize=1 << 16)
def bare_points(expr: sp.Basic) -> frozenset[Point]:
    """The points that occur in expr as vectors, outside every reduction, component and comparison."""
    if isinstance(expr, Point):
        return frozenset([expr])
    if isinstance(expr, Scalar):
        return frozenset()
    return frozenset().union(*map(bare_points, expr.args))


@lru_cache(maxsize=1 << 16)
def extent(expr: sp.Basic) -> tuple[int, int]:
    """The size and the depth of expr written out. SymPy shares repeated parts, but most work on them is repeated."""
    if not expr.args or isinstance(expr, Component | sp.Tuple):
        return 1, 1
    sizes, depths = zip(*map(extent, expr.args), strict=True)
    return 1 + sum(sizes), 1 + max(depths)


def is_vector(expr: sp.Basic) -> bool:
    """Whether expr has one value for each coordinate."""
    return bool(bare_points(expr))


def replace_bare(expr: sp.Expr, mapping: Mapping[Point, sp.Expr]) -> sp.Expr:
    """Substitute for the points where they occur as vectors."""
    if not is_vector(expr):
        return expr
    if isinstance(expr, Point):
        return mapping.get(expr, expr)
    return expr.func(*(replace_bare(arg, mapping) for arg in expr.args))


def at_column(expr: sp.Expr, column: int) -> sp.Expr:
    """One coordinate of a vector expression."""
    return replace_bare(expr, {point: Component(point, column) for point in bare_points(expr)})


def parameters(expr: sp.Basic) -> tuple[sp.Symbol, ...]:
    """The parameters of expr, by name."""
    return tuple(sorted((s for s in expr.free_symbols if not isinstance(s, Point) and s != d), key=str))


def min_dimension(expr: sp.Basic) -> int:
    """The least dimension that has every column that expr names."""
    if isinstance(expr, Component):
        return expr.index + 1
    if isinstance(expr, Comparison):
        return max(map(min_dimension, expr.operands))
    own = max(expr.columns) + 1 if isinstance(expr, Reduction) and expr.columns else 1
    return max([own, *(min_dimension(arg) for arg in expr.args if isinstance(arg, sp.Expr) and arg.args)])


def swap(expr: sp.Expr) -> sp.Expr:
    """K(y, x)."""
    return expr.xreplace({x: y, y: x})


def diagonal(expr: sp.Expr) -> sp.Expr:
    """K(x, x)."""
    return expr.xreplace({y: x})


def _rewrite(expr: sp.Expr, width: int, change: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    """Apply `change` to each scalar node, innermost first, and give `d` the value `width`."""

    @cache
    def visit(node: sp.Basic) -> sp.Basic:
        if node == d:
            return sp.Integer(width)
        if isinstance(node, Reduction):
            body = visit(node.body)
            return change(sp.Expr.__new__(type(node), body, *node.args[1:]))
        if isinstance(node, Comparison):
            return change(node.with_operands(visit))
        if isinstance(node, Component):
            return change(node)
        args = tuple(map(visit, node.args))
        return node if args == node.args else node.func(*args)

    return visit(expr)


def _compare_columns(node: Comparison, columns: Sequence[int]) -> sp.Expr:
    """Whole points are the same when each column is; the other comparisons take one column."""
    if not any(map(is_vector, node.operands)):
        return node
    return sp.Mul(*(node.func(*(at_column(a, i) for a in node.operands), *node.args[2:]) for i in columns))


def in_coordinates(expr: sp.Expr, dim: int) -> sp.Expr:
    """Write expr out in x[i] and y[i]. A bare x is x[0]."""

    def change(node: sp.Expr) -> sp.Expr:
        if isinstance(node, Reduction):
            return type(node).fold(*(at_column(node.body, i) for i in node.columns or range(dim)))
        return _compare_columns(node, range(dim)) if isinstance(node, Comparison) else node

    return at_column(_rewrite(expr, dim, change), 0)


def as_scalars(expr: sp.Expr) -> sp.Expr:
    """Write expr, in dimension 1, in bare x and y alone."""
    return in_coordinates(expr, 1).xreplace({x[0]: x, y[0]: y})


def on_columns(expr: sp.Expr, columns: Sequence[int]) -> sp.Expr:
    """K(x[columns], y[columns])."""

    def change(node: sp.Expr) -> sp.Expr:
        if isinstance(node, Reduction):
            return type(node)(node.body, [columns[i] for i in node.columns] if node.columns else columns)
        if isinstance(node, Component):
            return Component(node.point, columns[node.index])
        return _compare_columns(node, columns)

    return at_column(_rewrite(expr, len(columns), change), columns[0])


def pull_back(
    expr: sp.Expr, mapping: sp.Expr | Sequence[sp.Expr], substitute: Callable[..., sp.Expr] = sp.Basic.xreplace
) -> sp.Expr:
    """K(g(x), g(y)), where g is a vector expression in x, one scalar, or a sequence of scalars."""
    if isinstance(mapping, sp.Expr) and is_vector(mapping):
        return substitute(expr, {x: mapping, y: swap(mapping)})
    images = [mapping] if isinstance(mapping, sp.Expr) else list(mapping)
    table = {point[i]: g for i, image in enumerate(images) for point, g in ((x, image), (y, swap(image)))}
    return substitute(in_coordinates(expr, len(images)), table)


def exact(value: Any) -> sp.Expr:
    """The real number that a user means: a float is its shortest decimal, so 0.1 is 1/10."""
    if isinstance(value, sp.Basic):
        if isinstance(value, sp.Expr) and value.is_number and value.is_real:
            return value.xreplace({f: exact(float(f)) for f in value.atoms(sp.Float)})
    elif isinstance(value, numbers.Rational):
        return within_limits(sp.Rational(int(value.numerator), int(value.denominator)))
    elif isinstance(value, numbers.Real | Decimal) and (decimal := Decimal(str(value))).is_finite():
        if abs(decimal.adjusted()) > limits.NUMBER_DIGITS:
            raise too_many_digits()
        return exact(Fraction(decimal))
    elif getattr(value, "ndim", None) == 0 and hasattr(value, "__len__"):
        return exact(value[()])
    raise ParameterError(f"Expected a finite real number, not {value!r}.")


def within_limits(number: sp.Rational) -> sp.Rational:
    if max(abs(number.p), number.q) >= _LARGEST:
        raise too_many_digits()
    return number


def too_many_digits() -> LimitError:
    return LimitError(f"A number needs more than {limits.NUMBER_DIGITS} digits. Rescale the formula or the data.")


_LARGEST = 10**limits.NUMBER_DIGITS
