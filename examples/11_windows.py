# %% [markdown]
# # Windows, and the Parzen density
# A window G(r) says how much an example counts at the distance r. It may be all-or-nothing, smooth, or even signed.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import norm

import kalgebra as ka

SEED = 0

nonnegative = {
    "box": ka.box(),
    "triangle": ka.triangle(),
    "Epanechnikov": ka.epanechnikov(),
    "Gaussian": ka.gaussian(),
    "hyperbolic": ka.hyperbolic(),
}
signed = {"Mexican hat": ka.mexican_hat(), "sinc": ka.kernel("sinc(4*abs(x-y))")}
figure, (left, right) = plt.subplots(1, 2, num="windows", figsize=(10, 3.6), layout="constrained")
ka.plots.radial_profile(nonnegative, radius=2, ax=left).set(title="nonnegative windows", ylabel="G(r)")
ka.plots.radial_profile(signed, radius=5, ax=right).set(title="signed windows", ylabel="G(r)")
plt.show()

# %% [markdown]
# ## Regular is not the same as PD
# A regular window is nonnegative, stays above some k > 0 on a ball around 0, and has an integrable envelope.
# Parzen's rule needs that, where the SVM needs a (conditionally) PD kernel. All four combinations occur on the line.

# %%
for name, window, regular, pd in [
    ("Gaussian", ka.gaussian(), True, True),
    ("box", ka.box(), True, False),
    ("hyperbolic", ka.hyperbolic(), False, True),
    ("Mexican hat", ka.mexican_hat(), False, True),
    ("signed box", ka.kernel("2*step(1 - abs(x-y)) - step(2 - abs(x-y))"), False, False),
]:
    found = ka.check_window(window, dim=1).holds, ka.check(window.restricted("R")).pd.status
    print(f"{name:12} regular: {found[0]!s:6} PD: {found[1]}")
    assert found == (regular, "proved" if pd else "refuted")

# %% [markdown]
# ## The density
# p(x) = Σ G((x − xᵢ)/h) / (n·hᵈ), with G scaled to integrate to 1. The width h matters much more than the shape.

# %%
random = np.random.default_rng(SEED)
X = np.where(random.random((500, 1)) < 0.4, random.normal(-2, 0.6, (500, 1)), random.normal(1.5, 1, (500, 1)))
t = np.linspace(-14, 14, 5601)
truth = 0.4 * norm.pdf(t, -2, 0.6) + 0.6 * norm.pdf(t, 1.5, 1)

figure, axes = plt.subplots(2, 3, num="densities", figsize=(10, 5), sharex=True, sharey=True, layout="constrained")
settings = [("gaussian", h) for h in (0.02, "loo", 2)] + [(w, "loo") for w in ("box", "triangle", "epanechnikov")]
errors = {}
for ax, (window, bandwidth) in zip(axes.flat, settings, strict=True):
    model = ka.ParzenDensity(window, bandwidth).fit(X)
    density = np.exp(model.score_samples(t[:, None]))
    assert np.isclose(np.trapezoid(density, t), 1, atol=0.01)
    errors[window, bandwidth] = np.trapezoid(np.abs(density - truth), t)
    ax.fill_between(t, truth, color="0.85", label="truth")
    ax.plot(t, density, linewidth=1.2, label="estimate")
    ax.set(xlim=(-5, 5), title=f"{window}, h = {model.bandwidth_:.2f}: L¹ error {errors[window, bandwidth]:.2f}")
    ax.title.set_size("medium")
axes[0, 2].legend()
plt.show()
chosen = [error for (_, bandwidth), error in errors.items() if bandwidth == "loo"]
assert max(chosen) < min(errors["gaussian", 0.02], errors["gaussian", 2])

# %% [markdown]
# ## A length, or its square?
# The b of ‖x − xᵢ‖/b is a length. The b of exp(−‖x − xᵢ‖²/b) is a squared length, 2h². `bandwidth` is always a length.

# %%
h = 0.3
parzen = np.exp(ka.ParzenDensity(bandwidth=h).fit(X).score_samples(t[:, None]))
for b, same in [(2 * h**2, True), (h, False)]:
    by_hand = np.exp(-np.square(t - X) / b).mean(axis=0) / np.sqrt(np.pi * b)
    assert np.allclose(by_hand, parzen) == same
