import numpy as np
import pytest
import sympy as sp

import kalgebra as ka
from kalgebra.validity.prove import Prover, applies, replay

RULES = ["finite_rank", "finite_rank_coefficients", "finite_rank_harmonics", "finite_rank_every_dimension"]
FIXED, COEFFICIENTS, HARMONICS, EVERY = RULES


@pytest.mark.parametrize(
    ("rule", "formula", "domain", "claim"),
    [
        (FIXED, "cos(x-y) - cos(x+y)", "R", "pd"),
        (FIXED, "2*x[0]*y[0] - x[0]*y[1] - x[1]*y[0] + x[1]*y[1]", "R^d", "pd"),
        (FIXED, "(1 - x*y + x^2*y^2)*(1 + x*y)", "R", "pd"),
        (FIXED, "sum(1+x*y) - 2", "R^2", "pd"),
        (FIXED, "dot(x,y)^2 - 1/3", "sphere(R^3)", "pd"),
        (FIXED, "1 + sqrt(2)*(x+y) + 2*x*y", "R", "pd"),
        (FIXED, "(x+y)^2", "R", "cpd"),
        (FIXED, "1 - (x-y)^2 + sin(x) + sin(y)", "R", "cpd"),
        (COEFFICIENTS, "(1+dot(x,y))^3 - 2*dot(x,y) - 1", "R^d", "pd"),
        (COEFFICIENTS, "(1+exp(-norm(x-y)))^3 - 2*exp(-norm(x-y)) - 1", "R^d", "pd"),
        (COEFFICIENTS, "dot(x,y) - sum(x)*sum(y)/d", "R^d", "pd"),
        (COEFFICIENTS, "(dot(x,y) - 1)*(dot(x,y) + 1)", "R^d", "cpd"),
        (HARMONICS, "dot(x,y)^2 - dot(x,x)*dot(y,y)/d", "R^d", "pd"),
        (HARMONICS, "dot(x,y)^2 - dot(x,x)*dot(y,y)/500", "R^500", "pd"),
        (HARMONICS, "dot(x,y)^3 - 3*dot(x,y)/(d+2)", "sphere(R^d)", "pd"),
        (EVERY, "(dot(x,y)^2 - sum(x^2*y^2))/2", "R^d", "pd"),
        (EVERY, "dot(x,y)^3 - 3*dot(x,y)*sum(x^2*y^2) + 2*sum(x^3*y^3)", "R^1000", "pd"),
        (EVERY, "sum(cos(x-y))^2 - sum(cos(x-y)^2)", "R^d", "pd"),
    ],
)
def test_proves_and_replays(rule, formula, domain, claim):
    k = ka.kernel(formula, domain)
    proof = Prover(k).prove(claim, by=rule)
    assert replay(proof.to_dict(), k, claim).conditions == ()


@pytest.mark.parametrize(
    ("formula", "domain", "claim"),
    [
        ("x - y", "R", "cpd"),
        ("x[0]*y[1] + dot(x,y)", "R^2", "cpd"),
        ("cos(x+y)", "R", "cpd"),
        ("1 - x*y + x^2*y^2", "R", "cpd"),
        ("x + y", "R", "pd"),
        ("(x+y)^2", "R", "pd"),
        ("1 + 1.4142135623730951*(x+y) + 2*x*y", "R", "pd"),
        ("abs(1 + x*y)", "R", "cpd"),
        ("sum(1+x*y) - 2", "R^d", "pd"),
        ("dot(x,y)^2 - 1/3", "sphere(R^4)", "pd"),
        ("dot(x,y)^2 - 1/3", "ball(R^3)", "pd"),
        ("dot(x,y)^2 - 0.1*dot(x,x)*dot(y,y)", "R^d", "cpd"),
        ("dot(x,y)^2 - 0.1*dot(x,x)*dot(y,y)", "R^11", "cpd"),
        ("dot(x,y)^3 - 3.001*dot(x,y)/(d+2)", "sphere(R^d)", "cpd"),
        ("dot(x,y) - sum(x)*sum(y)/100", "R^d", "cpd"),
        ("dot(x,y)^2 - 1.001*sum(x^2*y^2)", "R^d", "cpd"),
        ("sum(x^2*y^2) - dot(x,y)^2", "R^d", "cpd"),
        ("(1 + norm(x-y))^2 - 1", "R^d", "cpd"),
        ("(x + y)*exp(-(x-y)^2)", "R", "cpd"),
        ("-norm(x-y)^4", "R^d", "cpd"),
    ],
)
def test_refuses(formula, domain, claim):
    assert not any(applies(rule, ka.kernel(formula, domain), claim) for rule in RULES)


def test_conditions_exclude_a_vanishing_pivot():
    k = ka.kernel("a + x + y + b*x*y")
    conditions = sp.And(*Prover(k).prove("pd", by=FIXED).conditions)
    a, b = k.params["a"], k.params["b"]
    assert conditions.subs({a: 2, b: 1})
    assert not any(conditions.subs({a: u, b: v}) for u, v in [(2, 0.25), (-1, -2), (-1, 0)])
    assert any(condition.subs(a, 0) == sp.false for condition in conditions.args if not condition.has(b))


@pytest.mark.parametrize("seed", range(30))
def test_no_proof_in_every_dimension_meets_a_negative_eigenvalue(seed):
    rng = np.random.default_rng(seed)
    pieces = ["sum(x^2*y^2)", "dot(x,x)*dot(y,y)/d", "sum(x)*sum(y)/d", "dot(x,y)", "1", "(sum(x^2) + sum(y^2))/d"]
    terms = [f"({rng.integers(-2, 3)}/2)*{piece}" for piece in rng.choice(pieces, 2, replace=False)]
    k = ka.kernel(" + ".join(["dot(x,y)^2 + dot(x,y)", *terms]))
    for claim in ("pd", "cpd"):
        centre = np.eye(60) - (claim == "cpd") / 60
        least = min(np.linalg.eigvalsh(centre @ k(rng.normal(size=(60, dim))) @ centre)[0] for dim in (1, 2, 3, 6))
        assert least > -1e-8 or not any(applies(rule, k, claim) for rule in RULES)
