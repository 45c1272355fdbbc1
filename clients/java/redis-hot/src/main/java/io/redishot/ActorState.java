package io.redishot;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** An actor's toggle (1) or rating on an item, or the sum of their events of a count. */
public record ActorState(String actor, double state, @Nullable Instant at) {}
