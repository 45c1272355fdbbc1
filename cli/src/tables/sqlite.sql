-- Items and actors are BLOB because a board takes any bytes.
-- The sums have no type, so that SQLite keeps an integer as an integer and an amount with decimals as exact text.
-- A foreign key or a CHECK here would let one row block a board's queue.

BEGIN IMMEDIATE;

CREATE TABLE IF NOT EXISTS hot_counts (
    board      TEXT,
    signal     TEXT,
    item       BLOB,
    total      NOT NULL,
    imported   NOT NULL DEFAULT 0,
    adjustment NOT NULL DEFAULT 0,
    PRIMARY KEY (board, signal, item)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS hot_states (
    board  TEXT,
    signal TEXT,
    item   BLOB,
    actor  BLOB,
    rating REAL,
    PRIMARY KEY (board, signal, item, actor)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS hot_cursors (
    board        TEXT PRIMARY KEY,
    drain_cursor TEXT NOT NULL DEFAULT '0',
    batch        INTEGER NOT NULL DEFAULT 0,
    toggles      TEXT NOT NULL DEFAULT ''
);

COMMIT;
