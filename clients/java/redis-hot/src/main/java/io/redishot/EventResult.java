package io.redishot;

import org.jspecify.annotations.Nullable;

/** What became of one event of a {@code madd}: it has either an outcome or an error. */
public record EventResult(@Nullable Outcome outcome, @Nullable HotException error) {}
