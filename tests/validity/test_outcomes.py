import kalgebra as ka
from kalgebra.validity.outcomes import Unknown


def test_a_notebook_shows_the_evidence_of_an_outcome():
    result = ka.check("-norm(x-y)")
    assert result.cpd._repr_markdown_() == result.cpd.proof.to_markdown()
    assert result.pd._repr_markdown_() == result.pd.witness.to_markdown()


def test_a_reason_keeps_its_lines_and_is_not_taken_for_markup():
    assert Unknown("Stuck at a*x*y.\nGive a.")._repr_markdown_() == "Stuck at a\\*x\\*y.  \nGive a."
