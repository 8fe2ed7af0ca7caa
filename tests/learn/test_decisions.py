import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kalgebra as ka

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(0, 2, 600)
POINTS = np.round(RANDOM.normal(size=(600, 1)) + 2 * LABELS[:, None], 1)


@pytest.mark.parametrize(("reject", "score"), [("ambiguity", "margin"), ("distance", "log_density")])
def test_each_point_of_the_curve_is_what_its_threshold_gives(reject, score):
    model = ka.ParzenClassifier(bandwidth=0.5).fit(POINTS[:300], LABELS[:300])
    decisions = model.decide(POINTS[300:])
    curve = ka.error_reject_curve(model, POINTS[300:], LABELS[300:], reject)
    assert curve.reject_rate[0] == 0
    for rejected, error, threshold in zip(*curve, strict=True):
        kept = decisions[score] >= threshold
        assert rejected == pytest.approx(1 - kept.mean())
        assert error == pytest.approx((decisions.label != LABELS[300:])[kept].mean())


@pytest.mark.parametrize(
    "model", [ka.SignedVote(), LogisticRegression(), make_pipeline(StandardScaler(), ka.ParzenClassifier())], ids=type
)
def test_rejecting_ambiguous_rows_lowers_the_error(model):
    curve = ka.error_reject_curve(model.fit(POINTS[:300], LABELS[:300]), POINTS[300:], LABELS[300:])
    assert np.interp(0.5, curve.reject_rate, curve.error_rate) < 0.7 * curve.error_rate[0]


def test_a_model_without_a_density_cannot_reject_by_distance():
    with pytest.raises(ka.ParameterError, match="log density"):
        ka.error_reject_curve(LogisticRegression().fit(POINTS, LABELS), POINTS, LABELS, "distance")
