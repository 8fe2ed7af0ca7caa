import json
import subprocess
import sys

import numpy as np
import pytest

import kalgebra as ka
from kalgebra.cli import main as cli


@pytest.fixture
def run(monkeypatch, capsys):
    monkeypatch.setattr(cli, "gc", type("Untouched", (), {"set_threshold": id, "freeze": int}))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["kalgebra", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["exp(-norm(x-y)^2)"], 0),
        (["matern", "--param", "nu=5/2", "--domain", "R^3"], 0),
        (["-norm(x-y)"], 1),
        (["--require", "cpd", "-norm(x-y)^β", "--param", "β = 1.5"], 0),
        (["-norm(x-y)^beta", "--param=beta=2.1", "--require", "cpd", "--language", "fr"], 1),
        (["sqrt(x)*sqrt(y)"], 3),
    ],
)
def test_check_exits_with_its_verdict(run, arguments, code):
    found, out, err = run("check", *arguments)
    assert (found, err) == (code, "")
    assert out.strip()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check", "exp(-norm(x-y)"], "never closed"),
        (["check", "x*y", "--domain", "Q"], "domain"),
        (["check", "x*y", "--param", "a=1"], "no parameter a"),
        (["check", "a*x*y", "--param", "a"], "NAME=VALUE"),
        (["check", "gaussian", "--param", "gamma=-1"], "must lie in"),
        (["check", "x*y", "--domian", "R"], "--domian"),
        (["check", "x*y", "--budget", "nan"], "budget"),
        (["features", "dot(x,y)"], "dimension"),
        (["verify", "no-such-file.json"], "no-such-file"),
        (["verify", __file__], "not JSON"),
    ],
)
def test_bad_input_exits_2_with_a_short_message(run, arguments, cause):
    code, out, err = run(*arguments)
    assert (code, out) == (2, "")
    assert cause in err
    assert "Traceback" not in err


def test_an_internal_error_exits_4(run, monkeypatch):
    monkeypatch.setattr(cli, "read_kernel", lambda *_: 1 / 0)
    assert run("check", "x*y")[0] == 4


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_certificate_verifies_and_a_forged_one_does_not(run, tmp_path, encoding):
    certificate = run("check", "-norm(x-y)", "--json")[1]
    assert json.loads(certificate)["verdict"] == "cpd"
    file = tmp_path / "certificate.json"
    file.write_text(certificate, encoding=encoding, newline="\r\n")
    assert run("verify", file)[0] == 0
    file.write_text(json.dumps(json.loads(certificate) | {"formula": "-norm(x-y)^3"}), encoding=encoding)
    assert run("verify", file)[0] == 1


def test_features_prints_a_function_that_runs(run):
    namespace = {}
    exec(run("features", "(1+dot(x,y))^2", "--domain", "R^2", "--format", "numpy")[1], namespace)
    phi = list(namespace.values())[-1]
    np.testing.assert_allclose(phi(np.array([[2.0, 3.0]])), [[1, 2 * 2**0.5, 3 * 2**0.5, 4, 6 * 2**0.5, 9]])


def test_the_catalogue_page_is_what_list_prints(run, pytestconfig):
    table = run("list", "--markdown")[1]
    assert table.count("\n") == len(ka.CATALOGUE) + 2
    assert table in (pytestconfig.rootpath / "docs" / "catalogue.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("arguments", [["check", "1/(1+norm(x-y)^2)"], ["features", "(1+x*y)^2"]])
def test_quick_commands_leave_the_heavy_libraries_alone(arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "kalgebra", *arguments], capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert done.returncode == 0
    assert "sympy" in imported
    assert not imported & {"numba", "sklearn", "matplotlib"}
