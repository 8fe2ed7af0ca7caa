"""Tokens to a syntax tree."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from typing import Any

import lark

from kalgebra import limits
from kalgebra.errors import FormulaError, LimitError
from kalgebra.symbolic.lexer import Lexer, pointing
from kalgebra.symbolic.literals import read_columns, read_number

# Juxtaposition stays flat inside `product`, so that its ambiguous uses can be refused with a suggestion.
_GRAMMAR = """
start: sum (WHERE binding (COMMA binding)*)?
binding: (NAME | LETTER) EQUALS sum
sum: term ((PLUS | MINUS) term)*
term: (PLUS | MINUS)* (big | product)
big: BIG term
product: factor (factor | _operator (PLUS | MINUS)* factor | TRANSPOSE (TIMES | CDOT)? factor)* (_operator? big)?
_operator: TIMES | OVER | CDOT | AT
factor: operand (POWER exponent)?
exponent: (PLUS | MINUS)? factor
?operand: atom | operand INDEX -> index | operand POSITIVE_PART -> positive_part | operand METHOD -> method
?atom: NUMBER -> number | NAME -> name | LETTER -> name | MATRIX -> matrix | group
    | ANGLE_OPEN sum COMMA sum ANGLE_CLOSE -> angle
    | NORM_OPEN sum NORM_CLOSE -> norm
    | ABS_OPEN sum ABS_CLOSE -> absolute
    | FRAC atom atom -> fraction
    | ROOT atom -> root
    | FUNCTION (POWER order)? atom -> call
?order: NUMBER -> number | group
group: OPEN sum (COMMA sum)* CLOSE | BRACE_OPEN sum (COMMA sum)* BRACE_CLOSE
%declare NUMBER NAME LETTER MATRIX FUNCTION PLUS MINUS TIMES OVER CDOT AT TRANSPOSE POWER INDEX POSITIVE_PART FRAC ROOT
%declare OPEN CLOSE BRACE_OPEN BRACE_CLOSE ANGLE_OPEN ANGLE_CLOSE NORM_OPEN NORM_CLOSE ABS_OPEN ABS_CLOSE
%declare BIG COMMA WHERE EQUALS METHOD
"""
_HINTS = {
    "COMMA": "A comma only separates arguments. Write decimals with a point, as in 0.5.",
    "EQUALS": "Give only the right-hand side. For a parameter's value, end with: where gamma = 0.5.",
}


class _Tokens(lark.lexer.Lexer):
    def __init__(self, configuration: Any) -> None:
        pass

    def lex(self, text: str) -> Any:  # type: ignore[override]
        return iter(limited_tokens(text))


def limited_tokens(text: str) -> list[lark.Token]:
    """The tokens, within every limit that shows in them. Building a long formula takes seconds, and this does not."""
    tokens = Lexer(text).read()
    columns = tower = 0
    for position, token in enumerate(tokens):
        before = [earlier.type for earlier in tokens[max(0, position - 2) : position]]
        if token.type == "NUMBER":
            if read_number(token).p > limits.EXPONENT and token.isdigit() and before[1:] == ["POWER"]:
                raise LimitError(f"An exponent is at most {limits.EXPONENT:,} in size.")
        elif token.type == "INDEX":
            with suppress(FormulaError):  # The builder reports it, with its place.
                columns += sum(map(len, read_columns(token)))
        elif token.type == "POWER":
            tower = tower + 1 if before[:1] == ["POWER"] else 1
        if tower > limits.FORMULA_NESTING:
            raise LimitError(f"A formula nests at most {limits.FORMULA_NESTING} levels deep.")
    if columns > limits.DIMENSION:
        raise LimitError(f"A formula lists at most {limits.DIMENSION:,} columns in all. Select them with .on(columns).")
    return tokens


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", lexer=_Tokens)


def syntax_tree(text: str) -> lark.Tree[lark.Token]:
    try:
        return _parser().parse(text)
    except lark.UnexpectedToken as error:
        token = error.token
        if token.type == "$END":
            message = "The formula ends too early." if text.strip() else "The formula is empty."
            raise FormulaError(pointing(text, len(text), message)) from None
        message = _HINTS.get(token.type, "A number, a name or an opening bracket should come here.")
        raise FormulaError(pointing(text, token.start_pos or 0, message)) from None
