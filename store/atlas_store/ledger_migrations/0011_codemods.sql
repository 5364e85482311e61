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
