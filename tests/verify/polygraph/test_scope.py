import pytest

from atlas_store.errors import UsageError
from atlas_verify.polygraph import Request, run_polygraph
from atlas_verify.polygraph.scope import plan_mutants
from tests.builder import configure_user
from tests.verify.polygraph.trying import CART, WEAK

TWO = "def f(a):\n    return a + 1\n\n\ndef g(a):\n    return a + 2\n"


def lines(repository, **request):
    plan = plan_mutants(repository.repo, repository.config, Request(**request))
    return {(mutant.path, mutant.line) for mutant in plan.mutants}


def test_only_changed_lines_and_new_files_are_mutated_and_never_tests(repository):
    repository.commit({"a.py": TWO})
    repository.write({"a.py": TWO.replace("2", "3"), "cart.py": CART, "test_cart.py": WEAK})
    assert lines(repository) == {("a.py", 6), ("cart.py", 2)}


def test_a_clean_tree_means_the_last_commit_and_a_base_means_all_since(repository):
    base = repository.commit({"README": ""})
    repository.commit({"cart.py": CART})
    repository.commit({"a.py": TWO})
    assert lines(repository) == {("a.py", 2), ("a.py", 6)}
    assert lines(repository, base=base) == {("a.py", 2), ("a.py", 6), ("cart.py", 2)}


def test_a_named_folder_is_mutated_whole_but_for_what_is_excluded(repository, home):
    configure_user(home, "polygraph: {exclude: ['*/made/*']}")
    repository.commit({"src/a.py": TWO, "src/made/cart.py": CART, "src2/cart.py": CART})
    assert lines(repository, paths=("src",)) == {("src/a.py", 2), ("src/a.py", 6)}
    assert lines(repository, paths=("src/made/cart.py",)) == {("src/made/cart.py", 2)}


def test_every_line_has_a_turn_before_any_has_a_second(repository):
    repository.commit({"a.py": TWO})
    plan = plan_mutants(repository.repo, repository.config, Request(paths=("a.py",)))
    assert [mutant.line for mutant in plan.mutants] == [2, 6] * 3


def test_callers_adds_the_lines_that_lead_to_the_change(repository):
    till = "from cart import total\n\ndef pay(a):\n    a += 1\n    return total(a, 2) + 5\n"
    shop = "from till import pay\n\ndef sell():\n    return pay(1) - 1\n"
    repository.commit({"cart.py": CART, "till.py": till, "shop.py": shop, "test_cart.py": WEAK})
    repository.write({"cart.py": CART.replace("price * count", "count * price")})
    widened = {("cart.py", 2), ("till.py", 5), ("shop.py", 4)}
    assert lines(repository) == {("cart.py", 2)}
    assert lines(repository, callers=True) == widened
    assert lines(repository, callers=True, paths=("cart.py",)) == widened


def test_a_change_of_logging_messages_and_annotations_is_empty(repository):
    repository.commit({"a.py": "def f(a):\n    pass\n"})
    repository.write({"a.py": "def f(a: list[int]):\n    log.info('%d done', a + 1)\n"})
    assert run_polygraph(repository.repo, repository.config, Request()).verdict == "empty"


def test_excused_mutants_are_counted_and_not_run(repository):
    repository.commit({"a.py": "SIZE = 100  # polygraph: excuse any size works\n"})
    report = run_polygraph(repository.repo, repository.config, Request(paths=("a.py",)))
    assert (report.verdict, report.mutants) == ("empty", ())
    assert [(each.line, each.reason) for each in report.excused] == [(1, "any size works")]


@pytest.mark.parametrize(
    ("path", "cause"),
    [("no.py", "no file"), ("README", "no language"), ("out.py", "ignored"), ("to.py", "link")],
)
def test_a_path_that_cannot_be_mutated_is_refused(repository, path, cause):
    repository.write({"README": "", ".gitignore": "out.py\n", "out.py": CART})
    (repository.root / "to.py").symlink_to("out.py")
    with pytest.raises(UsageError, match=cause):
        lines(repository, paths=(path,))
