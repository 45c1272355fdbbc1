-- Items and actors are bytea because a board takes any bytes, and text refuses NUL and invalid UTF-8.
-- Read them with convert_from(item, 'UTF8'). A foreign key or CHECK here would let one row block a board's queue.

-- It is safe to load this file again, which also upgrades the tables of an earlier release.
BEGIN;

-- The batch applied last from each board.
CREATE TABLE IF NOT EXISTS hot_batches (
    board text PRIMARY KEY,
    batch bigint NOT NULL
);
-- Goes up by one with each batch. Having no default, it stops a 1.0.0 worker, which records no digests.
ALTER TABLE hot_batches ADD COLUMN IF NOT EXISTS revision bigint NOT NULL DEFAULT 0;
ALTER TABLE hot_batches ALTER COLUMN revision DROP DEFAULT;

-- The batches applied lately. A batch is skipped only if it is here.
CREATE TABLE IF NOT EXISTS hot_applied (
    board  text,
    batch  bigint,
    digest bytea, -- NULL for the last batch of a 1.0.0 worker
    PRIMARY KEY (board, batch)
);
INSERT INTO hot_applied SELECT board, batch FROM hot_batches WHERE revision = 0 ON CONFLICT DO NOTHING;

-- Running totals of count and toggle signals. They are numeric so that money is exact and no sum can overflow.
CREATE TABLE IF NOT EXISTS hot_counts (
    board  text,
    signal text,
    item   bytea,
    total  numeric NOT NULL,
    PRIMARY KEY (board, signal, item)
);

-- Toggles that are on, and standing ratings. An undo deletes its row, so a forgotten actor leaves nothing.
CREATE TABLE IF NOT EXISTS hot_states (
    board  text,
    signal text,
    item   bytea,
    actor  bytea,
    rating double precision, -- NULL for a toggle
    PRIMARY KEY (board, signal, item, actor)
);

COMMIT;
