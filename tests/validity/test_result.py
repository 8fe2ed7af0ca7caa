import json

import pytest

import kalgebra as ka


@pytest.mark.parametrize(
    ("formula", "english", "french"),
    [
        ("dot(x,y)", "⟨x, y⟩ on R^d is PD.", "⟨x, y⟩ sur R^d est DP."),
        ("-norm(x-y)", "−‖x − y‖ on R^d is CPD, but not PD.", "−‖x − y‖ sur R^d est CDP, mais pas DP."),
        ("norm(x-y)", "‖x − y‖ on R^d is neither PD nor CPD.", "‖x − y‖ sur R^d n'est ni DP ni CDP."),
        ("a*dot(x,y)", "a·⟨x, y⟩ on R^d is PD if a ≥ 0.", "a·⟨x, y⟩ sur R^d est DP si a ≥ 0."),
    ],
)
def test_the_first_line_is_the_verdict(formula, english, french):
    result = ka.check(formula)
    assert (str(result).splitlines()[0], result.to_text("fr").splitlines()[0]) == (english, french)


@pytest.mark.parametrize("formula", ["-norm(x-y)^beta", "x - y", "log(x*y)*sqrt(x)", "sqrt(x)*sqrt(y)", "min(x,y)"])
@pytest.mark.parametrize("language", ["en", "fr"])
def test_latex_is_balanced_and_has_no_sign_that_pdflatex_lacks(formula, language):
    result = ka.check(formula)
    latex = result.to_latex(language)
    assert max(map(ord, latex)) < 0x180
    assert latex.count("$") % 2 == result.to_markdown(language).count("$") % 2 == 0
    assert latex.count("{") == latex.count("}")


def test_notebooks_show_the_evidence():
    shown = ka.check("-norm(x-y)")._repr_markdown_()
    assert "| points | 0 | 1 |" in shown
    assert "Proof that it is CPD" in shown


def test_other_languages_are_refused():
    with pytest.raises(ka.KalgebraError, match="'en' or 'fr'"):
        ka.check("x*y").to_text("de")


def test_the_certificate_has_the_documented_shape():
    document = json.loads(ka.check("-norm(x-y)").to_json())
    assert {"rule", "claim", "premises"} <= document["cpd"].pop("proof").keys()
    assert document == {
        "format": 1,
        "formula": "-norm(x-y)",
        "domain": "R^d",
        "verdict": "cpd",
        "pd": {"status": "refuted", "witness": {"points": [["0"], ["1"]], "coefficients": ["1", "1"]}},
        "cpd": {"status": "proved"},
    }
