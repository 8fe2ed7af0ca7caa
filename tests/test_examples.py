import re
import runpy
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning", "error::RuntimeWarning")
@pytest.mark.filterwarnings("error:Glyph", "error:constrained_layout")
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.stem)
def test_an_example_reaches_its_conclusions_and_draws_its_figures(example, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    shown = []

    def show():
        for number in plt.get_fignums():
            plt.figure(number).draw_without_rendering()
            shown.append(plt.figure(number).get_label())
        plt.close("all")

    plt.close("all")
    monkeypatch.setattr(plt, "show", show)
    source = example.read_text(encoding="utf-8")
    assert source.startswith("# %% [markdown]\n# # ") and re.search(r"^ *assert ", source, re.MULTILINE)
    runpy.run_path(str(example), run_name="__main__")
    assert len(shown) == source.count("plt.show()")
    assert not list(tmp_path.iterdir())


def test_the_page_of_lessons_lists_every_example():
    page = (ROOT / "docs" / "lessons.md").read_text(encoding="utf-8")
    assert set(re.findall(r"\.\./examples/(\w+\.py)", page)) == {example.name for example in EXAMPLES}
