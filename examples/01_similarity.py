# %% [markdown]
# # Kernels as similarities
# A kernel is often pictured as a similarity: large when x is near y, and small when they are far apart.
# The usual kernels depend only on r = ‖x − y‖, so a curve describes each of them.

# %%
import matplotlib.pyplot as plt
import numpy as np

import kalgebra as ka

families = {
    "Gaussian, exp(−γr²)": {f"γ = {gamma}": ka.gaussian(gamma) for gamma in (0.3, 1, 5)},
    "exponential, exp(−γr)": {f"γ = {gamma}": ka.exponential(gamma) for gamma in (0.3, 1, 5)},
    "hyperbolic, 1/(1 + γr)": {f"γ = {gamma}": ka.hyperbolic(1, gamma) for gamma in (0.3, 1, 5)},
    "power, −r^β": {"β = 0.5": ka.power(0.5), "β = 1, angular": ka.angular(), "β = 1.5": ka.power(1.5)},
}
figure, axes = plt.subplots(2, 2, num="profiles", figsize=(8, 5.6), layout="constrained")
for ax, (title, kernels) in zip(axes.flat, families.items(), strict=True):
    ka.plots.radial_profile(kernels, radius=3, ax=ax).set_title(title)
plt.show()

# %% [markdown]
# ## The axioms
# A similarity is nonnegative and symmetric, and nothing resembles x as much as x does: s(x, y) < s(x, x) for y ≠ x.
# With that inequality reversed, not even the Gaussian would be one.

# %%
print(ka.check_similarity(ka.gaussian()))
for kernel in (ka.gaussian(), ka.exponential(), ka.hyperbolic()):
    assert ka.check_similarity(kernel).holds is True
K = ka.gaussian()([0, 1])
assert K[0, 1] < K[0, 0]

# %% [markdown]
# ## A similarity is one thing, and a valid kernel is another
# The conformal kernel exp(x)·exp(y) is positive definite (PD), yet it finds 1 more like 0 than 0 itself.
# exp(−r³) is a similarity, and it is not PD. The angular kernel is negative, so it is no similarity.

# %%
print(ka.check_similarity("exp(x + y)"))
for formula, similarity, verdict in [
    ("exp(-norm(x-y)^2)", True, "pd"),
    ("exp(x + y)", False, "pd"),
    ("exp(-norm(x-y)^3)", True, "neither"),
    ("-norm(x-y)", False, "cpd"),
]:
    found = ka.check_similarity(formula).holds, ka.check(formula).verdict
    print(f"{formula:20} similarity: {found[0]!s:6} verdict: {found[1]}")
    assert found == (similarity, verdict)

# %% [markdown]
# In the Gram matrix of a similarity, the largest entry of each row is on the diagonal.

# %%
points = [-1, -0.5, 0, 0.5, 1]
figure, axes = plt.subplots(1, 2, num="similarities", figsize=(8, 3.6), layout="constrained")
for ax, formula in zip(axes, ["exp(-(x-y)^2)", "exp(x + y)"], strict=True):
    ka.plots.gram(formula, points, labels=points, ax=ax).set_title(formula)
plt.show()
assert np.array_equal(ka.gaussian()(points).argmax(axis=1), range(5))
assert (ka.kernel("exp(x + y)")(points).argmax(axis=1) == 4).all()
