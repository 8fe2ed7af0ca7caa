"""The identity behind a rule, checked on Gram matrices. A rule that is not listed here gets `checks.generic`."""

from __future__ import annotations

import json
from collections.abc import Callable
from fractions import Fraction

import numpy as np
import sympy as sp

from kalgebra.plots.style import point_text, short
from kalgebra.report.checks import Check, Checks, Scene, equal, generic, semidefinite
from kalgebra.report.exhibits import SERIES_ORDER, Unevaluable, eigenvalues, finite
from kalgebra.report.samples import Points, fraction
from kalgebra.symbolic.nodes import Reduction, Scalar, at_column, dot, is_vector, x, y
from kalgebra.validity.claims import Claim, s
from kalgebra.validity.refute.sampling import Point

Identity = Callable[[Scene], Checks]
IDENTITIES: dict[str, Identity] = {}
"""By the key of the rule."""

_ORDERS = (1, 2, 4, 8, SERIES_ORDER)
_RATES = (0.25, 1, 4)
_MOST_KRONECKER_POINTS = 24


def behind(*keys: str) -> Callable[[Identity], Identity]:
    def register(identity: Identity) -> Identity:
        IDENTITIES.update(dict.fromkeys(keys, identity))
        return identity

    return register


def identity_of(scene: Scene) -> Checks:
    return IDENTITIES.get(scene.proof.rule.key, generic)(scene)


def premise_points(scene: Scene, premise: Claim) -> Points:
    """The points that the step hands to a premise: their images, the same points, or failing that new ones."""
    if not premise.is_kernel:
        return scene.points
    identity = IDENTITIES.get(scene.proof.rule.key)
    try:
        if identity is change_of_variable:
            return _images(scene)
    except Unevaluable:
        return scene.bench.points(premise.expr, premise.domain)
    if identity is over_coordinates and (coordinates := _coordinates(scene)):
        return coordinates[0]
    same_kind = premise.domain.objects == scene.claim.domain.objects
    if premise.domain == scene.claim.domain or (same_kind and all(map(premise.domain.contains, scene.points))):
        return scene.points
    return scene.bench.points(premise.expr, premise.domain)


@behind("sum", "grouped_sum", "built_sum", "rewriting", "identities", "expansion", "two_signs", "coordinates")
def sums(scene: Scene) -> Checks:
    parts = np.array([scene.gram(premise) for premise in scene.premises])
    yield scene.equals("sum" if len(parts) > 1 else "identity", parts.sum(axis=0), parts, right=scene.joined("+"))


@behind("scaling", "schur", "grouped_product", "built_product")
def products(scene: Scene) -> Checks:
    factor = float(scene.bench.number(sp.Mul(*(sign.expr for sign in scene.proof.side_conditions)), scene.dim))
    parts = [scene.gram(premise) for premise in scene.premises]
    if len(parts) == 1:
        yield scene.equals("scaling", factor * parts[0], c=short(factor), A=scene.premise_name)
    elif parts:
        right = (f"{short(factor)}·" if factor != 1 else "") + scene.joined("∘")
        yield scene.equals("schur", factor * np.prod(parts, axis=0), right=right)
        second = scene.names[scene.premises[1]]
        yield from _inside_kronecker(parts[0], parts[1], scene.premise_name, second)


@behind("power", "built_power")
def powers(scene: Scene) -> Checks:
    exponent, name = scene.noted("n") or scene.proof.step.given[1], scene.premise_name
    base = scene.gram(scene.premises[0])
    right = " ∘ ".join([name] * int(exponent) if exponent <= 4 else [name, "…", name])
    yield scene.equals("schur", base ** int(exponent), right=right)
    yield from _inside_kronecker(base, base, name, name)


def _inside_kronecker(first: np.ndarray, second: np.ndarray, A: str, B: str) -> Checks:
    n = min(len(first), _MOST_KRONECKER_POINTS)
    first, second = first[:n, :n], second[:n, :n]
    big, kept = finite(np.kron(first, second)), np.arange(n) * (n + 1)
    yield equal("submatrix", first * second, big[np.ix_(kept, kept)], A=A, B=B, size=str(n * n), kept=_listed(kept))
    pairs = np.sort(np.outer(eigenvalues(first), eigenvalues(second)), axis=None)[::-1]
    yield equal("kronecker", eigenvalues(big), pairs, A=A, B=B, least=short(pairs[-1]))


@behind("series", "shifted_series", "built_function")
def partial_sums(scene: Scene) -> Checks:
    profile = scene.noted("f")
    if profile is None:
        profile = sp.exp(s) if scene.claim.expr == sp.exp(scene.premises[0].expr) else sp.cosh(s)
    inner, whole = scene.gram(scene.premises[0]), scene.gram()
    weights = scene.bench.coefficients(profile, scene.dim)
    sums = finite(np.cumsum([weight * inner**k for k, weight in enumerate(weights)], axis=0))[list(_ORDERS)]
    size, centred = max(np.abs(whole).max(), np.abs(sums).max()), scene.claim.kind == "cpd"
    yield semidefinite(f"partial sums {scene.claim.kind}", *sums, centred=centred, size=size, A=scene.premise_name)
    gaps = ", ".join(short(gap, 2) for gap in np.abs(whole - sums).max(axis=(1, 2)))
    orders = ", ".join(map(str, _ORDERS))
    yield semidefinite("remainders", *(whole - sums), size=size, K=scene.name, orders=orders, gaps=gaps)


def _centred(matrix: np.ndarray) -> np.ndarray:
    """K(x, y) − K(x, z) − K(z, y) + K(z, z), where z is the last point."""
    return matrix - matrix[:, -1:] - matrix[-1:, :] + matrix[-1, -1]


@behind("exponential", "logarithm")
def schoenberg(scene: Scene) -> Checks:
    exponent, name = scene.gram(scene.premises[0]), scene.premise_name
    z = point_text(scene.points[-1], scene.claim.domain)
    yield semidefinite("centring", _centred(exponent), size=np.abs(exponent).max(), A=name, z=z)
    log_scale = exponent[:, -1] - exponent[-1, -1] / 2
    yield scene.equals("schoenberg", np.exp(log_scale[:, None] + _centred(exponent) + log_scale), A=name)


@behind("monotone_profile", "bernstein_profile")
def mixtures(scene: Scene) -> Checks:
    distances, name, whole = -scene.gram(scene.premises[0]), scene.premise_name, scene.gram()
    sign = 1 if scene.claim.kind == "pd" else -1
    values = sign * scene.bench.profile(scene.noted("f"), scene.dim, distances)
    # Where the distance is 0 the profile may have only a limit, and the kernel is defined as that.
    values = np.where(np.isnan(values) & (distances == 0), whole, values)
    yield scene.equals("identity", values, right=f"{'−' * (sign < 0)}f(−{name})")
    unit = np.ptp(distances) or 1.0
    layers = [np.exp(-rate * (distances - distances.min()) / unit) for rate in _RATES]
    rates = ", ".join(short(rate / unit, 2) for rate in _RATES)
    yield semidefinite(f"mixture {scene.claim.kind}", *layers, A=name, K=scene.name, rates=rates)


def _with_anchor(scene: Scene) -> tuple[np.ndarray, str]:
    """The premise's Gram matrix at the points and then at the step's point z, and that point as text."""
    z = scene.noted("z")
    entries = z if isinstance(z, tuple | list | sp.Tuple) else [z] * scene.dim
    anchor = tuple(scene.bench.number(sp.S(entry), scene.dim) for entry in entries)
    return scene.gram(scene.premises[0], (*scene.points, anchor)), point_text(anchor, scene.claim.domain)


@behind("centring", "built_centring")
def centring(scene: Scene) -> Checks:
    try:
        matrix, z = _with_anchor(scene)
    except Unevaluable:  # z is a limit, so any other point shows the construction.
        matrix, z = scene.gram(scene.premises[0]), point_text(scene.points[-1], scene.claim.domain)
        yield semidefinite("centring", _centred(matrix), size=np.abs(matrix).max(), A=scene.premise_name, z=z)
        return
    centred = _centred(matrix)[:-1, :-1]
    yield semidefinite("centring", centred, size=np.abs(matrix).max(), A=scene.premise_name, z=z)
    shift = max(0.0, 2 * matrix[0, -1] - matrix[-1, -1]) if scene.proof.side_conditions else 0.0
    yield scene.equals("identity", centred + shift, matrix, right=f"C + {short(shift)}" if shift else "C")


@behind("conditioning")
def conditioning(scene: Scene) -> Checks:
    (matrix, z), share = _with_anchor(scene), float(scene.bench.number(scene.noted("c"), scene.dim))
    complement = matrix - share * np.outer(matrix[-1], matrix[-1]) / matrix[-1, -1]
    yield scene.equals("conditioning", complement[:-1, :-1], matrix, A=scene.premise_name, c=short(share), z=z)


@behind("one_variable_terms", "uncentring")
def terms_in_one_variable(scene: Scene) -> Checks:
    shift = scene.at(scene.noted("g"))
    rest = sum((scene.gram(premise) for premise in scene.premises), np.zeros((len(shift),) * 2))
    start = f"{scene.premise_name} + " if scene.premises else ""
    yield scene.equals("shift", rest + shift[:, None] + shift, rest, shift, start=start)


@behind("conformal", "built_normalisation")
def conformal(scene: Scene) -> Checks:
    inner, function = scene.gram(scene.premises[0]), scene.noted("g")
    scale = np.diag(inner) ** -0.5 if function is None else scene.at(function)
    yield scene.equals("conformal", scale[:, None] * inner * scale, A=scene.premise_name, diagonal=_listed(scale))


@behind("rank_one")
def rank_one(scene: Scene) -> Checks:
    vector = scene.at(scene.noted("g"))
    yield scene.equals("rank one", np.outer(vector, vector), vector=_listed(vector))


@behind("cosine")
def cosine(scene: Scene) -> Checks:
    cosines, sines = (scene.at(wave(scene.noted("g"))) for wave in (sp.cos, sp.sin))
    yield scene.equals("cosine", np.outer(cosines, cosines) + np.outer(sines, sines))


@behind("inner_product", "squared_distance")
def coordinates_as_features(scene: Scene) -> Checks:
    plain = {dot(x, y): 1, -dot(x - y, x - y): 2, -((x - y) ** 2): 2}.get(scene.claim.expr)
    if plain is None or not scene.claim.domain.is_numeric:
        yield from generic(scene)
        return
    rows = np.array(scene.points, dtype=float)
    products, lengths = rows @ rows.T, np.square(rows).sum(axis=1)
    if plain == 1:
        yield scene.equals("inner product", products, lengths)
    else:
        yield scene.equals("squared distance", 2 * products - lengths[:, None] - lengths, lengths)


def _images(scene: Scene) -> Points:
    if (read := scene.noted("read")) is not None:
        return tuple(tuple(point[column] for column in json.loads(read)) for point in scene.points)
    mapping = scene.noted("g")
    if isinstance(mapping, sp.Expr):
        whole = is_vector(mapping) and scene.dim > 1
        mapping = [at_column(mapping, column) for column in range(scene.dim)] if whole else [mapping]
    return tuple(zip(*(map(fraction, scene.at(part)) for part in mapping), strict=True))


@behind("pullback", "built_pullback", "columns", "built_columns")
def change_of_variable(scene: Scene) -> Checks:
    yield scene.equals("images", scene.gram(scene.premises[0], _images(scene)), A=scene.premise_name)


def _coordinates(scene: Scene) -> list[Points]:
    """The points, one coordinate at a time; nothing if the general term reads other coordinates as well."""
    node = next(node for node in sp.preorder_traversal(scene.claim.expr) if isinstance(node, Reduction))
    if node.body.has(Scalar):
        return []
    return [tuple((point[column],) for point in scene.points) for column in node.columns or range(scene.dim)]


@behind("coordinate_sum", "coordinate_product")
def over_coordinates(scene: Scene) -> Checks:
    if not (coordinates := _coordinates(scene)):
        yield from generic(scene)
        return
    parts = np.array([scene.gram(scene.premises[0], points) for points in coordinates])
    key = scene.proof.rule.key.replace("_", " ")
    combined = parts.sum(axis=0) if key == "coordinate sum" else parts.prod(axis=0)
    yield scene.equals(key, combined, parts, A=scene.premise_name)


@behind("mean_embedding")
def means(scene: Scene) -> Checks:
    sets: list[tuple[Point, ...]] = [point[scene.claim.expr.columns[0]] for point in scene.points]
    elements = tuple(dict.fromkeys(element for one in sets for element in one))
    if not elements:
        yield Check("unevaluable", None)
        return
    shares = np.array([[Fraction(one.count(e), len(one) or 1) for e in elements] for one in sets], dtype=float)
    inner = scene.gram(scene.premises[0], elements)
    yield scene.equals("means", shares @ inner @ shares.T, inner, A=scene.premise_name, count=str(len(elements)))


def _listed(vector: np.ndarray) -> str:
    return ", ".join([*map(short, vector[:8]), *"…"[: len(vector) > 8]])
