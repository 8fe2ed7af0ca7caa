# %% [markdown]
# # The curse of dimensionality
# A window averages over the neighbours of a point. In high dimension a point has none.
# ## Every point stands apart
# Draw 10,000 normal points and project them on the first, which lands at 1. In 100 dimensions no other comes near it.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.spatial.distance import cdist

import kalgebra as ka

SEED = 0
random = np.random.default_rng(SEED)

beyond = {}
figure, ax = plt.subplots(num="projections", figsize=(5.6, 3.8), layout="constrained")
for dim, style in [(2, ":"), (10, "--"), (100, "-")]:
    X = random.normal(size=(10000, dim))
    along = X[1:] @ X[0] / (X[0] @ X[0])
    ax.hist(along, np.linspace(-2, 2, 81), histtype="step", linestyle=style, linewidth=1.5, label=f"d = {dim}")
    beyond[dim] = np.sum(along > 0.7)
    print(f"d = {dim:3}: {beyond[dim]} other points project beyond 0.7")
assert beyond[2] > 0 and beyond[100] == 0
ax.axvline(1, color="k", linewidth=1)
ax.set(title="Projections on one point", xlabel="projection; the point itself is at 1", ylabel="points")
ax.legend()
plt.show()

# %% [markdown]
# ## The nearest neighbour is far
# In the unit cube its distance falls only as n^(−1/d). In 100 dimensions the farthest point is not even twice as far.

# %%
sizes, gain = [10, 100, 1000, 10000], {}
figure, ax = plt.subplots(num="nearest", figsize=(5.6, 3.8), layout="constrained")
for dim, style in [(1, "o-"), (2, "s--"), (5, "^-."), (20, "v:"), (100, "D-")]:
    distances = cdist(random.random((100, dim)), random.random((sizes[-1], dim)))
    nearest = [distances[:, :n].min(axis=1).mean() for n in sizes]
    ax.loglog(sizes, nearest, style, label=f"d = {dim}")
    gain[dim], contrast = nearest[0] / nearest[-1], np.median(distances.max(axis=1) / distances.min(axis=1))
    print(f"d = {dim:3}: {gain[dim]:.1f} times nearer with 1,000 times the points; farthest/nearest = {contrast:.1f}")
ax.set(title="Distance to the nearest point", xlabel="points n", ylabel="mean distance")
ax.legend()
plt.show()
assert gain[1] > 300 and gain[20] < 2 and contrast < 2

# %% [markdown]
# ## Every point is at the boundary
# The share of the cube within 0.05 of a face is 1 − 0.9ᵈ.

# %%
dims = np.array([1, 2, 5, 10, 20, 50, 100])
shares = np.array([(np.abs(random.random((5000, dim)) - 0.5).max(axis=1) > 0.45).mean() for dim in dims])
figure, ax = plt.subplots(num="boundary", figsize=(5.6, 3.8), layout="constrained")
ax.semilogx(np.geomspace(1, 100), 1 - 0.9 ** np.geomspace(1, 100), "k", linewidth=1, label="1 − 0.9ᵈ")
ax.plot(dims, shares, "o", label="measured")
ax.set(title="Points within 0.05 of a face", xlabel="dimension d", ylabel="share")
ax.legend()
plt.show()
assert np.allclose(shares, 1 - 0.9**dims, atol=0.03) and shares[-1] > 0.99


# %% [markdown]
# ## Stone's rate
# Over all targets with p bounded derivatives, no estimator's squared error falls faster than n^(−2p/(2p+d)).
# For p = 2, Nadaraya–Watson reaches that rate with h ∝ n^(−1/(4+d)). Here it estimates ‖x‖² at the centre of a cube.


# %%
def squared_error(n, dim):
    X = random.uniform(-1, 1, (n, dim))
    targets = np.square(X).sum(axis=1, keepdims=True) + random.normal(size=(n, 8))  # eight draws of the noise
    model = ka.NadarayaWatson("box", bandwidth=(n / 500) ** (-1 / (4 + dim))).fit(X, targets)
    return np.square(model.predict(np.zeros((1, dim)))).mean()


sizes = np.array([500, 2000, 8000, 32000])
figure, ax = plt.subplots(num="stone", figsize=(5.6, 3.8), layout="constrained")
for dim, marker in [(1, "o"), (4, "s"), (8, "^")]:
    errors = np.array([np.mean([squared_error(n, dim) for _ in range(20)]) for n in sizes])
    (slope, height), stone = np.polyfit(np.log(sizes), np.log(errors), 1), -4 / (4 + dim)
    print(f"d = {dim}: the error falls as n^{slope:.2f}; Stone's rate is n^{stone:.2f}")
    (line,) = ax.loglog(sizes, errors, marker, label=f"d = {dim}: slope {slope:.2f}, theory {stone:.2f}")
    ax.loglog(sizes, np.exp(height) * sizes**slope, color=line.get_color(), linewidth=1)
    assert abs(slope - stone) < 0.12
ax.set(title="Stone's rate", xlabel="points n", ylabel="squared error")
ax.legend()
plt.show()
