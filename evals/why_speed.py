"""How long `atlas why` takes on a large ledger. Usage: python -m evals.why_speed

The ledger holds 100,000 edits of ten lines each. 2,000 of them are to the file that is asked about,
which has 1,000 lines, and the rest are spread over other paths. Each session has 50 edits and one
request, and the file is committed with an agent's trailer.
"""

import json
import random
from pathlib import Path

from atlas_miners.provenance.edits import Author, Call, Rewrite, append_edits
from atlas_miners.provenance.marks import marks_of
from atlas_miners.provenance.sessions import Turn, note_turns
from atlas_store.ledger import ledger_path, open_ledger
from atlas_store.repo import Repo
from evals.measure import ATLAS, in_starts, scratch, timed

EDITS, HOT_EDITS, OTHER_FILES = 100_000, 2_000, 5_000
BLOCKS, BLOCK_LINES, SESSION_EDITS = 100, 10, 50
MESSAGE = "Start\n\nCo-Authored-By: Claude <noreply@anthropic.com>"


def block(serial: int) -> bytes:
    """A function with eight lines of its own, and two that all have."""
    own = "".join(f"    value_{n} = step_{serial}({n})\n" for n in range(7))
    return f"def function_{serial}():\n{own}    return None\n\n".encode()


def fill(repo: Repo) -> None:
    """Record the edits, and leave the busy file as they left it."""
    rng = random.Random(1)
    blocks = [block(-n) for n in range(1, BLOCKS + 1)]
    hot, cold = marks_of(b"".join(blocks)), marks_of(b"".join(blocks[:2]))
    with open_ledger(repo) as ledger, ledger.transaction():
        for serial in range(EDITS):
            path, before, at = f"src/file_{serial % OTHER_FILES}.py", cold, 1
            if serial < HOT_EDITS:
                path, before, at = "hot.py", hot, rng.randrange(BLOCKS)
            lines = range(at * BLOCK_LINES, (at + 1) * BLOCK_LINES)
            after = before[: lines.start] + marks_of(block(serial)) + before[lines.stop :]
            if path == "hot.py":
                blocks[at], hot = block(serial), after
            call = Call(
                Author("claude-code", f"session-{serial // SESSION_EDITS}"), "Edit", str(serial)
            )
            append_edits(ledger, call, None, [Rewrite(path, before, after, lines)])
    request = "Work the totals out another way. " * 10
    sessions = range(EDITS // SESSION_EDITS)
    note_turns(repo, (Turn("claude-code", f"session-{n}", "1", 0, request) for n in sessions))
    (repo.root / "hot.py").write_bytes(b"".join(blocks))


def main() -> None:
    """Print the size of the ledger, and the time for a line and for a file."""
    with scratch() as folder:
        root = Path(folder, "repo")
        timed("git", "init", "-q", root, cwd=folder)
        fill(repo := Repo.discover(root))
        timed("git", "add", "-A", cwd=root)
        timed("git", "commit", "-qm", MESSAGE, cwd=root)
        print(f"{EDITS:,} edits: {ledger_path(repo).stat().st_size / 1e6:.0f} MB")
        for target in ("hot.py:501", "hot.py"):
            argv = (ATLAS, "why", target, "--json")
            lines = json.loads(timed(*argv, cwd=root).out)["lines"]
            found = sum(line["origin"] == "agent" for line in lines)
            seconds, starts = in_starts(lambda argv=argv: timed(*argv, cwd=root), folder)
            print(
                f"why {target}: {seconds * 1000:.0f} ms, {starts:.1f} starts; {found} agent lines"
            )


if __name__ == "__main__":
    main()
