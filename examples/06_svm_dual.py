# %% [markdown]
# # The soft-margin SVM and its dual
# The dual maximises Σαᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ), with 0 ≤ αᵢ ≤ C and Σαᵢyᵢ = 0.
# The decision function is f(x) = Σ αᵢyᵢK(xᵢ, x) + b.

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_moons

import kalgebra as ka

SEED = 0
X, y = make_moons(100, noise=0.25, random_state=SEED)
y = 2 * y - 1
C, kernel = 3, ka.gaussian(gamma=1)
model = ka.SVC(kernel, C=C, tol=1e-8).fit(X, y)

c = np.zeros(len(X))  # cᵢ = αᵢyᵢ
c[model.support_] = model.dual_coef_[0]
alpha, K, b = c * y, kernel(X), model.intercept_[0]
assert alpha.min() >= 0 and alpha.max() <= C and abs(c.sum()) < 1e-9
assert np.allclose(K @ c + b, model.decision_function(X))

# %% [markdown]
# The primal minimises ½‖w‖² + C Σξᵢ, where ξᵢ is how far point i falls short of the margin. The two optima are equal.

# %%
margins = y * (K @ c + b)
primal = c @ K @ c / 2 + C * np.maximum(0, 1 - margins).sum()
dual = alpha.sum() - c @ K @ c / 2
print(f"primal {primal:.5f}, dual {dual:.5f}")
assert np.isclose(primal, dual)

# %% [markdown]
# ## Three kinds of point
# Beyond the margin αᵢ = 0, and inside it αᵢ = C. The *free* support vectors, with 0 < αᵢ < C, lie exactly on it.
# Each of them gives b, and their mean is the steadiest value.

# %%
free = (alpha > 0) & (alpha < C)
assert (margins[alpha == 0] > 1 - 1e-6).all() and (margins[alpha == C] < 1 + 1e-6).all()
assert np.allclose(margins[free], 1)
assert np.isclose(b, np.mean((y - K @ c)[free]))

figure, (left, right) = plt.subplots(1, 2, num="dual", figsize=(10, 4), layout="constrained")
ka.plots.decision_regions(model, X, y, ax=left)
for chosen, marker, label in [(alpha == 0, "o", "α = 0"), (free, "D", "free"), (alpha == C, "x", "α = C")]:
    right.plot(margins[chosen], alpha[chosen], marker, markersize=5, label=label)
right.set(xlabel="yᵢ f(xᵢ)", ylabel="αᵢ")
right.legend()
plt.show()

# %% [markdown]
# ## There may be no free support vector
# With a small C every αᵢ reaches C, and the mean for b is over nothing. The conditions yᵢf(xᵢ) ≤ 1 then leave an
# interval of equally good values, and the solver takes its middle.

# %%
timid = ka.SVC(kernel, C=0.01).fit(X, y)
assert len(timid.support_) == len(X) and np.allclose(np.abs(timid.dual_coef_), 0.01)
gaps = y - K @ (0.01 * y)
low, high = gaps[y == -1].max(), gaps[y == 1].min()
print(f"b may lie in [{low:.3f}, {high:.3f}]; the solver gives {timid.intercept_[0]:.3f}")
assert np.isclose(timid.intercept_[0], (low + high) / 2, atol=1e-6)

# %% [markdown]
# ## CPD is enough
# The constraint Σcᵢ = 0 keeps the dual concave for a CPD kernel, which gives the same machine as its PD centring.
# A kernel that is not CPD is refused.

# %%
angular, centred = (ka.SVC(k, C=C, tol=1e-8).fit(X, y) for k in (ka.angular(), ka.angular().centered()))
assert np.allclose(angular.decision_function(X), centred.decision_function(X), atol=1e-5)

try:
    ka.SVC(ka.power(3)).fit(X, y)
except ka.InvalidKernelError as error:
    print(error)
else:
    raise AssertionError("−‖x − y‖³ is not CPD")
