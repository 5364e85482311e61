-- What the code says. `blobs` and `symbols` depend on content alone and are shared by all
-- worktrees. `files`, `imports` and `edges` describe one worktree, and change in one transaction.
-- A table that hangs on a blob or a file cleans up after it with a trigger.

CREATE TABLE worktrees (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,  -- git's name for it, or '.' for the main one
    extractor INTEGER NOT NULL,  -- the version of the code that wrote its rows
    generation TEXT NOT NULL,  -- random, and new whenever a file comes, goes or changes content
    symbols INTEGER NOT NULL DEFAULT 0,
    edges INTEGER NOT NULL DEFAULT 0
) STRICT;

-- One content, as one version of the extractor read it. An id is never used twice.
CREATE TABLE blobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest BLOB NOT NULL UNIQUE,  -- of the extractor's version, the language and the content
    language TEXT,  -- NULL for other text
    lines INTEGER NOT NULL,
    symbols INTEGER NOT NULL,
    generated INTEGER NOT NULL,  -- its header says that a tool wrote it
    error_line INTEGER  -- the first line that the grammar could not read
) STRICT;

-- A blob's names and unresolved references, from which a worktree's edges are worked out.
CREATE TABLE facts (
    blob_id INTEGER PRIMARY KEY,
    names BLOB NOT NULL,
    refs BLOB NOT NULL
) STRICT;

CREATE TABLE symbols (
    id INTEGER PRIMARY KEY,  -- blob_id << 24 | its place in the file, so ids are in file order
    blob_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    qualified TEXT NOT NULL,  -- `Cart.total`, with dots in every language
    kind TEXT NOT NULL,
    first_line INTEGER NOT NULL,  -- where its comments and decorators begin
    start_line INTEGER NOT NULL,  -- the line of its name
    end_line INTEGER NOT NULL,
    parent_id INTEGER,  -- the symbol whose lines enclose it
    signature TEXT NOT NULL,  -- its head, on one line
    binding INTEGER NOT NULL,  -- a checksum of its scope and name, which edits elsewhere keep
    arity INTEGER  -- its number of parameters, where that chooses between overloads
) STRICT;
CREATE INDEX symbols_by_name ON symbols (name COLLATE NOCASE);
CREATE INDEX symbols_by_blob ON symbols (blob_id, binding);

-- Every path that git lists and that exists. It keeps its id for as long as that holds.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    worktree_id INTEGER NOT NULL,
    path TEXT NOT NULL,
    stamp INTEGER,  -- a hash of its `stat`, or NULL if that was too young to trust
    blob_id INTEGER,
    skipped TEXT,  -- why it has no blob
    is_test INTEGER NOT NULL,
    UNIQUE (worktree_id, path)
) STRICT;
CREATE INDEX files_by_blob ON files (blob_id, worktree_id);

-- Checksums of every question that resolving a file asked. When an answer changes, it is
-- resolved again.
CREATE TABLE lookups (
    file_id INTEGER PRIMARY KEY,
    edges INTEGER NOT NULL,  -- how many of its imports and edges were resolved
    questions BLOB NOT NULL
) STRICT;

CREATE TABLE imports (
    file_id INTEGER NOT NULL,
    target_id INTEGER NOT NULL,  -- a file
    line INTEGER NOT NULL,
    deferred INTEGER NOT NULL,  -- only inside functions, or only for types
    PRIMARY KEY (file_id, target_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX imports_by_target ON imports (target_id);

-- All the references of one file to one target. The target is a file and a binding, not a symbol's
-- id, so that an edit to that file leaves the edge alone. A call that could not be resolved has
-- only a name: its guesses are made when they are asked for.
CREATE TABLE edges (
    id INTEGER PRIMARY KEY,  -- file_id << 24 | a count
    target_id INTEGER,  -- a file, or NULL if unresolved
    binding INTEGER NOT NULL,  -- that of the target, or the checksum of the bare name
    kind INTEGER NOT NULL,  -- 0 calls, 1 uses without calling, 2 extends
    arity INTEGER,
    -- Numbers with commas between. Each is line << 24 | 1 + the place of the symbol that refers,
    -- or | 0 for the top level of the file.
    sites TEXT NOT NULL
) STRICT;
CREATE INDEX edges_by_target ON edges (target_id, binding);

-- Resolved references, one row for each site. Filter it by `worktree_id`.
CREATE VIEW symbol_edges AS
SELECT source.worktree_id, source.id AS file_id,
    (source.blob_id << 24) + nullif(site.value & 0xffffff, 0) - 1 AS source_id,
    site.value >> 24 AS line, edges.kind, target.id AS target_file_id, symbols.id AS target_symbol_id
FROM edges
CROSS JOIN files AS source ON source.id = edges.id >> 24
CROSS JOIN files AS target ON target.id = edges.target_id
CROSS JOIN symbols ON symbols.blob_id = target.blob_id AND symbols.binding = edges.binding
CROSS JOIN json_each('[' || edges.sites || ']') AS site
WHERE coalesce(symbols.arity = edges.arity, TRUE);

CREATE TRIGGER blob_deleted AFTER DELETE ON blobs BEGIN
    DELETE FROM facts WHERE blob_id = old.id;
    DELETE FROM symbols WHERE blob_id = old.id;
END;

CREATE TRIGGER file_deleted AFTER DELETE ON files BEGIN
    DELETE FROM lookups WHERE file_id = old.id;
END;

CREATE TRIGGER lookups_deleted AFTER DELETE ON lookups BEGIN
    DELETE FROM imports WHERE file_id = old.file_id;
    DELETE FROM edges WHERE id >= old.file_id << 24 AND id < (old.file_id + 1) << 24;
END;
