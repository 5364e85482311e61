"""What a step's agent is told, and the Markdown that a step leaves."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from atlasd.agent.compaction import clipped
from atlasd.agent.context.pieces import tokens_of
from atlasd.agent.events import Verified
from atlasd.orchestrate.flows.flow import REPAIR, Does, Feature, Flow, Step
from atlasd.templates import render

_EARLIER_SHARE = 1 / 3
_UNCOVERED, _IGNORED = "Requirements that no feature covers", "Ignored in the plan"
_NO_QUESTIONS = "No question can be asked now: decide, and list that among your assumptions."


def brief(flow: Flow, step: Step, told: Sequence[tuple[str, str]], room: int) -> str:
    """What follows the request. The artifacts and what is `told` share a part of `room` tokens."""
    parts = [*_artifacts(flow, step), *((title, text) for title, text in told if text)]
    fitted = _fitted([text.strip() for _, text in parts], room * _EARLIER_SHARE)
    earlier = "\n\n".join(
        f"# {title}\n{text}" for (title, _), text in zip(parts, fitted, strict=True)
    )
    later = dict.fromkeys(each.name for each in flow.steps if each.is_open and each is not step)
    values = {"step": step.name, "kind": flow.kind, "task": step.task, "later": ", ".join(later)}
    return render("prompts/flow-step.v1.txt", earlier=earlier, **values)


def form_of(flow: Flow, step: Step, *, may_ask: bool = False) -> str:
    """How the answer must be written for Atlas to read it. Empty if any way will do."""
    match step.does:
        case Does.REQUIREMENTS:
            asking = render("prompts/flow-questions.v1.txt") if may_ask else _NO_QUESTIONS
            return f"{render('prompts/flow-requirements.v1.txt')}\n{asking}"
        case Does.PLAN:
            return render("prompts/flow-plan.v1.txt", developers=" or ".join(flow.developers))
        case Does.REVIEW:
            return render("prompts/flow-review.v1.txt")
    return ""


def text_of(step: Step) -> str:
    """A step's artifact as it is now, which the user may have edited."""
    with suppress(OSError):
        return Path(step.artifact or "").read_text(encoding="utf-8-sig", errors="replace")
    return ""


def digest_of(step: Step) -> str:
    """Of its artifact as it is now."""
    return hashlib.sha256(text_of(step).encode()).hexdigest()


def listed(items: Iterable[str], title: str = "") -> str:
    """A Markdown list, under a heading if there is one. Empty without items."""
    lines = [f"- {item}" for item in items]
    return "\n".join([f"## {title}\n", *lines] if title and lines else lines)


def joined(*parts: str) -> str:
    """Paragraphs, without the empty ones."""
    return "\n\n".join(part.strip() for part in parts if part.strip())


def answers_text(flow: Flow) -> str:
    """The questions of discovery, with what the user said."""
    answered = (f"{asked} Answer: {said or 'none was given'}" for asked, said in flow.answers)
    return listed(answered, "Questions")


def requirements_text(flow: Flow) -> str:
    """The artifact of discovery."""
    numbered = listed((f"{each.id}. {each.text}" for each in flow.requirements), "Requirements")
    return joined(numbered, listed(flow.assumptions, "Assumptions"), answers_text(flow))


def feature_text(feature: Feature) -> str:
    """One feature, in the form in which it was asked for."""
    covers, after = (", ".join(names) or "none" for names in (feature.covers, feature.after))
    agent = [f"agent: {feature.agent}"] if feature.agent else []
    links = listed([f"covers: {covers}", f"after: {after}", *agent])
    return joined(f"## {feature.id}. {feature.title}", links, feature.detail)


def uncovered_lines(flow: Flow) -> tuple[str, ...]:
    """Each requirement that the plan leaves out."""
    return tuple(f"{each.id}. {each.text}" for each in flow.uncovered)


def plan_text(flow: Flow, mended: Sequence[str]) -> str:
    """The artifact of a plan."""
    uncovered = listed(uncovered_lines(flow), _UNCOVERED)
    return joined(*map(feature_text, flow.features), uncovered, listed(mended, _IGNORED))


def without_notes(plan: str) -> str:
    """A plan's artifact without the lists that Atlas put under its features."""
    return re.sub(rf"(?m)^## (?:{_UNCOVERED}|{_IGNORED})\n+(?:- .*\n?)*", "", plan)


def check_text(event: Verified, findings: Iterable[str]) -> str:
    """The artifact of a check."""
    receipt = f"Receipt: {event.receipt}." if event.receipt else "There is no receipt."
    lines = (("Failed", event.failed), ("Not proved", event.unproved), ("Proved", event.proved))
    lists = (listed(items, title) for title, items in lines)
    return joined(f"Checked by Atlas: {event.verdict}. {receipt}", *lists, *findings)


def _artifacts(flow: Flow, step: Step) -> list[tuple[str, str]]:
    """The latest of each step. A reviewer gets the diff in place of its authors' reports."""
    heard = (s for s in flow.ended if not (step.does.judges and s.does.edits) or s.name == REPAIR)
    latest = {each.name: text_of(each).partition("\n")[2] for each in heard}
    return [(f"From the step `{name}`", text) for name, text in latest.items()]


def _fitted(texts: Sequence[str], tokens: float) -> list[str]:
    """Each in an equal share of the tokens. What a short one leaves goes to the longer."""
    fitted = list(texts)
    for done, at in enumerate(sorted(range(len(texts)), key=lambda at: len(texts[at]))):
        share = tokens / (len(texts) - done)
        fitted[at] = clipped(texts[at], share)
        tokens -= min(tokens_of(fitted[at]), share)
    return fitted
