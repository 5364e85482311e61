-- One run of a scheduled job, or of a command that was queued with --background.
CREATE TABLE job_runs (
    id          TEXT PRIMARY KEY,  -- random, short enough to type
    name        TEXT NOT NULL,     -- the job's name, or the command line that was queued
    state       TEXT NOT NULL,     -- queued, running, done, failed, cancelled or interrupted
    queued_at   REAL NOT NULL,     -- seconds since the epoch, as are the next two
    started_at  REAL,
    finished_at REAL,
    exit_code   INTEGER,
    detail      TEXT NOT NULL DEFAULT ''  -- one line on the outcome
) STRICT;

CREATE INDEX job_runs_by_name ON job_runs (name, queued_at);
