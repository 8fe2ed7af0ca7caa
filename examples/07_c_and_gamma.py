# %% [markdown]
# # Choosing C and γ
# γ sets how far the influence of a point reaches in exp(−γ‖x − y‖²). C sets the price of an error.
# ## γ alone
# A small γ draws a nearly straight boundary and underfits. A large one draws an island around each point and overfits.

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_moons
from sklearn.model_selection import GridSearchCV

import kalgebra as ka

SEED = 0
X, y = make_moons(200, noise=0.22, random_state=SEED)
X_test, y_test = make_moons(4000, noise=0.22, random_state=SEED + 1000)

figure, axes = plt.subplots(1, 3, num="gamma", figsize=(10, 2.6), layout="constrained")
training, test = [], []
for ax, gamma in zip(axes, (0.01, 1, 300), strict=True):
    model = ka.SVC(ka.gaussian(gamma), C=10).fit(X, y)
    training.append(1 - model.score(X, y))
    test.append(1 - model.score(X_test, y_test))
    ka.plots.decision_regions(model, X, y, margins=False, support=False, legend=False, ax=ax)
    ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
    ax.set_title(f"γ = {gamma}: error {training[-1]:.0%} seen, {test[-1]:.0%} unseen", size="medium")
plt.show()
assert training[2] < 0.01 and training[0] > 0.08
assert test[1] < min(test[0], test[2]) - 0.04

# %% [markdown]
# ## C and γ together
# A larger C narrows the margin and leaves fewer support vectors. It can make up for a small γ, but not for a large one.

# %%
figure, axes = plt.subplots(3, 3, num="c-and-gamma", figsize=(9, 6.6), layout="constrained")
settings = {"kernel__gamma": [0.1, 1, 30], "C": [0.1, 10, 10000]}
ka.plots.decision_grid(ka.SVC(ka.gaussian()), X, y, settings, support=False, ax=axes)
plt.show()

soft, hard = (ka.SVC(ka.gaussian(0.1), C=C).fit(X, y) for C in (0.1, 10000))
assert len(hard.support_) < len(soft.support_) / 2
assert hard.score(X_test, y_test) > soft.score(X_test, y_test) + 0.05

# %% [markdown]
# ## Cross-validation
# The training error always prefers a flexible model. The error on held-out folds does not.

# %%
grid = {"kernel__gamma": np.logspace(-2, 3, 6), "C": np.logspace(-1, 3, 5)}
search = GridSearchCV(ka.SVC(ka.gaussian()), grid, cv=5).fit(X, y)
error = 1 - search.score(X_test, y_test)
print(f"γ = {search.best_params_['kernel__gamma']:g} and C = {search.best_params_['C']:g}: test error {error:.1%}")
assert error < min(test[0], test[2]) - 0.02

figure, ax = plt.subplots(num="cross-validation", figsize=(5.6, 4), layout="constrained")
ka.plots.parameter_grid(search, x="kernel__gamma", y="C", ax=ax)
plt.show()
