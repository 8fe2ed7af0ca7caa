"""Domains as LaTeX."""

from __future__ import annotations

import re

from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.printing import latex_escape

_SIGNS = {"R": r"\mathbb{R}", "inf": r"\infty ", "pi": r"\pi ", "x": r"\times ", "&": r"\cap ", ">=": r"\ge ", "*": " "}


def domain_latex(domain: Domain) -> str:
    """LaTeX for math mode, using amsmath and amssymb."""

    def written(found: re.Match[str]) -> str:
        word = found[0]
        if word.startswith("^"):
            return f"^{{{word[1:]}}}"
        return _SIGNS.get(word) or (word if len(word) == 1 else rf"\text{{{' on ' if word == 'on' else word}}}")

    body = re.sub(r"\^\w+|[A-Za-z]+|>=|[&*]", written, str(domain).partition(" named ")[0])
    return body + (rf"\ \text{{({latex_escape(', '.join(domain.names))})}}" if domain.names else "")
