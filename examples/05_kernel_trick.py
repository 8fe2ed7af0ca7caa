# %% [markdown]
# # The kernel trick
# No line parts two concentric circles. After a feature map φ, a plane does.

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_circles

import kalgebra as ka

SEED = 0
X, y = make_circles(200, factor=0.4, noise=0.06, random_state=SEED)

kernel = ka.kernel("(1 + dot(x,y))^2", domain="R^2")
phi = ka.feature_map(kernel)
print(phi)
assert phi.dim == 6
assert np.allclose(phi(X) @ phi(X).T, kernel(X))

# %% [markdown]
# A linear SVM on the six features and a kernel SVM on the raw points are one machine. The second never computes φ.

# %%
flat = ka.SVC("linear", C=10).fit(X, y)
explicit = ka.SVC("linear", C=10, tol=1e-8).fit(phi(X), y)
implicit = ka.SVC(kernel, C=10, tol=1e-8).fit(X, y)
print(f"Accuracy: {flat.score(X, y):.0%} with a line, {implicit.score(X, y):.0%} with the kernel")
assert flat.score(X, y) < 0.75
assert implicit.score(X, y) == 1
assert np.allclose(explicit.decision_function(phi(X)), implicit.decision_function(X), atol=1e-5)

figure = plt.figure("lifted", figsize=(10.5, 3.6), layout="constrained")
ka.plots.points(X, y, legend=False, ax=figure.add_subplot(131, title="two circles", aspect="equal"))
space = figure.add_subplot(132, projection="3d", title="three of the six features")
ka.plots.lifted(phi, X, y, features=[3, 5, 4], legend=False, ax=space).view_init(elev=20, azim=-52)
ka.plots.decision_regions(implicit, X, y, legend=False, ax=figure.add_subplot(133, title="the SVM's boundary"))
for ax in figure.axes[::2]:
    ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
figure.get_layout_engine().set(wspace=0.12)
plt.show()

# %% [markdown]
# Back in two dimensions the plane is a conic, and here an ellipse.

# %%
primal = implicit.primal()
print("f(x) =", primal.formula.evalf(3))
xx, xy, yy = primal.weights[3:] * [1, np.sqrt(2), 1]
assert xy**2 - 4 * xx * yy < 0

# %% [markdown]
# ## Why the trick is needed
# Feature maps grow quickly, and the Gaussian's has no end. The kernel still costs one pass over the coordinates.

# %%
large = ka.feature_map(ka.kernel("(1 + dot(x,y))^5", domain="R^784"))
print(f"Degree 5 on images of 28 × 28 pixels has {int(large.dim):,} features.")
assert large.dim > 10**12

gaussian = ka.gaussian(gamma=0.5, domain="R^2")
infinite = ka.feature_map(gaussian)
print(infinite)
for order in (2, 5, 10):
    finite = infinite.truncate(order=order, radius=1.5)
    error = np.abs(finite(X) @ finite(X).T - gaussian(X)).max()
    print(f"order {order:2}: {finite.dim} features, error {error:.1e}, proved bound {finite.error_bound:.1e}")
    assert error <= finite.error_bound
