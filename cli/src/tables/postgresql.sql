-- Items and actors are bytea because a board takes any bytes, and text refuses NUL and invalid UTF-8.
-- A foreign key or a CHECK here would let one row block a board's queue.

BEGIN;

-- Two programs may start at once.
SELECT pg_advisory_xact_lock(hashtext('redis-hot'));

-- A worker of release 1 or 2 may be running. Its tables are locked in its own order, or the two could deadlock.
DO $$ BEGIN
    IF to_regclass('hot_applied') IS NOT NULL THEN LOCK TABLE hot_applied; END IF;
    IF to_regclass('hot_batches') IS NOT NULL THEN LOCK TABLE hot_batches; END IF;
END $$;

CREATE TABLE IF NOT EXISTS hot_counts (
    board  text,
    signal text,
    item   bytea,
    total  numeric NOT NULL,
    PRIMARY KEY (board, signal, item)
);

-- Those workers made the table without these.
ALTER TABLE hot_counts
    ADD COLUMN IF NOT EXISTS imported   numeric NOT NULL DEFAULT 0,
    ADD COLUMN IF NOT EXISTS adjustment numeric NOT NULL DEFAULT 0;

CREATE TABLE IF NOT EXISTS hot_states (
    board  text,
    signal text,
    item   bytea,
    actor  bytea,
    rating double precision,
    PRIMARY KEY (board, signal, item, actor)
);

CREATE TABLE IF NOT EXISTS hot_cursors (
    board        text PRIMARY KEY,
    drain_cursor text NOT NULL DEFAULT '0',
    batch        bigint NOT NULL DEFAULT 0,
    toggles      text NOT NULL DEFAULT ''
);

-- Those workers may have applied their last batch and not acknowledged it, so its id is kept.
-- One that is still running exits when it finds its table gone.
DO $$ BEGIN
    IF to_regclass('hot_batches') IS NOT NULL THEN
        INSERT INTO hot_cursors (board, batch) SELECT board, batch FROM hot_batches ON CONFLICT DO NOTHING;
        DROP TABLE IF EXISTS hot_batches, hot_applied;
    END IF;
END $$;

COMMIT;
