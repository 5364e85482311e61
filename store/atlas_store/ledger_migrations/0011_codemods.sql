-- What was decided about a codemod. Of the rows for one version of its file, the latest counts.
CREATE TABLE codemod_states (
    id         TEXT PRIMARY KEY,  -- random
    decided_at REAL NOT NULL,     -- seconds since the epoch
    name       TEXT NOT NULL,
    digest     TEXT NOT NULL,     -- SHA-256 of its file; empty where no file came of it
    status     TEXT NOT NULL CHECK (status IN ('active', 'waiting', 'rejected', 'suspended')),
    reason     TEXT NOT NULL
) STRICT;

CREATE INDEX codemod_states_by_name ON codemod_states (name, decided_at);

-- The exemplars whose shapes have been read, be there none.
CREATE TABLE shaped_exemplars (
    edit_id TEXT NOT NULL,
    format  INTEGER NOT NULL,  -- the version of the hashes in exemplar_shapes
    PRIMARY KEY (edit_id, format)
) STRICT, WITHOUT ROWID;

-- One statement that a recorded edit changed. It holds hashes and marks, never code.
CREATE TABLE exemplar_shapes (
    edit_id    TEXT NOT NULL,
    format     INTEGER NOT NULL,
    start      INTEGER NOT NULL,  -- of the changed node, in characters of the file before
    line       INTEGER NOT NULL,
    shape      TEXT NOT NULL,     -- of both syntax trees, without what is only carried along
    gist       TEXT NOT NULL,     -- of the words that it brought, or else those that it took
    wrote      INTEGER,           -- the mark of a line that it wrote,
    wrote_rank INTEGER NOT NULL,  -- and how many such lines the file then had
    took       INTEGER,           -- the mark of a line that it took out,
    took_rank  INTEGER NOT NULL,  -- and how many such lines the file had until then
    PRIMARY KEY (edit_id, format, start)
) STRICT, WITHOUT ROWID;

-- The nightly job has tried the edits of a gist, and will not again until there are twice as many.
CREATE TABLE codemod_trials (
    gist     TEXT NOT NULL,
    edits    INTEGER NOT NULL,  -- how many were kept then
    tried_at REAL NOT NULL,
    proposed INTEGER NOT NULL,  -- 1 if the planner has had its one try
    PRIMARY KEY (gist, edits)
) STRICT, WITHOUT ROWID;

-- What one run of a codemod did to one file, by which a revert of it is known.
CREATE TABLE codemod_runs (
    name   TEXT NOT NULL,
    id     TEXT NOT NULL,  -- random; the files of one run share it
    path   BLOB NOT NULL,
    ran_at REAL NOT NULL,
    head   TEXT,           -- the commit that was checked out
    wrote  BLOB NOT NULL,  -- marks of lines
    took   BLOB NOT NULL,
    PRIMARY KEY (name, id, path)
) STRICT;

-- A revert that has suspended a codemod, so that it does not again after the review.
CREATE TABLE codemod_reverts (
    run    TEXT NOT NULL,
    revert TEXT NOT NULL,  -- a hash of its author's time and its subject, which a rebase keeps
    PRIMARY KEY (run, revert)
) STRICT, WITHOUT ROWID;
