"""The commands. Each imports what it needs when it runs, so that the quick ones start quickly."""

from __future__ import annotations

import gc
import io
import sys
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kalgebra import limits
from kalgebra.cli.options import (
    TAKES_FORMULA,
    BudgetOption,
    DomainOption,
    Formula,
    Language,
    LanguageOption,
    ParamOption,
    read_kernel,
)
from kalgebra.errors import CertificateError, KalgebraError, LimitError

app = typer.Typer(
    help="Prove or refute a kernel, and derive its feature map.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Exit(IntEnum):
    proved = 0
    refuted = 1
    bad_input = 2
    unknown = 3
    internal_error = 4


class Claim(StrEnum):
    pd = "pd"
    cpd = "cpd"


class ProofFormat(StrEnum):
    text = "text"
    markdown = "markdown"
    latex = "latex"


class MapFormat(StrEnum):
    text = "text"
    latex = "latex"
    numpy = "numpy"


@app.command(context_settings=TAKES_FORMULA)
def check(
    formula: Formula,
    domain: DomainOption = None,
    param: ParamOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the certificate.")] = False,
    require: Annotated[Claim, typer.Option(help="The claim that sets the exit code.")] = Claim.pd,
    form: Annotated[ProofFormat, typer.Option("--format", help="How to print the result.")] = ProofFormat.text,
    language: LanguageOption = Language.en,
    budget: BudgetOption = 1.0,
    seed: Annotated[int, typer.Option(help="Seeds the search for a counterexample.")] = 0,
) -> None:
    """Prove a kernel valid, or refute it.

    Exits 0 if the required claim is proved, 1 if it is refuted, 2 on bad input, 3 if unknown, 4 on an internal error.
    """
    from kalgebra.validity.check import check

    result = check(read_kernel(formula, domain, param), budget=budget, seed=seed)
    print(result.to_json() if as_json else getattr(result, f"to_{form}")(language.value))
    raise typer.Exit(Exit[getattr(result, require).status])


@app.command(context_settings=TAKES_FORMULA)
def features(
    formula: Formula,
    domain: DomainOption = None,
    param: ParamOption = None,
    form: Annotated[MapFormat, typer.Option("--format", help="numpy prints a standalone function.")] = MapFormat.text,
    order: Annotated[int | None, typer.Option(help="Truncate an infinite map at this order.")] = None,
    tol: Annotated[float | None, typer.Option(help="Truncate an infinite map to this error.")] = None,
    radius: Annotated[float | None, typer.Option(help="The error bound holds for points up to this length.")] = None,
) -> None:
    """Derive a kernel's explicit feature map."""
    from kalgebra.features.derive import any_feature_map

    phi = any_feature_map(read_kernel(formula, domain, param))
    if (order, tol, radius) != (None, None, None):
        phi = phi.truncate(order=order, tol=tol, radius=radius)
    print(getattr(phi, f"to_{form}")())


@app.command(context_settings=TAKES_FORMULA)
def report(
    formulas: Annotated[
        list[str], typer.Argument(metavar="FORMULA...", help="Formulas in x and y, or names from `kalgebra list`.")
    ],
    output: Annotated[Path, typer.Option("--output", metavar="FILE", help="Its name ends in .html or .tex.")],
    domain: DomainOption = None,
    param: ParamOption = None,
    language: LanguageOption = Language.en,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The report's heading.")] = None,
    budget: BudgetOption = 1.0,
) -> None:
    """Write a report, as an HTML page or a LaTeX document.

    In LaTeX, one formula gives an appendix, and several give an exercise sheet with solutions.
    """
    from kalgebra.cli.sharing import read_kernels
    from kalgebra.report.writing import write_report

    kernels = read_kernels(formulas, domain, param or [])
    for result in write_report(kernels, output, language=language.value, title=title, budget=budget):
        print(result.headline(language.value))


@app.command()
def verify(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `check --json`; - for standard input.")],
) -> None:
    """Replay a certificate, with no search. Exits 0 if it holds, 1 if it does not, 2 if it cannot be read."""
    import json

    from kalgebra.validity.certificates import verify

    with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
        content = stream.read(limits.CERTIFICATE_CHARACTERS + 1)
    if len(content) > limits.CERTIFICATE_CHARACTERS:
        raise LimitError(f"A certificate has at most {limits.CERTIFICATE_CHARACTERS:,} characters.")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise CertificateError(f"{file} is not JSON: {error}. Make one with `kalgebra check --json`.") from None
    try:
        verify(content)
    except CertificateError as error:
        print(f"The certificate does not hold. {error}", file=sys.stderr)
        raise typer.Exit(Exit.refuted) from None
    print(
        f"The certificate holds: {document['formula']} on {document['domain']} has the verdict {document['verdict']}."
    )


@app.command("list")
def list_kernels(
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a Markdown table.")] = False,
) -> None:
    """Show the catalogue, with each verdict derived afresh."""
    from kalgebra.cli.listing import markdown_table, print_table

    if markdown:
        print(markdown_table())
    else:
        print_table()


def main() -> None:
    # Importing SymPy makes many objects and almost no garbage; collecting meanwhile costs a fifth of a short run.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="kalgebra")
    except (KalgebraError, OSError) as error:
        print(f"kalgebra: {error}", file=sys.stderr)
        sys.exit(Exit.bad_input)
    except Exception as error:
        print(f"kalgebra: internal error, please report it with this command: {error!r}", file=sys.stderr)
        sys.exit(Exit.internal_error)
    finally:
        gc.freeze()
