-- A recall, proposed or begun. Its row is replaced whole after each step, so that a killed run
-- leaves it as it was before that step or after it. It holds no text of a session.
CREATE TABLE recalls (
    id         TEXT PRIMARY KEY,  -- RN- and a hash of what was recalled, and on what occasion
    created_at REAL NOT NULL,     -- seconds since the epoch
    format     INTEGER NOT NULL,  -- of the next column; a newer one is kept, and refused
    campaign   TEXT NOT NULL      -- JSON: its selection, hunks, verdicts and repairs
) STRICT;
