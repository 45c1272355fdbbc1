package io.redishot;

import io.redishot.Options.Option;
import io.redishot.Options.Word;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * How HOT.TOP and HOT.BTOP are asked for rows of one type, and how those are read.
 *
 * @param words what the command ends with
 */
record Form<T>(List<String> words, BiFunction<Results, Object, List<T>> read) {
  static final Form<Details> DETAILS = new Form<>(List.of("DETAILS"), Results::detailsList);

  private static final Form<String> ITEMS = new Form<>(List.of(), Results::idList);
  private static final Form<Scored> SCORES = new Form<>(List.of("WITHSCORES"), Results::scores);
  private static final Form<String> ITEMS_OF_DETAILS = fromDetails(Scored::item);
  private static final Form<Scored> SCORES_OF_DETAILS = fromDetails(Function.identity());

  static Form<String> items(Option[] options) {
    return bringsDetails(options) ? ITEMS_OF_DETAILS : ITEMS;
  }

  static Form<Scored> scores(Option[] options) {
    // With FILL, the server gives scores only among the details.
    return bringsDetails(options) || Word.has(options, "FILL") ? SCORES_OF_DETAILS : SCORES;
  }

  /** With these, the server sends details whatever was asked for. */
  private static boolean bringsDetails(Option[] options) {
    return Word.has(options, "FOR") || Word.has(options, "MOVES");
  }

  private static <T> Form<T> fromDetails(Function<Scored, T> part) {
    return new Form<>(
        DETAILS.words(),
        (results, reply) -> Reply.list(reply, row -> part.apply(results.scoredFromDetails(row))));
  }
}
