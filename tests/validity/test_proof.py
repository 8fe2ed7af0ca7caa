import re

import pytest

import kalgebra as ka
from kalgebra.errors import KalgebraError
from kalgebra.validity.prove import prove
from kalgebra.validity.registry import rules
from kalgebra.validity.wording import latex_text, markdown_text

GAUSSIAN = ka.kernel("exp(-norm(x-y)^2/2)")


def test_text_names_each_theorem_and_shows_side_conditions():
    assert prove(GAUSSIAN, "pd").to_text(theorems=False).splitlines() == [
        "(1) −‖x − y‖² is CPD on R^d.",
        "      Squared distance.",
        "(2) −‖x − y‖²/2 is CPD on R^d.",
        "      Scaling, from (1): c = 1/2 ≥ 0.",
        "(3) exp(−‖x − y‖²/2) is PD on R^d.",
        "      Schoenberg's theorem, from (2).",
    ]
    assert "If K is CPD, exp(K) is PD." in str(prove(GAUSSIAN, "pd"))


def test_french():
    text = prove(ka.kernel("exp(-gamma*norm(x-y))"), "pd").to_text("fr")
    assert text.startswith("On suppose γ ≥ 0.")
    assert "est DP sur R^d" in text
    assert not re.search(r"\b(is|from|the)\b", text)
    with pytest.raises(KalgebraError, match="'en' or 'fr'"):
        prove(GAUSSIAN, "pd").to_text("de")


def test_a_shared_premise_is_printed_once_and_before_its_uses():
    steps = prove(ka.kernel("exp(-norm(x-y)) + 1/(1 + norm(x-y)^2)"), "pd").steps()
    claims = [step.claim for step in steps]
    assert len(set(claims)) == len(claims)
    assert all(premise.claim in claims[:index] for index, step in enumerate(steps) for premise in step.premises)


def test_markdown_and_latex_put_formulas_in_math_mode():
    proof = prove(ka.kernel("my_scale^2*exp(-norm(x-y)^2)"), "pd")
    assert proof.to_markdown().startswith(r"1. $-\left\|x - y\right\|^{2}$ is CPD on $\mathbb{R}^{d}$.")
    latex = proof.to_latex()
    assert latex.isascii()
    assert latex.count("{") == latex.count("}")
    assert "_" not in re.sub(r"\$.*?\$|\\ensuremath\{\{\}_", "", latex)


def test_prose_stays_text():
    assert latex_text("50% & a_b ≥ ψ²") == r"50\% \& a\_b \ensuremath{\geq} \ensuremath{\psi}\ensuremath{{}^{2}}"
    assert markdown_text("|a*b| <i>") == r"\|a\*b\| \<i>"


@pytest.mark.parametrize("language", ["en", "fr"])
def test_latex_can_set_every_character_of_every_rule(language):
    texts = [text for rule in rules() for text in (rule.name(language), rule.statement(language))]
    assert {character for text in texts for character in text if latex_text(character) == "?"} <= {"?"}
