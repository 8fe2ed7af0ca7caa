"""Draw the pictures of gallery.md by running the lessons that they come from: python docs/gallery.py"""

import contextlib
import io
import runpy
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

DOCS = Path(__file__).parent
# The name of a figure, its lesson, and its width in pixels.
PICTURES = [
    ("spirals", "08_spirals", 600),
    ("lifted", "05_kernel_trick", 840),
    ("spectra", "02_definiteness", 760),
    ("random-tests", "04_random_gram_matrices", 800),
    ("c-and-gamma", "07_c_and_gamma", 720),
    ("pivots", "09_matching_sets", 460),
    ("map-rule", "12_map_rule", 860),
    ("consistency", "14_consistency", 800),
    ("five-classifiers", "16_five_classifiers", 800),
]

if __name__ == "__main__":
    plt.switch_backend("agg")
    warnings.filterwarnings("ignore", ".*non-interactive")
    (DOCS / "images").mkdir(exist_ok=True)
    for name, lesson, width in PICTURES:
        with contextlib.redirect_stdout(io.StringIO()):
            runpy.run_path(str(DOCS.parent / "examples" / f"{lesson}.py"))
        figure, drawn, target = plt.figure(name), io.BytesIO(), DOCS / "images" / f"{name}.png"
        figure.savefig(drawn, dpi=width / figure.get_figwidth(), bbox_inches="tight")
        plt.close("all")
        # A palette makes the file much smaller.
        Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(target, optimize=True)
        print(f"{target.name}: {target.stat().st_size / 1000:.0f} KB")
