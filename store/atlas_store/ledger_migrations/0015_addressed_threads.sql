-- A review thread that was fixed with a commit in this clone. It holds no word of the reviewer's.
CREATE TABLE addressed_threads (
    thread       TEXT PRIMARY KEY,  -- the forge's own id
    pull_request INTEGER NOT NULL,
    url          TEXT NOT NULL,     -- the page of its first comment
    path         TEXT NOT NULL,
    commit_id    TEXT NOT NULL,
    addressed_at REAL NOT NULL      -- seconds since the epoch
) STRICT, WITHOUT ROWID;
