package io.redishot;

import java.util.List;

/**
 * The items that share a tag, or a field's value.
 *
 * @param items how many there are
 * @param top the first of them, with {@link Options#top}
 */
public record Group<T>(T group, double score, long items, List<String> top) {}
