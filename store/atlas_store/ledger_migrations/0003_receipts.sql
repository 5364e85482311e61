-- A signed receipt. The other columns repeat what its envelope says, so that it can be looked up.
CREATE TABLE receipts (
    id         TEXT PRIMARY KEY,  -- SHA-256 of the signed statement, in hex
    created_at REAL NOT NULL,     -- seconds since the epoch
    base       TEXT,              -- a commit; NULL for a change that has no commit before it
    patch_hash TEXT NOT NULL,
    envelope   BLOB NOT NULL      -- the DSSE envelope, byte for byte as it was written
) STRICT;

CREATE INDEX receipts_by_patch ON receipts (patch_hash, created_at);
CREATE INDEX receipts_by_base ON receipts (base, created_at);

-- A commit that was found to hold the change of a receipt.
CREATE TABLE receipt_commits (
    commit_id  TEXT NOT NULL,
    receipt_id TEXT NOT NULL,
    PRIMARY KEY (commit_id, receipt_id)
) STRICT, WITHOUT ROWID;
