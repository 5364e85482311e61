from atlas_miners.scars.current import refresh_landmines
from atlas_miners.scars.stored import stored_path
from atlasd.edits.disk import Swap
from atlasd.edits.rejections import record_rejection
from tests.edits.desk import CAUSE
from tests.miners.scars.story import cart


def test_history_is_mined_again_only_after_a_commit_or_a_new_record(repository, monkeypatch):
    def mines():
        stored = stored_path(repository.repo)
        before = stored.exists() and stored.stat().st_ino
        refresh_landmines(repository.repo, repository.config)
        return stored.stat().st_ino != before

    monkeypatch.setattr("atlas_miners.scars.current._DAY", 10**12)  # Midnight must not come.
    repository.commit({"cart.py": cart(0)})
    assert (mines(), mines()) == (True, False)
    repository.commit({"cart.py": cart(1)})
    assert mines()
    record_rejection(repository.repo, CAUSE, [Swap("cart.py", None, None)], "No.")
    assert (mines(), mines()) == (True, False)
