"""Kernels as versioned JSON.

A node is {"op": tag, "of": [children]}, with "function" or "columns" where the operation needs them.
A leaf is {"op": "formula", "formula": text}, with "requires" for the applications that simplification removed.
"""

from __future__ import annotations

import json
from typing import Any

import sympy as sp
from sympy.core.symbol import Str

from kalgebra import limits
from kalgebra.errors import FormulaError, KalgebraError, LimitError
from kalgebra.kernels import tree as nodes
from kalgebra.kernels.closure import assemble
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.parameters import Parameter, number
from kalgebra.kernels.tree import Construction, Formula
from kalgebra.symbolic.domains import parse_domain
from kalgebra.symbolic.functions import FUNCTIONS
from kalgebra.symbolic.grammar import limited_tokens
from kalgebra.symbolic.nodes import min_dimension, parameters
from kalgebra.symbolic.parser import parse
from kalgebra.symbolic.printing import to_text

FORMAT = 1
_CHILDREN = {nodes.Conformal: 1, nodes.Power: 2, nodes.Apply: 1, nodes.OnColumns: 1, nodes.Normalized: 1}


def to_json(kernel: Kernel) -> str:
    stored = [
        {"name": p.name, "value": None if p.value is None else to_text(p.value), "range": str(p.range)}
        for p in kernel.parameters
    ]
    document = {"format": FORMAT, "domain": str(kernel.domain), "parameters": stored, "tree": _write(kernel.tree)}
    return json.dumps(document)


def _readable(expr: sp.Basic) -> str:
    """Printing adds signs and brackets, so a formula that was read at the edge of the limits may print past them."""
    text = to_text(expr)
    if len(text) > limits.FORMULA_TOKENS or text.count("(") > limits.FORMULA_NESTING:
        limited_tokens(text)
    return text


def _write(tree: Construction) -> dict[str, Any]:
    if isinstance(tree, Formula):
        expr, *hidden = map(_readable, tree.args)
        return {"op": tree.tag, "formula": expr} | ({"requires": hidden} if hidden else {})
    node: dict[str, Any] = {"op": tree.tag, "of": [_write(child) for child in tree.children]}
    if isinstance(tree, nodes.Apply):
        node["function"] = tree.name
    if isinstance(tree, nodes.OnColumns):
        node["columns"] = list(tree.columns)
    return node


def from_json(text: str | bytes) -> Kernel:
    """The kernel that `Kernel.to_json` stored."""
    if not isinstance(text, str | bytes):
        raise FormulaError(f"from_json takes the JSON text, not {type(text).__name__}. Read a file with read_text().")
    if len(text) > limits.KERNEL_JSON_CHARACTERS:
        raise LimitError(f"A stored kernel has at most {limits.KERNEL_JSON_CHARACTERS:,} characters.")
    try:
        return _read_kernel(json.loads(text))
    except KalgebraError:
        raise
    except (ValueError, KeyError, TypeError, IndexError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        raise FormulaError(f"This is not a stored kernel: {cause[:200]}. Make one with Kernel.to_json().") from None


def _read_kernel(document: Any) -> Kernel:
    if document["format"] != FORMAT or type(document["format"]) is not int:
        raise FormulaError(f"This kalgebra reads kernels of format {FORMAT}, not {document['format']!r}. Upgrade it.")
    if _count(document["tree"]) > limits.CONSTRUCTION_NODES:
        raise LimitError(f"A construction has at most {limits.CONSTRUCTION_NODES:,} operations.")
    tree = _read(document["tree"])
    stored = [
        Parameter(p["name"], None if p["value"] is None else number(p["name"], p["value"]), _range(p["range"]))
        for p in document["parameters"]
    ]
    if sorted(p.name for p in stored) != [symbol.name for symbol in parameters(tree)]:
        raise ValueError("its parameters are not those of its formulas")
    return assemble(tree, parse_domain(document["domain"]), stored)


def _count(node: Any) -> int:
    return 1 + sum(map(_count, node["of"])) if "of" in node else 1


def _range(text: str) -> Any:
    return parse_domain(text).interval()


def _read(node: Any) -> Construction:
    kind = nodes.NODES[node["op"]]
    if kind is Formula:
        return Formula(parse(node["formula"]).expr, *(parse(text).guards[-1] for text in node.get("requires", ())))
    children = [_read(child) for child in node["of"]]
    least = 2 if kind in (nodes.Pullback, nodes.Centered) else 1
    if len(children) < least or len(children) != _CHILDREN.get(kind, len(children)):
        raise ValueError(f"{kind.tag} has {len(children)} operands")
    if kind is nodes.Apply:
        if FUNCTIONS[node["function"]].arity != 1:
            raise ValueError(f"{node['function']} takes more than one argument")
        return kind(*children, Str(node["function"]))
    if kind is nodes.OnColumns:
        columns = node["columns"]
        if not all(type(c) is int and 0 <= c < limits.DIMENSION for c in columns) or len(set(columns)) < len(columns):
            raise ValueError("columns are distinct whole numbers from 0")
        if len(columns) < min_dimension(children[0].flat):
            raise ValueError("a kernel is given too few columns")
        return kind(*children, sp.Tuple(*columns))
    return kind(*children)
