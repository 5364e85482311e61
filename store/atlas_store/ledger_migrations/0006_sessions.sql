-- One request to an agent, and what answering it took. An edit belongs to the last turn of its
-- session that started no later. NULL means unknown, never zero.
CREATE TABLE turns (
    agent              TEXT NOT NULL,
    session            TEXT NOT NULL,
    id                 TEXT NOT NULL,  -- the agent's own, the same whenever the turn is noted again
    started_at         REAL NOT NULL,  -- seconds since the epoch
    input_tokens       INTEGER,        -- those not read from a cache
    cached_tokens      INTEGER,
    output_tokens      INTEGER,
    cost_usd           REAL,
    skill              TEXT,
    codemod            TEXT,
    context            TEXT,           -- the hash of the manifest of what the model was given
    PRIMARY KEY (session, agent, id)
) STRICT, WITHOUT ROWID;

-- What was said in a session, redacted. It stands apart because it is never shared, and can be
-- forgotten.
CREATE TABLE excerpts (
    agent   TEXT NOT NULL,
    session TEXT NOT NULL,
    kind    TEXT NOT NULL,  -- 'request' or 'reasoning' of a turn, or 'call' for a call's reasoning
    id      TEXT NOT NULL,  -- of that turn or call
    said_at REAL NOT NULL,
    text    TEXT NOT NULL,
    PRIMARY KEY (session, agent, kind, id)
) STRICT;

-- The file before and after an edit, as its SHA-256. The text is in objects/, redacted.
CREATE TABLE exemplars (
    edit_id     TEXT PRIMARY KEY,
    before_hash TEXT NOT NULL,
    after_hash  TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- `atlas forget`. Every table that holds a session's text has triggers like the two below, so that
-- the text leaves backups too, and no import of a transcript or a ledger brings it back.
CREATE TABLE forgotten (
    agent        TEXT NOT NULL,
    session      TEXT NOT NULL,
    forgotten_at REAL NOT NULL,
    PRIMARY KEY (session, agent, forgotten_at)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER forget_excerpts AFTER INSERT ON forgotten BEGIN
    DELETE FROM excerpts
    WHERE session = NEW.session AND agent = NEW.agent AND said_at <= NEW.forgotten_at;
END;

CREATE TRIGGER refuse_forgotten_excerpts BEFORE INSERT ON excerpts WHEN EXISTS (
    SELECT 1 FROM forgotten
    WHERE session = NEW.session AND agent = NEW.agent AND forgotten_at >= NEW.said_at
) BEGIN
    SELECT RAISE(IGNORE);
END;
