"""What a file held before an edit that Claude Code's transcript tells of.

For a large file the transcript has only a patch. The text then comes from elsewhere, and is taken
only if that patch fits it.
"""

from collections.abc import Iterator, Sequence

from atlas_miners.provenance.contents import MAX_FILE_BYTES
from atlas_store.repo import Repo
from atlasd.hooks.agents.event import Event


class Originals:
    """The texts that one session has read and written, by path from the root."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._known: dict[str, bytes] = {}

    def note(self, path: str, text: bytes) -> None:
        """Keep what a file holds now."""
        self._known[path] = text

    def note_read(self, path: str, outcome: Event) -> None:
        """Keep what the model was shown, if that was the whole file."""
        file = outcome["file"]
        if file["numLines"] == file["totalLines"]:
            self.note(path, _plain(file["content"]))

    def before(self, path: str, outcome: object, at: float) -> bytes | None:
        """None if that cannot be told, or if the user had a hand in the edit."""
        if not isinstance(outcome, dict) or outcome.get("userModified"):
            return None
        if isinstance(text := outcome.get("originalFile"), str):
            return _plain(text)
        if outcome.get("type") == "create":
            return b""
        if not (hunks := outcome.get("structuredPatch")):
            return None
        if outcome.get("type") == "update":
            return _reversed(_plain(outcome["content"]), hunks)
        old_sides = [_bare(b"\n".join(_side(each, "-"))) for each in hunks]
        fitting = (e for e in self._candidates(path, at) if all(s in _bare(e) for s in old_sides))
        return next(fitting, None)

    def _candidates(self, path: str, at: float) -> Iterator[bytes]:
        if path in self._known:
            yield self._known[path]
        earlier = self._repo.git("rev-list", "-3", f"--before=@{at:.0f} +0000", "--all", "--", path)
        for commit in earlier.decode().split():
            yield self._repo.read_at(commit, path, MAX_FILE_BYTES).replace(b"\r\n", b"\n")


def _reversed(after: bytes, hunks: Sequence[Event]) -> bytes | None:
    lines = after.split(b"\n")
    for hunk in reversed(hunks):
        new, start = _side(hunk, "+"), max(hunk["newStart"] - 1, 0)
        if _bare(b"\n".join(lines[start : start + len(new)])) != _bare(b"\n".join(new)):
            return None
        lines[start : start + len(new)] = _side(hunk, "-")
    return b"\n".join(lines)


def _side(hunk: Event, sign: str) -> list[bytes]:
    return [_plain(line[1:]).rstrip(b"\r") for line in hunk["lines"] if line[:1] in (" ", sign)]


def _bare(text: bytes) -> bytes:
    """Without blanks, as the patch is for show and has spaces for tabs."""
    return text.translate(None, b" \t")


def _plain(text: str) -> bytes:
    return text.encode(errors="replace").replace(b"\r\n", b"\n")
