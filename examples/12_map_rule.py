# %% [markdown]
# # The MAP rule on three classes, with two rejects
# Estimate each class's density p(x | c) by Parzen windows, and choose the class with the largest P(c)·p(x | c).
# Reject x as distant if p(x) is low, and as ambiguous if the two best posteriors are close.

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_blobs

import kalgebra as ka

SEED = 0
centres = [[0, 0], [3, 0], [1.5, 2.8]]
X, y = make_blobs([150, 100, 50], centers=centres, random_state=SEED)
X_test, y_test = make_blobs([1500, 1000, 500], centers=centres, random_state=SEED + 1000)
model = ka.ParzenClassifier(ambiguity=0.3, false_reject_rate=0.02).fit(X, y)

figure, axes = plt.subplots(1, 3, num="map-rule", figsize=(11, 4.2), layout="constrained")
view = [(-4, 7), (-4, 7)]
ka.plots.decision_regions(model, X, y, limits=view, rejects=False, ax=axes[0]).set_title("the MAP rule")
ka.plots.decision_regions(model, X, y, limits=view, ax=axes[1]).set_title("with rejects")
ka.plots.error_reject(model, X_test, y_test, ax=axes[2]).set(title="rejecting by ambiguity", box_aspect=1)
plt.show()

decisions = model.decide(X_test)
wrong = decisions.label != y_test
print(f"Error {wrong.mean():.1%}, and {wrong[decisions.accepted].mean():.1%} on the rows accepted")
assert wrong[decisions.accepted].mean() < 0.85 * wrong.mean()

# %% [markdown]
# ## Count the priors once
# A *sum* of windows over a class already grows with the size of the class. Multiplying it by the prior counts that
# twice. Put nine points of one class and one of another at the same place: the posterior there must be 0.9.

# %%
sums, priors = np.array([9, 1]), np.array([0.9, 0.1])
twice = priors * sums / (priors @ sums)
once = ka.ParzenClassifier(bandwidth=1).fit(np.zeros((10, 1)), [0] * 9 + [1]).predict_proba([[0]])[0]
print(f"counted twice {twice[0]:.3f}, counted once {once[0]:.3f}")
assert round(twice[0], 3) == 0.988 and np.isclose(once[0], 0.9)

# %% [markdown]
# ## Normalise the density
# The bare sum of exp(−‖x − xᵢ‖²/b) integrates to n·(πb)^(d/2), so a threshold on it changes its meaning with n and b.

# %%
b = 2 * model.bandwidth_**2
bare = ka.gaussian(1 / b).matvec(X_test, X, np.ones(len(X)))
assert np.allclose(bare / (len(X) * np.pi * b), np.exp(decisions.log_density))

# %% [markdown]
# ## Test the distance first
# Far from the data, the least remote class gets a posterior near 1. A rule that looks at the posteriors first accepts.

# %%
far = model.decide([[40, 0]])
print(f"At (40, 0): posterior {far.posterior[0]:.3f}, log density {far.log_density[0]:.0f}, {far.outcome[0]}")
assert far.margin[0] > model.ambiguity and far.outcome[0] == "distant"

# %% [markdown]
# ## Set the distance threshold leave-one-out
# To reject 2% of ordinary rows, it is tempting to take the 2% quantile of the density at the training points.
# But each of them sits under its own window, which a new row does not. In more dimensions that window is nearly all.

# %%
random = np.random.default_rng(SEED)
for dim in (5, 10, 20):
    seen, unseen = random.normal(size=(2, 1000, dim))
    model = ka.ParzenClassifier(bandwidth=0.5, false_reject_rate=0.02).fit(seen, seen[:, 0] > 0)
    naive = np.mean(model.score_samples(unseen) < np.quantile(model.score_samples(seen), 0.02))
    calibrated = np.mean(model.decide(unseen).outcome == "distant")
    print(f"d = {dim:2}: own densities reject {naive:.0%} of new rows, leave-one-out {calibrated:.1%}")
    assert naive > 0.1 and calibrated < 0.05
