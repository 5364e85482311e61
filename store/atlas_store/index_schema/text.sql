-- The words of every indexed file, for search. The text itself stays in the worktree.

-- A run of lines that belongs to one symbol, or to none.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    blob_id INTEGER NOT NULL,
    symbol_id INTEGER,
    start_line INTEGER NOT NULL,
    end_line INTEGER NOT NULL
) STRICT;
CREATE INDEX passages_by_blob ON passages (blob_id);

-- Its rowid is that of `passages`.
CREATE VIRTUAL TABLE passage_words USING fts5 (
    name, body, content = '', contentless_delete = 1, tokenize = 'porter unicode61'
);

-- Its rowid is that of `files`.
CREATE VIRTUAL TABLE path_words USING fts5 (
    path, content = '', contentless_delete = 1, tokenize = 'porter unicode61'
);

CREATE TRIGGER blob_text_deleted AFTER DELETE ON blobs BEGIN
    DELETE FROM passage_words WHERE rowid IN (SELECT id FROM passages WHERE blob_id = old.id);
    DELETE FROM passages WHERE blob_id = old.id;
END;

CREATE TRIGGER file_text_deleted AFTER DELETE ON files BEGIN
    DELETE FROM path_words WHERE rowid = old.id;
END;
