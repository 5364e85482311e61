-- Vectors of the passages of source files. They arrive after the rest, a blob at a time.

CREATE TABLE embedders (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    probe BLOB NOT NULL  -- its vector of a fixed text, which shows another model under this name
) STRICT;

CREATE TABLE vectors (
    passage_id INTEGER NOT NULL,
    embedder_id INTEGER NOT NULL,
    digest INTEGER NOT NULL,  -- of the text that was embedded, so that no text is embedded twice
    packed BLOB NOT NULL  -- a signed byte for each dimension; only the direction has meaning
) STRICT;
CREATE UNIQUE INDEX vectors_by_passage ON vectors (passage_id, embedder_id);
CREATE INDEX vectors_by_digest ON vectors (digest);

CREATE TRIGGER text_vectors_deleted AFTER DELETE ON texts BEGIN
    DELETE FROM vectors WHERE passage_id >= old.first_id AND passage_id < old.next_id;
END;

CREATE TRIGGER embedder_deleted AFTER DELETE ON embedders BEGIN
    DELETE FROM vectors WHERE embedder_id = old.id;
END;
