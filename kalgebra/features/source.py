"""A feature map as the source of a standalone NumPy function."""

from __future__ import annotations

import json
import keyword
import re
from typing import TYPE_CHECKING

import sympy as sp
from sympy.printing.numpy import SciPyPrinter

from kalgebra.errors import FeatureMapError, ParameterError
from kalgebra.symbolic.functions import matern, spherical_mean, step
from kalgebra.symbolic.nodes import Component, Point, Reduction, Total
from kalgebra.symbolic.singularities import Filled, remove_singularities

if TYPE_CHECKING:
    from kalgebra.features.explicit import ExplicitMap

_TAKEN = {
    "X",
    "x",
    "numpy",
    "scipy",
    "functools",
    "len",
    "abs",
    "float",
    "enumerate",
    "ValueError",
    "out",
    "column",
    "value",
}


class _Printer(SciPyPrinter):
    def __init__(self, names: dict[sp.Symbol, str]) -> None:
        super().__init__({"fully_qualified_modules": True, "strict": True})
        self.names, self.point = names, "x[0]"

    def _print(self, expr: sp.Basic, **options: object) -> str:
        if isinstance(expr, Component | Point):
            return f"x[{expr.index}]" if isinstance(expr, Component) else self.point
        if isinstance(expr, Reduction):
            outer, self.point = self.point, f"x[{list(expr.columns)}]" if expr.columns else "x"
            body, self.point = self._print(expr.body), outer
            return f"numpy.{'sum' if isinstance(expr, Total) else 'prod'}({body}, axis=0)"
        if isinstance(expr, sp.Symbol):
            return self.names[expr]
        if isinstance(expr, sp.Integer) and abs(expr) >= 2**53:
            return repr(float(expr))
        if expr is sp.pi or expr is sp.E:
            return "numpy.pi" if expr is sp.pi else "numpy.e"
        if isinstance(expr, step):
            return f"numpy.heaviside({self._print(expr.args[0])}, 1.0)"
        if isinstance(expr, Filled):
            value, subject, limit = map(self._print, expr.args)
            return f"numpy.where({subject} == 0, {limit}, {value})"
        if isinstance(expr, matern):
            return self._print(Filled(expr.rewrite(sp.besselk), expr.args[1], sp.S.One))
        if isinstance(expr, spherical_mean):
            self.module_imports["scipy.special"].add("hyp0f1")
            return f"scipy.special.hyp0f1({self._print(expr.args[0] + 1)}, {self._print(-(expr.args[1] ** 2) / 4)})"
        return super()._print(expr, **options)


def numpy_source(phi: ExplicitMap, name: str) -> str:
    """A module with one function, name(X, *, free parameters) -> (n, dim) array."""
    if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name) or name in _TAKEN:
        raise ParameterError(f"{name!r} cannot name the generated function. Choose a Python identifier.")
    kernel, dim = phi.kernel, phi.kernel.domain.min_dim
    names: dict[sp.Symbol, str] = {}
    for symbol in kernel.free_ranges:
        argument = re.sub(r"\W|^(?=\d)", "_", symbol.name, flags=re.ASCII)
        while keyword.iskeyword(argument) or argument in _TAKEN or argument in names.values():
            argument += "_"
        names[symbol] = argument
    printer = _Printer(names)
    try:
        features = [printer.doprint(_in_range(remove_singularities(f, kernel.domain))) for f in phi.features]
    except NotImplementedError:
        raise FeatureMapError(
            f"The features of {kernel} use a function that NumPy and SciPy lack. Call phi(X)."
        ) from None
    identity = "A @ B.T" if phi.signs.min(initial=1) > 0 else "(A * SIGNS) @ B.T"
    accuracy = "" if phi.order is None else f", truncated at order {phi.order}"
    description = f"The {phi.dim} features of {kernel} on {kernel.domain}{accuracy}."
    lines = [
        *(f"import {module}" for module in sorted({"numpy", *printer.module_imports})),
        *(["", f"SIGNS = numpy.array({phi.signs.tolist()})"] if "SIGNS" in identity else []),
        "",
        "",
        f"def {name}({', '.join(['X', *['*'] * bool(names), *names.values()])}):",
        # Escaping keeps the user's text inside the string.
        f'    """{json.dumps(description)[1:-1]}"""',
        f"    # With A and B the features of X and Y, the Gram matrix is {identity}.",
        "    X = numpy.asarray(X, dtype=float)",
        f"    x = (X.reshape(-1, {dim}) if X.ndim < 2 else X).T",
        f"    if len(x) != {dim}:",
        f'        raise ValueError("X must have {dim} column{"s" * (dim > 1)}.")',
        f"    out = numpy.empty((x.shape[1], {phi.dim}))",
        *(f"    out[:, {column}] = {feature}" for column, feature in enumerate(features)),
        "    return out",
    ]
    return "\n".join(lines) + "\n"


def _in_range(feature: sp.Expr) -> sp.Expr:
    """The feature with its weight as a float, if the exact form holds integers too long to read or to convert."""
    weight, rest = feature.as_independent(*feature.free_symbols, as_Add=False)
    is_long = any(max(abs(number.p), number.q) >= 2**53 for number in weight.atoms(sp.Rational))
    return weight.evalf(17) * rest if is_long else feature
