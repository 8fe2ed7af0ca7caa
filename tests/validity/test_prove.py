import copy
import json
import subprocess
import sys

import pytest
import sympy
from sympy import Interval, Rational, oo

import kalgebra as ka
from kalgebra.errors import CertificateError, KalgebraError, ParameterError
from kalgebra.validity import search
from kalgebra.validity.proof import Proof, Stuck
from kalgebra.validity.prove import Prover, prove, proved_set, replay

PD = [
    ("dot(x,y)/(dot(x,x)+dot(y,y)-dot(x,y))", "(0,inf)^d"),
    ("sum(min(x,y))/sum(max(x,y))", "(0,inf)^d"),
    ("sum(x/2*log((x+y)/x)+y/2*log((x+y)/y))", "[0,1]^d"),
    ("exp(-sum((x-y)^2/(x+y)))", "[0,inf)^d"),
    ("exp(-norm(sqrt(x)-sqrt(y))^2)", "[0,inf)^d"),
    ("(1+norm(x-y)^1.3)^(-0.4)", "R^d"),
    ("1-(norm(x-y)^0.8/(1+norm(x-y)^0.8))^0.6", "R^d"),
    ("x^1.4+y^1.4-((x+y)^1.4+abs(x-y)^1.4)/2", "[0,inf)"),
    ("((norm(x)^1.6+norm(y)^1.6)^0.7-norm(x-y)^1.12)/2^0.7", "R^d"),
    ("(1-dot(x,y)^5)/(1-dot(x,y))", "ball(R^d)"),
    ("log((1+x*y)/(1-x*y))", "(-1,1)"),
    ("2^(x*y)", "R"),
    ("exp(-2*sin(pi*norm(x-y)/3)^2)", "R"),
    ("2/pi*asin(2*dot(x,y)/sqrt((1+2*dot(x,x))*(1+2*dot(y,y))))", "R^d"),
    ("3*dot(x,y)*sqrt(1-dot(x,y)^2)+(pi-acos(dot(x,y)))*(1+2*dot(x,y)^2)", "sphere(R^d)"),
    ("2*dot(x,y)*(pi-acos(dot(x,y)))+sqrt(1-dot(x,y)^2)", "sphere(R^d)"),
    ("(1+3*norm(x-y)+27/7*norm(x-y)^2+18/7*norm(x-y)^3+27/35*norm(x-y)^4)*exp(-3*norm(x-y))", "R^d"),
    ("2^0.3/Gamma(0.7)*(sqrt(1.4)*norm(x-y))^0.7*besselk(0.7,sqrt(1.4)*norm(x-y))", "R^d"),
    ("(1+1.732*norm(x-y))*exp(-sqrt(3)*norm(x-y))", "R^d"),
    ("exp(2*(x+1000000)*(y+1000000)-(x+1000000)^2-(y+1000000)^2)", "R"),
    ("Gamma(x+y+1)/(Gamma(x+1)*Gamma(y+1))", "[0,inf)"),
    ("sum(1+x*y)-2", "R^2"),
    ("0", "R^d"),
]
TRAPS = [
    ("abs(1+x*y)", "R", "cpd"),
    ("x-y", "R", "cpd"),
    ("1/(1+exp(norm(x-y)^2))", "R^d", "cpd"),
    ("sum(1+x*y)-2", "R", "pd"),
    ("(-norm(x-y))*(-norm(x-y)^2)", "R^d", "cpd"),
    ("cosh(-norm(x-y))", "R^d", "cpd"),
    ("sqrt(1+dot(x,y))", "ball(R^2)", "cpd"),
    ("abs(dot(x,y))", "R^2", "cpd"),
    ("(1+sqrt(3)*norm1(x-y))*exp(-sqrt(3)*norm1(x-y))", "R^2", "cpd"),
    ("exp(-2*sin(pi*norm(x-y))^2)", "R^2", "cpd"),
    ("exp(-norm(x-y)^2.0000000000000004)", "R^d", "cpd"),
    ("log(1+x*y)", "[0,inf)", "cpd"),
    ("exp(x*y)-1.000000001", "R", "pd"),
    ("sqrt(x)*sqrt(y)", "R", "pd"),
    ("(sqrt(x)*sqrt(y))^2", "R", "pd"),
]


def stored(proof):
    return json.loads(json.dumps(proof.to_dict()))


@pytest.mark.parametrize(("formula", "domain"), PD)
def test_known_kernels_are_proved_and_replay(formula, domain):
    k = ka.kernel(formula, domain)
    prover = Prover(k)
    for claim in ("pd", "cpd"):
        proof = prover.prove(claim)
        assert isinstance(proof, Proof), str(proof)
        assert replay(stored(proof), k, claim).to_dict() == proof.to_dict()


@pytest.mark.parametrize(("formula", "domain", "claim"), TRAPS)
def test_traps_are_not_proved_even_without_the_screen(monkeypatch, formula, domain, claim):
    monkeypatch.setattr(search, "is_false", lambda claim: False)
    assert isinstance(prove(ka.kernel(formula, domain), claim, budget=40), Stuck)


@pytest.mark.parametrize(
    ("formula", "claim", "conditions"),
    [
        ("-norm(x-y)^beta", "cpd", ["beta > 0", "beta <= 2"]),
        ("exp(-norm(x-y)^2) + a*dot(x,y)", "pd", ["a >= 0"]),
        ("1/(eps + gamma*norm(x-y))", "pd", ["eps > 0", "gamma >= 0"]),
        ("(1 + norm(x-y)^2/(2*a*l^2))^(-a)", "pd", ["a > 0", "Ne(l, 0)"]),
        ("rho^norm(x-y)", "pd", ["rho > 0", "rho <= 1"]),
        ("a^2*dot(x,y)", "pd", []),
    ],
)
def test_free_parameters_give_conditions(formula, claim, conditions):
    k = ka.kernel(formula)
    proof = prove(k, claim)
    assert [str(condition) for condition in proof.conditions] == conditions
    assert replay(stored(proof), k, claim).conditions == proof.conditions


@pytest.mark.parametrize("formula", ["a*dot(x,y) - a*exp(-norm(x-y))", "a*b*dot(x,y) - (a*b + 1)*exp(-norm(x-y))"])
def test_conditions_that_leave_no_room_make_no_proof(formula):
    assert isinstance(prove(ka.kernel(formula), "pd", budget=20), Stuck)


def test_a_declared_range_needs_no_condition():
    assert prove(ka.gaussian(gamma=1).subs(gamma=None), "pd", assume=False).conditions == ()


@pytest.mark.parametrize(
    ("formula", "domain", "claim", "values"),
    [
        ("-norm(x-y)^a", "R^d", "cpd", Interval.Lopen(0, 2)),
        ("exp(x*y) - a", "R", "pd", Interval(-oo, 1)),
        ("(x+y)^a", "(0,inf)", "cpd", Interval(-oo, 0) | Interval(1, 2)),
        ("abs(x)^(2*a) + abs(y)^(2*a) - abs(x-y)^(2*a)", "R", "pd", Interval.Lopen(0, 1)),
        ("(1 + norm(x-y) + a*norm(x-y)^2)*exp(-norm(x-y))", "R^d", "pd", Interval(0, Rational(1, 3))),
    ],
)
def test_proved_set_joins_several_proofs(formula, domain, claim, values):
    k = ka.kernel(formula, domain)
    assert proved_set(k, claim, k.params["a"], budget=40) == values


def test_bad_requests_are_refused():
    k = ka.kernel("dot(x,y)")
    with pytest.raises(KalgebraError, match="'pd' and 'cpd'"):
        prove(k, "psd")
    with pytest.raises(ParameterError, match="not a free parameter"):
        proved_set(k, "pd", sympy.Symbol("a", real=True))


def test_stuck_names_the_smallest_part_and_what_it_needs():
    stuck = prove(ka.kernel("exp(-norm(x-y)^2) + a*dot(x,y)"), "pd", assume=False)
    assert stuck.expr == ka.kernel("a*dot(x,y)").expr
    assert "needs a ≥ 0" in str(stuck)
    assert "Give a value to a" in str(stuck)
    assert "demande a ≥ 0" in stuck.to_text("fr")

    stuck = prove(ka.kernel("dot(x,y) + 2*exp(-norm(x-y))*(1 + cos(norm(x-y)))"), "pd")
    assert stuck.expr == ka.kernel("cos(norm(x-y))").expr
    assert stuck.needs.kind == "cm"


@pytest.mark.parametrize(("formula", "needs"), [("1 + sqrt(x*y)", "x·y ≥ 0"), ("x*y/a^2", "a ≠ 0")])
def test_stuck_says_where_a_formula_is_undefined(formula, needs):
    stuck = prove(ka.kernel(formula, "R"), "pd", assume=False)
    assert stuck.undefined
    assert needs in str(stuck)


def test_a_removable_singularity_is_not_blamed():
    assert not prove(ka.kernel("sin(norm(x-y))/norm(x-y)"), "pd", budget=10).undefined


def test_a_spent_budget_is_reported():
    stuck = prove(ka.kernel("exp(-sum((x-y)^2/(x+y)))", "(0,inf)^d"), "pd", budget=2)
    assert stuck.exhausted
    assert "budget" in str(stuck)


def test_long_sums_and_deep_nesting():
    assert len(prove(ka.kernel("+".join(f"exp(-{n}*norm(x-y))" for n in range(1, 121))), "pd").premises) == 120
    formula = "dot(x,y)"
    for _ in range(18):
        formula = f"cosh(1 + 2*{formula})"
    k = ka.kernel(formula)
    assert isinstance(replay(stored(prove(k, "pd")), k, "pd"), Proof)


def test_a_proof_replays_in_a_process_with_other_hashes():
    formula, domain = "exp(-sum((x-y)^2/(x+y))) + sum(min(x,y))/sum(max(x,y)) + prod(1+x*y) - 1", "(0,inf)^d"
    script = (
        "import json, sys, kalgebra as ka; from kalgebra.validity.prove import prove, replay;"
        f"k = ka.kernel({formula!r}, {domain!r}); record = json.load(sys.stdin);"
        "assert replay(record, k, 'pd').to_dict() == prove(k, 'pd').to_dict()"
    )
    record = json.dumps(prove(ka.kernel(formula, domain), "pd").to_dict())
    subprocess.run([sys.executable, "-c", script], input=record, text=True, check=True, timeout=120)


def walk(record):
    yield record
    for premise in record["premises"]:
        yield from walk(premise)


FORGERIES = {
    "another rule": lambda step: step.update(rule="constant" if step["rule"] != "constant" else "sum"),
    "no such rule": lambda step: step.update(rule="trust me"),
    "a rule that is no name": lambda step: step.update(rule=["sum"]),
    "another claim": lambda step: step.update(claim=step["claim"] + " "),
    "a premise dropped or added": lambda step: step.update(premises=step["premises"][1:] if step["premises"] else [{}]),
    "premises that are no list": lambda step: step.update(premises=None),
    "a side condition": lambda step: step.update(conditions=["1 >= 2"]),
    "a note": lambda step: step.update(notes=["trust me"]),
    "operands": lambda step: step.update(given=["__import__('os')"]),
    "an assumption": lambda step: step.update(assuming=["a >= 5"]),
}


@pytest.mark.parametrize("forge", FORGERIES.values(), ids=FORGERIES)
def test_a_forgery_of_any_step_fails(forge):
    k = ka.kernel("(1 + norm(x-y))*exp(-norm(x-y))") * ka.kernel("a + dot(x,y)")
    honest = stored(prove(k, "pd"))
    for index in range(len(list(walk(honest)))):
        record = copy.deepcopy(honest)
        forge(list(walk(record))[index])
        with pytest.raises(CertificateError):
            replay(record, k, "pd")


@pytest.mark.parametrize(
    ("formula", "domain", "claim", "old", "new"),
    [
        ("min(x,y)", "[0,inf)", "pd", "[0,inf)", "R"),
        ("-norm(x-y)^1.5", "R^d", "cpd", "^1.5", "^2.5"),
        ("-norm(x-y)", "R^d", "cpd", "-norm(x-y) is CPD", "-norm(x-y) is PD"),
        ("sqrt(x)*sqrt(y)", "[0,inf)", "pd", "[0,inf)", "R"),
    ],
)
def test_a_proof_edited_to_fit_a_false_claim_fails(formula, domain, claim, old, new):
    text = json.dumps(prove(ka.kernel(formula, domain), claim).to_dict())
    assert old in text
    false = ka.kernel(formula.replace(old, new), domain.replace(old, new))
    with pytest.raises(CertificateError):
        replay(json.loads(text.replace(old, new)), false, "pd" if "is PD" in new else claim)


def test_conditions_cannot_be_left_out():
    k = ka.kernel("a*dot(x,y)")
    record = stored(prove(k, "pd"))
    del record["assuming"]
    with pytest.raises(CertificateError, match="conditions on the parameters"):
        replay(record, k, "pd")


def test_replay_does_not_search_and_names_the_failing_step(monkeypatch):
    k = ka.kernel("1 + exp(-2*norm(x-y)^2)")
    record = stored(prove(k, "pd"))
    monkeypatch.delattr(search.Search, "run")
    assert isinstance(replay(record, k, "pd"), Proof)
    record["premises"][1]["premises"][0]["rule"] = "l1_distance"
    with pytest.raises(CertificateError, match=r"Step 1\.2\.1 .* -2\*norm\(x-y\)\^2 is CPD"):
        replay(record, k, "pd")
