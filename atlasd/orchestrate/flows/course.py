"""Which steps come next, and when a person is asked. Nothing here does any I/O."""

from dataclasses import replace

from atlasd.orchestrate.flows.flow import REPAIR, Autonomy, Does, Flow, Progress, Step
from atlasd.orchestrate.flows.texts import feature_text, joined

_FINDINGS = "The step `{}` found fault with the change. Mend each cause, or say why it must stay."
_WISH = "Do what the user has since said, where the change does not do it yet."
_NOBODY_ELSE = (
    "Weaken no test. Steps that have ended are not done again, so keep the tests and any docs "
    "that were written true to what you change."
)
_AGAIN = "The user saw the last result of this step, and wants it done again with this in mind: {}"


def spread_features(flow: Flow) -> None:
    """If the next step is for the features, put one for each in its place."""
    step = flow.current
    if step and step.does is Does.FEATURES and flow.features:
        at = len(flow.ended)
        flow.steps[at : at + 1] = [
            Step(
                f"{step.name}-{each.id.lower()}",
                Does.CHANGE,
                each.agent or step.agent,
                joined(f"Only this feature is yours. {step.task}", feature_text(each)),
            )
            for each in flow.features
        ]


def send_back(flow: Flow, gate: Step) -> bool:
    """Follow a failed gate with a repair, if it has a round left. It is tried again either way."""
    has_round = flow.has_round(gate)
    if has_round:
        flow.sent_back[gate.name] = flow.sent_back.get(gate.name, 0) + 1
    _next(flow, *([_repair(flow, _FINDINGS.format(gate.name))] if has_round else []), *_gates(flow))
    return has_round


def heed_user(flow: Flow) -> None:
    """Have the developer act on steering before a gate. What has judged so far judges again."""
    last = flow.ended[-1] if flow.ended else None
    if last is None or last.status is not Progress.FAILED:
        _next(flow, _repair(flow, _WISH), *_gates(flow))
    elif flow.current and flow.current.name != REPAIR:
        _next(flow, _repair(flow, joined(_FINDINGS.format(last.name), _WISH)))


def revise(flow: Flow, feedback: str) -> None:
    """Act on what the user said against the step that ended last."""
    last = flow.ended[-1]
    if last.does.judges:
        heed_user(flow)
    else:
        _next(flow, replace(_anew(last), task=joined(last.task, _AGAIN.format(feedback))))


def needs_approval(flow: Flow, step: Step) -> bool:
    """Whether a person must approve this step, which has ended."""
    if lets_weak_tests_pass(flow, step):
        return True
    if flow.current is None or flow.autonomy is Autonomy.FULL:
        return False
    is_quiet = step.does.edits or (step.does is Does.CHECK and step.status is Progress.DONE)
    return flow.autonomy is Autonomy.STEPS or not is_quiet


def lets_weak_tests_pass(flow: Flow, step: Step) -> bool:
    """Whether to go on from this step is to accept weakened tests, which only the user may."""
    has_passed = step.does is Does.CHECK and step.status is not Progress.FAILED
    return has_passed and not set(flow.accepted).issuperset(flow.weakened)


def _next(flow: Flow, *steps: Step) -> None:
    at = len(flow.ended)
    flow.steps[at:at] = steps


def _repair(flow: Flow, task: str) -> Step:
    builders = {each.agent or flow.developers[0] for each in flow.features}
    agent = builders.pop() if len(builders) == 1 else flow.developers[0]
    return Step(REPAIR, Does.CHANGE, agent, joined(task, _NOBODY_ELSE))


def _gates(flow: Flow) -> list[Step]:
    """Each gate that has run, anew and in order, but for those that are due anyway."""
    due = {step.name for step in flow.steps if step.is_open}
    ran = {step.name: step for step in flow.ended if step.does.judges and step.name not in due}
    return [_anew(step) for step in ran.values()]


def _anew(step: Step) -> Step:
    return Step(step.name, step.does, step.agent, step.task)
