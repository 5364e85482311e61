-- Someone's word that a landmine's scars are no cause for alarm. Of two, the later counts.
CREATE TABLE dismissals (
    id           TEXT PRIMARY KEY,  -- random
    dismissed_at REAL NOT NULL,     -- seconds since the epoch
    path         TEXT NOT NULL,     -- of the function, at that time
    symbol       TEXT NOT NULL,
    commits      TEXT NOT NULL,     -- of its scars, with spaces between; a new scar is not covered
    reason       TEXT               -- NULL takes an earlier dismissal back
) STRICT;
