-- An evaluation found that landmines had begun to cap a scope, or had ceased to. Every other event
-- of the trust log follows from history and is worked out again; what was a landmine when does not.
CREATE TABLE trust_caps (
    scope   BLOB NOT NULL,  -- a folder, ending in /
    seen_at REAL NOT NULL,  -- seconds since the epoch
    reason  TEXT,           -- NULL: the cap was lifted
    PRIMARY KEY (scope, seen_at)
) STRICT, WITHOUT ROWID;

-- A bundle of shared records that `atlas share pull` has taken in, and need not read again.
CREATE TABLE shared_bundles (
    id        TEXT NOT NULL,     -- git's id of its blob
    trusted   INTEGER NOT NULL,  -- 0: its key was unknown, so only its edits were taken
    key_id    TEXT NOT NULL,
    size      INTEGER NOT NULL,  -- in bytes
    pulled_at REAL NOT NULL,     -- seconds since the epoch
    PRIMARY KEY (id, trusted)
) STRICT, WITHOUT ROWID;
