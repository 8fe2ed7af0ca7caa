from pathlib import Path

import pytest

import kalgebra as ka

LINES = (Path(__file__).parents[1] / "fixtures" / "literature.txt").read_text().splitlines()


@pytest.mark.parametrize(("verdict", "domain", "formula"), [line.split() for line in LINES if line[0] != "#"])
def test_a_kernel_from_the_literature_is_decided(verdict, domain, formula):
    result = ka.check(ka.kernel(formula, domain))
    assert result.verdict == verdict
    assert ka.verify(result.to_json())
