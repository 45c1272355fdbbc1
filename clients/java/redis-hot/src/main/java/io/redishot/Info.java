package io.redishot;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** A board's definition, size and counters, as HOT.INFO describes them. */
public record Info(
    Json definition,
    Instant now,
    long pending,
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
