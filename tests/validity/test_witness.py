import numpy as np
import pytest

import kalgebra as ka
from kalgebra.validity.refute.search import refute


def test_a_student_can_check_it_by_hand():
    assert str(ka.check("-norm(x-y)^2.1").cpd.witness).splitlines() == [
        "points        0   1  2",
        "coefficients  1  -2  1     (they sum to 0)",
        "cᵀKc = 8 − 2·2^2.1 = −0.574 < 0",
    ]


def test_markdown_latex_and_french():
    witness = ka.check("-norm(x-y)^2.1").cpd.witness
    assert "| coefficients | 1 | -2 | 1 |" in witness.to_markdown()
    assert r"$c^\top K c = 8 - 2 \cdot 2^{2.1} = -0.574 < 0$" in witness.to_latex()
    assert "leur somme est nulle" in witness.to_text("fr")


def test_the_gram_matrix_and_the_value_agree_with_numpy():
    witness = refute(ka.kernel("cos(norm(x-y))", "R^2"), "cpd")
    points, c = np.array(witness.points, float), np.array(witness.coefficients, float)
    gram = np.cos(np.linalg.norm(points[:, None] - points, axis=2))
    np.testing.assert_allclose(witness.gram(), gram, atol=1e-14)
    assert float(witness.value) == pytest.approx(c @ gram @ c)


def test_a_value_below_the_range_of_floats_keeps_its_sign():
    assert "−5.08e-435 < 0" in str(refute(ka.kernel("-exp(-1000)*x*y"), "pd"))


def test_a_long_witness_is_abridged_in_print_only():
    witness = refute(ka.kernel("max(0, 1 - norm(x-y))", "R^2"), "cpd")
    assert f"{len(witness.points)} points in all" in str(witness)
    assert len(str(witness).splitlines()) <= 20
    assert len(witness.to_dict()["points"]) == len(witness.points) > 16


def test_an_asymmetry_shows_its_points():
    witness = ka.check("x - y").pd.witness
    assert witness.to_dict() == {"asymmetric": [["0"], ["1"]]}
    assert "K(x, y) − K(y, x) = −2 ≠ 0" in str(witness)
