"""The `planner`, which proposes a rule once, and the `judge`, which reviews a rule's matches."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from atlas_miners.codemods.codemod import Codemod, Example, RejectedError
from atlas_miners.codemods.review import Kind, UndecidedError
from atlas_miners.codemods.rule_file import loaded
from atlas_miners.likely_secrets import masked
from atlas_store.config import Config
from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.models.asking import Models, Request
from atlasd.models.budget import Budget, Caps
from atlasd.models.client import open_models
from atlasd.models.messages import UserMessage
from atlasd.models.usage import dollars
from atlasd.templates import render

PLANNER, JUDGE = "planner", "judge"
UNPRICED_TOKENS = 100_000
_ANSWER_TOKENS = 2_000
_CODE_CHARACTERS = 1_500
_FENCED = re.compile(r"^```[\w-]*\n(.*?)^```", re.DOTALL | re.MULTILINE)
_VERDICT = re.compile(r"\W*(ACCEPT|REFUSE)\b", re.IGNORECASE)


@dataclass
class Advisers:
    """They share one cap. Neither has the last word: what they say goes through the gate."""

    models: Models
    roles: Collection[str]
    """Those that have a model of their own. Unattended work never borrows the editor's."""
    max_cost: float
    calls: int = 0
    proposals: int = 0
    budget: Budget = field(init=False)

    def __post_init__(self) -> None:
        self.budget = Budget(Caps(usd=self.max_cost, unpriced_tokens=UNPRICED_TOKENS))

    @classmethod
    def of(cls, repo: Repo, config: Config) -> "Advisers":
        roles = [role for role in (PLANNER, JUDGE) if config["roles"].get(role)]
        return cls(open_models(repo, config), roles, config["codemods"]["max_cost"])

    @property
    def spent(self) -> str:
        """What the calls cost, beside the cap."""
        calls, cap = counted(self.calls, "model call"), dollars(self.max_cost)
        return f"{calls}, {self.budget.used.cost_text}, under a cap of {cap}"

    def propose(self, name: str, examples: Sequence[Example], failure: str) -> Codemod | None:
        """A `Proposer`."""
        if PLANNER not in self.roles:
            return None
        material = f"{_shown(examples)}\nSynthesis failed: {failure}"
        try:
            answer = self._ask(PLANNER, "codemod-proposal", material)
        except AtlasError as error:
            raise RejectedError(f"{failure}; the planner gave no answer: {_said(error)}") from None
        self.proposals += 1
        if answer.strip(" \n.`").upper() == "NONE":
            raise RejectedError(f"{failure}; the planner saw no pattern either")
        rule = found[1] if (found := _FENCED.search(answer)) else answer
        try:
            return loaded(name, rule.encode(errors="replace"), "the planner's rule")
        except AtlasError as error:
            raise RejectedError(f"{failure}; {_said(error)}") from None

    def review(self, codemod: Codemod, kind: Kind) -> bool:
        """A `Reviewer`. Whatever is not a clear answer leaves the codemod to a person."""
        if JUDGE not in self.roles:
            raise UndecidedError("nobody has reviewed its other matches")
        samples = (
            Example(codemod.rules[0].language, site.before, site.after, f"{path}:{site.line}")
            for path, site in kind.samples
        )
        material = (
            f"Rule: {codemod.message}\n\n# Examples\n{_shown(codemod.examples[:3])}\n"
            f"# Samples of {kind.count} matches {kind.words}\n{_shown(samples)}"
        )
        try:
            verdict = _VERDICT.match(self._ask(JUDGE, "codemod-review", material))
        except AtlasError as error:
            raise UndecidedError(f"the judge gave no answer: {_said(error)}") from None
        if verdict is None:
            raise UndecidedError("the judge neither accepted nor refused its other matches")
        return verdict[1].upper() == "ACCEPT"

    def _ask(self, role: str, purpose: str, material: str) -> str:
        system = render(f"prompts/{purpose}.v1.txt")
        request = Request([UserMessage(masked(material))], system, (), _ANSWER_TOKENS, purpose)
        reply = self.models.ask(role, request, budget=self.budget)
        self.calls += 1
        return reply.message.text if reply.finish == "stop" else ""


def _shown(examples: Iterable[Example]) -> str:
    return "\n".join(
        f"{each.place} ({each.language})\n"
        f"<before>\n{each.before[:_CODE_CHARACTERS].rstrip()}\n</before>\n"
        f"<after>\n{(each.after or '')[:_CODE_CHARACTERS].rstrip()}\n</after>\n"
        for each in examples
    )


def _said(error: AtlasError) -> str:
    return error.cause.rstrip(".")
