-- One file's part in a change that was made through Atlas. It is written before the file is.
-- The bytes are in objects/, by their SHA-256. The rows are about one clone, and are not imported.
CREATE TABLE checkpoints (
    number      INTEGER NOT NULL,  -- of the checkpoint; a later one has a higher number
    path        BLOB NOT NULL,
    created_at  REAL NOT NULL,     -- seconds since the epoch
    worktree    TEXT NOT NULL,     -- git's name for it, or '.' for the main one
    turn        TEXT NOT NULL,     -- what one `atlas undo` takes back: a prompt's work, a codemod's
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
    PRIMARY KEY (id, path)
) STRICT, WITHOUT ROWID;

-- The title of a turn, or the reason for a rejection, with likely secrets masked. It stands apart
-- because it can be forgotten.
CREATE TABLE remarks (
    id      TEXT PRIMARY KEY,  -- of that turn or rejection
    agent   TEXT NOT NULL,
    session TEXT NOT NULL,
    said_at REAL NOT NULL,
    text    TEXT NOT NULL
) STRICT;

CREATE TRIGGER forget_remarks AFTER INSERT ON forgotten BEGIN
    DELETE FROM remarks
    WHERE session = NEW.session AND agent = NEW.agent AND said_at <= NEW.forgotten_at;
END;

CREATE TRIGGER refuse_forgotten_remarks BEFORE INSERT ON remarks WHEN EXISTS (
    SELECT 1 FROM forgotten
    WHERE session = NEW.session AND agent = NEW.agent AND forgotten_at >= NEW.said_at
) BEGIN
    SELECT RAISE(IGNORE);
END;
