import math
import string
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import sympy as sp
from matplotlib.figure import Figure

import kalgebra as ka
from kalgebra.report.identities import IDENTITIES
from kalgebra.report.sentences import SENTENCES
from kalgebra.validity.prove import prove
from kalgebra.validity.registry import rules

LINEAR, GAUSSIAN = ka.linear(), ka.gaussian(0.5)


def proof_of(formula, domain=None, claim="pd"):
    return prove(ka.kernel(formula, domain), claim)


def keys(demonstration):
    return {check.key for step in demonstration.steps for check in step.checks}


@pytest.mark.parametrize(
    ("formula", "domain", "claim", "expected"),
    [
        ("dot(x,y)*exp(-norm(x-y)^2)", None, "pd", {"schur", "submatrix", "kronecker", "schoenberg", "centring"}),
        ("(1+2*dot(x,y))^3", None, "pd", {"kronecker", "sum", "scaling", "inner product"}),
        ("1/(1-dot(x,y))", "ball(R^3)", "pd", {"partial sums pd", "remainders", "series", "condition"}),
        (ka.cosh(LINEAR) + ka.exp(GAUSSIAN), None, "pd", {"partial sums pd", "sum"}),
        ("1/(1+norm(x-y))", None, "pd", {"mixture pd", "cm", "squared distance"}),
        ("-log(1+norm(x-y)^2)", None, "cpd", {"mixture cpd", "cpd"}),
        ("x^2+y^2-abs(x-y)", None, "cpd", {"shift"}),
        ("exp(x+y)*cos(x^2-y^2)", None, "pd", {"conformal", "cosine"}),
        (ka.conformal("sin(x[0])"), None, "pd", {"rank one"}),
        (ka.angular().centered(), None, "pd", {"centring", "identity"}),
        (GAUSSIAN.compose("sin(x)"), None, "pd", {"images"}),
        ("sum(min(x,y))", "[0,1]^d", "pd", {"coordinate sum", "vectors"}),
        ("sum(min(x/norm1(x),y/norm1(y)))", "(0,inf)^d", "pd", {"vectors"}),
        ("prod(1+x*y)", None, "pd", {"coordinate product"}),
        ("exp(-acos(dot(x,y)))", "sphere(R^3)", "pd", {"pd"}),
        ("wendland", None, "pd", {"vectors"}),
        ("matern", None, "pd", {"pd"}),
        ("exp(1000*dot(x,y))", None, "pd", {"pd"}),
        ((1 + ka.spectrum(2)).normalized(), None, "pd", {"conformal"}),
        (GAUSSIAN.on([0, 1]) * ka.delta().on([2]), None, "pd", {"images", "schur"}),
        ("weisfeiler_lehman", None, "pd", {"vectors"}),
        ("mean_set", None, "pd", {"means"}),
        ("intermediate_matching", None, "pd", {"vectors"}),
    ],
    ids=lambda value: "" if isinstance(value, set) else str(value),
)
def test_every_check_of_a_proof_holds(formula, domain, claim, expected):
    demonstration = ka.demonstrate(proof_of(formula, domain, claim))
    assert [check for step in demonstration.steps for check in step.checks if not check.holds] == []
    assert keys(demonstration) >= expected
    assert demonstration.to_text("fr") != demonstration.to_text("en")


def test_matrices_and_spectra_are_those_of_the_given_points():
    X = np.array([[0, 1], [0.5, -1], [2, 0.25]])
    last = ka.demonstrate("dot(x,y)*exp(-norm(x-y)^2)", X).steps[-1]
    factors = [X @ X.T, np.exp(-np.square(X[:, None] - X).sum(axis=2))]
    assert np.allclose(last.exhibit.matrix, factors[0] * factors[1], rtol=1e-14)
    assert np.allclose(last.exhibit.eigenvalues, np.linalg.eigvalsh(factors[0] * factors[1])[::-1])
    assert all(any(np.allclose(step.exhibit.matrix, factor) for step in last.premises) for factor in factors)


def test_profiles_show_their_true_derivatives_and_coefficients():
    shown = {s.proof.claim.kind: s.exhibit for s in ka.demonstrate("cosh(dot(x,y))/(1+norm(x-y)^2)").steps}
    t = np.array(shown["cm"].arguments, dtype=float)
    assert np.allclose(shown["cm"].matrix, [math.factorial(k) / (1 + t) ** (k + 1) for k in range(4)], rtol=1e-12)
    assert np.allclose(shown["series"].matrix, [(k % 2 == 0) / math.factorial(k) for k in range(17)], 1e-12, 0)


@pytest.mark.parametrize(
    ("formula", "forged"),
    [
        ("dot(x,y)*exp(-norm(x-y)^2)", "dot(x,y)+exp(-norm(x-y)^2)"),
        ("1+dot(x,y)", "2+dot(x,y)"),
        ("exp(dot(x,y))", "exp(dot(x,y)/2)"),
        ("exp(-norm(x-y)^2)", "exp(-2*norm(x-y)^2)"),
        ("1/(1+norm(x-y)^2)", "1/(2+norm(x-y)^2)"),
        ("wendland", "-norm(x-y)"),
    ],
)
def test_a_forged_step_fails_on_the_numbers(formula, forged):
    proof = proof_of(formula)
    demonstration = ka.demonstrate(replace(proof, claim=proof.claim.same(ka.kernel(forged).expr)))
    assert not demonstration.holds
    assert "✗ FAILS" in str(demonstration)
    assert 'class="failed"' in demonstration.to_html()


@pytest.mark.parametrize(
    ("key", "formula", "domain", "expected"),
    [
        ("pullback", "exp(-abs(x^3-y^3))", "R", "images"),
        ("pullback", "exp(-norm(sin(x)-sin(y))^2)", "R^3", "images"),
        ("coordinates", "dot(x,y)", "R^2", "identity"),
        ("conditioning", "min(x,y)-x*y", "[0,1]", "conditioning"),
    ],
)
def test_rules_that_the_search_tries_last_are_demonstrated_too(key, formula, domain, expected):
    proof, rule = proof_of(formula, domain), next(rule for rule in rules() if rule.key == key)
    step = rule.steps(proof.claim)[0]
    premises = tuple(proof_of(claim.expr, claim.domain, claim.kind) for claim in step.premises)
    checks = ka.demonstrate(replace(proof, rule=rule, step=step, premises=premises)).steps[-1].checks
    assert all(check.holds for check in checks) and expected in {check.key for check in checks}


def test_a_new_rule_needs_no_identity_of_its_own():
    proof = proof_of("1+dot(x,y)")
    demonstration = ka.demonstrate(replace(proof, rule=replace(proof.rule, key="new")))
    assert "K₃ = K₁ + K₂" in demonstration.steps[-1].checks[0].text()


def test_each_identity_belongs_to_a_rule():
    assert set(IDENTITIES) <= {rule.key for rule in rules()}


def test_free_parameters_get_values_that_meet_the_conditions():
    proof = proof_of("-a*norm(x-y)^beta", claim="cpd")
    values = {str(name): value for name, value in ka.demonstrate(proof).values.items()}
    assert values["a"] > 0 and 0 < values["beta"] <= 2
    chosen = ka.demonstrate(proof, [0, 4], values={"a": 3, "beta": 1.5})
    assert chosen.steps[-1].exhibit.matrix[0, 1] == pytest.approx(-24)
    with pytest.raises(ka.ParameterError, match="beta"):
        ka.demonstrate(proof, values={"beta": 3})


def test_points_may_be_objects_or_lie_on_a_sphere_up_to_rounding():
    graphs = [nx.path_graph(4), nx.star_graph(3)]
    directions = np.array([[1, 1, 1], [1, -2, 3]]) / np.sqrt([[3], [14]])
    cases = [
        (ka.weisfeiler_lehman(), graphs),
        (ka.spectrum(2), ["banana", "nab"]),
        (ka.delta(), [1, "1", 1]),
        (ka.mean_set(), [[[0, 1], [2, 2]], [[1, 1]], []]),
        (ka.kernel("exp(-acos(dot(x,y)))", "sphere(R^3)"), directions),
    ]
    for k, points in cases:
        demonstration = ka.demonstrate(k, points)
        assert demonstration.holds
        assert np.allclose(demonstration.steps[-1].exhibit.matrix, k(points))
    graphs[0].nodes[0]["label"] = "C"
    with pytest.raises(ka.DataError, match="no labels"):
        ka.demonstrate(ka.weisfeiler_lehman(), graphs)


def test_numbers_that_overflow_are_said_to_be_missing():
    demonstration = ka.demonstrate("exp(dot(x,y))", [100, 200])
    assert demonstration.steps[-1].exhibit is None
    assert [check.holds for check in demonstration.steps[-1].checks] == [None]
    assert "no floating-point value" in demonstration.to_html()


def test_a_refutation_adds_up_to_its_certified_sum():
    refutation = ka.demonstrate("-norm(x-y)^2.1").refutation
    assert (refutation.positive, refutation.negative) == pytest.approx((8, -2 * 2**2.1))
    assert refutation.terms.sum() == pytest.approx(float(refutation.total))
    assert "−8.574" in refutation.sentences("en")[0]


def test_a_violation_below_rounding_is_not_shown_as_a_sum_of_floats():
    refutation = ka.demonstrate("-norm(x-y)^2.0000000000000004").refutation
    hidden = replace(refutation, witness=replace(refutation.witness, value=sp.Float("-1e-400")))
    assert "cannot see" in hidden.sentences("en")[0]


def test_each_verdict_shows_what_there_is():
    both, asymmetric, unknown = (ka.demonstrate(f, language="fr") for f in ("-norm(x-y)", "x*y^2", "log(x-y)"))
    assert both.steps and "Contre-exemple" in str(both) and "Preuve que" in str(both)
    assert asymmetric.refutation.terms is None and "pas symétrique" in str(asymmetric)
    assert (unknown.steps, unknown.refutation) == ((), None)
    undecided = ka.demonstrate(ka.Result(GAUSSIAN, ka.Unknown(""), ka.Unknown("")))
    assert "proves nothing" in str(undecided) and "proves nothing" in undecided.to_html()


def test_a_demonstration_is_seeded_and_can_be_drawn():
    first, again, other = (ka.demonstrate("1+dot(x,y)", n=3, seed=seed) for seed in (1, 1, 2))
    assert str(first) == str(again) != str(other)
    panels = first.plot(Figure().subplots(3, 2))
    assert np.array_equal(panels[-1, 0].images[0].get_array(), first.steps[-1].exhibit.matrix)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"source": None}, ka.ParameterError),
        ({"n": 1}, ka.ParameterError),
        ({"n": 10**6}, ka.LimitError),
        ({"points": np.zeros((5000, 2))}, ka.LimitError),
        ({"points": [[1, 2]]}, ka.DataError),
        ({"points": [[np.nan], [1]]}, ka.DataError),
        ({"values": {"nope": 1}}, ka.ParameterError),
        ({"language": "de"}, ka.KalgebraError),
    ],
)
def test_bad_input_is_refused(arguments, error):
    with pytest.raises(error):
        ka.demonstrate(**({"source": LINEAR} | arguments))


def test_both_languages_have_the_same_fields():
    for key, pair in SENTENCES.items():
        english, french = ({field for _, field, _, _ in string.Formatter().parse(text)} - {None} for text in pair)
        assert english == french, key
