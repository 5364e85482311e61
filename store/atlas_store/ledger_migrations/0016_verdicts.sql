-- Whether a change was good, for the lens to learn from. It holds counts, and no text.
CREATE TABLE verdicts (
    source   TEXT NOT NULL,     -- rating or bench
    id       TEXT NOT NULL,     -- of that session or attempt
    task     TEXT NOT NULL,     -- the benchmark's task, or the session's parent, or the session
    given_at REAL NOT NULL,     -- seconds since the epoch
    is_good  INTEGER NOT NULL,
    digest   TEXT NOT NULL,     -- a hash of the patch
    format   INTEGER NOT NULL,  -- the version of the shape
    shape    TEXT,              -- JSON: counts of files and lines; NULL if there was no change
    PRIMARY KEY (source, id)
) STRICT, WITHOUT ROWID;
