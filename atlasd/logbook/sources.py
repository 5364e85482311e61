"""Reading one repository for the facts of each source."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from typing import Any

from atlas_miners.forge import Forge, pull_request_in
from atlas_miners.mainline.landings import MAX_LANDINGS, landings
from atlas_miners.mainline.reverts import find_reverts
from atlas_miners.roles import is_test
from atlas_miners.scars.landmine import Kind
from atlas_receipts import records
from atlas_receipts.standing import passing_commits
from atlas_store.branches import current_branch, default_branch
from atlas_store.config import load_config
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_store.words import a_few, counted
from atlasd.logbook.changes import Change, own_changes
from atlasd.logbook.facts import Fact, Link, Topic, day_of
from atlasd.logbook.lint import ThirdParties, fault_in
from atlasd.logbook.settings import Source
from atlasd.review_answers import addressed_threads

EARLIER_FIXES = 2
"""A function that had been mended so often was a landmine then, even if it has cooled since."""
_MENDING = {Kind.FIX, Kind.QUICK_FIX, Kind.HOTFIX, Kind.REVERT, Kind.AGENT_REVERT}
_WEIGHTS = {Topic.FEATURES: 4, Topic.PERFORMANCE: 5, Topic.FIXES: 3, Topic.REFINEMENTS: 1}
_CO_AUTHOR = re.compile(r"^co-authored-by:.*<(.+)>", re.IGNORECASE | re.MULTILINE)


def configured_address(repo: Repo) -> str:
    """Git's `user.email` there, or nothing."""
    return os.fsdecode(repo.git("config", "user.email", ok=(0, 1))).strip()


class Reading:
    """What the user did in a repository since a time. `others` learns what others wrote."""

    def __init__(
        self,
        repo: Repo,
        addresses: Sequence[str],
        since: float,
        others: ThirdParties,
        progress: Progress,
    ) -> None:
        self._repo, self._since, self._others, self._progress = repo, since, others, progress
        self._forge = Forge.of(repo)
        self._name = self._forge.home.rpartition("/")[2] if self._forge else repo.root.name
        self._authors = _with_mailmap(repo, [*addresses, configured_address(repo)])
        self._branch = default_branch(repo) or current_branch(repo)
        whole = landings(repo, self._branch.tip) if self._branch else []
        start = next((at for at, each in enumerate(whole) if each.commit.at >= since), len(whole))
        self._row = whole[start:]
        self._changes = [c for c in own_changes(repo, self._row, self._authors) if c.at >= since]
        for part in (part for landing in whole for part in landing.parts):
            if part.email.lower() not in self._authors and not part.parents[1:]:
                others.add(part.message, part.at)
        self.caveats = []
        if not self._authors:
            self.caveats.append("git has no user.email. Pass --author to `atlas logbook init`.")
        if start == 0 and (repo.is_shallow or len(whole) == MAX_LANDINGS):
            self.caveats.append(f"its history before {day_of(whole[0].commit.at)} was not read.")

    def facts(self, source: Source) -> list[Fact]:
        readers: dict[Source, Callable[[], Iterator[Fact]]] = {
            Source.CHANGES: self._merged,
            Source.RECEIPTS: self._receipts,
            Source.MUTANTS: self._mutants,
            Source.LANDMINES: self._landmines,
            Source.PROMOTIONS: self._promotions,
            Source.REVIEWS: self._reviews,
        }
        return list(readers[source]())

    def _merged(self) -> Iterator[Fact]:
        reverts = find_reverts(self._repo, self._row, self._progress) if self._changes else []
        undone = {part: each.commit for each in reverts for part in each.parts}
        for change in self._changes:
            has_tests = any(map(is_test, change.lines))
            size = math.log2(1 + min(change.code_lines, 500))
            weight = _WEIGHTS.get(change.topic, -4) + size + has_tests
            text = change.sentence
            fact = self._about(change, Source.CHANGES, text, weight=weight, has_tests=has_tests)
            fact = replace(fact, topic=change.topic)
            if fault := self._fault(change, fact):
                largest = max(
                    change.lines, key=lambda p: (not is_test(p), change.lines[p]), default=""
                )
                where = f"in `{largest}`" if largest else "here"
                text = f"Say what was done {where}. The entry was dropped, as {fault}."
                fact = replace(fact, text=text, is_prompt=True)
            elif revert := next(filter(None, map(undone.get, change.ids)), None):
                links = (
                    *fact.links,
                    self._link(revert)._replace(label=f"reverted in {revert[:7]}"),
                )
                fact = replace(fact, links=links, is_reverted=True)
            yield fact
        yield from self._co_authored()
        yield from self._unmerged()

    def _fault(self, change: Change, fact: Fact) -> str | None:
        if change.says_nothing:
            return "its subject says too little"
        return fault_in(fact.text, [fact], self._others, min(each.at for each in change.commits))

    def _co_authored(self) -> Iterator[Fact]:
        for part in (part for landing in self._row for part in landing.parts):
            named = {address.lower() for address in _CO_AUTHOR.findall(part.message)}
            if named & self._authors and part.email.lower() not in self._authors:
                links = self._links(part.id, pull_request_in(part.message))
                text = "Say what your part was where you are named as a co-author."
                yield self._fact(Source.CHANGES, part.id, part.at, text, links, is_prompt=True)

    def _unmerged(self) -> Iterator[Fact]:
        if self._branch is None:
            return
        shown = "--format=%(objectname) %(committerdate:unix) %(authoremail) %(subject)"
        listed = self._repo.git(
            "for-each-ref", shown, "--no-merged", self._branch.tip, "refs/heads"
        )
        # A squash or a rebase leaves the branch behind, and keeps its subjects.
        landed = "\n".join(part.message for change in self._changes for part in change.commits)
        rows = re.findall(r"(?m)^(\w+) (\d+) <(.*?)> (.*)", listed.decode(errors="replace"))
        for tip, at, address, subject in rows:
            if (
                address.lower() in self._authors
                and int(at) >= self._since
                and subject not in landed
            ):
                text = f"Say what came of “{subject[:100]}”, which is not on {self._branch.name}."
                links = (Link(tip[:7], self._repo.root.as_uri()),)
                yield self._fact(Source.CHANGES, tip, int(at), text, links, is_prompt=True)

    @cached_property
    def _receipted(self) -> list[tuple[Change, records.Record]]:
        """Each change whose receipt is passing, and signed by a trusted key."""
        passing = passing_commits(self._repo, [i for each in self._changes for i in each.ids])
        proven = ((each, passing.intersection(each.ids)) for each in self._changes)
        return [
            (change, records.attached_to(self._repo, min(commits, key=change.ids.index))[0])
            for change, commits in proven
            if commits
        ]

    def _receipts(self) -> Iterator[Fact]:
        for change, record in self._receipted:
            passed = counted(sum(each.status == "pass" for each in record.receipt.claims), "check")
            text = f"Passed {passed} on the signed receipt `{record.short_id}`"
            is_whole = change.lines.keys() <= set(record.receipt.files)
            text += "." if is_whole else ", which covers a part of the change."
            yield self._about(change, Source.RECEIPTS, text, weight=1)

    def _mutants(self) -> Iterator[Fact]:
        for change, record in self._receipted:
            claims = {claim.name: claim for claim in record.receipt.claims}
            counts = claims["mutation_touched"].facts.get("mutants", {})
            killed = counts.get("killed", 0) + counts.get("timeout", 0)
            # Where the receipt's change brought no test, those that killed them may be anyone's.
            if killed and any(map(is_test, change.lines.keys() & record.receipt.files)):
                tried = killed + counts.get("survived", 0) + counts.get("uncovered", 0)
                text = f"Wrote tests with which the suite caught {killed:,} of "
                text += f"{counted(tried, 'mutant')} (deliberate bugs)."
                yield self._about(change, Source.MUTANTS, text, weight=1, count=killed)

    def _landmines(self) -> Iterator[Fact]:
        if not (by_commit := {i: each for each in self._changes for i in each.ids}):
            return
        from atlas_miners.scars.survey import survey_at

        repo = self._repo
        fixed: dict[str, dict[str, int]] = defaultdict(dict)
        for mine in survey_at(repo, load_config(repo), repo.head(), self._progress).landmines:
            scars = [each.commit for each in mine.evidence if each.kind in _MENDING]
            for rank, commit in enumerate(scars):
                change = by_commit.get(commit)
                if change and change.topic is Topic.FIXES and not mine.dismissed:
                    earlier = len(set(scars[rank:]).difference(change.ids))
                    if earlier >= (1 if mine.level else EARLIER_FIXES):
                        fixed[change.ids[0]][f"`{mine.symbol}` in `{mine.path}`"] = earlier
        for commit, functions in fixed.items():
            ranked = sorted(functions, key=lambda name: (-functions[name], name))
            before = {n: counted(functions[n], "earlier fix", "earlier fixes") for n in ranked}
            names = a_few([f"{name} ({fixes})" for name, fixes in before.items()], 2)
            text = f"Mended code that had broken before: {names}."
            yield self._about(by_commit[commit], Source.LANDMINES, text, weight=2)

    def _promotions(self) -> Iterator[Fact]:
        if not self._branch or not records.patch_hashes(self._repo):
            return  # Nothing is earned without receipts.
        from atlas_receipts.trust.ladder import evaluate_trust

        ladder = evaluate_trust(self._repo, load_config(self._repo), progress=self._progress)
        for event in ladder.events:
            is_own = event.kind == "promoted" and (event.author or "").lower() in self._authors
            if is_own and event.at >= self._since:
                last = [each for each in ladder.changes[event.scope] if each.merged_at <= event.at]
                commit = event.commit or last[-1].commit
                text = f"Earned trust tier {event.earned} for agents in `{event.scope}`, "
                text += f"with {event.reason}."
                work = f"{commit} {event.earned} {sha256(os.fsencode(event.scope)).hexdigest()[:8]}"
                yield self._fact(Source.PROMOTIONS, work, event.at, text, self._links(commit))

    def _reviews(self) -> Iterator[Fact]:
        by_pull = defaultdict(list)
        for each in addressed_threads(self._repo, self._since):
            by_pull[each.pull_request, day_of(each.at)].append(each)
        for (number, _), threads in by_pull.items():
            paths = a_few(sorted({f"`{each.path}`" for each in threads}))
            text = f"Addressed {counted(len(threads), 'review thread')} in {paths}."
            first = min(threads, key=lambda each: (each.at, each.thread))
            page = first.url if first.url.startswith(("https://", "http://")) else ""
            links = (Link(f"#{number}", page), self._link(first.commit))
            yield self._fact(
                Source.REVIEWS, first.thread, first.at, text, links, count=len(threads)
            )

    def _about(self, change: Change, source: Source, text: str, **more: Any) -> Fact:
        links = self._links(change.ids[0], change.pull_request)
        return self._fact(source, change.ids[0], change.at, text, links, **more)

    def _fact(
        self, source: Source, work: str, at: float, text: str, links: tuple[Link, ...], **more: Any
    ) -> Fact:
        return Fact(source, work, self._name, day_of(at), text, links, **more)

    def _links(self, commit: str, number: int | None = None) -> tuple[Link, ...]:
        if number and self._forge:
            return Link(f"#{number}", self._forge.link(commit, number)), self._link(commit)
        return (self._link(commit),)

    def _link(self, commit: str) -> Link:
        """With no forge, it leads to the clone that holds the commit."""
        return Link(
            commit[:7], self._forge.link(commit) if self._forge else self._repo.root.as_uri()
        )


def _with_mailmap(repo: Repo, addresses: Sequence[str]) -> set[str]:
    given = "".join(f"<{each.strip()}>\n" for each in addresses if each.strip())
    mapped = os.fsdecode(repo.git("check-mailmap", "--stdin", stdin=os.fsencode(given)))
    return set(re.findall(r"<(.+)>", (given + mapped).lower()))
