"""A report as a LaTeX document: a paper's appendix for one kernel, and an exercise sheet with solutions for several."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence

from kalgebra.report.dossier import Dossier
from kalgebra.report.exhibits import Gram
from kalgebra.report.refutation import Refutation
from kalgebra.report.sentences import say
from kalgebra.report.tables import Table, corner, points_text, remarks, spectrum_text
from kalgebra.symbolic.printing import to_latex
from kalgebra.validity.wording import LATEX, latex_text, phrase

_PREAMBLE = r"""\documentclass[11pt,a4paper]{article}
\usepackage[utf8]{inputenc}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage{amsmath,amssymb}
\usepackage[margin=2.5cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\setlength{\lineskip}{3pt}
\setlength{\lineskiplimit}{2pt}
\begin{document}
\raggedright"""
_NOT_IN_THE_FONT = "ĦħĸĿŀŉŦŧſ"


def report_latex(dossiers: Sequence[Dossier], language: str, title: str | None) -> str:
    blocks = _appendix(dossiers[0], language, title) if len(dossiers) == 1 else _sheet(dossiers, language, title)
    return f"{_PREAMBLE}\n\n{_readable(blocks)}\n\n\\end{{document}}\n"


def _readable(blocks: Iterator[str]) -> str:
    """The blocks with only characters that pdfLaTeX can set, in lines that fit its buffer."""

    def settable(found: re.Match[str]) -> str:
        character = found[0]
        if not character.isprintable():
            return " "
        return "?" if character in _NOT_IN_THE_FONT else latex_text(character)

    text = re.sub(r"[^ -~\n]", settable, "\n\n".join(blocks))
    wrapper = textwrap.TextWrapper(120, break_long_words=False, break_on_hyphens=False)
    return "\n".join(wrapper.fill(line) for line in text.split("\n"))


def _say(key: str, language: str, **written: str) -> str:
    return say(key, language, LATEX, **written)


def _heading(title: str | None, key: str, language: str) -> str:
    return latex_text(" ".join((title or "").split())) or _say(key, language)


def _kernel(dossier: Dossier, language: str) -> str:
    k = dossier.result.kernel
    formula = rf"$\displaystyle K(x, y) = {to_latex(k.bound)}$"
    return _say("kernel", language, kernel=formula, domain=LATEX.value(k.domain))


def _appendix(dossier: Dossier, language: str, title: str | None) -> Iterator[str]:
    yield rf"\appendix\section{{{_heading(title, 'appendix', language)}}}"
    yield _say("definitions", language)
    yield _kernel(dossier, language)
    yield from _solution(dossier, language)
    yield from _theorems([dossier], language, "subsubsection")


def _sheet(dossiers: Sequence[Dossier], language: str, title: str | None) -> Iterator[str]:
    yield rf"\section*{{{_heading(title, 'sheet', language)}}}"
    yield _say("definitions", language)
    yield _say("task", language)
    for number, dossier in enumerate(dossiers, 1):
        free = ", ".join(LATEX.value(p.symbol) for p in dossier.result.kernel.parameters if p.value is None)
        question = _kernel(dossier, language) + (" " + _say("discuss", language, names=free) if free else "")
        yield rf"\medskip\textbf{{{_say('exercise', language, number=str(number))}.}} {question}"
    yield rf"\newpage\section*{{{_say('solutions', language)}}}"
    for number, dossier in enumerate(dossiers, 1):
        yield rf"\subsection*{{{_say('exercise', language, number=str(number))}}}"
        yield from _solution(dossier, language)
    yield from _theorems(dossiers, language, "section")


def _theorems(dossiers: Sequence[Dossier], language: str, level: str) -> Iterator[str]:
    """Each theorem once, however many proofs use it."""
    if used := dict.fromkeys(step.proof.rule for dossier in dossiers for step in dossier.steps):
        yield rf"\{level}*{{{phrase('theorems', language)}}}"
    for rule in used:
        yield rf"\emph{{{latex_text(rule.name(language))}.}} {latex_text(rule.statement(language))}"


def _solution(dossier: Dossier, language: str) -> Iterator[str]:
    result = dossier.result
    lead = "" if result.verdict == "unknown" else rf"\textbf{{{_say('proposition', language)}}} "
    yield lead + " ".join([result.headline(language, LATEX), *dossier.regions(language, latex=True)])
    if dossier.refutation is not None:
        yield from _refutation(dossier.refutation, language)
    if dossier.proof is not None:
        yield rf"\subsubsection*{{{_say(f'proof {dossier.proof.claim.kind}', language)}}}"
        yield dossier.proof.to_latex(language, theorems=False)
        yield from _illustration(dossier, language)
    if result.verdict == "unknown":
        yield latex_text(phrase("exhausted", language)) if result.stuck is None else result.stuck.to_latex(language)
    if (shown := dossier.feature_map) is not None:
        yield rf"\textbf{{{_say('feature map', language)}.}} {shown.sentence(LATEX, language)}"
        more = [_say("more", language, count=str(shown.hidden))] * bool(shown.hidden)
        yield r",\quad ".join([*(rf"$\displaystyle {formula}$" for formula in shown.formulas), *more])
        yield from map(latex_text, shown.notes)


def _matrix(name: str, table: Table) -> str:
    rows = (
        " & ".join(re.sub(r"e(-?\d+)", r" \\cdot 10^{\1}", c.replace("−", "-")) for c in row) for row in table.cells
    )
    body = r" \\ ".join(rows)
    return rf"{{\small $ {name} = \left(\begin{{array}}{{{'r' * len(table.values)}}} {body} \end{{array}}\right)$}}"


def _refutation(refutation: Refutation, language: str) -> Iterator[str]:
    yield rf"\subsubsection*{{{latex_text(refutation.heading(language))}}}"
    yield refutation.witness.to_latex(language)
    named = (("K", refutation.matrix), ("(c_i c_j K_{ij})", refutation.terms))
    yield r"\qquad ".join(_matrix(name, corner(m)) for name, m in named if m is not None and len(m) <= 6)
    yield latex_text(" ".join(refutation.sentences(language)))


def _illustration(dossier: Dossier, language: str) -> Iterator[str]:
    """The conclusion on sample points."""
    demonstration = dossier.demonstration
    if demonstration is None or not isinstance(exhibit := demonstration.steps[-1].exhibit, Gram):
        return
    points = _say("points", language, points=latex_text(points_text(exhibit))) + "."
    yield " ".join([rf"\textbf{{{_say('illustrated', language)}}}", *remarks(demonstration, LATEX, language), points])
    label = _say(f"spectrum {exhibit.claim.kind}", language)
    spectrum = LATEX.fill(phrase("because", language), reason=label, details=latex_text(spectrum_text(exhibit)))
    yield rf"{_matrix('K', corner(exhibit.matrix))}\qquad {spectrum}."
