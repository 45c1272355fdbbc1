package io.redishot;

import java.time.Instant;

/** An item's score in one period or step. */
public record Point(Instant start, double score) {}
