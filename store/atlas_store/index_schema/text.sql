-- The words of every indexed file, for search. The text itself stays in the worktree.

-- A blob's passages have consecutive ids, from `first_id` up to but not including `next_id`.
CREATE TABLE texts (
    blob_id INTEGER PRIMARY KEY,
    size INTEGER NOT NULL,  -- of all its passages
    first_id INTEGER NOT NULL,
    next_id INTEGER NOT NULL
) STRICT;

-- A run of lines that belongs to one symbol, or to none.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    blob_id INTEGER NOT NULL,
    symbol_id INTEGER,
    start_line INTEGER NOT NULL,
    end_line INTEGER NOT NULL,
    size INTEGER NOT NULL  -- in characters
) STRICT;

-- Its rowid is that of `passages`. `name` and `scope` make up its symbol's qualified name.
CREATE VIRTUAL TABLE passage_words USING fts5 (
    name, scope, body, content = '', contentless_delete = 1, tokenize = 'porter unicode61'
);
-- With the default of 1 MB, a cold sync writes many small segments and then merges them.
INSERT INTO passage_words (passage_words, rank) VALUES ('hashsize', 16000000);
CREATE VIRTUAL TABLE passage_terms USING fts5vocab (passage_words, instance);

-- Its rowid is that of `files`.
CREATE VIRTUAL TABLE path_words USING fts5 (
    folder, name, content = '', contentless_delete = 1, tokenize = 'porter unicode61'
);
CREATE VIRTUAL TABLE path_terms USING fts5vocab (path_words, instance);

CREATE TRIGGER blob_text_deleted AFTER DELETE ON blobs BEGIN
    DELETE FROM texts WHERE blob_id = old.id;
END;

CREATE TRIGGER text_deleted AFTER DELETE ON texts BEGIN
    DELETE FROM passages WHERE id >= old.first_id AND id < old.next_id;
END;

CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
    DELETE FROM passage_words WHERE rowid = old.id;
END;

CREATE TRIGGER file_text_deleted AFTER DELETE ON files BEGIN
    DELETE FROM path_words WHERE rowid = old.id;
END;
