# %% [markdown]
# # Choosing the bandwidth
# The aim is a low error on new points. That error can be estimated on a test set, or by resampling, or it can be
# bounded. The training error is of no use: it falls to 0 with the bandwidth.

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_moons

import kalgebra as ka

SEED = 0
X, y = make_moons(600, noise=0.3, random_state=SEED)
X_new, y_new = make_moons(5000, noise=0.3, random_state=SEED + 1000)

bandwidths = np.geomspace(0.003, 3, 25)
models = [ka.ParzenClassifier(bandwidth=h).fit(X, y) for h in bandwidths]
training = np.array([1 - model.score(X, y) for model in models])
new = np.array([1 - model.score(X_new, y_new) for model in models])
assert training[0] < 0.01
assert min(new[0], new[-1]) > new.min() + 0.015

# %% [markdown]
# Each rule sees only the 600 training rows, and each lands in the valley of the error on new ones.

# %%
rules = {"holdout": "a test set", "kfold": "5 folds", "loo": "leave-one-out", "bound": "an error bound"}
figure, ax = plt.subplots(num="bandwidth", figsize=(6.4, 4.2), layout="constrained")
ax.semilogx(bandwidths, training, "--", color="0.4", label="training error")
ax.semilogx(bandwidths, new, "k", label="error on new points")
for (rule, label), marker in zip(rules.items(), "os^D", strict=True):
    model = ka.ParzenClassifier(bandwidth=rule).fit(X, y)
    error = 1 - model.score(X_new, y_new)
    print(f"{label:15} h = {model.bandwidth_:.3f}, error {error:.1%}; the best h gives {new.min():.1%}")
    ax.plot(model.bandwidth_, error, marker, markersize=10, fillstyle="none", markeredgewidth=2, label=label)
    assert error < new.min() + (0.04 if rule == "bound" else 0.02)
ax.set(xlabel="bandwidth h", ylabel="error")
ax.legend()
plt.show()

# %% [markdown]
# The bound holds with probability 95%, for the classifier built on half of the rows. It is safe, and far from tight.

# %%
bound = ka.ParzenClassifier(bandwidth="bound").fit(X, y).bandwidth_search_.error_bound
print(f"The error is at most {bound:.0%}.")
assert bound > new.min() + 0.05

# %% [markdown]
# A bandwidth is a length, so it follows the units of the data.

# %%
metres, millimetres = (ka.ParzenClassifier().fit(scale * X, y).bandwidth_ for scale in (1, 1000))
assert np.isclose(millimetres, 1000 * metres, rtol=0.01)
