# %% [markdown]
# # Regression, and the danger of flexibility
# Nadaraya–Watson averages the targets under a window. A spline is ridge regression with the kernel |x − y|³ and a free
# line. An RBF network moves a few Gaussians. Each has one setting that controls its complexity.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.interpolate import RBFInterpolator, make_smoothing_spline

import kalgebra as ka

SEED = 0
random = np.random.default_rng(SEED)
X = np.linspace(-3, 3, 80)[:, None]
y = np.sin(2 * X[:, 0]) + 0.3 * random.normal(size=len(X))
grid = np.linspace(-3, 3, 400)[:, None]
truth = np.sin(2 * grid[:, 0])

methods = {
    "Nadaraya–Watson": [ka.NadarayaWatson(bandwidth=h) for h in (1.5, "loo", 0.01)],
    "cubic spline": [ka.KernelRidge("abs(x-y)^3/12", alpha=alpha) for alpha in (100, "loo", 0)],
    "RBF network": [ka.RBFNetworkRegressor(n, early_stopping=False, random_state=SEED) for n in (1, 4, 40)],
}
figure, axes = plt.subplots(3, 3, num="regression", figsize=(10, 6.6), sharex=True, sharey=True, layout="constrained")
for row, (name, models) in zip(axes, methods.items(), strict=True):
    seen, unseen = [], []
    for ax, model, title in zip(row, models, ("too stiff", "about right", "too flexible"), strict=True):
        curve = model.fit(X, y).predict(grid)
        seen.append(np.mean((model.predict(X) - y) ** 2))
        unseen.append(np.mean((curve - truth) ** 2))
        ax.plot(X, y, ".", color="0.6")
        ax.plot(grid, truth, "k:", grid, curve)
        ax.set_title(f"{title}: squared error {unseen[-1]:.3f}", size="medium")
    row[0].set(ylabel=name, ylim=(-2, 2))
    assert seen[0] > seen[1] > seen[2]  # Flexibility always helps on the training points,
    assert unseen[1] < min(unseen[0], unseen[2])  # and only up to a point between them.
plt.show()

# %% [markdown]
# ## A spline needs its polynomial part
# |x − y|³ is not even CPD. Its quadratic form is nonnegative only on coefficients that cancel both constants and lines,
# so a polynomial of degree 1 goes unpenalised. The result is the classical smoothing spline.

# %%
spline = methods["cubic spline"][1]
assert ka.check("abs(x-y)^3").verdict == "neither"
assert spline.polynomial_degree_ == 1
assert np.allclose(spline.predict(grid), make_smoothing_spline(X[:, 0], y, lam=spline.alpha_)(grid[:, 0]), atol=1e-5)

# %% [markdown]
# In the plane, r²·log r plays the same part, and gives the thin-plate spline.

# %%
sites, queries = random.uniform(-1, 1, (2, 40, 2))
heights = np.sin(3 * sites[:, 0]) * sites[:, 1]
plate = ka.KernelRidge("thin_plate", alpha=0).fit(sites, heights)
assert plate.polynomial_degree_ == 1
assert np.allclose(plate.predict(queries), RBFInterpolator(sites, heights)(queries))
