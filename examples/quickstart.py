# %% [markdown]
# # Quickstart
# Build a kernel, prove it valid, derive a feature map, refute a bad kernel, and train on handwritten digits.

# %%
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import kalgebra as ka

kernel = ka.gaussian(gamma=0.001) + 0.5 * (1 + ka.linear() / 1000) ** 2
result = ka.check(kernel)
print(result, end="\n\n")
assert result.verdict == "pd"

# %% The feature map of the polynomial kernel of degree 2 in the plane has six coordinates.
phi = ka.feature_map(ka.kernel("(1 + dot(x,y))^2", domain="R^2"))
print(phi, end="\n\n")
assert phi.dim == 6
assert phi.verify()

# %% A power of the distance above 2 is not valid, and three points show it.
refutation = ka.check(ka.kernel("-norm(x-y)^2.1"))
print(refutation, end="\n\n")
assert refutation.verdict == "neither"

# %% Train the SVM on the composite kernel, and a Parzen classifier with its bandwidth by leave-one-out.
X_train, X_test, y_train, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
for model in (ka.SVC(kernel=kernel, C=10), ka.ParzenClassifier()):
    accuracy = model.fit(X_train, y_train).score(X_test, y_test)
    print(f"{type(model).__name__}: {accuracy:.1%} of {len(y_test)} test digits")
    assert accuracy > 0.97
