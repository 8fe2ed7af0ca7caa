# %% [markdown]
# # New kernels from old
# There are three ways to get a PD kernel: write down its feature map, transform a kernel, or combine several.
# ## From a feature map
# Any φ gives the kernel ⟨φ(x), φ(y)⟩. A single feature f gives the conformal kernel f(x)·f(y).

# %%
import matplotlib.pyplot as plt
import numpy as np

import kalgebra as ka

t = np.linspace(-2, 2, 81)
on_circle = ka.linear().compose(["cos(x)", "sin(x)"])
assert np.allclose(on_circle(t), np.cos(t[:, None] - t))
assert np.allclose(ka.conformal("x")(t), ka.linear()(t))
assert np.allclose(ka.conformal("exp(x)")(t), np.exp(t[:, None] + t))
for kernel in (on_circle, ka.conformal("x"), ka.conformal("exp(x)")):
    assert ka.check(kernel).verdict == "pd"

# %% [markdown]
# ## exp and cosh of a kernel
# Both are power series with nonnegative coefficients, and sums, products and limits of PD kernels are PD.
# The series converge everywhere, so K need not stay within [−1, 1]: here it runs from −3 to 3.

# %%
base = 3 * ka.kernel("cos(2*(x-y))")
assert base(t).min() < -1 < 1 < base(t).max()
figure, axes = plt.subplots(2, 3, num="exp-and-cosh", figsize=(10, 6), layout="constrained")
transformed = {"K = 3 cos 2(x − y)": base, "exp K": ka.exp(base), "cosh K": ka.cosh(base)}
for (top, bottom), (title, kernel) in zip(axes.T, transformed.items(), strict=True):
    assert ka.check(kernel).verdict == "pd"
    ka.plots.gram(kernel, t, ax=top).set(title=title, xlabel="y", ylabel="x")
    top.set(xticks=[0, 40, 80], xticklabels=t[::40], yticks=[0, 40, 80], yticklabels=t[::40])
    ka.plots.spectrum(kernel, t[::4], ax=bottom)
plt.show()

# %% [markdown]
# A demonstration follows the proof on a few points. The partial sums of exp are all PD, and they converge.

# %%
demonstration = ka.demonstrate(ka.exp(ka.linear()), points=[[-1], [0.5], [1]])
print(demonstration)
assert demonstration.holds

# %% [markdown]
# ## Sums and products
# A weighted sum and a product compare the same coordinates twice. A direct sum and a tensor product give each kernel
# its own coordinates. The feature maps are joined in a sum, and multiplied pair by pair in a product.

# %%
first, second = ka.kernel("1 + x*y"), ka.kernel("cos(x-y)")
for name, kernel, domain, rank in [
    ("weighted sum", 2 * first + 3 * second, "R", 2 + 2),
    ("product", first * second, "R", 2 * 2),
    ("direct sum", ka.direct_sum(first, second), "R^2", 2 + 2),
    ("tensor product", ka.tensor_product(first, second), "R^2", 2 * 2),
]:
    phi = ka.feature_map(kernel)
    print(f"{name:15} on {kernel.domain!s:4} φ = {list(phi.expr)}")
    assert (ka.check(kernel).verdict, str(kernel.domain), phi.dim) == ("pd", domain, rank)

demonstration = ka.demonstrate(first * second, points=[[-1], [0.5], [2]])
print(demonstration)
assert demonstration.holds

# %% [markdown]
# The weights must not be negative, and other functions than exp and cosh need not work.

# %%
for kernel in (first - 2 * second, ka.kernel("tanh(1 + x*y)")):
    result = ka.check(kernel)
    print(result)
    assert result.verdict == "neither"
