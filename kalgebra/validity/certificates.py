"""Check a certificate without any search. Nothing in it is trusted, and nothing in it may go unchecked."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from kalgebra import limits
from kalgebra.errors import CertificateError, KalgebraError, LimitError
from kalgebra.kernels.closure import assemble
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.leaves import leaf
from kalgebra.symbolic.domains import Domain, Interval, parse_domain
from kalgebra.validity.budget import OutOfWork, Work, checked_budget, within
from kalgebra.validity.outcomes import VERDICTS
from kalgebra.validity.prove import replay
from kalgebra.validity.rationals import read_rational
from kalgebra.validity.refute import objects
from kalgebra.validity.refute.certify import asymmetry, ball_kernel, is_negative, is_nonzero, quadratic_form
from kalgebra.validity.refute.sampling import Point
from kalgebra.validity.refute.search import meets
from kalgebra.validity.result import FORMAT

_EVIDENCE = {"proved": "proof", "refuted": "witness", "unknown": "reason"}
_WORK = 40_000_000
_SECONDS = 60


def verify(certificate: str | bytes, *, budget: float = 1.0) -> bool:
    """Replay each proof and evaluate each witness against the stated formula and domain.

    Returns True, or raises `CertificateError` naming what fails. `budget` multiplies the work allowed, which is
    enough for every certificate that `check` writes with its default budget.
    """
    if not isinstance(certificate, str | bytes):
        raise CertificateError(
            f"verify takes JSON text, not {type(certificate).__name__}. Use result.to_json() or path.read_text()."
        )
    if len(certificate) > limits.CERTIFICATE_CHARACTERS:
        raise LimitError(f"A certificate has at most {limits.CERTIFICATE_CHARACTERS:,} characters.")
    budget = checked_budget(budget)
    try:
        if within(_SECONDS * max(budget, 1), lambda: _verify(_parse(certificate), Work(_WORK * budget))):
            return True
    except OutOfWork:
        pass
    except (CertificateError, LimitError):
        raise
    except KalgebraError as error:
        raise CertificateError(f"The certificate does not state a kernel: {error}") from None
    except (RecursionError, OverflowError, NotImplementedError):
        raise CertificateError("The certificate is nested too deeply, or its numbers are too large.") from None
    raise CertificateError("The certificate is not verified within the budget. Give verify a larger one.")


def _parse(text: str | bytes) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(record := dict(pairs)) < len(pairs):
            raise ValueError("a key is repeated")
        return record

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except ValueError as error:
        raise CertificateError(f"The certificate is not JSON: {error}. Make one with result.to_json().") from None


def _expect(record: Any, name: str, keys: Collection[str], optional: Collection[str] = ()) -> None:
    if not isinstance(record, dict) or not set(keys) <= record.keys() <= {*keys, *optional}:
        raise CertificateError(f"{name} must be an object with exactly the keys {', '.join(map(repr, keys))}.")


def _verify(document: Any, work: Work) -> bool:
    if isinstance(document, dict) and (type(found := document.get("format")) is not int or found != FORMAT):
        raise CertificateError(f"This kalgebra reads certificates of format {FORMAT}, not {found!r:.40}.")
    _expect(document, "A certificate", ("format", "formula", "domain", "verdict", "pd", "cpd"), ["parameters"])
    for claim in ("pd", "cpd"):
        status = document[claim].get("status") if isinstance(document[claim], dict) else None
        if not isinstance(status, str) or status not in _EVIDENCE:
            raise CertificateError(f"The status of {claim!r} must be 'proved', 'refuted' or 'unknown'.")
        _expect(document[claim], f"A claim that is {status}", ("status", _EVIDENCE[status]))
    pd, cpd = document["pd"], document["cpd"]
    if (statuses := (pd["status"], cpd["status"])) not in VERDICTS or document["verdict"] != VERDICTS[statuses]:
        raise CertificateError(
            f"The verdict {document['verdict']!r:.40} does not follow from PD {statuses[0]} and CPD {statuses[1]}."
        )
    k = _kernel(document)
    proofs = [replay(document[claim]["proof"], k, claim) for claim in ("pd", "cpd") if "proof" in document[claim]]
    if "witness" in cpd:
        _check_witness(cpd["witness"], k, "CPD", [], work)
    if "witness" in pd and pd["witness"] != cpd.get("witness"):
        _check_witness(pd["witness"], k, "PD", proofs[0].conditions if proofs else [], work)
    return True


def _kernel(document: dict[str, Any]) -> Kernel:
    ranges = document.get("parameters", {})
    if not isinstance(ranges, dict) or not all(
        isinstance(text, str) for text in (document["formula"], document["domain"], *ranges.values())
    ):
        raise CertificateError("The formula, the domain and each parameter's range must be text.")
    domain = parse_domain(document["domain"])
    tree, parameters = leaf(document["formula"], domain.dim == 1)
    if {p.name for p in parameters if p.value is None} != ranges.keys():
        raise CertificateError("The certificate must give the range of each free parameter, and of nothing else.")
    k = assemble(tree, domain, [replace(p, range=_range(ranges.get(p.name, "R"))) for p in parameters])
    # Reading a formula may narrow its domain, as x[5] does. The evidence must cover the domain as it is stated.
    if not domain <= k.domain:
        raise CertificateError(f"The formula needs the domain {k.domain}, and the certificate states {domain}.")
    return k


def _range(text: str) -> Interval:
    domain = parse_domain(text)
    if domain.dim != 1 or not all(isinstance(constraint.region, Interval) for constraint in domain.constraints):
        raise CertificateError(f"A parameter's range is an interval, not {text!r:.40}.")
    return domain.interval()


def _check_witness(record: Any, k: Kernel, claim: str, conditions: Sequence[Any], work: Work) -> None:
    name = f"The witness against {claim}"
    asymmetric = isinstance(record, dict) and "asymmetric" in record
    _expect(record, name, ["asymmetric"] if asymmetric else ["points", "coefficients"], ["values"])
    try:
        kernel = ball_kernel(_with_values(k, record.get("values", {}), conditions))
        points = _points(record["asymmetric" if asymmetric else "points"], k.domain)
        if asymmetric:
            if len(points) != 2 or not is_nonzero(asymmetry(kernel, *points)):
                raise ValueError("K(x, y) ≠ K(y, x) is not proved at its two points")
            return
        if not isinstance(record["coefficients"], list) or len(record["coefficients"]) != len(points):
            raise ValueError("it needs one coefficient for each point")
        coefficients = [read_rational(text) for text in record["coefficients"]]
        if claim == "CPD" and sum(coefficients) != 0:
            raise ValueError("its coefficients do not sum to 0")
        value = quadratic_form(kernel, points, coefficients, work)
        if not value.is_finite():
            raise ValueError("the formula is not proved real and finite at its points")
        if not is_negative(value):
            raise ValueError(f"cᵀKc = {value.str(6, radius=False):.60} is not proved negative")
    except LimitError:
        raise
    except ValueError as error:
        raise CertificateError(f"{name} fails: {str(error).rstrip('.')}.") from None


def _with_values(k: Kernel, record: Any, conditions: Sequence[Any]) -> Kernel:
    free = {parameter.name for parameter in k.parameters if parameter.value is None}
    if not isinstance(record, dict) or free != record.keys():
        raise ValueError("it must give a value to each free parameter, and to nothing else")
    values = {name: read_rational(text) for name, text in record.items()}
    if not meets(values, conditions):
        raise ValueError("its values do not meet the conditions under which CPD is proved")
    return k.subs(values)


def _points(rows: Any, domain: Domain) -> list[Point]:
    if not isinstance(rows, list) or not rows or not all(isinstance(row, list) for row in rows):
        raise ValueError("its points must be a list of lists")
    if len(rows) > limits.WITNESS_POINTS:
        raise LimitError(f"A witness has at most {limits.WITNESS_POINTS:,} points.")
    if len({len(row) for row in rows}) > 1:
        raise ValueError("its points differ in dimension")
    kinds = domain.objects
    points = [
        tuple(objects.restored(kinds[i], t) if i in kinds else read_rational(t) for i, t in enumerate(row))
        for row in rows
    ]
    for number, point in enumerate(points, 1):
        if not domain.contains(point):
            raise ValueError(f"its point {number} is not in {domain}")
    return points
