"""A different plan for each candidate, whatever the planner makes of the request."""

import re
from dataclasses import replace
from difflib import SequenceMatcher

from atlasd.agent.task import Parent
from atlasd.orchestrate.agents import find_agents
from atlasd.orchestrate.team.children import Assignment, run_child
from atlasd.templates import render

_HEADING = re.compile(r"^(?:#+ *|\*\*)plan\b[ \d]*[:.]? *", re.IGNORECASE | re.MULTILINE)
_SHORTEST_WORDS, _LONGEST_CHARACTERS = 4, 4000
_SAME = 0.9
_PLANNERS_SHARE = 0.2


def ask_for_plans(parent: Parent, count: int) -> list[str]:
    """The planner's, of which there may be fewer than `count`, or none."""
    planner = replace(find_agents(parent.repo).named("planner"), read_only=True)
    prompt = render("prompts/best-of-plans.v1.txt", count=str(count), request=parent.task.prompt)
    budget = parent.given.budget
    frugal = replace(parent, given=replace(parent.given, budget=budget.share(_PLANNERS_SHARE)))
    minutes = minutes_for(parent, _PLANNERS_SHARE)
    return plans_in(run_child(frugal, Assignment(planner, prompt), minutes=minutes).answer)[:count]


def minutes_for(parent: Parent, share: float) -> float:
    """A child that hangs must leave time for what comes after it."""
    longest: float = parent.given.config["agent"]["max_child_minutes"]
    return min(longest, parent.given.budget.seconds_left / 60 * share)


def plans_in(answer: str) -> list[str]:
    """The plans under their headings, without those that say nothing or repeat another."""
    plans: list[str] = []
    for text in _HEADING.split(answer)[1:]:
        plan = text.strip()[:_LONGEST_CHARACTERS]
        words = plan.lower().split()
        likeness = (SequenceMatcher(None, words, each.lower().split()).ratio() for each in plans)
        if len(words) >= _SHORTEST_WORDS and max(likeness, default=0) < _SAME:
            plans.append(plan)
    return plans


def stances() -> list[str]:
    """Ways to go about any request, which stand in for missing plans."""
    return render("prompts/best-of-stances.v1.txt").splitlines()
