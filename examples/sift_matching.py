# %% [markdown]
# # Classify image tiles by their SIFT descriptors
# An image gives a set of descriptors of no fixed size, so it is not a vector. The intermediate matching kernel compares
# two sets through pivots. The images are scikit-image's three CC0 textures: brick, grass and gravel.

# %%
import matplotlib.pyplot as plt
import numpy as np
from skimage import data
from skimage.feature import SIFT

import kalgebra as ka

TILE = 64
textures = {"brick": data.brick(), "grass": data.grass(), "gravel": data.gravel()}
tiles, sets, places, labels, is_left = [], [], [], [], []
for name, image in textures.items():
    sift = SIFT(upsampling=1)
    sift.detect_and_extract(image)
    descriptors = sift.descriptors / np.linalg.norm(sift.descriptors, axis=1, keepdims=True)
    for row, column in np.ndindex(image.shape[0] // TILE, image.shape[1] // TILE):
        inside = (sift.keypoints // TILE == (row, column)).all(axis=1)
        tiles.append(image[row * TILE : (row + 1) * TILE, column * TILE : (column + 1) * TILE])
        sets.append(descriptors[inside])
        places.append(sift.keypoints[inside] % TILE)
        labels.append(name)
        is_left.append(column < image.shape[1] // TILE // 2)
labels, is_left = np.array(labels), np.array(is_left)
print(f"{len(sets)} tiles, with {min(map(len, sets))} to {max(map(len, sets))} descriptors each")

# %% Matching each descriptor with its best partner is the obvious kernel, and it is not valid. Pivots mend it.
direct = ka.check(ka.direct_matching(ka.linear()))
print(direct)
kernel = ka.intermediate_matching(ka.gaussian(gamma=2), pivots=32)
assert direct.verdict == "neither"
assert ka.check(kernel).verdict == "pd"

# %% Train on the left half of each image and test on the right half. The pivots come from the training tiles alone.
train, test = ([sets[i] for i in np.flatnonzero(side)] for side in (is_left, ~is_left))
model = ka.SVC(kernel=kernel, C=10).fit(train, labels[is_left])
accuracy = model.score(test, labels[~is_left])
print(f"{accuracy:.0%} of {len(test)} test tiles are classified rightly; chance is 33%")
assert accuracy > 0.8

# %% A test tile of each texture, with its SIFT points.
figure, axes = plt.subplots(1, 3, num="sift", figsize=(8, 3), layout="constrained")
for ax, name in zip(axes, textures, strict=True):
    i = np.flatnonzero((labels == name) & ~is_left)[5]
    ax.imshow(tiles[i], cmap="gray")
    ax.scatter(places[i][:, 1], places[i][:, 0], s=40, facecolors="none", edgecolors="#E69F00")
    ax.set(title=f"{name}: predicted {model.predict([sets[i]])[0]}", xticks=[], yticks=[])
plt.show()

# %% Four pivots, few enough to see, and the descriptor that each of these tiles sends to each, projected on a plane.
shown = [sets[np.flatnonzero((labels == name) & ~is_left)[5]] for name in textures]
figure, ax = plt.subplots(num="sift-pivots", figsize=(6, 5), layout="constrained")
ka.plots.pivots(shown, ka.intermediate_matching(pivots=4).resolve(train), labels=list(textures), ax=ax)
plt.show()
