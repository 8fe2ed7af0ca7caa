import numpy as np
import pytest

import kalgebra as ka
from kalgebra.solvers import potentials


@pytest.mark.parametrize("classes", [2, 4])
def test_groups_of_blocks_match_one_visit_at_a_time(monkeypatch, classes):
    monkeypatch.setattr(potentials, "_BLOCK", 7)
    monkeypatch.setattr(potentials, "_GROUP", 20)
    rng, k = np.random.default_rng(0), ka.gaussian(0.3)
    X, y = rng.normal(size=(53, 2)), rng.integers(classes, size=53)
    targets = 2.0 * y[:, None] - 1 if classes == 2 else np.eye(classes)[y]
    found = potentials.fit_potentials(
        k.evaluator(), X, targets, potentials.correct_mistakes, lambda *_: False, 3, np.random.RandomState(1), id
    )

    gram, c, random, history = k(X), np.zeros(targets.shape), np.random.RandomState(1), []
    for i in np.concatenate([random.permutation(53) for _ in range(3)]):
        f = gram[i] @ c
        rival = np.where(targets[i] > 0, -np.inf, f).argmax()
        if classes == 2:
            c[i] += targets[i] * (targets[i] * f <= 0)
        elif f[y[i]] <= f[rival]:
            c[i, [y[i], rival]] += 1, -1
        history.append(c.copy())
    np.testing.assert_array_equal(found.last, c)
    np.testing.assert_allclose(found.average, np.mean(history, axis=0), atol=1e-12)
