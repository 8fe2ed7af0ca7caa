# %% [markdown]
# # Zones of influence, and the signed vote
# A point x takes the class of the examples within a radius b of it. There are four outcomes: one zone holds x, several
# zones of one class do, zones of different classes do (an ambiguity reject), or none does (a distance reject).

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_moons

import kalgebra as ka

SEED = 0

examples, classes, queries = (
    np.array([[0, 0], [1, 0], [2.5, 0]]),
    [0, 0, 1],
    [[-0.5, 0], [0.5, 0], [1.75, 0], [1.75, 1]],
)
zones = ka.InfluenceZones(radius=1).fit(examples, classes)
decisions = zones.decide(queries)
assert decisions.case.tolist() == ["single", "unanimous", "ambiguous", "distant"]

figure, ax = plt.subplots(num="four-outcomes", figsize=(6.4, 4.2), layout="constrained")
ka.plots.decision_regions(zones, examples, classes, limits=[(-1.3, 3.8), (-1.3, 1.6)], ax=ax)
for example in examples:
    ax.add_patch(plt.Circle(example, 1, fill=False, linewidth=0.8))
for query, case in zip(queries, decisions.case, strict=True):
    ax.plot(*query, "k*")
    ax.annotate(case, query, (0, 9), textcoords="offset points", ha="center", size="small", backgroundcolor="white")
plt.show()

# %% [markdown]
# The zones that hold x are those at a distance *less* than b. The opposite test selects those that do not.

# %%
distances = np.linalg.norm(examples - np.array(queries)[:, None], axis=2)
assert (distances < 1).sum(axis=1).tolist() == decisions.count.tolist() == [1, 2, 2, 0]
assert (distances > 1).sum(axis=1).tolist() == [2, 1, 1, 3]

# %% [markdown]
# ## Small and large zones
# Small zones leave most points distant, and large ones make most ambiguous. Even the best radius rejects many.

# %%
X, y = make_moons(120, noise=0.2, random_state=SEED)
X_test, y_test = make_moons(3000, noise=0.2, random_state=SEED + 1000)
figure, axes = plt.subplots(1, 3, num="zones", figsize=(11, 3.6), layout="constrained")
outcomes = []
for ax, radius in zip(axes, (0.07, "loo", 0.6), strict=True):
    zones = ka.InfluenceZones(radius).fit(X, y)
    outcomes.append(zones.decide(X_test).outcome)
    ka.plots.decision_regions(zones, X, y, legend=radius == "loo", ax=ax).set(
        xticks=[], yticks=[], xlabel="", ylabel=""
    )
    ax.set_title(f"b = {zones.radius_:.2f}: {np.mean(outcomes[-1] != 'accepted'):.0%} rejected")
plt.show()
assert np.mean(outcomes[0] == "distant") > 0.5
assert np.mean(outcomes[2] == "ambiguous") > 0.5
assert 0.05 < np.mean(outcomes[1] != "accepted") < 0.4

# %% [markdown]
# ## Add the influences up
# Let each example vote for its class, more weakly from afar: f(x) = Σ yᵢ exp(−‖x − xᵢ‖²/b), where b is now a squared
# length. The sign of f decides, and a band |f(x)| ≤ r rejects.

# %%
b = 0.1
vote = ka.SignedVote(ka.gaussian(gamma=1 / b)).fit(X, y)
by_hand = np.exp(-np.square(X_test[:, None] - X).sum(axis=2) / b) @ (2 * y - 1)
assert np.allclose(vote.decision_function(X_test), by_hand)
assert vote.score(X_test, y_test) > 0.92

banded = ka.SignedVote(ka.gaussian(gamma=1 / b), reject=1).fit(X, y)
parzen = ka.ParzenClassifier(bandwidth=np.sqrt(b / 2), ambiguity=0.4, false_reject_rate=0.02).fit(X, y)
figure, axes = plt.subplots(1, 3, num="rejects", figsize=(11, 4), layout="constrained")
models = {"the sign of f": vote, "one band, |f| ≤ 1": banded, "two kinds of reject": parzen}
for ax, (title, model) in zip(axes, models.items(), strict=True):
    ka.plots.decision_regions(model, X, y, limits=[(-2, 3), (-1.6, 2.1)], ax=ax)
    ax.set(title=title, xticks=[], yticks=[], xlabel="", ylabel="")
plt.show()

# %% [markdown]
# f is small where the classes cancel, and also far from all the data. One band cannot tell these apart.
# The Parzen classifier can, because it looks at the sum of the votes as well as at their difference.

# %%
segment = np.linspace([0, 1], [0, 0.3], 200)  # from one moon to the other
between, far = segment[np.abs(vote.decision_function(segment)).argmin()], [4, 4]
assert banded.decide([between, far]).outcome.tolist() == ["ambiguous", "ambiguous"]
assert parzen.decide([between, far]).outcome.tolist() == ["ambiguous", "distant"]
