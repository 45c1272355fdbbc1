package io.redishot;

import io.redishot.Reading.Answer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An entry of a shard's reply, and what the shard says about merging it.
 *
 * @param place the whole list is in ascending order of this
 * @param tie the same for rows that share a rank
 * @param cap the same for rows that count toward one cap
 * @param skip whether the row is at or above the caller's AFTER
 */
record Placed<T>(
    T entry, String place, String tie, @Nullable String cap, boolean skip, List<?> groups) {

  /** The rows of all the answers. An item that is not on its shard's list has none. */
  static <T> List<Placed<T>> inOrder(Collection<Answer> answers, Function<Object, List<T>> read) {
    List<Placed<T>> placed = new ArrayList<>();
    for (Answer answer : answers) {
      List<T> entries = read.apply(answer.reply());
      for (int index = 0; index < entries.size(); index++) {
        if (answer.rows().get(index) instanceof List<?> row) {
          placed.add(
              new Placed<>(
                  entries.get(index),
                  placeOf(row),
                  Reply.text(row.get(1)),
                  Reply.orNull(row.get(2), Reply::text),
                  Reply.flag(row.get(3)),
                  (List<?>) row.get(4)));
        }
      }
    }
    placed.sort(Comparator.comparing(Placed::place));
    return placed;
  }

  static String placeOf(Object row) {
    return Reply.text(((List<?>) row).get(0));
  }
}
