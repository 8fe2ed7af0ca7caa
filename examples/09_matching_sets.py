# %% [markdown]
# # Kernels on sets of descriptors
# An image gives a set of local descriptors, of no fixed size. `sift_matching.py` does this on real images.
# ## Direct matching is not valid
# It pairs each element with its best match in the other set. With the linear kernel, {2} and {1, 2} refute it.

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import cross_validate

import kalgebra as ka

SEED = 0
random = np.random.default_rng(SEED)

K = ka.direct_matching(ka.linear())([[[2]], [[1], [2]]])
print(K)
assert np.isclose(np.linalg.det(K), -1)

# %% [markdown]
# Random sets show the fault in the plane, and hide it in the 128 dimensions of SIFT.

# %%
direct = ka.direct_matching(ka.linear())
caught = {}
for dim in (2, 128):
    trials = [[random.normal(size=(random.integers(1, 6), dim)) for _ in range(20)] for _ in range(20)]
    caught[dim] = sum(not ka.check_gram(direct(sets)).is_pd for sets in trials)
    print(f"{caught[dim]} of 20 random Gram matrices are not PD in {dim} dimensions")
assert caught[2] >= 18 and caught[128] == 0
assert ka.check(ka.direct_matching(ka.linear(domain="R^128"))).verdict == "neither"

# %% [markdown]
# ## Intermediate matching is
# Fix some pivots. Each set sends to each pivot its nearest element, and the kernel adds up K on these pairs.
# That choice depends on one set alone, so each term is a PD kernel composed with a map.

# %%
pivots = np.array([[-1.5, -0.8], [1.5, -0.8], [0, 1.2]])
pair = [random.uniform(-2, 2, (size, 2)) for size in (7, 10)]
base = ka.gaussian(gamma=0.5)
kernel = ka.intermediate_matching(base, pivots)
assert ka.check(kernel).verdict == "pd"

nearest = [one[np.linalg.norm(one - pivots[:, None], axis=2).argmin(axis=1)] for one in pair]
assert np.isclose(kernel(pair)[0, 1], base(*nearest).trace())

figure, ax = plt.subplots(num="pivots", figsize=(5.6, 4.6), layout="constrained")
ka.plots.pivots(pair, kernel, ax=ax).set_title(f"K(set 0, set 1) = {kernel(pair)[0, 1]:.2f}")
plt.show()

# %% [markdown]
# ## Three details
# Two elements may be equally near a pivot. Taking the first in the list would let the order of a set change its value.
# A blank image has no descriptors, and its empty set gives 0.

# %%
at_zero = ka.intermediate_matching(base, [[0]])
K = at_zero([[[-1], [1]], [[1], [-1]], [[1]], np.empty((0, 1))])
assert np.array_equal(K[0], K[1])
assert not K[3].any()

# %% [markdown]
# Pivots found by clustering are part of the model, so they must not see the test fold. Given a count, `fit` runs
# k-means on its own training sets, and each fold gets its own pivots.

# %%
labels = np.arange(90) % 2
sets = [random.normal(size=(random.integers(8, 20), 2)) * ([2, 0.6] if label else [0.6, 2]) for label in labels]
unfitted = ka.intermediate_matching(base, pivots=6)
folds = cross_validate(ka.SVC(unfitted), sets, labels, cv=3, return_estimator=True, return_indices=True)
print(f"Cross-validated accuracy: {folds['test_score'].mean():.0%}")
assert folds["test_score"].mean() > 0.9
for model, rows in zip(folds["estimator"], folds["indices"]["train"], strict=True):
    assert model.kernel_ == unfitted.resolve([sets[i] for i in rows])
    assert model.kernel_ != unfitted.resolve(sets)
