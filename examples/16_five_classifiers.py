# %% [markdown]
# # Five classifiers, side by side
# Each computes a sum of simple functions, Σ cⱼ gⱼ(x). They differ in what they learn.
#
# | method | the gⱼ | the cⱼ | the optimisation |
# |---|---|---|---|
# | Parzen | a window on every point | the labels | none |
# | potentials | a kernel on each point once misclassified | counts of mistakes | the perceptron's |
# | SVM | a kernel on each support vector | from the dual | convex |
# | RBF network | a few Gaussians, moved and resized | learnt with them | not convex |
# | multilayer perceptron | a few sigmoids, turned and shifted | learnt with them | not convex |

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_moons
from sklearn.neural_network import MLPClassifier

import kalgebra as ka

SEED = 0
X, y = make_moons(200, noise=0.15, random_state=SEED)
X_test, y_test = make_moons(4000, noise=0.15, random_state=SEED + 1000)

kernel = ka.gaussian(gamma=3)
parzen = ka.ParzenClassifier().fit(X, y)
potentials = ka.PotentialClassifier(kernel, max_iter=20000).fit(X, y)
svm = ka.SVC(kernel, C=10).fit(X, y)
network = ka.RBFNetworkClassifier(n_centers=6, random_state=SEED).fit(X, y)
perceptron = MLPClassifier([10], "tanh", solver="lbfgs", alpha=0.03, max_iter=5000, random_state=SEED).fit(X, y)
line = ka.SVC("linear").fit(X, y)

models = {
    "Parzen": (parzen, len(X)),
    "potentials": (potentials, len(potentials.support_)),
    "SVM": (svm, len(svm.support_)),
    "RBF network": (network, len(network.centers_)),
    "multilayer perceptron": (perceptron, perceptron.coefs_[0].shape[1]),
    "a line, for comparison": (line, 1),
}
figure, axes = plt.subplots(2, 3, num="five-classifiers", figsize=(10, 5), layout="constrained")
errors = {}
for ax, (name, (model, terms)) in zip(axes.flat, models.items(), strict=True):
    errors[model] = 1 - model.score(X_test, y_test)
    ka.plots.decision_regions(model, X, y, margins=False, support=False, rejects=False, legend=False, ax=ax)
    ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
    ax.set_title(f"{name}\nerror {errors[model]:.1%}, terms: {terms}", size="medium")
plt.show()

# %% [markdown]
# All five bend the boundary, and make less than half of the line's errors. What separates them is size: the more a
# method optimises, the fewer terms it needs.

# %%
assert max(errors[model] for model in (parzen, potentials, svm, network, perceptron)) < errors[line] / 2
assert len(network.centers_) < len(svm.support_) < len(X) / 3

# %% [markdown]
# The method of potentials adds yᵢ to cᵢ at each mistake, so its coefficients are whole numbers.
# It stops when no mistake is left, however near the boundary passes to a point.

# %%
assert potentials.converged_ and potentials.score(X, y) == 1
assert np.array_equal(potentials.dual_coef_, potentials.dual_coef_.round())
