"""Write a report to a file, in the format that its name asks for."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import sympy as sp

from kalgebra import limits
from kalgebra.errors import LimitError, ParameterError
from kalgebra.kernels.build import kernel
from kalgebra.kernels.kernel import Kernel
from kalgebra.validity.check import check
from kalgebra.validity.result import Result
from kalgebra.validity.wording import check_language

Subject: TypeAlias = Result | Kernel | str | sp.Expr


def write_report(
    kernels: Subject | Iterable[Subject],
    path: str | os.PathLike[str],
    *,
    language: str = "en",
    title: str | None = None,
    budget: float = 1.0,
) -> list[Result]:
    """Check one kernel or several, write what was found to `path`, and return the results.

    A name that ends in .html gives one self-contained page. One that ends in .tex gives a LaTeX document: an appendix
    for one kernel, and an exercise sheet with solutions for several.
    """
    check_language(language)
    file = Path(path)
    if file.suffix.lower() not in (".html", ".htm", ".tex"):
        raise ParameterError(f"The name {file.name!r} does not tell the report's format. End it in .html or .tex.")
    if file.is_dir() or not file.parent.is_dir():
        raise ParameterError(f"Cannot write {file}. Name a file in a folder that exists.")
    given = list(kernels) if isinstance(kernels, Iterable) and not isinstance(kernels, str) else [kernels]
    if not given:
        raise ParameterError("A report needs a kernel. Give one, or a list of them.")
    if len(given) > limits.REPORT_KERNELS:
        raise LimitError(f"A report has at most {limits.REPORT_KERNELS} kernels. Split them between several.")
    # Every formula is read before any is checked, so that a typing error is told at once.
    subjects = [subject if isinstance(subject, Result) else kernel(subject) for subject in given]
    results = [subject if isinstance(subject, Result) else check(subject, budget=budget) for subject in subjects]

    from kalgebra.report.dossier import Dossier
    from kalgebra.report.latex import report_latex
    from kalgebra.report.page import report_html

    render = report_latex if file.suffix.lower() == ".tex" else report_html
    text = render([Dossier(result) for result in results], language, title)
    file.write_text(text, encoding="utf-8", errors="replace")
    return results
