import json
import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from typer.testing import CliRunner

import kalgebra as ka
from kalgebra.cli.main import app
from kalgebra.report.mathml import mathml

MARKUP = r"<script>alert(1)</script> &lt; \input{x} $&#%_^~ é 中"
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.replace("\xa0", " "))


@pytest.fixture(scope="module")
def results():
    kernels = [ka.kernel("(1+dot(x,y))^2", "R^2"), "-norm(x-y)^beta", "-norm(x-y)^2.1", ka.gaussian().on([MARKUP, "b"])]
    return [ka.check(k) for k in kernels]


@pytest.fixture(scope="module")
def page(results, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "page.html"
    ka.write_report(results, path, title=MARKUP)
    return path


def test_the_page_holds_everything_and_needs_no_network(page):
    text = page.read_text(encoding="utf-8")
    parsed = Page(text)
    assert parsed.tags >= {"math", "details", "img", "table"}
    assert all(link.startswith(("data:", "#")) for link in parsed.links)
    assert not re.search(r"https?:|url\(|@import", text)
    shown = " ".join(parsed.texts)
    for expected in ("Positive definite", "Kronecker", "dimension 6", "Counterexample to PD and CPD", "−0.574"):
        assert expected in shown


def test_the_certificates_on_the_page_verify(page):
    certificates = [text for text in Page(page.read_text(encoding="utf-8")).texts if text.startswith('{"format"')]
    assert [json.loads(text)["verdict"] for text in certificates] == ["pd", "cpd", "neither", "pd"]
    assert all(map(ka.verify, certificates))


def test_users_text_stays_text_on_the_page(page):
    parsed = Page(page.read_text(encoding="utf-8"))
    assert "script" not in parsed.tags
    assert MARKUP in parsed.texts and f"({MARKUP}, b)" in parsed.texts


def test_formulas_become_mathml():
    assert re.search("<mfrac>.*<mn>1</mn>.*>a_b</mi>.*</mfrac>", mathml(r"\frac{1}{\mathit{a\_b}}"))
    assert "<mo>&lt;</mo>" in mathml("a < b")
    assert mathml(" + ".join(["x^{2}"] * 20)).count("<math") > 3


def test_one_kernel_gives_an_appendix_and_several_a_sheet(results, tmp_path):
    ka.write_report(results[0], tmp_path / "one.tex")
    ka.write_report(results, tmp_path / "all.tex", language="fr", title=MARKUP)
    one, sheet = ((tmp_path / name).read_text(encoding="utf-8") for name in ("one.tex", "all.tex"))
    assert r"\appendix" in one and "Exercise" not in one and r"\sqrt{2} x_{0} x_{1}" in " ".join(one.split())
    questions, answers = sheet.split("Corrigé")
    assert questions.count("Exercice 4") == answers.count("Exercice 4") == 1
    assert "Proposition" not in questions
    assert r"\input" not in sheet


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs pdflatex")
def test_the_latex_compiles(results, tmp_path):
    others = ["x*y^2", "log(x-y)", "min(x,y)", "mean_set", "direct_matching", "weisfeiler_lehman", "a_1*exp(dot(x,y))"]
    for name, kernels, language in (("sheet", [*results, *others], "fr"), ("appendix", results[1], "en")):
        ka.write_report(kernels, tmp_path / f"{name}.tex", language=language, title=MARKUP)
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", f"{name}.tex"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=300, check=False)
        assert run.returncode == 0, run.stdout[-1500:]
        assert (tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF")


# The page allows no script, so a second page holds it in a frame as narrow as a phone, and measures it.
PROBE = """<iframe src="page.html" style="width:360px;height:700px" onload="
const page = this.contentDocument, root = page.querySelector('.step'), inner = root.querySelector('.step');
const seen = {shown: inner.checkVisibility()};
root.querySelector('summary').click();
seen.folded = !inner.checkVisibility();
page.querySelectorAll('details').forEach(part => part.open = true);
seen.fits = page.documentElement.scrollWidth <= page.documentElement.clientWidth;
seen.pictures = page.images.length > 0 && [...page.images].every(image => image.naturalWidth > 0);
const [above, below] = [...page.querySelector('mfrac').children].map(part => part.getBoundingClientRect());
seen.fraction = above.bottom <= below.top;
document.body.textContent = JSON.stringify(seen);"></iframe>"""


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_the_page_works_in_a_browser(page, tmp_path):
    probe = page.with_name("probe.html")
    probe.write_text(PROBE)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync allow-file-access-from-files dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [CHROMIUM, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path}", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True).stdout
    seen = json.loads(re.search(r"<body>(\{.*\})", dom)[1])
    assert seen == dict.fromkeys(["shown", "folded", "fits", "pictures", "fraction"], True)


def test_a_kernel_too_wide_to_demonstrate_still_gets_its_proof(tmp_path):
    ka.write_report(ka.kernel("1+dot(x,y)", "R^5000"), tmp_path / "wide.html")
    text = (tmp_path / "wide.html").read_text(encoding="utf-8")
    assert "Inner product" in text and "On sample points" not in text


def test_everything_displays_richly_in_a_notebook(results):
    result = results[0]
    assert result.kernel._repr_latex_().startswith("$") and ka.feature_map(result.kernel)._repr_latex_().startswith("$")
    assert "$" in result._repr_markdown_()
    assert Page(ka.demonstrate(result)._repr_html_()).tags >= {"style", "math", "details", "table"}


@pytest.mark.parametrize(
    ("kernels", "name", "message"),
    [
        ("dot(x,y)", "page.pdf", ".html or .tex"),
        ("dot(x,y)", "missing/page.html", "folder that exists"),
        ([], "page.html", "needs a kernel"),
        (["dot(x,y)"] * 201, "page.html", "at most 200"),
        (["dot(x,y)", "dot(x,"], "page.html", "dot"),
    ],
)
def test_bad_input_writes_nothing(kernels, name, message, tmp_path):
    with pytest.raises(ka.KalgebraError, match=message):
        ka.write_report(kernels, tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_the_command_gives_each_formula_its_own_parameters(tmp_path):
    arguments = ["report", "-norm(x-y)^beta", "polynomial", "--output", str(tmp_path / "sheet.tex"), "--domain", "R^2"]
    run = CliRunner().invoke(app, [*arguments, "--param", "β=3", "--param", "degree=4", "--language", "fr"])
    assert run.exit_code == 0
    assert "−‖x − y‖³ sur R^2 n'est ni DP ni CDP." in run.output and "⁴ sur R^2 est DP." in run.output
    assert "Exercice 2" in (tmp_path / "sheet.tex").read_text(encoding="utf-8")
    assert isinstance(CliRunner().invoke(app, [*arguments, "--param", "nope=1"]).exception, ka.ParameterError)


def test_the_command_line_loads_reports_only_when_asked():
    code = "import sys, kalgebra.cli.main; print({'jinja2', 'matplotlib', 'kalgebra.report'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
