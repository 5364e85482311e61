"""The agents that a commit declares, by its author or in its message.

Addresses decide, never a bare name: Claude and Devin are also people's names. The whole message is
read, as a forge's squash leaves trailers where git's own parser does not look.
"""

import re

from atlas_miners.provenance.edits import Author
from atlas_miners.provenance.outside.credit import author_of

_GITHUB = r"@users\.noreply\.github\.com"
_ADDRESSES = {
    "claude-code": rf"(?:noreply|claude)@anthropic\.com|(?:\d+\+)?claude\[bot\]{_GITHUB}",
    "cursor": r"cursoragent@cursor\.com|ai@cursor\.sh",
    "codex": r"(?:codex|noreply)@openai\.com",
    "aider": r"aider@aider\.chat|noreply@aider\.dev",
    "copilot": rf"\d+\+copilot(?:-swe-agent\[bot\])?{_GITHUB}|copilot@github\.com",
    "devin": rf"(?:\d+\+)?devin-ai-integration\[bot\]{_GITHUB}",
}
_NAMES = {"claude[bot]": "claude-code", "copilot-swe-agent[bot]": "copilot"}
_SIGNATURES = {
    "claude-code": r"\W{0,4}generated with \[?claude code\b|claude-session:[ \t]*(\S*)",
    "copilot": r"copilot-session:[ \t]*(\S*)",
    "cursor": r"made-with:[ \t]*cursor\b",
}
_CO_AUTHOR = re.compile(r"(?im)^[ \t]*co-authored-by:([^<\n]{0,200})<([^>\n]{1,200})>")
_ASSISTED = re.compile(r"(?im)^[ \t]*assisted-by:([^\n]{1,200})")
_ASSISTANT = re.compile(r"(?i)\b(copilot|claude|codex|cursor|gemini|aider|opencode)\b")
_STATED_MODEL = re.compile(r"(?i)\(model: *([^,)]+)|\baider \(([^)]+)\)")
_NAMED_MODEL = re.compile(r"(?i)\bclaude [a-z]+ \d[\d.]*")


def declared_by(name: str, email: str, message: str) -> list[Author]:
    """Each agent once, in the order of the evidence. Of several models or sessions none is told."""
    said: list[Author] = []
    for person, address in [(name, email), *_CO_AUTHOR.findall(message)]:
        if agent := _agent_at(person.strip(), address.strip()):
            said.append(author_of(agent, model=_model_in(person)))
    # Only the author's suffix counts: as committer alone, aider commits a person's edits.
    if name.endswith(" (aider)") or message.startswith("aider: "):
        said.append(author_of("aider"))
    said += filter(None, map(_assistant, _ASSISTED.findall(message)))
    for agent, signature in _SIGNATURES.items():
        found = re.finditer(rf"(?im)^[ \t]*(?:{signature})", message)
        said += [author_of(agent, each[each.lastindex] if each.lastindex else "") for each in found]
    return [_merged(agent, said) for agent in dict.fromkeys(each.agent for each in said)]


def _agent_at(person: str, address: str) -> str | None:
    known = (agent for agent, shape in _ADDRESSES.items() if re.fullmatch(f"(?i){shape}", address))
    return next(known, _NAMES.get(person.lower()))


def _assistant(text: str) -> Author | None:
    """Some projects thank people with this trailer, and give their address."""
    model = _model_in(text)
    if "@" in text and not model:
        return None
    if known := _ASSISTANT.search(text.partition("(")[0]):
        return author_of(known[1], model=model)
    return author_of(text.partition("(")[0], model=model) if model else None


def _model_in(text: str) -> str:
    found = _STATED_MODEL.search(text) or _NAMED_MODEL.search(text)
    return found[found.lastindex or 0].strip() if found else ""


def _merged(agent: str, said: list[Author]) -> Author:
    models = {each.model for each in said if each.agent == agent and each.model}
    sessions = {each.session for each in said if each.agent == agent and each.session}
    session = sessions.pop() if len(sessions) == 1 else ""
    return Author(agent, session, models.pop() if len(models) == 1 else None)
