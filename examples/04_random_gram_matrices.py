# %% [markdown]
# # Random Gram matrices are no proof
# The usual test of a kernel draws random points and looks for a negative eigenvalue. It errs in both directions.
# ## It blames valid kernels
# Rounding scatters the zero eigenvalues of the linear kernel on both sides of 0, so the test needs a tolerance.

# %%
import matplotlib.pyplot as plt
import numpy as np

import kalgebra as ka

SEED = 0
random = np.random.default_rng(SEED)

K = ka.linear()(random.normal(size=(50, 2)))
print(f"The least eigenvalue of a linear Gram matrix is {np.linalg.eigvalsh(K)[0]:.1e}.")
assert np.linalg.eigvalsh(K)[0] < 0
assert ka.check_gram(K).verdict == "pd"


# %% [markdown]
# ## It passes invalid kernels
# None of these three is PD. Whether random points show it depends on their dimension and their spread.


# %%
def caught(kernel, dim, spread=1.0, trials=100):
    """The share of random Gram matrices, of 20 points each, with an eigenvalue negative beyond rounding."""
    samples = spread * random.normal(size=(trials, 20, dim))
    return np.mean([not ka.check_gram(kernel(X)).is_pd for X in samples])


suspects = ["exp(-norm(x-y)^2.5)", "max(0, 1 - norm(x-y)^2)", "tanh(dot(x,y)/100) + exp(-norm(x-y))"]
for formula in suspects:
    kernel = ka.kernel(formula)
    share, result = caught(kernel, dim=10), ka.check(kernel)
    print(f"{share:.0%} of 100 random matrices in 10 dimensions catch it, but\n{result}\n")
    assert share == 0
    assert isinstance(result.pd, ka.Refuted)

# %% [markdown]
# Random points catch the first only if they are close together, in few dimensions. Far apart, they give nearly the
# identity matrix. In many dimensions they are all about equally far apart, which hides the fault too.

# %%
kernel, spreads = ka.kernel(suspects[0]), np.geomspace(0.03, 30, 13)
figure, (left, right) = plt.subplots(1, 2, num="random-tests", figsize=(10, 3.8), layout="constrained")
for dim, style in [(2, "o-"), (10, "s--"), (100, "^:")]:
    shares = [caught(kernel, dim, spread, trials=40) for spread in spreads]
    left.semilogx(spreads, shares, style, label=f"d = {dim}")
    assert shares[-1] < 0.15
    assert dim == 100 or shares[0] == 1
left.set(xlabel="spread of the random points", ylabel="share of matrices that catch it", title=suspects[0])
left.legend()
result = ka.check(kernel)
ka.plots.witness(result, ax=right)
plt.show()

# %% [markdown]
# ## What does count
# A counterexample has exact points, and its sign is certified in ball arithmetic. A proof covers all points at once.
# Either is a certificate that `verify` replays, with no search.

# %%
assert ka.verify(result.to_json())
assert ka.verify(ka.check("exp(-norm(x-y)^2)").to_json())
