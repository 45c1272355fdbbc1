package io.redishot.transport;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A command, ready for the wire.
 *
 * @param key the first argument, to which the library applies its prefix and routing
 * @param arguments those after the key
 */
public record Command(String name, @Nullable String key, List<byte[]> arguments) {}
