-- What each commit did to the lines of source files. It depends on the commit alone, so it is read
-- from git once. Which functions those lines are in today is worked out when it is asked.
CREATE TABLE line_edits (
    commit_id INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,  -- of the code that wrote the row; one of another is read again
    edits TEXT NOT NULL  -- JSON: a list of `atlas_miners.scars.edits.Edit`
) STRICT;

CREATE TRIGGER commit_line_edits_deleted AFTER DELETE ON commits BEGIN
    DELETE FROM line_edits WHERE commit_id = old.id;
END;
