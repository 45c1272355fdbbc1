package io.redishot;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/**
 * A board's definition, size and counters, as HOT.INFO describes them.
 *
 * @param defined false for a board that a write created
 */
public record Info(
    Json definition,
    boolean defined,
    Instant now,
    long pending,
    long pendingImports,
    long blockedActors,
    String version,
    long items,
    long actors,
    long memory,
    Map<String, Long> memoryBy,
    Duration ahead,
    long counted,
    long duplicates,
    long limited,
    long blocked,
    List<String> warnings) {}
