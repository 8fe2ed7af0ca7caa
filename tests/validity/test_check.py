import importlib
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy as sp

import kalgebra as ka
from kalgebra.validity.check import quick_check
from kalgebra.validity.prove import Prover

CASES = [
    ("exp(-norm(x-y)^2)", "R^d", "pd"),
    ("exp(-2*sin(pi*norm(x-y))^2)", "R", "pd"),
    ("exp(-2*sin(pi*norm(x-y))^2)", "R^2", "neither"),
    ("-norm(x-y)", "R^d", "cpd"),
    ("min(x,y)", "R", "cpd"),
    ("exp(-abs(x-y)^2.001)", "R", "neither"),
    ("x - y", "R", "neither"),
    ("1 - same(x,y)", "labels", "neither"),
    ("sqrt(x)*sqrt(y)", "R", "unknown"),
]


@pytest.mark.parametrize(("formula", "domain", "verdict"), CASES)
def test_the_verdict_settles_both_claims(formula, domain, verdict):
    result = ka.check(ka.kernel(formula, domain))
    kinds = {
        "pd": (ka.Proved, ka.Proved),
        "cpd": (ka.Refuted, ka.Proved),
        "neither": (ka.Refuted, ka.Refuted),
        "unknown": (ka.Unknown, ka.Unknown),
    }
    assert (result.verdict, type(result.pd), type(result.cpd)) == (verdict, *kinds[verdict])
    assert ka.verify(result.to_json())


def test_outcomes_match_and_refuse_to_be_true_or_false():
    result = ka.check("-norm(x-y)")
    match result.pd, result.cpd:
        case ka.Refuted(witness), ka.Proved(proof):
            assert (float(witness.value), proof.conditions) == (-2, ())
        case _:
            pytest.fail("the outcomes did not match")
    for item in (result, result.pd, result.cpd, ka.Unknown("why")):
        with pytest.raises(TypeError, match="neither true nor false"):
            bool(item)


def test_an_undefined_formula_is_told_where_it_fails():
    assert "real and finite" in ka.check(ka.kernel("sqrt(x)*sqrt(y)", "R")).pd.reason


def test_a_proof_lists_conditions_and_a_witness_values_that_meet_them():
    result = ka.check("-norm(x-y)^beta")
    (beta,) = result.kernel.params.values()
    assert sp.And(*result.cpd.proof.conditions).as_set() == sp.Interval.Lopen(0, 2)
    assert all(c.subs(beta, result.pd.witness.values["beta"]) for c in result.cpd.proof.conditions)


def test_many_threads_get_the_answers_of_one():
    def certificate(case):
        return ka.check(ka.kernel(*case[:2])).to_json()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(certificate, CASES * 2)) == list(map(certificate, CASES)) * 2


def test_a_prover_that_never_returns_is_stopped_and_the_search_goes_on(monkeypatch):
    def forever(*_):
        while True:
            sum(range(100))

    monkeypatch.setattr(Prover, "prove", forever)
    module = importlib.import_module("kalgebra.validity.check")
    monkeypatch.setattr(module, "_PROVING_SECONDS", 0.05)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(ka.check, "exp(-(x-y)^2)", budget=0.01).result().verdict == "unknown"
        assert pool.submit(ka.check, "exp(-abs(x-y)^2.001)").result().verdict == "neither"


def test_a_sum_of_500_kernels():
    assert ka.check(sum(ka.gaussian(gamma=i + 1) for i in range(500))).verdict == "pd"


def test_quick_check_is_remembered():
    assert quick_check(ka.kernel("tanh(dot(x,y))")) is quick_check(ka.kernel("tanh(dot(x,y))"))
    assert quick_check(ka.kernel("tanh(dot(x,y))")).verdict == "neither"


@pytest.mark.parametrize(
    "options", [{"budget": 0}, {"budget": float("nan")}, {"budget": "3"}, {"seed": -1}, {"seed": 0.5}]
)
def test_bad_options_are_named(options):
    with pytest.raises(ka.ParameterError, match=next(iter(options))):
        ka.check("x*y", **options)


def test_a_result_survives_pickling():
    result = ka.check("-norm(x-y)")
    assert pickle.loads(pickle.dumps(result)).to_json() == result.to_json()


def test_textbook_kernels_need_no_numpy():
    script = (
        "import sys, kalgebra as ka; ka.check('exp(-norm(x-y)^2)'); ka.check('cos(x+y)'); print('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"
