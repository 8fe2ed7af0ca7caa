"""The two results of a proof search, `Proof` and `Stuck`, and their printed and stored forms."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sympy import Expr
from sympy.core.relational import Relational

from kalgebra.symbolic.nodes import parameters
from kalgebra.symbolic.printing import to_text
from kalgebra.validity.claims import Claim, Note, Sign, Step, s, t
from kalgebra.validity.registry import Rule
from kalgebra.validity.wording import LATEX, MARKDOWN, PLAIN, UNICODE, Style, check_language, phrase


def _shown(conditions: tuple[Sign, ...]) -> list[Sign]:
    """Each condition once, without those that only say 0 ≥ 0."""
    return [condition for condition in dict.fromkeys(conditions) if condition.expr != 0]


def step_record(rule: Rule, claim: Claim, step: Step) -> dict[str, Any]:
    """What a certificate stores of one step, apart from its premises."""
    lists = {
        "conditions": [PLAIN.value(condition) for condition in _shown(tuple(step.conditions))],
        "notes": [PLAIN.note(note, "en") for note in step.notes],
        "given": [to_text(expr) for expr in step.given],
    }
    return {"rule": rule.key, "claim": PLAIN.claim(claim, "en"), **{key: item for key, item in lists.items() if item}}


@dataclass(frozen=True, eq=False)
class Proof:
    """`claim`, by `rule`, from the proofs in `premises`.

    `conditions` are the relations between free parameters under which the whole proof holds. With none, it holds on
    the parameters' whole ranges.
    """

    rule: Rule
    claim: Claim
    step: Step
    premises: tuple[Proof, ...] = ()
    conditions: tuple[Relational, ...] = ()

    @property
    def side_conditions(self) -> tuple[Sign, ...]:
        return tuple(self.step.conditions)

    @property
    def notes(self) -> tuple[Note, ...]:
        return tuple(self.step.notes)

    def steps(self) -> list[Proof]:
        """The proof of each distinct claim, premises first."""
        seen: dict[Claim, Proof] = {}

        def visit(proof: Proof) -> None:
            if proof.claim not in seen:
                for premise in proof.premises:
                    visit(premise)
                seen.setdefault(proof.claim, proof)

        visit(self)
        return list(seen.values())

    def to_dict(self) -> dict[str, Any]:
        """The proof as JSON data, which `kalgebra.validity.prove.replay` checks."""

        def record(proof: Proof) -> dict[str, Any]:
            premises = [record(premise) for premise in proof.premises]
            return {**step_record(proof.rule, proof.claim, proof.step), "premises": premises}

        assuming = [PLAIN.value(condition) for condition in self.conditions]
        return {**record(self), **({"assuming": assuming} if assuming else {})}

    def details(self, language: str = "en", style: Style = UNICODE) -> list[str]:
        """The notes and the side conditions of the last step."""
        check_language(language)
        notes = [style.note(note, language) for note in self.notes]
        return notes + [style.value(condition) for condition in _shown(self.side_conditions)]

    def _lines(self, style: Style, language: str) -> Iterator[tuple[int, str, str]]:
        """Each step's number, claim and reason."""
        steps = self.steps()
        numbers = {proof.claim: number for number, proof in enumerate(steps, 1)}
        for proof in steps:
            used = ", ".join(f"({number})" for number in sorted({numbers[premise.claim] for premise in proof.premises}))
            name = style.prose(proof.rule.name(language))
            reason = style.fill(phrase("from" if used else "by", language), rule=name, steps=used)
            if details := proof.details(language, style):
                joined = phrase("separator", language).join(details)
                reason = style.fill(phrase("because", language), reason=reason, details=joined)
            yield numbers[proof.claim], style.claim(proof.claim, language), reason

    def _assumptions(self, style: Style, language: str) -> list[str]:
        check_language(language)
        written = ", ".join(map(style.value, self.conditions))
        return [style.fill(phrase("assuming", language), conditions=written)] if written else []

    def _theorems(self, style: Style, language: str) -> list[tuple[str, str]]:
        used = dict.fromkeys(proof.rule for proof in self.steps())
        return [(style.prose(rule.name(language)), style.prose(rule.statement(language))) for rule in used]

    def to_text(self, language: str = "en", *, theorems: bool = True) -> str:
        """Numbered steps, each with its rule and side conditions, and then the statements of the theorems used."""
        lines = self._assumptions(UNICODE, language)
        steps = list(self._lines(UNICODE, language))
        width = len(f"({len(steps)}) ")
        for number, claim, reason in steps:
            lines += [f"{f'({number})':<{width}}{claim}.", f"{'':<{width + 2}}{reason}."]
        if theorems:
            lines += ["", phrase("theorems", language)]
            lines += [f"  {name}. {statement}" for name, statement in self._theorems(UNICODE, language)]
        return "\n".join(lines)

    def to_markdown(self, language: str = "en", *, theorems: bool = True) -> str:
        """The same as a Markdown list, with formulas between dollar signs."""
        blocks = self._assumptions(MARKDOWN, language)
        steps = self._lines(MARKDOWN, language)
        blocks.append("\n".join(f"{number}. {claim}. {reason}." for number, claim, reason in steps))
        if theorems:
            blocks.append(f"**{phrase('theorems', language)}**")
            blocks.append("\n".join(f"- *{name}.* {text}" for name, text in self._theorems(MARKDOWN, language)))
        return "\n\n".join(blocks)

    def to_latex(self, language: str = "en", *, theorems: bool = True) -> str:
        """The same as a LaTeX fragment, for a document that loads amsmath and amssymb."""
        lines = [*self._assumptions(LATEX, language), r"\begin{enumerate}"]
        for number, claim, reason in self._lines(LATEX, language):
            lines.append(rf"\item[({number})] {claim}.\newline {{\small {reason}.}}")
        lines.append(r"\end{enumerate}")
        if theorems:
            lines += [rf"\noindent\textbf{{{phrase('theorems', language)}}}", r"\begin{itemize}"]
            lines += [rf"\item \emph{{{name}.}} {text}" for name, text in self._theorems(LATEX, language)]
            lines.append(r"\end{itemize}")
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<Proof that {PLAIN.claim(self.claim, 'en')}, in {len(self.steps())} steps>"

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


@dataclass(frozen=True)
class Stuck:
    """Why `goal` was not proved. This says nothing against it.

    `claim` is the smallest part that resisted. `needs` is the side condition or the claim about a profile that `rule`
    lacked there, or None if no rule fits. If the formula is not proved real and finite, `undefined` is true.
    """

    goal: Claim
    claim: Claim
    rule: Rule | None = None
    needs: Sign | Claim | None = None
    exhausted: bool = False
    undefined: bool = False

    @property
    def expr(self) -> Expr:
        return self.claim.expr

    def _sentences(self, style: Style, language: str) -> list[str]:
        def say(key: str, **written: str) -> str:
            return style.fill(phrase(key, language), **written)

        expr = style.value(self.expr)
        sentences = [say("cannot", claim=style.claim(self.goal, language))]
        if self.undefined:
            sentences.append(say("undefined", expr=expr, needs=style.value(self.needs)))
        elif self.rule is None or self.needs is None:
            sentences.append(say("no rule", expr=expr, claim=style.claim(self.claim, language)))
        else:
            if isinstance(self.needs, Claim):
                needs = say("proof that", claim=style.claim(self.needs, language))
            else:
                needs = style.value(self.needs)
            sentences.append(say("needs", expr=expr, rule=style.prose(self.rule.name(language)), needs=needs))
        if isinstance(self.needs, Sign) and (free := set(parameters(self.needs.expr)) - {s, t}):
            sentences.append(say("give a value", names=", ".join(map(style.value, sorted(free, key=str)))))
        if self.exhausted:
            sentences.append(say("exhausted"))
        return sentences

    def to_text(self, language: str = "en") -> str:
        return "\n  ".join(self._sentences(UNICODE, language))

    def to_markdown(self, language: str = "en") -> str:
        return " ".join(self._sentences(MARKDOWN, language))

    def to_latex(self, language: str = "en") -> str:
        return " ".join(self._sentences(LATEX, language))

    def __str__(self) -> str:
        return self.to_text()

    def _repr_markdown_(self) -> str:
        return self.to_markdown()
