-- One file's part in a change that was made through Atlas. It is written before the file is.
-- The bytes are in objects/, by their SHA-256. The rows are about one clone, and are not imported.
CREATE TABLE checkpoints (
    number      INTEGER NOT NULL,  -- of the checkpoint; a later one has a higher number
    path        BLOB NOT NULL,
    created_at  REAL NOT NULL,     -- seconds since the epoch
    worktree    TEXT NOT NULL,     -- git's name for it, or '.' for the main one
    turn        TEXT NOT NULL,     -- what one `atlas undo` takes back: a prompt's work, a codemod's
    title       TEXT NOT NULL,     -- of the turn, with likely secrets masked
    session     TEXT NOT NULL,
    step        INTEGER NOT NULL,  -- of the session
    tool        TEXT NOT NULL,     -- 'undo' for the work of `atlas undo`
    before_hash TEXT,              -- NULL where there is no file; '' if the bytes could not be kept
    before_mode INTEGER,           -- st_mode; NULL for no file, and for a new file's default
    after_hash  TEXT,
    after_mode  INTEGER,
    is_sure     INTEGER NOT NULL,  -- 0 if a person may have saved it while a command ran
    undone_by   INTEGER,           -- the number of the undo that dealt with it
    is_kept     INTEGER NOT NULL DEFAULT 0,  -- 1 if that undo had to leave the file as it was
    PRIMARY KEY (number, path)
) STRICT, WITHOUT ROWID;

CREATE INDEX checkpoints_by_turn ON checkpoints (turn);
CREATE INDEX checkpoints_by_session ON checkpoints (session);

-- One file of a diff that a person denied. It scars the functions that it would have changed.
CREATE TABLE rejections (
    id          TEXT NOT NULL,  -- random; the files of one diff share it
    path        BLOB NOT NULL,
    rejected_at REAL NOT NULL,  -- seconds since the epoch
    head        TEXT,           -- the commit that was checked out
    session     TEXT NOT NULL,
    author      TEXT NOT NULL,  -- the model, else the agent
    symbols     TEXT NOT NULL,  -- JSON: the qualified names of those functions
    reason      TEXT NOT NULL,  -- the person's words, with likely secrets masked; may be empty
    PRIMARY KEY (id, path)
) STRICT, WITHOUT ROWID;
