-- A commit that touched a landmine, and was let past careful mode without proof.
CREATE TABLE careful_notes (
    commit_id  TEXT NOT NULL,
    kind       TEXT NOT NULL,  -- 'oracle-weak'
    created_at REAL NOT NULL,  -- seconds since the epoch
    patch_hash TEXT NOT NULL,  -- as in receipts: the same after a rebase
    proof      TEXT NOT NULL,  -- what was lacking: missing, stale, untrusted, failed or unchecked
    landmines  TEXT NOT NULL,  -- JSON: [{"path", "symbol", "level"}], as they were at the time
    PRIMARY KEY (commit_id, kind)
) STRICT, WITHOUT ROWID;
