from fractions import Fraction

import matplotlib
import numpy as np
import pandas as pd
import pytest
import sympy as sp
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs, make_circles
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kalgebra as ka
from kalgebra import plots
from kalgebra.plots.style import short

matplotlib.use("agg")

PAIR, SIDES = np.array([[-1.0, 0], [1, 0], [-3, 2], [3, -2]]), np.array([0, 1, 0, 1])


@pytest.fixture
def ax():
    figure = Figure(figsize=(3, 3), dpi=40)
    yield figure.add_subplot()
    figure.draw_without_rendering()


def labelled(ax, label):
    return next(item for item in [*ax.collections, *ax.lines] if item.get_label().startswith(label))


def vertices(ax, name):
    return np.concatenate([path.vertices for c in ax.collections if c.get_gid() == name for path in c.get_paths()])


def test_a_new_figure_is_made_when_no_axes_are_given():
    import matplotlib.pyplot as plt

    made = ka.plots.gram(np.eye(2))
    assert made.figure.number in plt.get_fignums()
    plt.close(made.figure)


def test_profiles_follow_their_formulas_and_differ_in_more_than_colour(ax):
    assert plots.radial_profile(ka.gaussian(2), radius=2, ax=ax) is ax
    plots.radial_profile({"cone": "max(0, 1-norm(x-y))"}, radius=2, ax=ax)
    first, second = (line for line in ax.lines if line.get_gid() == "curve")
    r = first.get_xdata()
    assert np.allclose(first.get_ydata(), np.exp(-2 * r**2))
    assert np.allclose(second.get_ydata(), np.maximum(0, 1 - r))
    assert first.get_linestyle() != second.get_linestyle()


@pytest.mark.parametrize("length", [1e-3, 1, 1e4])
def test_a_profile_is_drawn_at_its_own_scale(ax, length):
    plots.radial_profile(ka.gaussian(length**-2), ax=ax)
    assert 2 * length < ax.get_xlim()[1] < 5 * length


def test_a_profile_has_a_gap_where_it_is_undefined(ax):
    plots.radial_profile("1/norm(x-y)", ax=ax)
    assert np.isnan(ax.lines[-1].get_ydata()).nonzero()[0].tolist() == [0]


def test_a_heat_map_holds_the_gram_matrix_and_keeps_labels_as_text(ax):
    plots.gram("dot(x,y)", [[1], [-2]], labels=[r"$\oops$", "b"], ax=ax)
    assert ax.images[0].get_array().tolist() == [[1, -2], [-2, 4]]
    assert [text.get_text() for text in ax.texts] == ["1", "−2", "−2", "4"]


def test_a_spectrum_tells_negative_from_rounding(ax):
    plots.spectrum(np.diag([2, -1e-17, -0.5]), ax=ax)
    assert labelled(ax, "negative").get_ydata().tolist() == [-0.5]
    assert labelled(ax, "negative").get_marker() != labelled(ax, "positive").get_marker()
    assert len(labelled(ax, "0,").get_ydata()) == 1


def test_a_centred_spectrum_is_that_of_cpd(ax):
    plots.spectrum("-norm(x-y)", [0, 3], centered=True, log=True, ax=ax)
    assert labelled(ax, "positive").get_ydata() == pytest.approx([3])


def test_a_witness_shows_each_point_with_its_coefficient(ax):
    result = ka.check("-norm(x-y)^2.1")
    plots.witness(result, ax=ax)
    found = result.cpd.witness
    drawn = sorted(map(tuple, np.concatenate([c.get_offsets() for c in ax.collections[1:]]).tolist()))
    assert drawn == sorted((float(p[0]), float(c)) for p, c in zip(found.points, found.coefficients, strict=True))


@pytest.mark.parametrize("formula", ["triangle", "direct_matching", "x*y^2"])
def test_every_kind_of_witness_is_drawn(ax, formula):
    assert plots.witness(ka.check(formula), ax=ax).get_title().endswith(("< 0", "≠ 0"))


def test_lifting_keeps_the_features_that_part_the_classes(ax):
    X, y = make_circles(60, factor=0.3, random_state=0)
    plots.lifted("(1+dot(x,y))^2", X, y, ax=ax)
    assert np.allclose(labelled(ax, "1").get_offsets(), X[y == 1] ** 2)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x₀²", "x₁²")
    solid = plots.lifted("dot(x,y)^2", X, y, ax=Figure().add_subplot(projection="3d"))
    assert solid.get_zlabel() == "x₁²"


def test_an_svm_shows_its_margins_support_vectors_and_reject_band(ax):
    plots.decision_regions(ka.SVC("linear", C=100, reject=0.5).fit(PAIR, SIDES), PAIR, SIDES, ax=ax)
    assert np.allclose(np.abs(vertices(ax, "margin")[:, 0]), 1, atol=0.01)
    assert np.abs(vertices(ax, "ambiguous")[:, 0]).max() == pytest.approx(0.5, abs=0.03)
    assert sorted(labelled(ax, "support").get_offsets().tolist()) == [[-1, 0], [1, 0]]


def test_support_vectors_of_a_pipeline_are_shown_in_the_units_of_the_data(ax):
    frame = pd.DataFrame(100 * PAIR[:2], columns=["cost $", "_size"])
    model = make_pipeline(StandardScaler(), ka.SVC("linear")).fit(frame, SIDES[:2])
    plots.decision_regions(model, frame, SIDES[:2], resolution=20, ax=ax)
    assert sorted(labelled(ax, "support").get_offsets().tolist()) == [[-100, 0], [100, 0]]


def test_both_kinds_of_reject_have_their_own_hatching(ax):
    X, y = make_blobs(60, centers=3, random_state=0)
    model = ka.ParzenClassifier(bandwidth=0.6, ambiguity=0.3, false_reject_rate=0.05).fit(X, y)
    plots.decision_regions(model, X, y, resolution=40, ax=ax)
    hatches = {c.get_gid(): c.hatches[0] for c in ax.collections if c.get_gid() in ("ambiguous", "distant")}
    assert len(set(hatches.values())) == 2
    assert len({labelled(ax, str(name)).get_paths()[0].vertices.tobytes() for name in range(3)}) == 3


def test_regions_stay_inside_the_kernels_domain(ax):
    X = np.array([[0, 0.1], [0.2, 0], [1, 0.9], [0.8, 1]])
    plots.decision_regions(ka.SVC("intersection").fit(X, [0, 0, 1, 1]), X, resolution=20, ax=ax)
    assert ax.get_xlim()[0] >= 0


def test_a_grid_has_a_fitted_panel_for_each_setting():
    panels = Figure().subplots(1, 2)
    drawn = plots.decision_grid(LogisticRegression(), PAIR, SIDES, {"C": [0.5, 100]}, ax=panels, resolution=10)
    assert [panel.get_title() for panel in drawn.flat] == ["C = 0.5", "C = 100"]


def test_scores_land_in_the_cells_of_their_settings(ax):
    settings = [{"C": C, "kernel__gamma": gamma, "tol": tol} for C in (10, 1) for gamma in (1, 2, 3) for tol in (0, 1)]
    results = {"params": settings, "mean_test_score": [s["C"] + s["kernel__gamma"] / 10 - s["tol"] for s in settings]}
    plots.parameter_grid(results, "C", "kernel__gamma", ax=ax)
    assert np.allclose(ax.images[0].get_array(), [[1.1, 10.1], [1.2, 10.2], [1.3, 10.3]])
    assert (ax.patches[0].get_xy(), ax.get_ylabel()) == ((0.5, 1.5), "gamma")


def test_one_searched_parameter_gives_a_curve(ax):
    search = GridSearchCV(LogisticRegression(), {"C": [1, 2]}, cv=2).fit(PAIR, SIDES)
    assert plots.parameter_grid(search, ax=ax).lines[0].get_ydata().tolist() == [1, 1]


def test_rejecting_the_doubtful_row_removes_the_error(ax):
    model = ka.SVC("linear").fit(PAIR, SIDES)
    plots.error_reject(model, [[0.1, 0], [-2, 0], [3, 0], [4, 0]], [0, 0, 1, 1], label="SVM", ax=ax)
    assert labelled(ax, "SVM").get_xydata()[:2].tolist() == [[0, 0.25], [0.25, 0]]


def test_each_pivot_is_joined_to_its_nearest_element(ax):
    k = ka.intermediate_matching(pivots=[[0, 0], [5, 5]])
    plots.pivots([[[1, 0], [4, 4], [9, 9]], []], k, ax=ax)
    segments = next(c for c in ax.collections if hasattr(c, "get_segments")).get_segments()
    assert np.array(segments).tolist() == [[[0, 0], [1, 0]], [[5, 5], [4, 4]]]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda ax: plots.radial_profile("dot(x,y)", ax=ax), "not radial"),
        (lambda ax: plots.gram(ka.gaussian(), ax=ax), "needs points"),
        (lambda ax: plots.gram([[np.nan]], ax=ax), "NaN"),
        (lambda ax: plots.gram(np.eye(2), ax=[ax]), "one matplotlib Axes"),
        (lambda ax: plots.spectrum([[0, 1], [2, 0]], ax=ax), "not symmetric"),
        (lambda ax: plots.witness(ka.check("dot(x,y)"), ax=ax), "no witness"),
        (lambda ax: plots.points(np.eye(3), ax=ax), "two columns"),
        (lambda ax: plots.points(PAIR, [0], ax=ax), "one label for each"),
        (lambda ax: plots.lifted("dot(x,y)^2", PAIR, features=[0, 7], ax=ax), "positions"),
        (lambda ax: plots.decision_regions(LinearRegression().fit(PAIR, SIDES), PAIR, ax=ax), "no classifier"),
        (lambda ax: plots.parameter_grid(GridSearchCV(ka.SVC(), {}), ax=ax), "fitted"),
        (lambda ax: plots.pivots([PAIR], ka.gaussian(), ax=ax), "pivots"),
    ],
)
def test_bad_input_is_named(ax, draw, message):
    with pytest.raises(ka.KalgebraError, match=message):
        draw(ax)


def test_numbers_are_short_even_beyond_the_range_of_floats():
    values = [-0.0, 1234.5, 2e-7, Fraction(1, 10**400), sp.Float("-3.14159e500"), 10**400]
    assert list(map(short, values)) == ["0", "1230", "2e−7", "1.00e−400", "−3.14e500", "1.00e400"]
