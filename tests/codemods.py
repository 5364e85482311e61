"""Teaching Atlas an edit in-process, and seeing what it makes of other code."""

from atlas_miners.codemods.edits import Revision
from atlas_miners.codemods.learning import Learned, edits_among, learn
from atlas_miners.codemods.sweep import Sources

PLAIN_ASSERTS = [
    ("self.assertEqual(a, 1)", "assert a == 1"),
    ("self.assertEqual(f(x), 'b')", "assert f(x) == 'b'"),
    ("self.assertEqual(a.b, c)", "assert a.b == c"),
]
_FRAMES = {
    "go": "package a\n\nfunc f() {\n%s\n}\n",
    "rs": "fn f() {\n%s\n}\n",
    "java": "class A {\n void f() {\n%s\n }\n}\n",
}


def framed(suffix, *lines) -> str:
    """Statements as a file of some language."""
    return _FRAMES.get(suffix, "%s\n") % "\n".join(lines)


def accept_all(codemod, kind) -> bool:
    return True


def taught(repository, edits, files=None, *, suffix="py", reviewer=accept_all, **more) -> Learned:
    """What is learned from pairs of old and new code, in a repository that also has `files`."""
    old, new = (framed(suffix, *side) for side in zip(*edits, strict=True))
    repository.write({f"shown.{suffix}": new, **(files or {})})
    sources = Sources(repository.repo, repository.config)
    edits = edits_among([Revision(f"shown.{suffix}", old, new)])
    return learn("it", edits, sources, reviewer, more.pop("checker", lambda _: ()), **more)


def finished(repository, edits, text, *, suffix="py", **more) -> str:
    """A file's text after the codemod of some edits."""
    plans = taught(repository, edits, {f"rest.{suffix}": text}, suffix=suffix, **more).passed.plans
    return next((plan.after for plan in plans if plan.path == f"rest.{suffix}"), text)
