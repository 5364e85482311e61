"""What the pre-commit hook says of the staged change: reversals, careful mode and its receipt."""

import os
import sys
from pathlib import Path

from atlas_miners.scars.known import known_landmines
from atlas_miners.scars.stored import is_mined
from atlas_miners.sentinel import Subject, watch
from atlas_receipts.attachment import staged_receipt
from atlas_receipts.careful.caution import at_stake, caution_for, open_windows
from atlas_receipts.trust.current import tiers_after_reverts
from atlas_store.change import staged_change
from atlas_store.config import Config, load_config
from atlas_store.repo import Repo
from atlasd import careful_text
from atlasd.sentinel_text import describe
from atlasd.text import printable

REVIEWED_VARIABLE = "ATLAS_REVIEWED_TREE"
"""`atlas g commit` sets it to the tree that it has checked, so that nothing is said twice."""
_FINDINGS_SHOWN = 5
_LINES_SHOWN = 4


def check_commit(repo: Repo, index_file: Path | None) -> bool:
    """Warn of what is wrong. Returns whether policy stops the commit."""
    # An earlier hook, such as a formatter, may have staged something else since.
    reviewed = os.environ.get(REVIEWED_VARIABLE)
    if reviewed and reviewed == staged_change(repo, index_file).tree:
        return False
    config, subject = load_config(repo), Subject.staged(repo, index_file)
    stopped = _check_reversals(subject, config)
    return _check_proof(subject, config) or stopped


def _check_proof(subject: Subject, config: Config) -> bool:
    """Careful mode, by the landmines that were last mined. A hook has no time to mine."""
    repo, landmines = subject.repo, []
    if subject.parents and is_mined(repo):
        touched = known_landmines(repo, subject.patch_from(subject.parents[0]))
        landmines = at_stake(subject, config, touched or ())
    elif subject.parents and config["careful"]["block"]:
        _tell("careful mode could not check, as no landmine is known yet. Run `atlas scars`.")
    windows = open_windows(subject, tiers_after_reverts(repo, config))
    if not (caution := caution_for(subject, landmines, windows=windows)):
        _check_receipt(repo, subject.index_file)
        return False
    _tell(f"careful: {careful_text.summary(caution)}.")
    for line in careful_text.details(caution, scars_shown=0):
        print(printable(line), file=sys.stderr)
    if caution.proof.holds:
        return False
    if config["careful"]["block"]:
        _tell(f"policy stops it. {careful_text.next_step(caution)}")
        _tell("the way out is `atlas g commit --no-polygraph`.")
    else:
        _tell("it goes ahead. `atlas receipts --commit HEAD` can still prove it.")
    return bool(config["careful"]["block"])


def _check_reversals(subject: Subject, config: Config) -> bool:
    policy = config["sentinel"]
    seen = watch(subject, policy["days"])
    # Whoever relies on the block must not take silence for a check.
    for caveat in seen.caveats if policy["block"] else ():
        _tell(f"the Sentinel could not check it all. {caveat}")
    if not (findings := seen.findings):
        return False
    _tell("this commit undoes work by others.")
    for line in describe(findings[:_FINDINGS_SHOWN], _LINES_SHOWN):
        print(printable(line), file=sys.stderr)
    if more := findings[_FINDINGS_SHOWN:]:
        print(f"\n  and {len(more):,} more", file=sys.stderr)
    print(file=sys.stderr)
    if policy["block"]:
        _tell("policy stops it. If it is meant, use `git revert` or `git commit --no-verify`.")
    else:
        _tell("it goes ahead. `atlas sentinel HEAD` shows all the lines.")
    return bool(policy["block"])


def _check_receipt(repo: Repo, index_file: Path | None) -> None:
    """Warn if the receipt for what is being committed has failed, or has gone stale."""
    found = staged_receipt(repo, index_file)
    if found is None:
        return
    if found.match is None:
        _tell("this commit is not the change that the last receipt was made for.")
    elif failed := found.record.receipt.failed_claims:
        _tell(f"the receipt for this change did not pass: {', '.join(failed)}.")


def _tell(text: str) -> None:
    print(f"atlas: {printable(text)}", file=sys.stderr)
