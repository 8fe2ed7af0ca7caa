"""What could be read in two ways. Each is refused with the likely fix."""

from __future__ import annotations

import itertools
import re
from typing import Any

from lark import Token, Tree

from kalgebra.symbolic.spellings import FUNCTION_NAMES, GREEK, unknown_function

_CONSTANTS = {*GREEK, "pi"}
_SAME = "For the Kronecker delta, write same(x,y)."
_EXPONENT = "Is this part of the exponent? Write e^(2*x) or e^2*x."
_ARGUMENT = "Is this part of the argument? Put the argument in parentheses, as in sin(2*x) or sqrt(2)*x."


def misread_name(name: str) -> str | None:
    """Why this should not be taken for a parameter, if it looks like something else."""
    if found := re.fullmatch(r"([xy])(\d+)", name):
        point, number = found.groups()
        return f"Write {point}[{number}] for a component (counted from 0), or {point}^{number} for a power."
    if name in ("delta_xy", "delta_ij"):
        return _SAME
    if name in ("X", "Y"):
        return "Write the two points in lower case: x and y."
    if name.lower() in ("inf", "infty", "infinity", "oo", "nan"):
        return "A formula holds finite numbers only."
    if re.fullmatch(r"[xy][Tt][xy]", name):
        return f"Write dot({name[0]},{name[2]}) or {name[0]}^T {name[2]}."
    if found := re.match(r"(?:\d*+[xy])+", name[::-1]):
        head, points = name[: -found.end()], name[-found.end() :]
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


def _tokens(node: Any) -> list[Token]:
    """The node's tokens without its brackets."""
    return list(node.scan_values(lambda token: token.type not in ("OPEN", "CLOSE", "BRACE_OPEN", "BRACE_CLOSE")))


def _has_point(node: Any) -> bool:
    return any(token in ("x", "y") for token in _tokens(node))


def _name(factor: Any) -> str:
    """The name that is the whole factor, if one is."""
    return _operand(factor).children[0] if len(factor.children) == 1 and _operand(factor).data == "name" else ""


def _misread_application(left: Any, right: Any) -> str | None:
    """A factor in parentheses that may be an index, an equation's number, or the argument of a function."""
    inside, name = _tokens(right), _name(left)
    if len(inside) == 1 and inside[0].type == "NUMBER":
        return "Is this a factor, an index or an equation's number? Write *2 for a product, or x[0] for a component."
    if name == "delta" and inside in (["x", ",", "y"], ["x", "-", "y"]):
        return f"{_SAME} For a product, write delta*(...)."
    if name == "d" and inside == ["x", ",", "y"]:
        return "For the distance, write norm(x-y)."
    if name not in ("", "x", "y", "pi") and inside in (["x"], ["y"]):
        return f"Write out the function {name}. For a product, write {name}*{inside[0]}."
    return None


def _is_bare_call(node: Any) -> bool:
    """A function or a root whose argument has no brackets of its own."""
    return node.data in ("call", "root") and _opens_with(node.children[-1], "NAME", "LETTER", "NUMBER", "FRAC")


def _misread_pair(before: Any, left: Any, right: Any) -> str | None:
    """Two factors with no sign between them, after the operator `before`."""
    operand = _operand(left)
    if before == "OVER":
        return "Does this multiply or divide? Write 1/(2*x) or (1/2)*x."
    if _opens_with(right, "NUMBER") and not (operand.data == "call" and len(right.children) > 1):
        return "A number cannot follow directly. Write ^2 for a power, or *2 for a product."
    if len(left.children) > 1:
        exponent = left.children[2]
        if _tokens(exponent) in (["t"], ["H"]) and len(right.children) == 1 and _has_point(left) and _has_point(right):
            return "Write x^T y for the inner product, or x^t*y for a power and a product."
        constant_base = operand.data == "number" or (operand.data == "name" and operand.children[0] == "e")
        if constant_base and len(right.children) > 1 and _operand(right) == operand:
            return None
        hurst = _has_point(left) and _name(right) not in ("", "x", "y", "pi")  # As in |x|^2H.
        if (constant_base or hurst or len(exponent.children) > 1) and not _opens_with(exponent, "OPEN", "BRACE_OPEN"):
            return _EXPONENT
    elif operand.data in ("group", "norm", "absolute", "angle") and _name(right) not in ("", "x", "y", "pi"):
        # A PDF loses the raising of an exponent.
        if _has_point(left) and not _opens_with(left, "BRACE_OPEN"):
            return f"Write ^{_name(right)} for a power, or *{_name(right)} for a product."
    elif operand.data == "name" and operand.children[0].type == "NAME" and _opens_with(right, "OPEN"):
        name = operand.children[0]
        if name == "gamma":
            return "Write gamma*(...) for a product with the parameter, or Gamma(...) for the function."
        if name not in ("x", "y", "pi", "d"):
            return f"{unknown_function(name)} For a product, write {name}*(...)."
    if _is_bare_call(operand) and not _opens_with(right, "FUNCTION", "ROOT"):
        radicand = operand.data == "root" and _opens_with(operand.children[-1], "NUMBER")
        if not (radicand and _opens_with(right, "NORM_OPEN", "ABS_OPEN")):
            return _ARGUMENT
    return _misread_application(left, right) if _opens_with(right, "OPEN") and len(right.children) == 1 else None


def _misread_operation(left: Any, operator: str, right: Any) -> str | None:
    """Two factors with a sign between them, which may have been meant to bind more tightly than it does."""
    operand = _operand(left)
    if operand.data == "call" and _is_bare_call(operand) and operator in ("OVER", "AT", "TRANSPOSE"):
        return _ARGUMENT
    if operator == "TRANSPOSE" and len(right.children) > 1 and _name(Tree("factor", right.children[:1])) in ("x", "y"):
        return "Write (x^T y)^2 for a power of the inner product, or dot(x, y^2)."
    if len(left.children) == 1 or _opens_with(exponent := left.children[2], "OPEN", "BRACE_OPEN"):
        return None
    if operator == "OVER" and _tokens(exponent) == ["1"]:
        return "Put a fraction in an exponent in parentheses, as in x^(1/2)."
    if operand.data == "name" and operand.children[0] == "e" and _opens_with(exponent, "MINUS"):
        scaled = operator == "OVER" and _has_point(exponent) and not _has_point(right)
        rate = operator in ("TIMES", "CDOT") and _name(exponent.children[-1]) not in ("", "x", "y")
        return _EXPONENT if scaled or (rate and _has_point(right)) else None
    return None


def misread_product(product: Any) -> tuple[Any, str] | None:
    """The first factor of a product that could be read in two ways, and what to write."""
    children = product.children
    for child in children:
        if isinstance(child, Tree) and child.data == "factor" and len(child.children) > 1:
            operand = _operand(child)
            if operand.data == "call" and operand.children[-1].data != "group":
                return child, "Is the power inside the function? Write sin(x^2) or sin(x)^2."
    for left, sign, right in zip(children, children[1:], children[2:], strict=False):
        operation = isinstance(left, Tree) and isinstance(sign, Token) and isinstance(right, Tree)
        if operation and (problem := _misread_operation(left, sign.type, right)):
            return right, problem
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
