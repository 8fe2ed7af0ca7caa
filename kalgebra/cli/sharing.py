"""Several formulas that share one list of `--param` options."""

from __future__ import annotations

import inspect
from collections.abc import Sequence

from kalgebra.cli.options import read_kernel
from kalgebra.kernels.catalogue import CATALOGUE
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.leaves import unknown_parameter
from kalgebra.symbolic.parser import parse


def read_kernels(formulas: Sequence[str], domain: str | None, params: Sequence[str]) -> list[Kernel]:
    """Each formula takes those of the parameters that it has. One that no formula has is an error."""
    if len(formulas) == 1 or not params:
        return [read_kernel(formula, domain, params) for formula in formulas]
    names = [str(parse(param.partition("=")[0]).expr) for param in params]
    owned = [_parameter_names(formula, domain) for formula in formulas]
    known = sorted(set().union(*owned))
    for name in sorted(set(names).difference(known)):
        raise unknown_parameter(name, known)
    return [
        read_kernel(formula, domain, [param for param, name in zip(params, names, strict=True) if name in own])
        for formula, own in zip(formulas, owned, strict=True)
    ]


def _parameter_names(formula: str, domain: str | None) -> set[str]:
    """A name from the catalogue also takes settings, such as a degree, that its kernel does not keep."""
    make = CATALOGUE.get(formula.strip())
    settings = set(inspect.signature(make).parameters) - {"domain"} if make else set()
    return settings | set(read_kernel(formula, domain, None).params)
