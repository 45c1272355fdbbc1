/**
 * Writes boards' changes to the application's database. Nothing here is for applications to call.
 *
 * <p>{@code WriteBehind} gives each board's {@code Feed} its turn. A feed reads the board's cursor
 * from {@code Cursors}, and its {@code Sink} drains after that cursor and commits the batch. The
 * tables are those of {@code redis-hot sync}, and are written by the same rules, so the two can
 * take turns.
 */
@NullMarked
package io.redishot.spring.writebehind;

import org.jspecify.annotations.NullMarked;
