# %% [markdown]
# # Two spirals, at several scales
# The Gaussian kernel has a length, 1/√γ, built into it. The angular kernel −‖x − y‖ has none.
# These spirals shrink to a third at each half turn, so they look alike under any magnification.

# %%
import matplotlib.pyplot as plt
import numpy as np

import kalgebra as ka

SEED = 0
random = np.random.default_rng(SEED)


def spirals(n):
    angle, y = np.linspace(0, 6 * np.pi, n), np.arange(n) % 2
    z = (2 * y - 1) * np.exp(1j * angle) * 3 ** (-angle / np.pi + 0.1 * random.normal(size=n))
    return np.column_stack([z.real, z.imag]), y


X, y = spirals(240)
X_test, y_test = spirals(3000)

# %% [markdown]
# ## No single γ suits every scale
# A wide Gaussian blurs the centre. A narrow one resolves it, and leaves mere specks around the outer points.

# %%
C = 1e4
kernels = {"Gaussian, γ = 10": ka.gaussian(10), "Gaussian, γ = 10⁴": ka.gaussian(1e4), "angular": ka.angular()}
figure, axes = plt.subplots(3, 3, num="spirals", figsize=(7.4, 7.6), layout="constrained")
for column, (name, kernel) in zip(axes.T, kernels.items(), strict=True):
    model = ka.SVC(kernel, C=C).fit(X, y)
    for ax, zoom in zip(column, (1, 9, 81), strict=True):
        view = np.array([[-1.15, 1.15]] * 2) / zoom
        ka.plots.decision_regions(model, X, y, limits=view, margins=False, support=False, legend=False, ax=ax)
        ax.set(xticks=[], yticks=[], xlabel="", ylabel=f"magnified × {zoom}" if ax in axes[:, 0] else "")
    column[0].set_title(f"{name}\n{model.score(X_test, y_test):.0%} right")
plt.show()


# %% [markdown]
# The hyperbolic kernel 1/(1 + r) does as well as the angular one: near r = 0 it is 1 − r, and it has a long tail.


# %%
def accuracy(kernel, C=C, scale=1):
    return ka.SVC(kernel, C=C).fit(scale * X, y).score(scale * X_test, y_test)


gaussian = max(accuracy(ka.gaussian(gamma)) for gamma in np.logspace(0, 6, 13))
angular, hyperbolic = accuracy(ka.angular()), accuracy(ka.hyperbolic())
print(f"best of 13 Gaussians {gaussian:.1%}, angular {angular:.1%}, hyperbolic {hyperbolic:.1%}")
assert min(angular, hyperbolic) > max(0.98, gaussian)

# %% [markdown]
# ## Changing the units
# Multiplying the data by s multiplies the angular kernel by s. The machine stays the same if C becomes C/s.
# With C fixed it does not: small data make the margin soft. Only the hard margin, C = ∞, needs no correction.
# The Gaussian needs γ/s², which `gamma="scale"` supplies. That mends the units, but not the spirals' many scales.

# %%
scales = np.logspace(-4, 4, 9)
curves = {
    "angular, C/s": [accuracy(ka.angular(), C / s, s) for s in scales],
    "angular, C fixed": [accuracy(ka.angular(), C, s) for s in scales],
    "Gaussian, γ and C fixed": [accuracy(ka.gaussian(300), C, s) for s in scales],
}
figure, ax = plt.subplots(num="units", figsize=(5.6, 3.8), layout="constrained")
for (label, curve), style in zip(curves.items(), ("o-", "x--", "s:"), strict=True):
    ax.semilogx(scales, curve, style, label=label)
ax.set(xlabel="scale s of the data", ylabel="test accuracy")
ax.legend()
plt.show()
assert np.ptp(curves["angular, C/s"]) < 0.002
assert np.ptp(curves["angular, C fixed"]) > 0.15
assert np.ptp(curves["Gaussian, γ and C fixed"]) > 0.2

for penalty in (1, np.inf):
    small, large = (
        ka.SVC(ka.angular(), C=penalty / s, tol=1e-8).fit(s * X, y).decision_function(s * X_test) for s in (1, 1000)
    )
    assert np.allclose(small, large, atol=1e-4)
