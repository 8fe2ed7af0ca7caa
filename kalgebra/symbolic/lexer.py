"""Text to tokens. Plain text, Python, LaTeX and the signs of a PDF all become the same few tokens here."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable

from lark import Token

from kalgebra import limits
from kalgebra.errors import FormulaError, LimitError
from kalgebra.symbolic import spellings
from kalgebra.symbolic.ambiguity import misread_name
from kalgebra.symbolic.pastes import FONT, unwrap
from kalgebra.symbolic.spellings import FUNCTION_NAMES, GREEK, LETTER_NAMES, SIGNS, SUBSCRIPTS, SUPERSCRIPTS

_TYPES = {
    "+": "PLUS", "-": "MINUS", "*": "TIMES", "/": "OVER", "^": "POWER", "·": "CDOT", "@": "AT", ",": "COMMA",
    "=": "EQUALS", "frac": "FRAC", "√": "ROOT",
}  # fmt: skip
_ENDS_VALUE = {"NUMBER", "NAME", "LETTER", "CLOSE", "BRACE_CLOSE", "ANGLE_CLOSE", "NORM_CLOSE", "ABS_CLOSE", "INDEX"}
_ENDS_VALUE |= {"POSITIVE_PART", "METHOD"}
_SUB = "".join(SUBSCRIPTS).replace("₊", "")
_WORD = "([A-Za-z0-9]+)"
_SUBSCRIPT = re.compile(rf"_\{{{_WORD}\}}|_\{{{FONT} ?\{{{_WORD}\}} ?\}}|_{FONT}\{{{_WORD}\}}|_{_WORD}|([{_SUB}]+)")
_LOST_EXPONENT = re.compile(r"−(?![\d.]++\s*+(?:[-+−*/),\]}]|$))|-[|‖∥α-ω]")
_NORM_ORDER = re.compile(r"_\{\s*(?:\\ell_?|[Ll]_?)?([^{}]*)\}|_(\\?\w)|([₀-₉])")
_SUM_RANGE = re.compile(
    r"(?:\\limits)?(?:_\{\s*([a-z])\s*(?:=\s*[01]\s*)?\}|_([a-z])|([ᵢⱼₖ]))(?:\^(?:\{\s*[dDnp]\s*\}|[dDnp]))?"
)


def pointing(text: str, position: int, message: str) -> str:
    """A message above the part of the text that it is about."""
    start = max(0, position - 40)
    shown = "".join(c if c.isprintable() else " " for c in text[start : position + 40])
    return f"{message}\n  {shown}\n  {' ' * (position - start)}^"


class Lexer:
    """One pass over a formula. It tracks brackets, since only context tells an opening bar from a closing one."""

    def __init__(self, text: str) -> None:
        if len(text) > limits.FORMULA_CHARACTERS:
            raise LimitError(f"A formula has at most {limits.FORMULA_CHARACTERS:,} characters.")
        self.source = text
        paste = unwrap(text)
        self.text, self.points = paste.text, paste.points
        self.tokens: list[Token] = []
        self.open: list[tuple[str, int]] = []
        self.summed: list[tuple[str, int]] = []
        """The index of each sum that reaches this far, and how many brackets were open at its sign."""
        self.start = self.position = 0
        self.has_y = len(self.points) == 2 or bool(re.search(r"(?<![A-Za-z])y(?![A-Za-z])", self.text))
        self.from_zero = bool(re.search(r"[xy]\}?(?:_\{?0|₀)", self.text))
        self.latex = "\\" in text

    def read(self) -> list[Token]:
        while self.position < len(self.text):
            self.start = self.position
            for pattern, action in _RULES:
                if found := pattern.match(self.text, self.position):
                    self.position = found.end()
                    action(self, found)
                    break
            else:
                raise self.error(f"Cannot read the character {self.text[self.position]!r}.")
        if self.open:
            bracket, self.start = self.open[-1]
            raise self.error(f"This {bracket} is never closed.")
        return self.tokens

    def error(self, message: str) -> FormulaError:
        return FormulaError(pointing(self.source, self.start, message))

    def emit(self, kind: str, value: str = "") -> None:
        if len(self.tokens) >= limits.FORMULA_TOKENS:
            raise LimitError(f"A formula has at most {limits.FORMULA_TOKENS:,} names, numbers and signs.")
        ends_term = kind == "COMMA" or (kind in ("PLUS", "MINUS") and self.after(*_ENDS_VALUE))
        while self.summed and self.summed[-1][1] > len(self.open) - ends_term:
            self.summed.pop()
        self.tokens.append(Token(kind, value, self.start))

    def take(self, pattern: re.Pattern[str] | str) -> re.Match[str] | None:
        found = re.compile(pattern).match(self.text, self.position)
        self.position = found.end() if found else self.position
        return found

    def after(self, *kinds: str) -> bool:
        return bool(self.tokens) and self.tokens[-1].type in kinds

    def push(self, bracket: str, kind: str) -> None:
        if len(self.open) >= limits.FORMULA_NESTING:
            raise LimitError(f"A formula nests at most {limits.FORMULA_NESTING} levels deep.")
        self.open.append((bracket, self.start))
        self.emit(kind, bracket)

    def pop(self, bracket: str, kind: str, value: str = "") -> None:
        opening = self.open.pop()[0] if self.open else None
        if opening is None or spellings.CLOSERS.get(opening, ">" if opening == "<" else opening) != bracket:
            hint = " For an indicator, write step(b - a) for a <= b." if ">" in (bracket, opening) else ""
            raise self.error((f"This {bracket} does not match {opening}." if opening else f"Stray {bracket}.") + hint)
        self.emit(kind, value)

    def skip(self, found: re.Match[str]) -> None:
        """White space, and LaTeX that only affects layout."""

    def number(self, found: re.Match[str]) -> None:
        if self.after("FRAC") and found[0].isdigit() and len(found[0]) == 2:
            for digit in found[0]:
                self.emit("NUMBER", digit)
        else:
            self.emit("NUMBER", found[0].replace("_", "").replace("−", "-"))

    def fraction(self, found: re.Match[str]) -> None:
        numerator, denominator = unicodedata.normalize("NFKC", found[0]).split("⁄")
        if self.after("NUMBER"):
            raise self.error(f"Write a mixed number as a sum: ({self.tokens[-1]} + {numerator}/{denominator}).")
        for kind, value in (("FRAC", ""), ("NUMBER", numerator), ("NUMBER", denominator)):
            self.emit(kind, value)

    def superscript(self, found: re.Match[str]) -> None:
        self.emit("POWER")
        self.push("{", "BRACE_OPEN")
        for token in Lexer(" ".join(re.findall(r"\d+|.", found[0].translate(str.maketrans(SUPERSCRIPTS))))).read():
            if token.type in ("NAME", "LETTER"):
                self.word(token.value, token.type, subscripts=False)
            else:
                self.emit(token.type, token.value)
        self.pop("}", "BRACE_CLOSE")

    def transpose(self, found: re.Match[str]) -> None:
        """A kernel is a number, so x yᵀ is the inner product of two rows."""
        last = " ".join(token.value if token.type == "NAME" else token.type for token in self.tokens[-3:])
        rows = re.search(r"\b[xy] (TIMES |AT |COMMA |)[xy]$", last)
        if not rows or not self.take(r"(?=\s*+(?:[-+−/),}]|\\right|$))"):
            self.emit("TRANSPOSE")
        elif rows[1] in ("", "TIMES "):
            self.tokens.insert(-2 if rows[1] else -1, Token("TRANSPOSE", "", self.start))

    def prime(self, found: re.Match[str]) -> None:
        """With no y in the formula, x′ is the second point; otherwise the prime transposes."""
        if not self.has_y and self.after("NAME") and self.tokens[-1] == "x":
            self.tokens[-1] = self.tokens[-1].update(value="y")
            self.coordinate("y", self.subscript())
        else:
            self.transpose(found)

    def index(self, found: re.Match[str]) -> None:
        if self.after("CLOSE") or (self.after("NAME") and self.tokens[-1] in ("x", "y")):
            self.emit("INDEX", found[1])
        else:
            self.position = self.start + 1
            self.push("[", "OPEN")

    def running_index(self, found: re.Match[str]) -> None:
        if self.after("NAME") and self.tokens[-1] in ("x", "y"):
            self.coordinate(self.tokens[-1], found[1])
        else:
            self.position = self.start + 1
            self.push("[", "OPEN")

    def matrix(self, found: re.Match[str]) -> None:
        self.emit("MATRIX", found[0])

    def norm_order(self, found: re.Match[str]) -> None:
        self.emit("NUMBER", found[1])

    def positive_part(self, found: re.Match[str]) -> None:
        self.emit("POSITIVE_PART")

    def full_stop(self, found: re.Match[str]) -> None:
        self.emit("CDOT")

    def method(self, found: re.Match[str]) -> None:
        self.emit("METHOD" if found[1] else "AT", found[1] or "")

    def qualified(self, found: re.Match[str]) -> None:
        """A name from NumPy, SciPy, math or SymPy, which keeps the meaning that it has there."""
        module, name = found[1], found[2]
        name = {"gamma": "Gamma", "E": "e"}.get(name, name)
        if name == "sinc" and not module.startswith(("sympy", "sp.", "ka")):
            name = "np_sinc"
        if name in ("min", "max"):
            raise self.error(f"{found[0]} reduces over coordinates. To compare two values, write {name}(a, b).")
        if name not in (*FUNCTION_NAMES, "pi", "e", "x", "y"):
            raise self.error(spellings.unknown_function(name))
        self.word(name, "NAME")

    def command(self, found: re.Match[str]) -> None:
        name = (found[1] or found[2]).removeprefix("var")
        if found[0] in SIGNS:
            self.sign(found)
        elif found[1] or name in GREEK or name in FUNCTION_NAMES:
            self.word(name, "LETTER")
        else:
            raise self.error(f"The LaTeX command {found[0]} is not part of the formula language.")

    def letter(self, found: re.Match[str]) -> None:
        if self.take(r"(?=\d)"):
            raise self.error(f"Write {found[0]}^2 for a power, or {found[0]}_2 for a name.")
        self.word(LETTER_NAMES[found[0]], "LETTER")

    def name(self, found: re.Match[str]) -> None:
        name = found[0]
        stem = name.partition("_")[0]
        # In LaTeX a subscript takes one character, so x_iy_i is a product.
        if stem in ("x", "y", *self.points) or (self.latex and len(stem) == 1) or name in ("log_2", "log_10"):
            name, self.position = stem, self.start + len(stem)
        if name == "e" and not self.after("POWER") and _LOST_EXPONENT.match(self.text, self.position):
            raise self.error("Has an exponent been lost? Write e^(-...), or put spaces around the minus sign.")
        if name == "where":
            self.emit("WHERE")
        else:
            self.word(name, "NAME")

    def word(self, name: str, kind: str, subscripts: bool = True) -> None:
        if name in FUNCTION_NAMES:
            base = self.take(r"_(2|10)\b|_\{(2|10)\}|(₂)") if name == "log" else None
            self.emit("FUNCTION", f"log{10 if '10' in base[0] else 2}" if base else FUNCTION_NAMES[name])
            return
        parts = [name, *(iter(self.subscript, "") if subscripts else ())]
        points = self.points or {"x": "x", "y": "y"}
        for length in (2, 1):
            if point := points.get("_".join(parts[:length])):
                self.emit("NAME", point)
                self.coordinate(point, "_".join(parts[length:]))
                return
        name = "_".join(parts)
        if self.summed and name.rpartition("_")[2] in dict(self.summed):
            raise self.error("Only x and y vary in a sum over coordinates. Write it out in components, such as x[0].")
        if self.points and (parts[0] in ("x", "y") or misread_name("".join(points.get(c, c) for c in name))):
            raise self.error(f"The points are called {' and '.join(points)} here. Put * between factors.")
        self.emit(kind, name)

    def subscript(self) -> str:
        found = self.take(r"_([A-Za-z0-9])") if self.latex else None
        found = found or self.take(_SUBSCRIPT)
        return found[found.lastindex or 0].translate(str.maketrans(SUBSCRIPTS)) if found else ""

    def coordinate(self, name: str, subscript: str) -> None:
        if subscript.isdigit() and self.from_zero:
            self.emit("INDEX", subscript)
        elif subscript.isdigit():
            raise self.error(f"Is this counted from 0 or from 1? Write {name}[0] for the first component.")
        elif subscript and subscript not in dict(self.summed):
            raise self.error("Write x and y for the two points, and sum(...) for a sum over their coordinates.")
        elif subscript and subscript != self.summed[-1][0]:
            raise self.error("A sum runs over one index. Write a double sum as a product, such as sum(x)*sum(y).")

    def sign(self, found: re.Match[str]) -> None:
        written, sign = found[0], SIGNS[found[0]]
        if sign in ("(", "{", "<"):
            self.push("<" if sign == "<" else written, {"(": "OPEN", "{": "BRACE_OPEN", "<": "ANGLE_OPEN"}[sign])
        elif sign in (")", "}", ">"):
            self.pop(">" if sign == ">" else written, {")": "CLOSE", "}": "BRACE_CLOSE", ">": "ANGLE_CLOSE"}[sign])
        elif sign in ("|", "‖"):
            self.bar(sign)
        elif sign in ("sum", "prod"):
            if index := self.take(_SUM_RANGE):
                self.summed.append((index[index.lastindex or 0].translate(str.maketrans(SUBSCRIPTS)), len(self.open)))
            if len(self.summed) > limits.FORMULA_NESTING:
                raise LimitError(f"A formula nests at most {limits.FORMULA_NESTING} levels deep.")
            # Σ(…) with no index is a call. With one, the sum reaches to the end of the product.
            self.emit("FUNCTION" if not index and self.take(r"(?=\s*\()") else "BIG", sign)
        elif sign == "√" and (order := self.take(r"\[\s*([1-9]\d?)\s*\]")):
            self.emit("ROOT", order[1])
        elif sign == "√":
            self.emit("ROOT", "2")
        else:
            self.emit(_TYPES.get(sign, "COMMA"), written)

    def bar(self, sign: str) -> None:
        closes = self.open[-1][0] if self.open and self.after(*_ENDS_VALUE) else None
        if closes == "<" and sign == "|":
            self.emit("COMMA")
            return
        if sign == "|" and closes != "|" and self.text.startswith("|", self.position):
            # ||x| - |y|| opens two absolute values: the next bar stands alone.
            following = re.compile(r"\|+").search(self.text, self.position + 1)
            if closes == "‖" or not following or len(following[0]) > 1:
                sign, self.position = "‖", self.position + 1
        if closes != sign:
            self.push(sign, "NORM_OPEN" if sign == "‖" else "ABS_OPEN")
        elif sign == "|":
            self.pop(sign, "ABS_CLOSE")
        else:
            found = self.take(_NORM_ORDER)
            order = found[found.lastindex or 0].strip().translate(str.maketrans(SUBSCRIPTS)) if found else "2"
            if not re.fullmatch(r"[1-9]\d?", order):
                raise self.error("A norm's order is a whole number from 1 to 99. Or write sum(abs(x-y)^p)^(1/p).")
            self.pop(sign, "NORM_CLOSE", order)


def _any(signs: object) -> str:
    return "|".join(map(re.escape, sorted(signs, key=len, reverse=True)))  # type: ignore[call-overload]


_ROW = r"\[[-+\d.eE,\s]+\]"
_RULES: list[tuple[re.Pattern[str], Callable[[Lexer, re.Match[str]], None]]] = [
    (re.compile(pattern, re.ASCII), action)
    for pattern, action in [
        (r"[\s$~]+|\\[,;:! ()\[\]]|\\(?:left|right|[bB]igg?[lr]?|q?quad|displaystyle)(?![A-Za-z])", Lexer.skip),
        (r"(?:\d+(?:_\d{3})*(?:\.\d*)?|\.\d+)(?:[eE][-+−]?\d+)?", Lexer.number),
        (r"ord\s*=\s*(\d+)", Lexer.norm_order),
        (r"((?:(?:np|numpy|jnp|torch|math|scipy|special|linalg|sympy|sp|ka)\.)+)(\w+)", Lexer.qualified),
        (r"t(?=\([^()]{1,80}\)\s*%\*%)", Lexer.skip),  # R's t(x) %*% y is x @ y.
        (r"[A-Za-z](?:[A-Za-z0-9]|_(?=[A-Za-z0-9]))*", Lexer.name),
        (
            rf"\^\s*(?:{FONT}\s*)?(?:\{{\s*(?:{FONT}\s*\{{?\s*)?(?:T|\\top|\\intercal)\s*\}}{{1,2}}?)(?!\}})",
            Lexer.transpose,
        ),
        (r"\^\s*(?:T(?![a-wz0-9_])|\\top|\\intercal|⊤)|[ᵀᵗ⊤]|\.'|\.T\b(?:\s*@|\.dot\b)?", Lexer.transpose),
        (r"\.dot\b|\.(sum|prod)\(\s*(?:(?:axis\s*=\s*)?-?[01])?\)", Lexer.method),
        (r"(?<!\d)\.(?= ?(?:[xy]\b|\())", Lexer.full_stop),
        (r"['′’]|\^\\prime|\^\{\\prime\}", Lexer.prime),
        (r"_\+|_\{\+\}|₊", Lexer.positive_part),
        (rf"\[\s*{_ROW}(?:\s*,\s*{_ROW})*\s*\]", Lexer.matrix),
        (r"\[(\s*-?[\d:][\d\s,:-]*)\]", Lexer.index),
        (r"\[\s*([a-z])\s*\]", Lexer.running_index),
        (rf"{FONT}\s*(?:\{{\s*\\?|\s)([A-Za-z][A-Za-z0-9]*)(?:(?<=\s[A-Za-z])|\s*\}})|\\([A-Za-z]+)", Lexer.command),
        (_any(SIGNS), Lexer.sign),
        (_any(LETTER_NAMES), Lexer.letter),
        (f"(?:{_any(SUPERSCRIPTS)})+", Lexer.superscript),
        ("[½⅓⅔¼¾⅕⅙⅛]", Lexer.fraction),
    ]
]
