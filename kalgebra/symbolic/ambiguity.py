"""What could be read in two ways. Each is refused with the likely fix."""

from __future__ import annotations

import itertools
import re
from typing import Any

from lark import Token, Tree

from kalgebra.symbolic.lexer import unknown_function
from kalgebra.symbolic.spellings import FUNCTION_NAMES, GREEK

_CONSTANTS = {*GREEK, "pi"}


def misread_name(name: str) -> str | None:
    """Why this should not be taken for a parameter, if it looks like something else."""
    if found := re.fullmatch(r"([xy])(\d+)", name):
        point, number = found.groups()
        return f"Write {point}[{number}] for a component (counted from 0), or {point}^{number} for a power."
    if name in ("X", "Y"):
        return "Write the two points in lower case: x and y."
    if name.lower() in ("inf", "infty", "infinity", "oo", "nan"):
        return "A formula holds finite numbers only."
    if re.fullmatch(r"[xy][Tt][xy]", name):
        return f"Write dot({name[0]},{name[2]}) or {name[0]}^T {name[2]}."
    if found := re.fullmatch(r"(.*?)((?:[xy]\d*)+)", name):
        head, points = found.groups()
        product = re.sub(r"(\d+)", r"^\1", "*".join(re.findall(r"[xy]\d*", points)))
        if head in FUNCTION_NAMES:
            return f"Write {head}({product})."
        if len(head) <= 1 or head in _CONSTANTS:
            hint = ", or dot(x,y) for the inner product of vectors" if points in ("xy", "yx") else ""
            return f"Write {head}{'*' * bool(head)}{product} for a product{hint}. A parameter needs another name."
    return None


def _operand(factor: Any) -> Any:
    return factor.children[0]


def _opens_with(node: Any, *kinds: str) -> bool:
    while isinstance(node, Tree):
        node = node.children[0]
    return node.type in kinds


def _is_bare_call(node: Any) -> bool:
    """A function or a root whose argument has no brackets of its own."""
    return node.data in ("call", "root") and _opens_with(node.children[-1], "NAME", "LETTER", "NUMBER", "FRAC")


def _misread_pair(before: Any, left: Any, right: Any) -> str | None:
    """Two factors with no sign between them, after the operator `before`."""
    operand = _operand(left)
    if before == "OVER":
        return "Does this multiply or divide? Write 1/(2*x) or (1/2)*x."
    if _opens_with(right, "NUMBER"):
        return "A number cannot follow directly. Write ^2 for a power, or *2 for a product."
    if len(left.children) > 1:
        exponent = left.children[2]
        constant_base = operand.data == "number" or (operand.data == "name" and operand.children[0] == "e")
        if (constant_base or len(exponent.children) > 1) and not _opens_with(exponent, "OPEN", "BRACE_OPEN"):
            return "Is this part of the exponent? Write e^(2*x) or e^2*x."
    elif operand.data == "name" and operand.children[0].type == "NAME" and _opens_with(right, "OPEN"):
        name = operand.children[0]
        if name == "gamma":
            return "Write gamma*(...) for a product with the parameter, or Gamma(...) for the function."
        if name not in ("x", "y", "pi", "d"):
            return f"{unknown_function(name)} For a product, write {name}*(...)."
    if _is_bare_call(operand) and not _opens_with(right, "FUNCTION", "ROOT"):
        radicand = operand.data == "root" and _opens_with(operand.children[-1], "NUMBER")
        if not (radicand and _opens_with(right, "NORM_OPEN", "ABS_OPEN")):
            return "Is this part of the argument? Put the argument in parentheses, as in sin(2*x) or sqrt(2)*x."
    return None


def misread_product(product: Any) -> tuple[Any, str] | None:
    """The first factor of a product that could be read in two ways, and what to write."""
    children = product.children
    for child in children:
        if isinstance(child, Tree) and child.data == "factor" and len(child.children) > 1:
            operand = _operand(child)
            if operand.data == "call" and operand.children[-1].data != "group":
                return child, "Is the power inside the function? Write sin(x^2) or sin(x)^2."
    before = None
    for left, right in itertools.pairwise(children):
        if isinstance(left, Token):
            before = before if left.type in ("PLUS", "MINUS") else left.type
        elif isinstance(right, Tree):
            if problem := _misread_pair(before, left, right):
                return right, problem
        elif before == "OVER" and right.type in ("AT", "TRANSPOSE"):
            return right, "Put the inner product in parentheses, as in 1/(x^T y)."
    return None
