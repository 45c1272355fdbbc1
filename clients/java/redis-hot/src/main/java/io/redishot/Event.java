package io.redishot;

/** One of the events of a {@code madd}. */
public record Event(String item, String actor) {}
