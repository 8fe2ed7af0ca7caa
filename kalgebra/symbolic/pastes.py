"""What comes with a pasted formula: its left-hand side, its punctuation, and the wrapping of LaTeX or of code.

Text is only blanked out or swapped in place, so that an error still points at the right character.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from kalgebra.errors import FormulaError
from kalgebra.symbolic.spellings import LETTER_NAMES, SUBSCRIPTS, plain_characters

FONT = r"\\(?:mathbf|boldsymbol|bm|vec|mathrm|mathit|mathsf|textbf|text|operatorname\*?)"
_GROUP = r"\{(?:[^{}]|\{[^{}]{0,40}\}){0,40}\}"
_WIKIPEDIA = re.compile(r"\s*+(\{\\displaystyle\b)")
_WRAPPING = re.compile(
    r"\\(?:begin|end)\{(?:equation|align|aligned|gather)\*?\}|\\(?:label|tag)\{[^{}]{0,80}\}|\\nonumber\b"
    r"|\\\\(?![^\s&])|&(?=\s{0,9}[-+=])|\\(?:left|right)\.|(?<!\S)#[ \t].*|\bself\."
    r"|,\s{0,9}(?:axis|dim)\s{0,9}=\s{0,9}(?:-?1|0)(?=\s{0,9}\))"
)
_POINTS = r"\(([^()=]{0,200})\)"
_HEAD = re.compile(
    rf"[\s$]*+(?:\\[\[(]\s*+)?(?:(?:[kK]|κ|\\kappa|kernel|cov|Cov)(?:_(?:{_GROUP}|\\?\w{{1,40}}))?\s*+"
    rf"(?:(?:\\left)?{_POINTS})?\s*+:?=|lambda\s([\w\s,]{{1,200}}):|(?:@|function)\s*+{_POINTS}"
    rf"|def\s++\w++{_POINTS}:)?\s*+(?:return\b)?"
)
# Python reads "\frac" as a form feed and "rac", which would pass for white space and a parameter.
_ESCAPED = re.compile(r"\frac|\t(?:anh?|imes|heta|au|op|ext)\b|\r(?:ight|angle|ho|[vV]ert)|\v(?:ec|ert|ar)|[\a\x08]")
# In plain text a^b_2 is a power of the parameter b_2, so only exponents that cannot take a subscript are swapped.
_RAISED_FIRST = re.compile(
    rf"(\^(?:\d|{_GROUP})|[²³]|(?<=[|‖∥])\^p(?=_p\b))(_(?:{_GROUP}|[A-Za-z0-9](?!\d))|[₀-₉])"
)  # fmt: skip
_PRIME_INSIDE = re.compile(rf"({FONT} ?\{{[A-Za-z])'\}}")


@dataclass(frozen=True)
class Paste:
    text: str
    """The right-hand side, in the positions that it had."""
    points: dict[str, str]
    """What the left-hand side calls x and y, if it calls them something else."""


def unwrap(source: str) -> Paste:
    if _ESCAPED.search(source):
        raise FormulaError(r'Python has read a backslash in this formula as an escape. Write a raw string: r"\frac…".')
    text = plain_characters(source).rstrip()
    if (opening := _WIKIPEDIA.match(text)) and text.endswith("}"):
        text = " " * opening.end() + text[opening.end() : -1]
    text = _WRAPPING.sub(lambda found: " " * len(found[0]), text)
    text = _PRIME_INSIDE.sub(r"\1}'", _RAISED_FIRST.sub(r"\2\1", text)).rstrip(" \t\r\n$")
    if text.endswith((".", ",", ";")) and not text.endswith(("\\,", "\\;")):
        text = text[:-1]
    head = _HEAD.match(text)
    assert head is not None  # Every part of it is optional.
    return Paste(" " * head.end() + text[head.end() :], _points(head[head.lastindex]) if head.lastindex else {})


def _points(arguments: str) -> dict[str, str]:
    plain = re.sub(rf"{FONT}|\\right|\\[,;]|[\s{{}}\\]", "", re.split(r"(?<!\\);|\||\\mid", arguments)[0])
    plain = re.sub(f"(?=[{''.join(SUBSCRIPTS)}])", "_", plain).translate(str.maketrans(SUBSCRIPTS | LETTER_NAMES))
    names = re.sub(r"[′’]|\^prime", "'", plain).split(",")
    if len(names) == 1 and names[0].isidentifier() and names[0] != "x":
        raise FormulaError(f"Write the kernel in its two points: put x-y or norm(x-y) in place of {names[0]}.")
    if len(set(names[:2])) == 1 or names[:2] in (["x", "y"], ["x", "x'"]) or not names[0].isidentifier():
        return {}
    return {names[0]: "x"} | ({} if names[1] == names[0] + "'" else {names[1]: "y"})
