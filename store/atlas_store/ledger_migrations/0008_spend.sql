-- One call to a model that used tokens, whether or not it ended in an answer. It holds no text.
-- Until the call ends, its row is broken and estimated, and has the most that it could use.
CREATE TABLE spend (
    id                 TEXT PRIMARY KEY,  -- random
    spent_at           REAL NOT NULL,     -- seconds since the epoch, at the end of the call
    seconds            REAL NOT NULL,
    session            TEXT,              -- NULL outside a session of the agent
    purpose            TEXT NOT NULL,     -- such as step, compaction, summary or probe
    role               TEXT NOT NULL,     -- the one that was asked
    provider           TEXT NOT NULL,     -- this and the next two: what answered
    model              TEXT NOT NULL,
    fingerprint        TEXT,
    outcome            TEXT NOT NULL,     -- answered, or broken if it was cut or interrupted
    input_tokens       INTEGER NOT NULL,  -- the whole prompt, cached or not
    output_tokens      INTEGER NOT NULL,
    cache_read_tokens  INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    estimated          INTEGER NOT NULL,  -- 1 if the server gave no counts, and they are guessed
    usd                REAL               -- NULL where the price is unknown, which is not zero
) STRICT;

CREATE INDEX spend_by_time ON spend (spent_at);
CREATE INDEX spend_by_session ON spend (session);
