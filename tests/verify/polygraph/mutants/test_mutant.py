import pytest

from atlas_verify.polygraph.mutants import find_mutants

CODE = b"a = 1\n\n\x0c\n\n\nsave(\n    b,\n)\nc = 2\n"


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("plain.py", CODE),
        ("windows.py", b"\xef\xbb\xbf" + CODE.replace(b"\n", b"\r\n")),
        ("mixed.py", CODE.replace(b"\n", b"\r\n", 6)),
        ("unended.py", CODE.rstrip()),
        ("latin.py", b"# coding: latin-1\nd = '\xe9'\n" + CODE),
        ("a folder 2020-01-01/счёт .py", CODE),
        ('tab\tand "quote" \\ é.py', CODE),
    ],
)
def test_git_applies_the_diff_and_gets_the_mutant(repository, path, source):
    mutants = find_mutants(path, source, None, exhaustive=False, per_line=3).mutants
    assert len(mutants) >= 4
    for mutant in mutants:
        patch = mutant.diff(source).encode(errors="surrogateescape")
        repository.write({path: source, "patch": patch})
        repository.git("apply", "patch")
        assert (repository.root / path).read_bytes() == mutant.apply(source) != source
