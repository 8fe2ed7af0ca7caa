import copy
import json
import random
from functools import cache
from pathlib import Path

import pytest

import kalgebra as ka
from kalgebra import limits
from kalgebra.validity.prove import Prover
from kalgebra.validity.refute.search import Refuter

FIXTURE = Path(__file__).parents[1] / "fixtures" / "certificate-format-1.json"


@cache
def _text(formula, domain):
    return ka.check(ka.kernel(formula, domain)).to_json()


def certificate(formula, domain=None):
    return json.loads(_text(formula, domain))


def changed(document, path, value):
    document = node = copy.deepcopy(document)
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    return json.dumps(document)


def paths(node, path=()):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield (*path, key)
        yield from paths(child, (*path, key))


def test_a_stored_certificate_of_format_1_verifies_without_any_search(monkeypatch):
    monkeypatch.delattr(Prover, "prove")
    monkeypatch.delattr(Refuter, "run")
    assert ka.verify(FIXTURE.read_text()) is True


@pytest.mark.parametrize(
    "build",
    [
        lambda: ka.gaussian(gamma=0.5) * ka.polynomial() + ka.exp(ka.linear()),
        lambda: ka.direct_sum(ka.gaussian(domain="R^2"), ka.brownian()),
        lambda: ka.gaussian(gamma=None),
        lambda: ka.laplacian().on(["mass", "length"]).normalized(),
        lambda: ka.kernel("x[3]*y[3] - x[0]*y[0]"),
        lambda: ka.kernel("-norm(x-y)^beta"),
        lambda: ka.kernel("-norm(x-y)").centered(),
        lambda: ka.sigmoid(),
    ],
)
def test_what_check_writes_verifies(build):
    result = ka.check(build())
    assert result.verdict != "unknown"
    assert ka.verify(result.to_json().encode())


POINTS, COEFFICIENTS = ("pd", "witness", "points"), ("pd", "witness", "coefficients")


@pytest.mark.parametrize(
    ("source", "path", "value", "message"),
    [
        (("-norm(x-y)",), ("verdict",), "pd", "does not follow"),
        (("-norm(x-y)",), ("format",), 2, "format 1"),
        (("-norm(x-y)",), ("format",), True, "format 1"),
        (("-norm(x-y)",), ("formula",), "-norm(x-y)^3", "Step 1 "),
        (("-norm(x-y)",), ("formula",), "__import__('os').getcwd()", "does not state a kernel"),
        (("-norm(x-y)",), ("note",), "trust me", "exactly the keys"),
        (("-norm(x-y)",), ("cpd", "proof", "premises"), [], "Step 1 "),
        (("-norm(x-y)",), ("cpd", "proof", "premises", 0, "rule"), "pd_is_cpd", r"Step 1\.1 "),
        (("-norm(x-y)",), COEFFICIENTS, ["1", "-1"], "not proved negative"),
        (("-norm(x-y)",), COEFFICIENTS, ["0", "0"], "not proved negative"),
        (("-norm(x-y)",), COEFFICIENTS, ["1"], "one coefficient"),
        (("-norm(x-y)",), COEFFICIENTS, [1.0, 1.0], "exact number"),
        (("-norm(x-y)",), COEFFICIENTS, ["1/0", "1"], "exact number"),
        (("-norm(x-y)",), COEFFICIENTS, ["1e999999999", "1"], "exact number"),
        (("-norm(x-y)",), POINTS, [["0"], ["1", "0"]], "differ in dimension"),
        (("-norm(x-y)",), POINTS, [[], []], "not in R"),
        (("-norm(x-y)",), ("pd", "witness"), {"asymmetric": [["0"], ["1"]]}, "not proved at its two points"),
        (("-norm(x-y)",), ("pd", "witness", "values"), {"a": "1"}, "free parameter"),
        (("min(x,y)", "[0,inf)"), ("domain",), "R", "Step 1 "),
        (("max(0, 1 - norm(x-y))", "R"), ("domain",), "R^2", "Step 1 "),
        (("cos(norm(x-y))", "R^2"), ("domain",), "R", "not in R"),
        (("-x*y", "R"), ("domain",), "[5,6]", r"not in \[5,6\]"),
        (("-x*y", "R"), ("formula",), "-sqrt(x-3)^2*sqrt(y-3)^2", "real and finite"),
        (("-x*y", "R"), ("cpd", "witness", "coefficients"), ["1", "1"], "sum to 0"),
        (("-norm(x-y)^beta",), ("pd", "witness", "values"), {"beta": "3"}, "conditions"),
        (("-norm(x-y)^beta",), ("pd", "witness", "values"), {}, "free parameter"),
        (("-norm(x-y)^beta",), ("cpd", "proof", "assuming"), [], "conditions"),
        (("-norm(x-y)^beta",), ("parameters",), {}, "range of each free parameter"),
    ],
)
def test_a_forgery_is_named(source, path, value, message):
    with pytest.raises(ka.CertificateError, match=message):
        ka.verify(changed(certificate(*source), path, value))


def test_a_proof_of_cpd_does_not_pass_for_pd():
    document = certificate("-norm(x-y)")
    with pytest.raises(ka.CertificateError, match="Step 1 "):
        ka.verify(json.dumps(document | {"verdict": "pd", "pd": document["cpd"]}))


def test_junk_anywhere_is_refused():
    generator = random.Random(0)
    document = certificate("-norm(x-y)^beta")
    for path in paths(document):
        for junk in generator.sample([None, True, -7, 0.5, "junk", "", [[None]], {"rule": []}], 3):
            with pytest.raises(ka.CertificateError):
                ka.verify(changed(document, path, junk))


@pytest.mark.parametrize(
    "text", ["", "[]", "null", b"\xff", "[" * 100_000, '{"format": 1, "format": 1}', {"format": 1}], ids=range(7)
)
def test_what_is_no_certificate_is_refused(text):
    with pytest.raises(ka.CertificateError):
        ka.verify(text)


def test_limits():
    with pytest.raises(ka.LimitError, match="characters"):
        ka.verify(" " * (limits.CERTIFICATE_CHARACTERS + 1))
    with pytest.raises(ka.LimitError, match="points"):
        ka.verify(changed(certificate("-norm(x-y)"), POINTS, [["0"]] * (limits.WITNESS_POINTS + 1)))
    with pytest.raises(ka.CertificateError, match="budget"):
        ka.verify(_text("-x*y", "R"), budget=1e-7)


@pytest.mark.parametrize(
    "stored",
    FIXTURE.with_name("certificates-format-1.jsonl").read_text(encoding="utf-8").splitlines(),
    ids=lambda _: "",
)
def test_stored_certificates_still_verify(stored):
    """Replay compares printed claims and notes, so a change to the printer or to a rule can break what users stored."""
    assert ka.verify(stored) is True
