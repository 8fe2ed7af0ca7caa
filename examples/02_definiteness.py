# %% [markdown]
# # Positive definite, and conditionally so
# A kernel is positive definite (PD) when cᵀKc ≥ 0 for every Gram matrix K and all coefficients c.
# It is conditionally positive definite (CPD) when that holds for the coefficients that sum to 0.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy

import kalgebra as ka

SEED = 0
X = np.sort(np.random.default_rng(SEED).uniform(-2, 2, (12, 1)), axis=0)

examples = {"exp(-norm(x-y))": "pd", "-norm(x-y)": "cpd", "-norm(x-y)^3": "indefinite"}
figure, axes = plt.subplots(3, 3, num="spectra", figsize=(10, 8), layout="constrained")
for column, (formula, verdict) in zip(axes.T, examples.items(), strict=True):
    K = ka.kernel(formula)(X)
    assert ka.check_gram(K).verdict == verdict
    ka.plots.gram(K, ax=column[0]).set_title(f"{formula}: {verdict}")
    ka.plots.spectrum(K, ax=column[1])
    ka.plots.spectrum(K, centered=True, ax=column[2])
plt.show()

# %% [markdown]
# ## The inequality is not strict
# Asking for cᵀKc > 0 would exclude the linear kernel, which is an inner product itself. It fails on the points 1 and 2,
# and on 1, 2 and 3 with coefficients that sum to 0.

# %%
for points, c in [([1, 2], np.array([2, -1])), ([1, 2, 3], np.array([1, -2, 1]))]:
    assert c @ ka.linear()(points) @ c == 0
assert ka.check(ka.linear()).verdict == "pd"

# %% [markdown]
# ## Mercer's condition needs a continuous kernel
# For a continuous K, being PD is the same as ∬ K(x, y) f(x) f(y) dx dy ≥ 0 for every f.

# %%
for formula, valid in [("1 + x*y", True), ("1 - x*y", False)]:
    kernel = ka.kernel(formula, "[-1,1]")
    evidence = ka.check_mercer(kernel, nodes=100)
    print(evidence)
    assert evidence.consistent == (ka.check(kernel).verdict == "pd") == valid

# %% [markdown]
# An integral does not see a single point. The next kernel is 1 everywhere, except that K(0, 0) = −1.
# Its integral is (∫f)² ≥ 0, but K(0, 0) cannot be ‖φ(0)‖².

# %%
spoilt = ka.kernel("1 - 2*(1 - sign(abs(x)))*(1 - sign(abs(y)))", "[-1,1]")
assert spoilt([0, 1]).tolist() == [[-1, 1], [1, 1]]
assert ka.check_mercer(spoilt, nodes=100).consistent
assert ka.check(spoilt).verdict == "neither"

# %% [markdown]
# ## The power kernel −‖x − y‖^β is CPD for 0 < β ≤ 2
# The end β = 2 is included. Just past it, three points refute the kernel.

# %%
valid = ka.valid_range(ka.power(beta=None), "beta", "cpd")
print(valid)
assert valid.proved == sympy.Interval.Lopen(0, 2)

result = ka.check(ka.power(2.1))
print(ka.demonstrate(result))
assert result.verdict == "neither"
c = np.array([1, -2, 1])
assert np.isclose(c @ ka.power(2.1)([0, 1, 2]) @ c, 8 - 2 * 2**2.1)

figure, ax = plt.subplots(num="witness", figsize=(5.6, 3.4), layout="constrained")
ka.plots.witness(result, ax=ax)
plt.show()

# %% [markdown]
# ## A CPD kernel is a bilinear form
# K(x, y) = φ(x)ᵀQφ(y), where Q has one negative entry, so it is no inner product. Centring turns K into a PD kernel.

# %%
phi = ka.cpd_features(ka.kernel("-(x-y)^2"))
print(phi)
Q = np.array(phi.Q, dtype=float)
assert np.allclose(phi(X) @ Q @ phi(X).T, -((X - X.T) ** 2))
assert (np.diag(Q) < 0).sum() == 1
assert ka.check(ka.angular().centered()).verdict == "pd"
