"""Which files judge a candidate, so that its own version of them must not count."""

import posixpath

from atlas_miners.syntax.languages import language_of
from atlas_store import git
from atlas_store.config import Config
from atlas_store.repo import Repo
from atlas_verify.projects import load_projects
from atlasd.orchestrate.best_of.wording import names_file
from atlasd.orchestrate.check_files import holds_expectations, sets_checks


class CheckFiles:
    """The tests, their data and the checks' config, in the `tree` from which candidates start."""

    def __init__(self, start: Repo, tree: str, config: Config, request: str) -> None:
        self._start, self._tree, self._request = start, tree, request
        self._paths = frozenset(start.files())
        self._is_data: dict[str, bool] = {}
        self._scripts = {
            posixpath.normpath(f"{project.path}/{word}")
            for project in load_projects(start, config)
            for word in project.commands.get("test", "").split()
        }

    def is_setting(self, path: str) -> bool:
        """Whether a file says which tests and checks run, and how."""
        return sets_checks(path) or (path in self._scripts and not holds_expectations(path))

    def is_judging(self, path: str) -> bool:
        """Whether a file is the judge's rather than the candidate's."""
        return holds_expectations(path) or self.is_setting(path) or self._is_test_data(path)

    def tests_with(self, words: set[str]) -> list[str]:
        """The files of tests that hold any of these words. Any Rust file may have tests."""
        found = self._code_with(words) if words else []
        return [path for path in found if holds_expectations(path) or path.endswith(".rs")]

    def _is_test_data(self, path: str) -> bool:
        """Such as expected output: tests name it, and neither other code nor the request does."""
        if language_of(path) or path not in self._paths or names_file(self._request, path):
            return False
        if path not in self._is_data:
            readers = self._code_with({posixpath.basename(path)})
            self._is_data[path] = bool(readers) and all(map(holds_expectations, readers))
        return self._is_data[path]

    def _code_with(self, words: set[str]) -> list[str]:
        options = ("-z", "-l", "-I", "-F", "--no-color", "--no-recurse-submodules", "-f", "-")
        wanted = "\n".join(words).encode(errors="replace")
        found = self._start.git("grep", *options, self._tree, "--", stdin=wanted, ok=(0, 1))
        paths = (name.removeprefix(f"{self._tree}:") for name in git.fields(found))
        return [path for path in paths if language_of(path)]
