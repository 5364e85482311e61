"""How fast Atlas starts, and what its idle daemon costs.

Bars: `atlas --help` and the agent hook each within 8 starts of a bare interpreter; the idle daemon
under 1% of a core and 120 MB. Exits 1 if one is missed. Linux only, as it reads /proc.
"""

import argparse
import itertools
import json
import os
import sys
import time
from pathlib import Path

from evals.measure import ATLAS, Timed, in_starts, scratch, timed

MAX_STARTS, MAX_CPU_PERCENT, MAX_MEGABYTES = 8, 1, 120


class Agent:
    """Appends a line to a file, between the two hook events of a tool."""

    def __init__(self, repo: Path) -> None:
        self._repo = repo
        self._serial = itertools.count()

    def slower_event(self, tool: str) -> Timed:
        """One use of a tool. Returns the slower of its two hook calls."""
        number, file = next(self._serial), self._repo / "written_by_agent.py"
        content = (file.read_text() if file.exists() else "") + f"value_{number} = {number}\n"
        given = {"command": f"generate {file.name}"}
        if tool == "Write":
            given = {"file_path": str(file), "content": content}
        event = {
            "session_id": "eval",
            "cwd": str(self._repo),
            "tool_name": tool,
            "tool_use_id": f"use-{number}",
            "tool_input": given,
        }
        before = self._send({**event, "hook_event_name": "PreToolUse"})
        file.write_text(content)
        after = self._send({**event, "hook_event_name": "PostToolUse"})
        return max(before, after, key=lambda run: run.wall)

    def _send(self, event: dict[str, object]) -> Timed:
        return timed(ATLAS, "hook", "claude-code", cwd=self._repo, stdin=json.dumps(event))


def cpu_seconds(pid: int) -> float:
    """What a process and the children that it has waited for have used."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def idle_daemon(repo: Path, seconds: int) -> tuple[float, float]:
    """Percent of a core and resident megabytes, once the first jobs and a search are over."""
    timed(ATLAS, "jobs", "nightly", cwd=repo)
    timed(ATLAS, "daemon", "start", cwd=repo)
    try:
        pid = json.loads(timed(ATLAS, "daemon", "status", "--json", cwd=repo).out)["pid"]
        timed(ATLAS, "search", "how errors are handled", cwd=repo)
        time.sleep(10)
        before = cpu_seconds(pid)
        time.sleep(seconds)
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        return 100 * (cpu_seconds(pid) - before) / seconds, pages * os.sysconf("SC_PAGE_SIZE") / 1e6
    finally:
        timed(ATLAS, "daemon", "stop", cwd=repo)


def main() -> None:
    """Measure on a clone of the given repository."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--idle-seconds", type=int, default=120)
    args = parser.parse_args()
    with scratch() as folder:
        repo = folder / "repo"
        timed("git", "clone", "-q", args.repository.resolve(), repo, cwd=folder)
        timed(ATLAS, "init", "--yes", cwd=repo)
        agent = Agent(repo)
        actions = {
            "atlas --help": lambda: timed(ATLAS, "--help", cwd=repo),
            "agent hook, Write": lambda: agent.slower_event("Write"),
            "agent hook, Bash": lambda: agent.slower_event("Bash"),
        }
        held = []
        for name, action in actions.items():
            seconds, starts = in_starts(action, folder)
            print(f"{name}: {seconds * 1000:.0f} ms, {starts:.1f} starts (bar {MAX_STARTS})")
            held.append(starts <= MAX_STARTS)
        why = timed(ATLAS, "why", "written_by_agent.py", "--json", cwd=repo)
        if any(line["origin"] != "agent" for line in json.loads(why.out)["lines"]):
            sys.exit("The hook did not record every edit, so its time means nothing.")
        percent, megabytes = idle_daemon(repo, args.idle_seconds)
    print(
        f"idle daemon: {percent:.2f}% of a core (bar {MAX_CPU_PERCENT}), "
        f"{megabytes:.0f} MB (bar {MAX_MEGABYTES})"
    )
    sys.exit(0 if all(held) and percent < MAX_CPU_PERCENT and megabytes < MAX_MEGABYTES else 1)


if __name__ == "__main__":
    main()
