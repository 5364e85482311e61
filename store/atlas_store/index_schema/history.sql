-- What the history says. Commits are shared by all worktrees, and a commit is stored only after
-- its parents. `lineage` says which of them a worktree's HEAD reaches.

-- One row: what shaped git's view of the stored commits (a shallow cut, grafts, a clone's filter).
CREATE TABLE history_view (fingerprint TEXT NOT NULL) STRICT;

-- An id is never used twice. A table that hangs on a commit cleans up after it with a trigger.
CREATE TABLE commits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash TEXT NOT NULL UNIQUE,
    parents TEXT NOT NULL,  -- their hashes, with spaces between
    clock INTEGER NOT NULL,  -- `committed_at`, raised where need be to lie after every parent's
    author_name TEXT NOT NULL,  -- as committed: .mailmap can change, so it applies on reading
    author_email TEXT NOT NULL,
    authored_at INTEGER NOT NULL,
    committed_at INTEGER NOT NULL,
    files INTEGER NOT NULL,  -- its rows in `changes`: none for a merge, or at a shallow cut
    message TEXT NOT NULL
) STRICT;

CREATE VIRTUAL TABLE commit_words USING fts5 (
    subject, body, content = '', contentless_delete = 1, tokenize = 'porter unicode61'
);

CREATE TABLE history_paths (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE changes (
    commit_id INTEGER NOT NULL,
    path_id INTEGER NOT NULL,
    status TEXT NOT NULL,  -- A added, M modified, D deleted, R renamed and perhaps modified
    old_path_id INTEGER,  -- what it was renamed from
    PRIMARY KEY (commit_id, path_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX changes_by_path ON changes (path_id, status);
CREATE INDEX changes_by_old_path ON changes (old_path_id) WHERE old_path_id IS NOT NULL;

-- The commits that a worktree's HEAD reaches, numbered from 1 in the order of `clock` and `hash`.
-- That order depends on the commits alone, not on when they were read. The last one is HEAD.
CREATE TABLE lineage (
    worktree TEXT NOT NULL,  -- git's name for it, or '.' for the main one
    position INTEGER NOT NULL,
    commit_id INTEGER NOT NULL,
    PRIMARY KEY (worktree, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX lineage_by_commit ON lineage (commit_id, worktree);

CREATE TRIGGER commit_deleted AFTER DELETE ON commits BEGIN
    DELETE FROM commit_words WHERE rowid = old.id;
    DELETE FROM changes WHERE commit_id = old.id;
END;

-- The words of a content, by which `atlas related` finds similar files. It fills this when asked.
CREATE TABLE vocabularies (
    blob_id INTEGER PRIMARY KEY,
    terms BLOB NOT NULL  -- little-endian 32-bit numbers: a word's 20-bit hash << 8 | its count
) STRICT;

CREATE TRIGGER blob_vocabulary_deleted AFTER DELETE ON blobs BEGIN
    DELETE FROM vocabularies WHERE blob_id = old.id;
END;
