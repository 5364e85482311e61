"""How long an agent waits for `atlas hook`, in starts of a bare interpreter.

Bar: each event within 8 starts. The events are Claude Code's, in a clone of the given repository,
on its riskiest landmine and on a file with none. Each is timed in turn with the bare interpreter,
and the best of each is taken. Exits 1 if the bar is missed.
"""

import argparse
import json
import sys
import venv
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from evals.measure import ATLAS, Timed, scratch, timed

MAX_STARTS = 8
HOOK = (sys.executable, "-I", "-m", "atlasd", "hook", "claude-code")


def one_turn(repo: Path, number: int, landmine: dict) -> Iterator[tuple[str, Timed]]:
    """A session's events with their times. Each session is new, so no warning is left out."""
    transcript, mined, plain = repo.parent / "t.jsonl", repo / landmine["path"], repo / "plain.py"
    common = {"session_id": f"s{number}", "cwd": str(repo), "transcript_path": str(transcript)}

    def send(name: str, **fields: object) -> Timed:
        event = json.dumps({**common, "hook_event_name": name, **fields})
        return timed(*HOOK, cwd=repo, stdin=event)

    def use(
        name: str, tool: str, given: dict, file: Path, text: str
    ) -> Iterator[tuple[str, Timed]]:
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"{name} {number}"}
        usage, blocks = {"input_tokens": 1, "output_tokens": 1}, [{"id": call["tool_use_id"]}]
        reply = {"message": {"model": "model", "usage": usage, "content": blocks}}
        with transcript.open("a") as log:
            print(json.dumps({**reply, "timestamp": datetime.now(UTC).isoformat()}), file=log)
        before = send("PreToolUse", **call)
        if ("landmine" in before.out) != (file == mined):
            sys.exit(f"The hook's answer to the {name} is wrong, so its time means nothing.")
        yield f"before {name}", before
        file.write_text(text)
        yield f"after {name}", send("PostToolUse", **call)

    yield "request", send("UserPromptSubmit", prompt="Add a value")
    original = mined.read_text()
    yield from use("read of a landmine", "Read", {"file_path": str(mined)}, mined, original)
    lines = original.splitlines(keepends=True)
    lines.insert(landmine["end_line"] - 1, f"    risky_{number} = {number}\n")
    given = {"file_path": str(mined), "content": "".join(lines)}
    yield from use("edit of a landmine", "Write", given, mined, given["content"])
    mined.write_text(original)
    text = (plain.read_text() if plain.exists() else "") + f"written_{number} = {number}\n"
    yield from use("edit", "Write", {"file_path": str(plain), "content": text}, plain, text)
    line = f"echoed_{number} = {number}"
    given = {"command": f"echo '{line}' >> plain.py"}
    yield from use("shell edit", "Bash", given, plain, f"{text}{line}\n")
    yield "end of turn", send("Stop")


def main() -> None:
    """Measure on a clone of the given repository."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--rounds", type=int, default=10)
    args = parser.parse_args()
    runs, starts = defaultdict(list), []
    with scratch() as folder:
        repo = folder / "repo"
        timed("git", "clone", "-q", args.repository.resolve(), repo, cwd=folder)
        venv.create(folder / "bare", symlinks=True)
        timed(ATLAS, "init", "--yes", cwd=repo)
        landmine = json.loads(timed(ATLAS, "scars", "--json", cwd=repo).out)["landmines"][0]
        for number in range(args.rounds):
            for name, run in one_turn(repo, number, landmine):
                runs[name].append(run)
                starts.append(timed(folder / "bare/bin/python", "-c", "pass", cwd=folder))
        why = json.loads(timed(ATLAS, "why", "plain.py", "--json", cwd=repo).out)
    if any(line["origin"] != "agent" for line in why["lines"]):
        sys.exit("The hook did not record every edit, so its time means nothing.")
    sys.exit(0 if report(runs, starts, args.rounds) else 1)


def report(runs: dict[str, list[Timed]], starts: list[Timed], rounds: int) -> bool:
    """Print each event in wall and CPU time. The bar is on CPU time, which load moves less."""
    # There are more bare starts than runs of one event, so their very best would be too good.
    rank = len(starts) // rounds // 2
    wall, cpu = (sorted(getattr(e, kind) for e in starts)[rank] for kind in ("wall", "cpu"))
    print(f"one start: {wall * 1000:.1f} ms, {cpu * 1000:.1f} CPU ms")
    worst = 0.0
    for name, each in runs.items():
        own_wall, own_cpu = min(run.wall for run in each), min(run.cpu for run in each)
        worst = max(worst, own_cpu / cpu)
        print(
            f"{name}: {own_cpu * 1000:.0f} CPU ms, {own_cpu / cpu:.1f} starts; "
            f"{own_wall * 1000:.0f} ms, {own_wall / wall:.1f} starts"
        )
    print(f"slowest: {worst:.1f} starts (bar {MAX_STARTS})")
    return worst <= MAX_STARTS


if __name__ == "__main__":
    main()
