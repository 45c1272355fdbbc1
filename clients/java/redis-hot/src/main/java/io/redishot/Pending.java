package io.redishot;

import org.jspecify.annotations.Nullable;

/** The result of a command in a {@link Pipeline}. */
@FunctionalInterface
public interface Pending<T extends @Nullable Object> {
  /** Gives the result or throws this command's error, once the pipeline has been executed. */
  T get();
}
