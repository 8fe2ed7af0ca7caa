"""The sentences of a proof in English and French, and how text, Markdown and LaTeX write them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import sympy
from sympy import Basic
from sympy.core.relational import Relational

from kalgebra.errors import KalgebraError
from kalgebra.symbolic.domain_printing import domain_latex
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.printing import latex_escape, to_latex, to_text, to_unicode
from kalgebra.validity.claims import Claim, Note, Sign

LANGUAGES = ("en", "fr")

_PHRASES = {
    "pd": ("{expr} is PD on {domain}", "{expr} est DP sur {domain}"),
    "cpd": ("{expr} is CPD on {domain}", "{expr} est CDP sur {domain}"),
    "cm": ("{expr} is completely monotone for t > 0", "{expr} est complètement monotone pour t > 0"),
    "series": (
        "{expr} is a power series with nonnegative coefficients for t in {interval}",
        "{expr} est une série entière à coefficients positifs ou nuls pour t dans {interval}",
    ),
    "assuming": ("Assume {conditions}.", "On suppose {conditions}."),
    "by": ("{rule}", "{rule}"),
    "from": ("{rule}, from {steps}", "{rule}, d'après {steps}"),
    "because": ("{reason}: {details}", "{reason} : {details}"),
    "separator": ("; ", " ; "),
    "theorems": ("Theorems used", "Théorèmes utilisés"),
    "cannot": ("Cannot prove that {claim}.", "Impossible de démontrer que {claim}."),
    "needs": (
        "Stuck at {expr}: the rule “{rule}” needs {needs}.",
        "Blocage sur {expr} : la règle « {rule} » demande {needs}.",
    ),
    "proof that": ("a proof that {claim}", "de démontrer que {claim}"),
    "no rule": (
        "Stuck at {expr}: no rule proves that {claim}.",
        "Blocage sur {expr} : aucune règle ne démontre que {claim}.",
    ),
    "undefined": (
        "Stuck at {expr}: it is real and finite only where {needs}.",
        "Blocage sur {expr} : l'expression n'est réelle et finie que si {needs}.",
    ),
    "give a value": (
        "Give a value to {names}, or declare a range that meets this condition.",
        "Donnez une valeur à {names}, ou déclarez un intervalle qui vérifie cette condition.",
    ),
    "exhausted": (
        "The search used up its budget; a larger one may find a proof.",
        "La recherche a épuisé son budget ; un budget plus grand peut trouver une preuve.",
    ),
    "table": ("| Group | Rule | Statement | Key |", "| Groupe | Règle | Énoncé | Clé |"),
}

# What pdfLaTeX cannot typeset in text mode. Greek letters, subscripts and superscripts follow from their Unicode names.
_LATEX_SIGNS = {
    "≥": r"\geq", "≤": r"\leq", "≠": r"\neq", "−": "-", "∞": r"\infty", "∈": r"\in", "×": r"\times", "·": r"\cdot",
    "‖": r"\|", "⟨": r"\langle", "⟩": r"\rangle", "√": r"\surd", "∫": r"\int", "∑": r"\sum", "∏": r"\prod",
    "∂": r"\partial", "′": "'", "″": "''", "→": r"\to", "↦": r"\mapsto", "⇒": r"\Rightarrow", "⇔": r"\Leftrightarrow",
    "±": r"\pm", "⪰": r"\succeq", "⊂": r"\subset", "⊆": r"\subseteq", "∘": r"\circ", "⊗": r"\otimes", "⊕": r"\oplus",
    "∩": r"\cap", "∪": r"\cup", "≈": r"\approx", "⌊": r"\lfloor", "⌋": r"\rfloor", "⌈": r"\lceil", "⌉": r"\rceil",
    "½": r"\frac12", "<": "<", ">": ">", "|": "|", "\\": r"\backslash", "λ": r"\lambda", "Λ": r"\Lambda",
}  # fmt: skip
_LATEX_TEXT = {"“": "``", "”": "''", "«": "``", "»": "''", "–": "--", "…": r"\dots{}", "œ": r"\oe{}"}
_RELATIONS = {">=": "≥", ">": ">", "<=": "≤", "<": "<", "!=": "≠", "==": "="}


def check_language(language: str) -> None:
    if language not in LANGUAGES:
        raise KalgebraError(f"Proofs cannot be printed in {language!r}. Use 'en' or 'fr'.")


def translated(table: Mapping[str, Sequence[str]], key: str, language: str) -> str:
    """An entry of a table that lists each text in the order of `LANGUAGES`."""
    check_language(language)
    return table[key][LANGUAGES.index(language)]


phrase = partial(translated, _PHRASES)


def _latex_sign(character: str) -> str | None:
    if character in _LATEX_SIGNS:
        return _LATEX_SIGNS[character]
    words = unicodedata.name(character, "").split()
    if words[:1] == ["GREEK"] and words[2:3] == ["LETTER"] and len(words) == 4:
        return sympy.latex(sympy.Symbol(words[3].lower() if words[1] == "SMALL" else words[3].capitalize()))
    tag, _, code = unicodedata.decomposition(character).partition(" ")
    if tag in ("<super>", "<sub>") and " " not in code:
        plain = chr(int(code, 16))
        return f"{{}}{'^' if tag == '<super>' else '_'}{{{_latex_sign(plain) or plain}}}"
    return None


def latex_text(text: str) -> str:
    """Prose as LaTeX: special characters stay text, and mathematical signs go into math mode."""

    def written(character: str) -> str:
        sign = _latex_sign(character)
        if sign is not None:
            return rf"\ensuremath{{{sign}}}"
        return _LATEX_TEXT.get(character, latex_escape(character) if ord(character) < 0x180 else "?")

    return "".join(map(written, text))


def markdown_text(text: str) -> str:
    """Prose as Markdown, with nothing in it taken for markup."""
    return re.sub(r"([\\`*_|$\[\]]|<(?! ))", r"\\\1", text)


def interval_text(interval: sympy.Interval) -> str:
    low, high = (
        to_text(end) if end.is_finite else str(end).replace("oo", "inf") for end in (interval.inf, interval.sup)
    )
    return f"{'(' if interval.left_open else '['}{low}, {high}{')' if interval.right_open else ']'}"


def relation_of(sign: Sign) -> Relational:
    """A side condition as people write it, with the negative terms on the right."""
    terms = sympy.Add.make_args(sign.expr)
    right = -sympy.Add(*(term for term in terms if term.could_extract_minus_sign()))
    left = sign.expr + right
    if sign.expr.is_number and left == 0:
        return sympy.Rel(sign.expr, 0, sign.relation, evaluate=False)
    if left.is_number and not right.is_number:
        return sympy.Rel(left, right, sign.relation, evaluate=False).reversed
    return sympy.Rel(left, right, sign.relation, evaluate=False)


@dataclass(frozen=True)
class Style:
    """How one output format writes prose and formulas."""

    prose: Callable[[str], str]
    formula: Callable[[Any], str]
    relations: dict[str, str]
    math: str = "{}"

    def value(self, value: Any) -> str:
        if isinstance(value, Sign) and value.name and value.expr.is_number:
            negated = value.name.startswith("-")
            number, relation = (
                (-value.expr, value.relation.replace(">", "<")) if negated else (value.expr, value.relation)
            )
            name = self.formula(sympy.Symbol(value.name.lstrip("-")))
            return self.math.format(f"{name} = {self.formula(number)} {self.relations[relation]} 0")
        if isinstance(value, Sign):
            value = relation_of(value)
        if isinstance(value, Relational):
            return self.math.format(
                f"{self.formula(value.lhs)} {self.relations[value.rel_op]} {self.formula(value.rhs)}"
            )
        if isinstance(value, Domain) and self.math != "{}":
            return self.math.format(domain_latex(value))
        if isinstance(value, sympy.Interval):
            text = interval_text(value)
            return text if self is PLAIN else self.prose(text.replace("inf", "∞").replace("-", "−"))
        if isinstance(value, sympy.Expr) and value not in (sympy.oo, -sympy.oo) and not value.is_Matrix:
            return self.math.format(self.formula(value))
        if isinstance(value, tuple | list | sympy.Tuple):
            return f"({', '.join(map(self.value, value))})"
        if isinstance(value, Basic) and self.math != "{}":
            return self.math.format(sympy.latex(value))
        return self.prose(str(value))

    def fill(self, template: str, **written: str) -> str:
        """The template in this style, with its fields replaced by text that is already written."""
        pieces = re.split(r"\{(" + "|".join(written) + r")\}", template) if written else [template]
        return "".join(written[piece] if index % 2 else self.prose(piece) for index, piece in enumerate(pieces))

    def note(self, note: Note, language: str) -> str:
        return self.fill(note.templates[language], **{name: self.value(value) for name, value in note.values.items()})

    def claim(self, claim: Claim, language: str) -> str:
        where = {"domain": claim.domain} if claim.is_kernel else {"interval": claim.interval}
        values = {"expr": claim.expr, **where}
        return self.fill(phrase(claim.kind, language), **{name: self.value(value) for name, value in values.items()})


_LATEX_RELATIONS = {code: _LATEX_SIGNS.get(sign, sign) for code, sign in _RELATIONS.items()}

PLAIN = Style(str, lru_cache(maxsize=1 << 10)(to_text), {code: code for code in _RELATIONS})
"""The formula language itself, as certificates store it."""
UNICODE = Style(str, to_unicode, _RELATIONS)
MARKDOWN = Style(markdown_text, to_latex, _LATEX_RELATIONS, "${}$")
LATEX = Style(latex_text, to_latex, _LATEX_RELATIONS, "${}$")
