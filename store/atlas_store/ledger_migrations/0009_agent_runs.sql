-- One run of Atlas's agent that came to an end. It holds no text, so it outlives its transcript.
CREATE TABLE agent_runs (
    session      TEXT NOT NULL,
    started_at   REAL NOT NULL,     -- seconds since the epoch
    parent       TEXT,              -- the session that handed it its task
    status       TEXT NOT NULL,     -- done, failed or blocked
    stop         TEXT NOT NULL,     -- why it ended
    verdict      TEXT,              -- of its last verification; NULL if there was none
    receipt      TEXT,
    steps        INTEGER NOT NULL,
    tool_calls   INTEGER NOT NULL,
    failed_calls INTEGER NOT NULL,
    files        INTEGER NOT NULL,  -- how many it changed
    seconds      REAL NOT NULL,
    PRIMARY KEY (session, started_at)
) STRICT, WITHOUT ROWID;
