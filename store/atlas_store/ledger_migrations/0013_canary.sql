-- In these tables a night is a local date, such as 2026-03-31, and a binding is the hash of a
-- model's provider, address and name.

-- The tasks that the canary runs, from one night on.
CREATE TABLE canary_slices (
    chosen_at REAL PRIMARY KEY,  -- seconds since the epoch
    night     TEXT NOT NULL,
    tasks     TEXT NOT NULL      -- JSON: the hashes of the tasks, the longest serving first
) STRICT, WITHOUT ROWID;

-- One attempt at a task. One that could not be judged gives way to a later one of the same night.
CREATE TABLE canary_attempts (
    binding     TEXT NOT NULL,
    night       TEXT NOT NULL,
    task        TEXT NOT NULL,  -- its hash
    fingerprint TEXT,
    setup       TEXT NOT NULL,  -- a hash of Atlas's version and of the settings that shape a run
    usd         REAL NOT NULL,
    measures    TEXT NOT NULL,  -- JSON, by key; empty if it could not be judged
    problem     TEXT NOT NULL,  -- why it could not; else empty
    PRIMARY KEY (binding, night, task)
) STRICT, WITHOUT ROWID;

-- What became of an alert. A binding is rerouted while its last `reroute` has no `restore` after it.
CREATE TABLE canary_events (
    alert   TEXT NOT NULL,  -- such as DA-1a2b3c
    kind    TEXT NOT NULL,  -- alert, reroute, restore, recall, recovery, override or undo
    at      REAL NOT NULL,  -- seconds since the epoch
    binding TEXT NOT NULL,
    detail  TEXT NOT NULL,  -- JSON
    PRIMARY KEY (alert, kind, at)
) STRICT, WITHOUT ROWID;
