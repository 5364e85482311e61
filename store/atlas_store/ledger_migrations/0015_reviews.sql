-- What the user decided about a comment of a pull request, so that a rerun can finish the job.
-- It holds neither the comment nor the name of its author.
CREATE TABLE review_answers (
    url          TEXT PRIMARY KEY,  -- of the comment that is answered
    thread       TEXT NOT NULL,     -- GitHub's id
    pull_request INTEGER NOT NULL,
    path         TEXT NOT NULL,
    commit_id    TEXT,              -- the fix; NULL for a thread that was skipped
    words        TEXT NOT NULL,     -- the user's side of the reply
    decided_at   REAL NOT NULL,     -- seconds since the epoch
    is_resolved  INTEGER NOT NULL   -- Atlas resolves once: a thread that is reopened stays open
) STRICT;
