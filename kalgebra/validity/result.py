"""What `check` found, for people, for notebooks and as a certificate."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp

from kalgebra.kernels.kernel import Kernel
from kalgebra.symbolic.nodes import parameter
from kalgebra.symbolic.printing import to_text
from kalgebra.validity.outcomes import VERDICTS, Outcome, Proved, Refuted, Unknown
from kalgebra.validity.proof import Proof, Stuck
from kalgebra.validity.witness import Counterexample
from kalgebra.validity.wording import LATEX, MARKDOWN, UNICODE, Style, phrase, translated

if TYPE_CHECKING:
    from kalgebra.validity.regions import Region

FORMAT = 1

_SENTENCES = {
    "subject": ("{formula} on {domain}", "{formula} sur {domain}"),
    "proved proved": ("{kernel} is PD{when}.", "{kernel} est DP{when}."),
    "refuted proved": ("{kernel} is CPD{when}, but not PD{at}.", "{kernel} est CDP{when}, mais pas DP{at}."),
    "refuted refuted": ("{kernel} is neither PD nor CPD{at}.", "{kernel} n'est ni DP ni CDP{at}."),
    "refuted unknown": (
        "{kernel} is not PD{at}; whether it is CPD is unknown.",
        "{kernel} n'est pas DP{at} ; on ne sait pas s'il est CDP.",
    ),
    "unknown proved": (
        "{kernel} is CPD{when}; whether it is PD is unknown.",
        "{kernel} est CDP{when} ; on ne sait pas s'il est DP.",
    ),
    "unknown unknown": ("Whether {kernel} is PD or CPD is unknown.", "On ne sait pas si {kernel} est DP ou CDP."),
    "when": (" if {relations}", " si {relations}"),
    "at": (" for {relations}", " pour {relations}"),
    "proof": ("Proof that it is {claim}:", "Preuve qu'il est {claim} :"),
    "witness": ("Counterexample to PD:", "Contre-exemple à DP :"),
    "searched": (
        "No counterexample was found, which proves nothing. A larger budget searches further.",
        "Aucun contre-exemple n'a été trouvé, ce qui ne prouve rien. Un budget plus grand cherche plus loin.",
    ),
    "on": ("It is {claim} on {domain}.", "Il est {claim} sur {domain}."),
    "in": ("It is {claim} in dimension {dimensions}.", "Il est {claim} en dimension {dimensions}."),
    "pd": ("PD", "DP"),
    "cpd": ("CPD", "CDP"),
}


@dataclass(frozen=True)
class _Writer:
    """One output format in one language."""

    style: Style
    language: str

    def say(self, key: str, **written: str) -> str:
        return self.style.fill(translated(_SENTENCES, key, self.language), **written)

    def relations(self, key: str, relations: list[Any]) -> str:
        return self.say(key, relations=", ".join(map(self.style.value, relations))) if relations else ""

    def evidence(self, item: Proof | Stuck | Counterexample) -> str:
        if self.style is UNICODE:
            return textwrap.indent(item.to_text(self.language), "  ")
        return item.to_markdown(self.language) if self.style is MARKDOWN else item.to_latex(self.language)

    def region(self, region: Region) -> str:
        claim = self.say(region.claim)
        if not region.dimensions:
            return self.say("on", claim=claim, domain=self.style.value(region.domain))
        first, last = region.dimensions[0], region.dimensions[-1]
        listed = f"{first}, …, {last}" if last - first > 3 else ", ".join(map(str, region.dimensions))
        return self.say("in", claim=claim, dimensions=self.style.prose(f"d = {listed}"))


@dataclass(frozen=True, repr=False)
class Result:
    """The outcome of each claim about a kernel: `Proved(proof)`, `Refuted(witness)` or `Unknown(reason)`."""

    kernel: Kernel
    pd: Outcome
    cpd: Outcome
    stuck: Stuck | None = field(default=None, compare=False)
    """Where the proof of the strongest undecided claim stopped."""

    @property
    def verdict(self) -> str:
        """ "pd"; "cpd" if CPD is proved and PD refuted; "neither" if CPD is refuted; or else "unknown"."""
        return VERDICTS[self.pd.status, self.cpd.status]

    @cached_property
    def valid_on(self) -> tuple[Region, ...]:
        """Dimensions and standard smaller domains in which a refuted claim is proved. Found on first use."""
        refuted = [claim for claim in ("pd", "cpd") if isinstance(getattr(self, claim), Refuted)]
        if not refuted:
            return ()
        from kalgebra.validity.regions import valid_regions

        return valid_regions(self.kernel, refuted)

    def __bool__(self) -> bool:
        raise TypeError('A result may be unknown, so it is neither true nor false. Test result.verdict == "pd".')

    def to_json(self, indent: int | None = None) -> str:
        """The certificate, which `kalgebra.verify` checks."""
        k = self.kernel
        free = {p.name: str(p.range) for p in k.parameters if p.symbol in k.bound.free_symbols}
        document = {"format": FORMAT, "formula": to_text(k.bound), "domain": str(k.domain)}
        document |= {"parameters": free} if free else {}
        document |= {"verdict": self.verdict, "pd": _stored(self.pd), "cpd": _stored(self.cpd)}
        return json.dumps(document, indent=indent)

    def headline(self, language: str = "en", style: Style = UNICODE) -> str:
        """The verdict as one sentence."""
        write = _Writer(style, language)
        proof = next((outcome.proof for outcome in (self.pd, self.cpd) if isinstance(outcome, Proved)), None)
        values = self.pd.witness.values if isinstance(self.pd, Refuted) else {}
        return write.say(
            f"{self.pd.status} {self.cpd.status}",
            kernel=write.say("subject", formula=style.value(self.kernel.bound), domain=style.value(self.kernel.domain)),
            when=write.relations("when", list(proof.conditions) if proof else []),
            at=write.relations("at", [sp.Eq(parameter(n), sp.Rational(t), evaluate=False) for n, t in values.items()]),
        )

    def _blocks(self, style: Style, language: str, regions: bool) -> Iterator[str]:
        write = _Writer(style, language)
        yield self.headline(language, style)
        match self.pd, self.cpd:
            case (Proved(proof), _):
                yield write.evidence(proof)
            case (_, Refuted(witness)):
                yield write.evidence(witness)
            case _:
                if isinstance(self.pd, Refuted):
                    yield from (write.say("witness"), write.evidence(self.pd.witness))
                if isinstance(self.cpd, Proved):
                    yield from (write.say("proof", claim=write.say("cpd")), write.evidence(self.cpd.proof))
        if self.verdict == "unknown":
            yield style.prose(phrase("exhausted", language)) if self.stuck is None else write.evidence(self.stuck)
            yield from [] if self.stuck and self.stuck.undefined else [write.say("searched")]
        yield from map(write.region, self.valid_on if regions else ())

    def to_text(self, language: str = "en", *, regions: bool = True) -> str:
        """The verdict with its evidence, in "en" or "fr". With `regions`, also where a refuted claim does hold."""
        return "\n".join(self._blocks(UNICODE, language, regions))

    def to_markdown(self, language: str = "en", *, regions: bool = True) -> str:
        return "\n\n".join(self._blocks(MARKDOWN, language, regions))

    def to_latex(self, language: str = "en", *, regions: bool = True) -> str:
        """A fragment for a document that loads amsmath and amssymb."""
        return "\n\n".join(self._blocks(LATEX, language, regions))

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<Result: {self.headline()}>"

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def _stored(outcome: Outcome) -> dict[str, Any]:
    match outcome:
        case Proved(proof):
            return {"status": outcome.status, "proof": proof.to_dict()}
        case Refuted(witness):
            return {"status": outcome.status, "witness": witness.to_dict()}
        case Unknown(reason):
            return {"status": outcome.status, "reason": reason}
