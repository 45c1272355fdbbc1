-- Items and actors are VARBINARY because a board takes any bytes. Names are compared as bytes too.
-- A foreign key or a CHECK here would let one row block a board's queue.

CREATE TABLE IF NOT EXISTS hot_counts (
    board      VARCHAR(400),
    `signal`   VARCHAR(64),
    item       VARBINARY(512),
    total      DECIMAL(28, 6) NOT NULL,
    imported   DECIMAL(28, 6) NOT NULL DEFAULT 0,
    adjustment DECIMAL(28, 6) NOT NULL DEFAULT 0,
    PRIMARY KEY (board, `signal`, item)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS hot_states (
    board    VARCHAR(400),
    `signal` VARCHAR(64),
    item     VARBINARY(512),
    actor    VARBINARY(512),
    rating   DOUBLE,
    PRIMARY KEY (board, `signal`, item, actor)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

-- It comes last, since the program takes it for a sign that the others exist.
CREATE TABLE IF NOT EXISTS hot_cursors (
    board        VARCHAR(400) PRIMARY KEY,
    drain_cursor VARCHAR(1024) NOT NULL DEFAULT '0',
    batch        BIGINT NOT NULL DEFAULT 0,
    toggles      VARCHAR(4096) NOT NULL DEFAULT ''
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
