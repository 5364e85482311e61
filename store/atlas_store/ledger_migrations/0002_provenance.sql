-- What one tool call of an agent did to one file. It holds marks (short hashes) of lines, never
-- their text, and is tied to no commit: a line is found again by its content and its neighbours.
CREATE TABLE edits (
    id          TEXT NOT NULL,     -- a hash of the agent, session, call, path and hunks
    recorded_at REAL NOT NULL,     -- seconds since the epoch
    agent       TEXT NOT NULL,     -- such as claude-code
    session     TEXT NOT NULL,     -- the agent's own id for its conversation
    model       TEXT,              -- NULL where the agent does not say
    fingerprint TEXT,              -- the provider's id for the build of the model, if it gives one
    tool        TEXT NOT NULL,     -- the agent's own name for the tool
    call        TEXT NOT NULL,     -- the agent's own id for the tool call
    path        BLOB NOT NULL,     -- from the root of the worktree, at the time of the edit
    head        TEXT,              -- the commit that was checked out; NULL before the first
    format      INTEGER NOT NULL,  -- the version of the marks and of the four columns below
    hunks       BLOB NOT NULL,     -- the lines written, among their neighbours
    removed     BLOB NOT NULL,     -- the lines taken out
    sketch      BLOB NOT NULL,     -- a sample of the whole file, to know it under another name
    longest     INTEGER,           -- the longest line written, by which that sample is looked up
    signer      TEXT NOT NULL DEFAULT '',  -- the key under which it was shared; '' if recorded here
    -- A stranger who signs a row with the same id cannot keep the true one out.
    PRIMARY KEY (id, signer)
) STRICT;

CREATE INDEX edits_by_path ON edits (path, recorded_at);
CREATE INDEX edits_by_longest ON edits (longest);
CREATE INDEX edits_by_session ON edits (session, recorded_at);
CREATE INDEX edits_by_time ON edits (recorded_at);
