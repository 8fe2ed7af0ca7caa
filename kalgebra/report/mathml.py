"""Sentences with formulas, as HTML with MathML.

A sentence is first written in the style `MARKED`, where each formula is LaTeX between two noncharacters, and
`html` then turns it into markup. All text is escaped in that one place, inside formulas too.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from functools import lru_cache
from html import unescape
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

from kalgebra.symbolic.printing import latex_escape, to_latex, to_unicode
from kalgebra.validity.wording import LATEX, Style

_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_LONGEST_FORMULA = 4000
_LONGEST_ABRIDGED = 400
_WORDS = re.compile(r"\\(text|mathit|operatorname)\{((?:\\.|\{\}|[^{}\\])*)\}", re.DOTALL)
_ESCAPES = {latex_escape(character): character for character in "#$%&_{}\\~^"}
_ESCAPED = re.compile("|".join(map(re.escape, _ESCAPES)))
_PLACEHOLDER = re.compile(r"word(\d+)")
_BRACKETS = set("⟨⟩()[]")
_BREAKS = {"+", "−", "=", "≥", "≤", "<", ">"}


def abridged_latex(expr: Any) -> str:
    """The formula, or the start of one that is too long for anyone to read."""
    latex = to_latex(expr)
    if len(latex) <= _LONGEST_FORMULA:
        return latex
    return rf"\text{{{latex_escape(to_unicode(expr)[:_LONGEST_ABRIDGED])} …}}"


MARKED = Style(
    lambda text: re.sub(f"[{_OPEN}{_CLOSE}]", "", text), abridged_latex, LATEX.relations, f"{_OPEN}{{}}{_CLOSE}"
)


def html(sentence: str) -> Markup:
    pieces = re.split(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}", sentence)
    return Markup().join(mathml(piece) if index % 2 else piece for index, piece in enumerate(pieces))


@lru_cache(maxsize=1024)
def mathml(latex: str) -> Markup:
    """A formula as several <math> elements, since browsers break lines between them and never inside one."""
    words: list[tuple[str, str]] = []

    def set_aside(found: re.Match[str]) -> str:
        # The converter reads entities and commands in text, and these words may be a user's.
        words.append((found[1], _ESCAPED.sub(lambda escaped: _ESCAPES[escaped[0]], found[2])))
        return rf"\text{{word{len(words) - 1}}}"

    (row,) = convert_to_element(_WORDS.sub(set_aside, latex))
    for before, child in itertools.pairwise(row):
        _mark_if_unary(before, child)
    parts = Markup("<wbr>").join(
        Markup('<math displaystyle="true">{}</math>').format(Markup().join(_written(child, words) for child in run))
        for run in _runs(list(row))
    )
    return Markup('<span class="formula">{}</span>').format(parts)


def _size(run: list[Element]) -> int:
    return sum(len(list(part.iter())) for part in run)


def _runs(children: list[Element]) -> Iterator[list[Element]]:
    run: list[Element] = []
    for child in children:
        sign = unescape(child.text or "")
        if sign in _BREAKS and "form" not in child.attrib and _size(run) > 8:
            yield run
            run = [Element("mi")]  # An empty operand keeps the sign spaced as a binary one.
        elif run and child.tag in ("mrow", "msup", "mi") and run[-1].tag in ("mrow", "msup") and _size(run) > 16:
            yield run  # A long product breaks between its factors.
            run = []
        run.append(child)
    yield run


def _mark_if_unary(before: Element, sign: Element) -> None:
    """MathML takes a sign for unary only at the start of a row, and TeX also after a relation or an opening bracket."""
    opening = before.get("form") == "prefix" or unescape(before.text or "") in {*_BREAKS, "(", "[", ",", "⟨"}
    if opening and unescape(sign.text or "") == "−":
        sign.set("form", "prefix")


def _written(element: Element, words: list[tuple[str, str]]) -> Markup:
    tag, text, attributes = element.tag, unescape(element.text or ""), dict(element.attrib)
    if tag == "mtext" and (found := _PLACEHOLDER.fullmatch(text)):
        command, text = words[int(found[1])]
        tag, text = ("mtext", text.replace(" ", "\xa0")) if command == "text" else ("mi", text)
    if text in _BRACKETS and "fence" not in attributes and tag != "mtext":
        tag, attributes = "mo", {"stretchy": "false"}
    tag = "mi" if text == "∞" else tag
    if tag == "mo" and (text in _BRACKETS or text in ("‖", "|", "/")):
        attributes |= {"lspace": "0", "rspace": "0"}
    if tag == "mi" and len(text) > 1:
        attributes["style"] = "padding-left:.1em"
    if not any(part.tag == "mfrac" or unescape(part.text or "") in ("∑", "∏") for part in element.iter()):
        # Browsers pad a bracket that may stretch, even where nothing tall makes it do so.
        for child in element.findall("mo[@fence]"):
            child.set("stretchy", "false")
    for before, child in itertools.pairwise(element):
        _mark_if_unary(before, child)
    written = Markup().join(Markup(' {}="{}"').format(name, value) for name, value in attributes.items())
    inside = escape(text) + Markup().join(_written(child, words) for child in element)
    return Markup("<{0}{1}>{2}</{0}>").format(tag, written, inside)
