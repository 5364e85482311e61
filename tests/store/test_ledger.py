import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from atlas_store import ledger
from atlas_store.errors import AtlasError, DamagedError
from atlas_store.ledger import ledger_path, migrations, open_ledger

# Reads and then writes, which is what fails as busy unless a transaction begins IMMEDIATE.
APPENDER = """
import sys
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo

repo, writer = Repo.discover(), sys.argv[1]
for number in range(int(sys.argv[2])):
    with open_ledger(repo) as ledger, ledger.transaction():
        count = ledger.value("SELECT count(*) FROM receipt_commits")
        ledger.execute("INSERT INTO receipt_commits VALUES (?, ?)", (f"{writer}-{number}", count))
    print(f"{writer}-{number}", flush=True)
"""


def appender(repository, writer, count):
    command = [sys.executable, "-c", APPENDER, str(writer), str(count)]
    return subprocess.Popen(command, cwd=repository.root, stdout=subprocess.PIPE, text=True)


def appended(repository):
    with open_ledger(repository.repo) as database:
        database.check()
        return dict(database.rows("SELECT commit_id, receipt_id FROM receipt_commits"))


def later_migration(tmp_path, sql):
    (tmp_path / "9999_later.sql").write_text(sql)
    return [*migrations(), tmp_path / "9999_later.sql"]


def test_six_writers_on_a_new_ledger_lose_nothing(repository):
    writers = [appender(repository, number, 40) for number in range(6)]
    for writer in writers:
        writer.communicate()
    assert [writer.returncode for writer in writers] == [0] * 6
    assert sorted(map(int, appended(repository).values())) == list(range(240))


def test_kill_9_at_random_moments_loses_no_acknowledged_append(repository):
    chance, acknowledged = random.Random(7), set()
    for number in range(10):
        writer = appender(repository, number, 10**6)
        acknowledged.add(writer.stdout.readline().strip())
        time.sleep(chance.uniform(0, 0.05))
        writer.kill()
        acknowledged.update(writer.stdout.read().split("\n")[:-1])
        assert writer.wait() == -signal.SIGKILL
    assert len(acknowledged) > 10
    assert acknowledged <= appended(repository).keys()


def test_migrations_are_numbered_without_a_gap():
    numbers = [int(script.name[:4]) for script in migrations()]
    assert numbers == list(range(1, len(numbers) + 1))


def test_every_table_has_a_key_that_means_the_same_in_another_clone(repository):
    with open_ledger(repository.repo) as database:
        keys = database.rows(
            "SELECT t.name, group_concat(c.type) FROM sqlite_schema t "
            "LEFT JOIN pragma_table_info(t.name) c ON c.pk WHERE t.type = 'table' GROUP BY 1"
        )
    assert keys
    assert [table for table, types in keys if types in (None, "INTEGER")] == []


def test_an_older_ledger_is_backed_up_and_then_migrated_whole(repository):
    with open_ledger(repository.repo, migrations()[:1]) as old:
        old.execute(
            "INSERT INTO job_runs (id, name, state, queued_at) VALUES ('a', 'n', 'done', 1)"
        )
    with open_ledger(repository.repo) as new:
        assert new.value("PRAGMA user_version") == len(migrations())
        assert new.value("SELECT name FROM job_runs") == "n"
    backup = ledger.backups_folder(repository.repo) / "ledger-schema-1.db"
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute(
            "SELECT user_version, id FROM pragma_user_version, job_runs"
        ).fetchall() == [(1, "a")]


def test_a_migration_that_fails_halfway_changes_nothing(repository, tmp_path):
    open_ledger(repository.repo).close()
    scripts = later_migration(tmp_path, "DROP TABLE job_runs; NONSENSE;")
    with pytest.raises(Exception, match="NONSENSE"):
        open_ledger(repository.repo, scripts)
    with open_ledger(repository.repo) as database:
        assert database.value("SELECT count(*) FROM job_runs") == 0


def test_a_newer_ledger_is_refused_and_left_alone(repository, tmp_path):
    open_ledger(repository.repo, later_migration(tmp_path, "CREATE TABLE later (a);")).close()
    before = ledger_path(repository.repo).read_bytes()
    with pytest.raises(AtlasError, match="newer Atlas"):
        open_ledger(repository.repo)
    assert ledger_path(repository.repo).read_bytes() == before


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 2000, lambda data: data[:5000]])
def test_a_damaged_ledger_is_reported_and_never_overwritten(repository, damage):
    open_ledger(repository.repo).close()
    path = ledger_path(repository.repo)
    path.write_bytes(damaged := damage(path.read_bytes()))
    result = repository.atlas("init", "--yes", code=3)
    assert "ledger.db is damaged" in result.err
    assert "atlas ledger import" in result.err
    assert path.read_bytes() == damaged


def test_another_programs_database_is_not_taken_for_a_new_ledger(repository):
    repository.repo.state_dir.mkdir()
    with closing(sqlite3.connect(ledger_path(repository.repo))) as other:
        other.execute("CREATE TABLE theirs (a)")
    with pytest.raises(DamagedError, match="no Atlas ledger"):
        open_ledger(repository.repo)


def test_only_the_newest_dated_backups_are_kept(repository):
    ledger.open_ledger(repository.repo).close()
    folder = ledger.backups_folder(repository.repo)
    folder.mkdir(parents=True)
    for name in ("ledger-schema-1.db", *(f"ledger-2020-01-{day:02}.db" for day in range(1, 11))):
        (folder / name).touch()
    newest = ledger.back_up(repository.repo)
    kept = sorted(path.name for path in folder.iterdir())
    assert kept[0] == "ledger-2020-01-05.db"
    assert kept[-2:] == [newest.name, "ledger-schema-1.db"]
