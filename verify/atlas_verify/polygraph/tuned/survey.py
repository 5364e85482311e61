"""What the baseline showed: which tests pass, and which of them can see each mutant."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import RedTest
from atlas_verify.polygraph.tuned.worker.protocol import Collected, Observed, Planned, Site

_WORD = re.compile(r"\w+")
_QUICK_FILES_SECONDS = 0.05


class Survey:
    """Lists of tests are in the suite's order, and hold no red test."""

    def __init__(
        self,
        root: Path,
        files: Mapping[str, Sequence[Mutant]],
        planned: Planned,
        collected: Collected,
        observed: Sequence[Observed],
    ) -> None:
        self.file_of = collected.tests
        self.startup_seconds = collected.seconds
        self.opaque = frozenset(collected.opaque)
        self.seconds = {each.test: each.seconds for each in observed}
        self.ran = sum(not each.skipped or bool(each.failure) for each in observed)
        self.green = [each.test for each in observed if not each.failure]
        self.suite_seconds = sum(self.seconds[test] for test in self.green)
        self.sites = {
            mutant: Site(*site)
            for path, sites in planned.sites.items()
            for mutant, site in zip(files[path], sites, strict=True)
        }
        self._root = root
        self._probes = {path: range(*bounds) for path, bounds in planned.probes.items()}
        self._early = frozenset(collected.hits)
        self._observed = {each.test: each for each in observed}
        self._position = {test: index for index, test in enumerate(self.green)}
        self._words: dict[str, frozenset[str]] = {}
        self._hitting: dict[int, list[str]] = defaultdict(list)
        self._reading: dict[str, list[str]] = defaultdict(list)
        self._taking: dict[str, list[str]] = defaultdict(list)
        self._in_file: dict[str, list[str]] = defaultdict(list)
        for each in map(self._observed.__getitem__, self.green):
            self._in_file[self.file_of[each.test]].append(each.test)
            for probe in each.hits:
                self._hitting[probe].append(each.test)
            for path in each.reads:
                self._reading[path].append(each.test)
            for shared in each.takes:
                self._taking[shared].append(each.test)
        self.red = (*self._broken(collected.broken), *self._failing(observed))

    def runs_on_import(self, mutant: Mutant) -> bool:
        """Whether it has had its effect before any test starts, so that any test may see it."""
        site = self.sites[mutant]
        if mutant.path in self.opaque or site.probe in self._early:
            return True
        return not site.in_function and bool(self._hitting.get(site.probe))

    def hitting(self, probe: int) -> list[str]:
        """The tests in which a probe was hit."""
        return self._hitting.get(probe, [])

    def reading(self, path: str) -> list[str]:
        """The tests that take a file from the disk, unseen by probes. Any line may be run."""
        return self._reading.get(path, [])

    def is_taken_from_disk(self, path: str) -> bool:
        """Whether a mutant in memory would miss some of the code that runs."""
        imported = self._probes[path].start
        by_a_child = imported in self._early or imported in self._hitting
        return by_a_child or path in self.opaque or path in self._reading

    def near(self, mutant: Mutant) -> list[str]:
        """The tests that are likeliest to depend on code that runs on import."""
        site = self.sites[mutant]
        if found := self.hitting(site.probe) + self.hitting(site.entry):
            return self.in_order(found)
        naming = [test for test in self.green if self._names(self.file_of[test], site.names)]
        inside = (test for probe in self._probes[mutant.path] for test in self.hitting(probe))
        return naming or self.in_order(inside)

    def sharing(self, tests: Iterable[str]) -> list[str]:
        """The tests that use a fixture, cache or file that one of these tests may have changed."""
        given = {shared for test in tests for shared in self._observed[test].gives}
        return self.in_order(test for shared in given for test in self._taking.get(shared, ()))

    def neighbours(self, tests: Iterable[str]) -> list[str]:
        """The other tests in the files of these, if those files are quick.

        A test that depends on an earlier one, in a way that nothing here sees, is mostly beside it.
        """
        given = set(tests)
        beside = [test for file in {self.file_of[t] for t in given} for test in self._in_file[file]]
        is_quick = sum(self.seconds[test] for test in beside) <= _QUICK_FILES_SECONDS
        return [test for test in beside if test not in given] if is_quick else []

    def returning(self, mutant: Mutant) -> list[str]:
        """If a line ran in one test alone, the later tests that entered its function.

        It may be a setup that runs once, and whose effect lies outside the project's modules.
        """
        site = self.sites[mutant]
        hitting, entering = self.hitting(site.probe), self.hitting(site.entry)
        if len(hitting) != 1 or entering[:1] != hitting:
            return []
        return entering[1:]

    def breadth(self, test: str) -> int:
        """How much of the mutated files a test runs."""
        return len(self._observed[test].hits)

    def overlap(self, test: str, other: str) -> int:
        """How much of the mutated files both of two tests run."""
        return len(set(self._observed[test].hits).intersection(self._observed[other].hits))

    def in_order(self, tests: Iterable[str]) -> list[str]:
        """The tests once each."""
        return sorted(set(tests), key=self._position.__getitem__)

    def _broken(self, errors: Mapping[str, str]) -> Iterable[RedTest]:
        """A file that cannot be collected reaches the change if it names a mutated module."""
        paths = map(PurePosixPath, self._probes)
        modules = [path.parent.name if path.stem == "__init__" else path.stem for path in paths]
        modules += [name for site in self.sites.values() for name in site.names]
        for file, message in errors.items():
            is_folder = (self._root / file).is_dir()
            yield RedTest(file, message, is_folder or self._names(file, modules))

    def _failing(self, observed: Sequence[Observed]) -> Iterable[RedTest]:
        """A test that fails in a mutated function, even before the mutated line, reaches it."""
        probes = {probe for site in self.sites.values() for probe in (site.probe, site.entry)}
        names = {name for site in self.sites.values() for name in site.names}
        for mutant in filter(self.runs_on_import, self.sites):
            if self.sites[mutant].entry < 0 or self.sites[mutant].in_function:
                probes.update(self._probes[mutant.path])
        touched = {s for each in observed if probes.intersection(each.hits) for s in each.gives}
        for each in observed:
            if each.failure:
                runs = each.reads or probes.intersection(each.hits) or touched & set(each.takes)
                reaches = bool(runs) or self._names(self.file_of[each.test], names)
                yield RedTest(each.test, each.failure, reaches)

    def _names(self, file: str, names: Iterable[str]) -> bool:
        if file not in self._words:
            self._words[file] = frozenset()
            with suppress(OSError):
                text = (self._root / file).read_text("utf-8", "replace")
                self._words[file] = frozenset(_WORD.findall(text))
        return not self._words[file].isdisjoint(names)
