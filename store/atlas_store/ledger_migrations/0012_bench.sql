-- A change from history whose tests failed on its base and passed on it, twice.
CREATE TABLE bench_tasks (
    id       TEXT PRIMARY KEY,  -- the start of its commit's id
    format   INTEGER NOT NULL,  -- the version of the document
    document TEXT NOT NULL      -- JSON: the fields of atlasd.bench.tasks.Task
) STRICT;

-- One try of `atlas bench run`. It is written before it begins, so a kill loses no spending.
CREATE TABLE bench_attempts (
    id          TEXT PRIMARY KEY,  -- random
    run         TEXT NOT NULL,     -- a hash of the entrants and tasks; one cap covers them all
    task        TEXT NOT NULL,
    entrant     TEXT NOT NULL,     -- provider/model, or the name of an outside command
    started_at  REAL NOT NULL,     -- seconds since the epoch
    verdict     TEXT NOT NULL,     -- resolved, unresolved or unjudged
    reason      TEXT NOT NULL,
    fingerprint TEXT,
    charged     REAL NOT NULL,     -- dollars against the cap: all that was allotted, until known
    usd         REAL,              -- NULL where the cost is unknown, which is not zero
    tokens      INTEGER NOT NULL,
    seconds     REAL NOT NULL
) STRICT;
