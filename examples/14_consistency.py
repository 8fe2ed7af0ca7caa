# %% [markdown]
# # Parzen's error approaches the Bayes error
# No classifier beats the Bayes rule, which knows the true densities. With a regular window, Parzen's rule approaches
# it on any distribution, provided that h → 0 and n·hᵈ → ∞.
#
# Here the densities are known, so each error is an integral over a grid, with no noise from a test set.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import norm

import kalgebra as ka

SEED = 0
random = np.random.default_rng(SEED)
means, spreads = np.array([[0, 0], [1, 0]]), np.array([1, 0.5])


def draw(n):
    y = np.arange(n) % 2
    return random.normal(means[y], spreads[y, None]), y


side = np.linspace(-4.5, 4.5, 61)
grid = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
mass = np.array([norm.pdf(grid, mean, spread).prod(axis=1) for mean, spread in zip(means, spreads, strict=True)])
mass /= mass.sum()  # P(class, cell)
bayes = mass.min(axis=0).sum()


def error(model):
    return mass[1 - model.predict(grid), np.arange(len(grid))].sum()


# %% [markdown]
# Two rules meet both conditions. A fixed h breaks the first and keeps its bias. An h that shrinks as 1/n breaks the
# second: it acts like the nearest-neighbour rule, which keeps its variance.

# %%
rules = {
    "Gaussian, h ∝ n^(−1/6)": lambda n: ka.ParzenClassifier(bandwidth=0.8 * n ** (-1 / 6)),
    "box, h ∝ n^(−1/6)": lambda n: ka.ParzenClassifier("box", bandwidth=1.6 * n ** (-1 / 6)),
    "Gaussian, h = 2": lambda n: ka.ParzenClassifier(bandwidth=2),
    "Gaussian, h = 1/n": lambda n: ka.ParzenClassifier(bandwidth=1 / n),
}
sizes = {20: 16, 100: 8, 500: 4, 2500: 2, 12500: 1}  # n, and the number of samples to average over
figure, (left, right) = plt.subplots(1, 2, num="consistency", figsize=(10, 4), layout="constrained")
excess = []
for (label, rule), style in zip(rules.items(), ("o-", "s-", "^--", "v--"), strict=True):
    errors = np.array([np.mean([error(rule(n).fit(*draw(n))) for _ in range(times)]) for n, times in sizes.items()])
    left.semilogx(list(sizes), errors, style, label=label)
    excess.append(errors - bayes)
    print(f"{label:24}", *(f"{value:.3f}" for value in errors), f" Bayes {bayes:.3f}")
left.axhline(bayes, color="k", linestyle=":", label="Bayes error")
left.set(xlabel="training points n", ylabel="error")
left.legend(fontsize="small", ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.16), frameon=False)

X, y = draw(12500)
model = ka.ParzenClassifier(bandwidth=0.8 * len(X) ** (-1 / 6)).fit(X, y)
view = [(-2, 3), (-2, 2)]
ka.plots.decision_regions(model, X[:300], y[:300], limits=view, resolution=120, rejects=False, legend=False, ax=right)
right.contour(side, side, np.log(mass[1] / mass[0]).reshape(61, 61), [0], colors="k", linestyles=":", linewidths=2.5)
right.set_title("n = 12,500; the Bayes boundary is dotted")
plt.show()

for consistent in excess[:2]:
    assert consistent[0] > consistent[2] > consistent[4] >= 0 and consistent[4] < 0.003
for inconsistent in excess[2:]:
    assert inconsistent[4] > 0.02
