import pytest

from atlas_miners.coupling import find_related
from atlas_miners.history import BULK_FILES
from atlas_store.errors import UsageError


def related(repository, path):
    """The reasons for each result, best result first."""
    found = find_related(repository.repo, repository.config, path, 50)
    return {each.path: {r.kind: r.detail for r in each.reasons} for each in found.results}


def change(repository, *paths, message="Change"):
    """Commit a new number to each file, so that no two have a word in common."""
    for path in paths:
        with (repository.root / path).open("a") as file:
            file.write("1\n")
    return repository.commit(message=message)


def test_the_command_gives_scores_and_reasons_from_any_folder(repository):
    repository.commit({"src/cart.py": "x = 1\n", "CHANGES": "1\n", "other": "2\n"})
    latest = change(repository, "src/cart.py", "CHANGES")
    answer = repository.atlas("related", "cart.py", "--limit", "1", "--json", cwd="src").json
    [first] = answer["results"]
    assert (answer["path"], first["path"]) == ("src/cart.py", "CHANGES")
    assert 0 < first["score"] < 1
    assert first["reasons"] == [
        {"kind": "co-change", "detail": "changed together in 2 of 2", "commit": latest}
    ]


def test_with_no_commit_the_code_alone_gives_reasons(repository):
    repository.write(
        {
            "cart.py": "import tax\n\ndef basket_total(coupon, voucher): pass\n",
            "tax.py": "",
            "shop.py": "import cart\n",
            "tests/test_cart.py": "",
            "manual.md": "The basket total takes a coupon or a voucher.",
            "stranger.py": "unrelated = 1\n",
        }
    )
    found = related(repository, "cart.py")
    assert found["tax.py"] == {"import": "imported by this file"}
    assert found["shop.py"] == {"import": "imports this file"}
    assert list(found["tests/test_cart.py"]) == ["test"]
    assert list(found["manual.md"]) == ["similarity"]
    assert found.keys().isdisjoint({"cart.py", "stranger.py"})


def test_a_frequent_partner_leads_through_renames_and_a_deleted_one_is_dropped(repository):
    change(repository, "own", "a rare one", "deleted")
    repository.commit({"partner": "7\n" * 40})
    for _ in range(2):
        change(repository, "own", "partner")
    repository.git("mv", "partner", "renamed")
    repository.git("rm", "-q", "deleted")
    repository.commit()
    assert list(related(repository, "own")) == ["renamed", "a rare one"]


def test_sweeps_and_formatting_are_no_reason(repository):
    change(repository, "own", *(f"swept{number}" for number in range(BULK_FILES)))
    change(repository, "own", "by its subject", message="style: tidy")
    repository.commit({"own": " 1\n 1\n", "by its content": "2"})
    listed = change(repository, "own", "by the list")
    change(repository, "own", "partner", message="Fix the formatting of dates")
    ignored = f"\ufeff{listed.upper()}\r\n\r\n# A comment\r\n"
    repository.write({".git-blame-ignore-revs": ignored})
    assert related(repository, "own") == {"partner": {"co-change": "changed together in 1 of 1"}}


def test_an_edit_of_a_moment_ago_counts(repository):
    repository.write({"a.md": "walrus penguin", "b.md": "camel", "c.md": "zebra"})
    assert related(repository, "a.md") == {}
    repository.write({"b.md": "walrus and penguin"})
    assert list(related(repository, "a.md")) == ["b.md"]


def test_a_binary_file_has_relatives_by_its_history(repository):
    repository.commit({"logo.png": b"\0\1", "page.html": "<img>"})
    assert list(related(repository, "logo.png")) == ["page.html"]


@pytest.mark.parametrize(("path", "cause"), [("src", "is a folder"), ("nope.py", "no file")])
def test_what_is_no_file_is_refused(repository, path, cause):
    repository.write({"src/a.txt": ""})
    with pytest.raises(UsageError, match=cause):
        related(repository, path)
