"""The words and signs that people write, by their plain meaning."""

from __future__ import annotations

import difflib
import unicodedata

from kalgebra.symbolic.functions import FUNCTIONS
from kalgebra.symbolic.objects import COMPARISONS

GREEK = {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
GREEK |= {name.title(): GREEK[name].upper() for name in ("gamma", "delta", "theta", "lambda", "phi", "psi", "omega")}
GREEK["ell"] = "ℓ"
LETTER_NAMES = {letter: name for name, letter in GREEK.items()}

SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵏᵐⁿᵖˣʸᵅᵝᵞ", "0123456789+-()abcdkmnpxyαβγ", strict=True))
SUBSCRIPTS = dict(zip("₀₁₂₃₄₅₆₇₈₉₊ᵢⱼₖ", "0123456789+ijk", strict=True))

SHORTHANDS = {
    "square": "t^2",
    "log1p": "log(1+t)",
    "expm1": "exp(t)-1",
    "log2": "log(t)/log(2)",
    "log10": "log(t)/log(10)",
    "erfc": "1-erf(t)",
    "sech": "1/cosh(t)",
    "sec": "1/cos(t)",
    "cot": "cos(t)/sin(t)",
    "relu": "max(0,t)",
    "j0": "besselj(0,t)",
    "j1": "besselj(1,t)",
    "np_sinc": "sinc(pi*t)",
}
"""Functions of t that the language writes out in others."""

VECTOR_FUNCTIONS = {"dot": 2, "norm": 1, "norm1": 1, "sum": 1, "prod": 1}
FUNCTION_NAMES = (
    {name: name for name in (*FUNCTIONS, *SHORTHANDS, *VECTOR_FUNCTIONS, *COMPARISONS, "pow", "sqrt")}
    | {alias: function.name for function in FUNCTIONS.values() for alias in function.aliases}
    | {"inner": "dot", "vdot": "dot", "power": "pow", "norm2": "norm", "product": "prod"}
    | {"crossprod": "dot", "pmin": "min", "pmax": "max"}
)

SIGNS = {
    **{sign: sign for sign in "+-*/^(),=;"},
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys(("×", "∗", ".*", r"\times", r"\ast"), "*"),
    **dict.fromkeys(("÷", "⁄", "∕", "./", r"\div"), "/"),
    **dict.fromkeys(("**", "ˆ", ".^"), "^"),
    **dict.fromkeys(("·", "⋅", "∙", "•", r"\cdot"), "·"),
    **dict.fromkeys(("<", "⟨", "〈", "〈", r"\langle"), "<"),
    **dict.fromkeys((">", "⟩", "〉", "〉", r"\rangle"), ">"),
    **dict.fromkeys(("‖", "∥", r"\|", r"\Vert", r"\lVert", r"\rVert", r"\parallel"), "‖"),
    **dict.fromkeys(("|", "∣", r"\vert", r"\lvert", r"\rvert", r"\mid"), "|"),
    **dict.fromkeys(("[", r"\{"), "("),
    **dict.fromkeys(("]", r"\}"), ")"),
    **dict.fromkeys((r"\frac", r"\dfrac", r"\tfrac"), "frac"),
    **dict.fromkeys(("√", r"\sqrt"), "√"),
    **dict.fromkeys(("Σ", "∑", r"\sum"), "sum"),
    **dict.fromkeys(("Π", "∏", r"\prod"), "prod"),
    "{": "{",
    "}": "}",
    **dict.fromkeys(("@", "%*%"), "@"),
}
CLOSERS = {"(": ")", "[": "]", "{": "}", r"\{": r"\}"}

_KEPT = {*SUPERSCRIPTS, *SUBSCRIPTS, *SIGNS, *"ᵀℓ′"}


def unknown_function(name: str) -> str:
    close = difflib.get_close_matches(name[:40].lower(), [n for n in FUNCTION_NAMES if "np_" not in n], 1, 0.7)
    return f"There is no function {name}." + (f" Did you mean {FUNCTION_NAMES[close[0]]}?" if close else "")


def plain_characters(text: str) -> str:
    """Undo the fonts of a PDF (𝑥, ϵ, full-width signs), one character for one, so that positions hold."""

    def plain(character: str) -> str:
        if character.isascii() or character in _KEPT:
            return character
        if unicodedata.category(character) == "Cf":
            return " "
        folded = unicodedata.normalize("NFKC", character)
        return folded if len(folded) == 1 and not unicodedata.decomposition(character).startswith("<su") else character

    return text if text.isascii() else text.translate({ord(c): plain(c) for c in set(text)})
