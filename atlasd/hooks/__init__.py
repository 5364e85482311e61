"""What git and other agents call: `atlas hook NAME`. A hook is instant and harmless.

It imports only what its own event needs, never waits for the index, and never fails: whatever
goes wrong is written to `hooks.log` in `$ATLAS_HOME`, where `atlas doctor` finds it.
"""

import importlib
import sys

AGENTS = ("claude-code", "codex", "cursor", "gemini")
HOOKS = {
    **dict.fromkeys(AGENTS, "atlasd.hooks.agents.handling:handle"),
    "pre-commit": "atlasd.hooks.git_events:pre_commit",
    "post-commit": "atlasd.hooks.git_events:post_commit",
}
"""Each hook's function. An agent's takes the arguments; git's says if policy stops the commit."""
BLOCKED = 77
"""The exit code for that. The installed scripts ignore any other, such as that of a crash."""


def run_hook(args: list[str]) -> int:
    """Run the hook that the first argument names, and return the exit code."""
    if args[0] not in HOOKS:
        print(f"atlas: there is no hook {args[0]!r}; use {', '.join(HOOKS)}.", file=sys.stderr)
        return 1
    try:
        module, function = HOOKS[args[0]].split(":")
        if getattr(importlib.import_module(module), function)(*args if args[0] in AGENTS else ()):
            return BLOCKED
    except Exception as error:
        from atlasd.hooks.failures import note_failure

        note_failure(args[0], error)
    return 0
