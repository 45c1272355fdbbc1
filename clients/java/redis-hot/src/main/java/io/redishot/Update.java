package io.redishot;

import java.util.List;

/** A watched list as it now stands. */
public record Update<T>(String etag, List<T> items) {}
