"""The options that several commands share, and the kernel that they describe."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from kalgebra.errors import ParameterError

if TYPE_CHECKING:
    from kalgebra.kernels.kernel import Kernel

# A formula may begin with a minus sign, so what looks like an unknown option is an argument.
TAKES_FORMULA = {"ignore_unknown_options": True}


class Language(StrEnum):
    en = "en"
    fr = "fr"


Formula = Annotated[
    str, typer.Argument(metavar="FORMULA", help="A formula in x and y, or a name from `kalgebra list`.")
]
DomainOption = Annotated[
    str | None, typer.Option("--domain", metavar="D", help="R^d (the default), R^2, [0,1], sphere(R^3), ...")
]
ParamOption = Annotated[
    list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="A parameter's value. Repeat for several.")
]
LanguageOption = Annotated[Language, typer.Option("--language", help="The language of proofs.")]
BudgetOption = Annotated[float, typer.Option("--budget", help="Multiplies the work that the search may do.")]


def read_kernel(formula: str, domain: str | None, params: Sequence[str] | None) -> Kernel:
    from kalgebra.kernels.build import kernel
    from kalgebra.kernels.parameters import number
    from kalgebra.symbolic.parser import parse

    if formula.startswith("--") and formula[2:3].isalpha():
        raise typer.BadParameter(f"There is no option {formula}.")
    values = {}
    for param in params or ():
        written, equals, value = param.partition("=")
        if not equals or not written.strip():
            raise ParameterError(f"Write --param NAME=VALUE, as in --param gamma=0.5; got {param!r}.")
        name = str(parse(written).expr)
        if name in values:
            raise ParameterError(f"--param gives {name} twice. Keep one value.")
        values[name] = number(name, value)
    return kernel(formula, domain, **values)
