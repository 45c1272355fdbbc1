-- Items and actors are bytea because a board takes any bytes, and text refuses NUL and invalid UTF-8.
-- Read them with convert_from(item, 'UTF8'). A foreign key or CHECK here would let one row block a board's queue.

-- The newest batch applied from each board.
CREATE TABLE IF NOT EXISTS hot_batches (
    board text PRIMARY KEY,
    batch bigint NOT NULL
);

-- Running totals of count and toggle signals. They are numeric so that no sum can overflow.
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
