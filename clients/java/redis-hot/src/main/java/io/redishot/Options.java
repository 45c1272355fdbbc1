package io.redishot;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The optional arguments of every method, for static import. An option's type decides which methods
 * take it, and the command reference explains it in full.
 */
public final class Options {
  private Options() {}

  /** Any option. */
  public sealed interface Option {}

  /** For {@code define} and {@code tick}. */
  public sealed interface Force extends Option {}

  /** For {@code set}. What is left out stays as it is. */
  public sealed interface Setting extends Option {}

  /** For {@code clear}. */
  public sealed interface ClearOption extends Option {}

  /** For {@code clear}, {@code retract} and {@code forget}. */
  public sealed interface SignalOption extends ClearOption {}

  /** For {@code batches}. */
  public sealed interface DrainOption extends Option {}

  /** For an event that gives details. */
  public sealed interface DetailedEventOption extends Option {}

  /** For any single event. */
  public sealed interface EventOption extends DetailedEventOption {}

  /** For {@code madd}, and any single event. */
  public sealed interface BatchOption extends EventOption {}

  /** For {@code watch}. */
  public sealed interface WatchOption extends Option {}

  /** For {@code top} and {@code watch}. */
  public sealed interface TopOption extends WatchOption {}

  /** For a split board's {@code top} too. */
  public sealed interface PageOption extends TopOption {}

  /** For {@code get}, {@code mget} and {@code topIterWithDetails}. */
  public sealed interface GetOption extends TopOption {}

  /** For {@code groups}. */
  public sealed interface GroupOption extends Option {}

  /** For {@code items}. */
  public sealed interface ItemsOption extends Option {}

  /** For every method that reads a list. */
  public sealed interface ListOption extends PageOption, GetOption, GroupOption {}

  /** For {@code totals}. */
  public sealed interface TotalsOption extends Option {}

  /** For lists and {@code items}. */
  public sealed interface VisibilityOption extends ListOption, ItemsOption {}

  /** For lists and {@code totals}. */
  public sealed interface TagOption extends ListOption, TotalsOption {}

  /** For lists, {@code items} and {@code totals}. */
  public sealed interface FilterOption extends VisibilityOption, TagOption {}

  /** For {@code actors}. */
  public sealed interface ActorsOption extends Option {}

  /** For {@code history}. */
  public sealed interface HistoryOption extends Option {}

  /** For {@code importValue}. */
  public sealed interface ImportOption extends Option {}

  /** For events, lists, {@code history}, {@code totals} and {@code importValue}. */
  public sealed interface SegmentOption
      extends BatchOption, TagOption, HistoryOption, ImportOption {}

  /** For lists, {@code items}, {@code history}, {@code totals} and an event's details. */
  public sealed interface WindowOption extends FilterOption, HistoryOption, DetailedEventOption {}

  /** For lists and {@code clear}. */
  public sealed interface PeriodOption extends ListOption, ClearOption {}

  /** For {@code top}, {@code groups}, {@code items} and {@code actors}. */
  public sealed interface OffsetOption extends PageOption, GroupOption, ItemsOption, ActorsOption {}

  /** For events and {@code importValue}. */
  public sealed interface TimeOption extends BatchOption, ImportOption {}

  /** Allows a definition that loses data, or a tick backwards. */
  public static Force force() {
    return word("FORCE");
  }

  /** When the event happened, if not now. */
  public static TimeOption at(Instant time) {
    return word("AT", time.toEpochMilli());
  }

  /** Your own token, for an event that you may send again. An empty one is the same as none. */
  public static BatchOption id(String token) {
    return token.isEmpty() ? word("noId") : word("ID", new Arguments.Id(token));
  }

  /** For {@code add}: what a count gains, or the rating. */
  public static EventOption value(Number value) {
    return word("VALUE", value);
  }

  /** Loads existing data into total windows. */
  public static BatchOption imported() {
    return word("IMPORT");
  }

  /** Records a count at any past time, with no dedup or limit. */
  public static BatchOption backfill() {
    return word("BACKFILL");
  }

  /**
   * IN: the visitor's value in a segment, or null for none. An event takes one for each segment.
   * Any other method takes one, and with no value it goes by the whole board.
   */
  public static SegmentOption segment(String name, @Nullable String value) {
    return word("IN", name, segmentValue(value));
  }

  /** For {@code like} and {@code add}: each segment in which an imported toggle stands. */
  public static EventOption standsIn(String name, @Nullable String value) {
    return word("STANDSIN", name, segmentValue(value));
  }

  /** A window other than the default. */
  public static WindowOption window(String name) {
    return word("WINDOW", name);
  }

  /** So many periods back. */
  public static PeriodOption ago(int periods) {
    return word("AGO", periods);
  }

  /** The period in which this local day begins. */
  public static PeriodOption date(LocalDate day) {
    return word("DATE", day);
  }

  /** Adds up so many periods. */
  public static ListOption span(int periods) {
    return word("SPAN", periods);
  }

  /** Scores by an expression. Whatever a visitor chose belongs in a {@link #param}. */
  public static ListOption by(String expression) {
    return word("BY", expression);
  }

  /** Includes the items whose score is 0 or less. */
  public static ListOption all() {
    return word("ALL");
  }

  /** Only items with this tag. Repeat it to require several. */
  public static TagOption tag(String tag) {
    return word("TAG", new Arguments.Id(tag));
  }

  /** Only items for which it holds. Whatever a visitor chose belongs in a {@link #param}. */
  public static FilterOption filter(String expression) {
    return word("FILTER", expression);
  }

  /** The value of {@code $name} in a filter or score. */
  public static FilterOption param(String name, @Nullable Object value) {
    return word("PARAM", name, value instanceof Set<?> set ? sorted(set) : json(value));
  }

  /** Only the first items with each value of a field. */
  public static ListOption cap(String field, int most) {
    return word("CAP", field, most);
  }

  /** FOR: the actor whose {@code mine} it is, or null for nobody. */
  public static ListOption viewer(@Nullable String actor) {
    return actor == null ? word("nobody") : word("FOR", new Arguments.Id(actor));
  }

  /** Also the items that are left out because they are not visible. */
  public static VisibilityOption invisible() {
    return word("INVISIBLE");
  }

  /** The totals of this item alone. It excludes {@link #tag} and {@link #filter}. */
  public static TotalsOption item(String item) {
    return word("ITEM", new Arguments.Id(item));
  }

  /** For the actors of a count: leaves out earlier events. */
  public static ActorsOption since(Instant time) {
    return word("SINCE", time.toEpochMilli());
  }

  /** Skips so many. */
  public static OffsetOption offset(int count) {
    return word("OFFSET", count);
  }

  /** Continues from the last row of a page. */
  public static PageOption after(Scored last) {
    return word("AFTER", last.score(), new Arguments.Id(last.item()));
  }

  /** Continues a list that has ended with this window's list. It may be given three times. */
  public static PageOption fill(String window) {
    return word("FILL", window);
  }

  /** The page that has this item in its middle. */
  public static TopOption around(String item) {
    return word("AROUND", new Arguments.Id(item));
  }

  /** Gives details their {@code previous} rank. */
  public static GetOption moves() {
    return word("MOVES");
  }

  /** Names each group's first items. */
  public static GroupOption top(int count) {
    return word("TOP", count);
  }

  /** Only this signal. */
  public static SignalOption signal(String name) {
    return word("SIGNAL", name);
  }

  /** Wipes the period's marks too, so that its visitors count again. */
  public static ClearOption marks() {
    return word("MARKS");
  }

  /** All of the item's tags. */
  public static Setting tags(Collection<String> tags) {
    return word(
        "TAGS",
        Stream.concat(Stream.of(tags.size()), tags.stream().map(Arguments.Id::new)).toArray());
  }

  /** The item's data, as a map or an object of your own. Null clears it. */
  public static Setting data(@Nullable Object data) {
    return word("DATA", json(data));
  }

  /** A JSON merge patch for the item's data. */
  public static Setting patch(Object patch) {
    return word("PATCH", json(patch));
  }

  /** False takes the item off the lists. */
  public static Setting available(boolean available) {
    return word("AVAILABLE", available ? 1 : 0);
  }

  /** The first instant at which the item is shown. Null clears it. */
  public static Setting visibleFrom(@Nullable Instant time) {
    return word("FROM", time == null ? "-" : time.toEpochMilli());
  }

  /** The first instant at which the item is no longer shown. Null clears it. */
  public static Setting visibleUntil(@Nullable Instant time) {
    return word("UNTIL", time == null ? "-" : time.toEpochMilli());
  }

  /** Applies the settings only if this exceeds the item's last version. */
  public static Setting version(long version) {
    return word("VERSION", version);
  }

  /** Whose version it is. */
  public static Setting feed(String name) {
    return word("FEED", name);
  }

  /** That of the last update seen. Without it, the first update comes at once. */
  public static WatchOption etag(String etag) {
    return word("etag", etag);
  }

  /** Ends a watch after so long with no update. */
  public static WatchOption timeout(Duration quiet) {
    return word("timeout", quiet);
  }

  /** How long each HOT.BTOP waits: 10 seconds. After twice that, the connection is given up. */
  public static WatchOption poll(Duration wait) {
    if (wait.toMillis() < 1) {
      throw new IllegalArgumentException("A poll must last at least a millisecond");
    }
    return word("poll", wait);
  }

  /**
   * Reads the cursor that your database has, "0" at first. It is called before each drain, and only
   * what it covers is acknowledged.
   */
  public static DrainOption cursor(Supplier<String> stored) {
    return word("cursor", stored);
  }

  /** The pause after a batch that is not full: 1 second. */
  public static DrainOption interval(Duration pause) {
    return word("interval", pause);
  }

  /** Gives no batch until so many replicas have it. */
  public static DrainOption replicas(int count) {
    return word("replicas", count);
  }

  /** Ends the loop when nothing is queued. */
  public static DrainOption untilEmpty() {
    return word("untilEmpty");
  }

  /** To the server an empty value is none, and it still checks the name. */
  private static Arguments.Id segmentValue(@Nullable String value) {
    return new Arguments.Id(value == null ? "" : value);
  }

  private static Arguments.Unwritten json(@Nullable Object value) {
    return mapping -> Json.of(value, mapping);
  }

  /** Equal parameters share a cached list, so a set must have one order. */
  private static Arguments.Unwritten sorted(Set<?> set) {
    return mapping ->
        Json.of(
            set.stream()
                .map(it -> Json.of(it, mapping))
                .sorted(Comparator.comparing(Json::text))
                .toList());
  }

  private static Word word(String name, Object... values) {
    return new Word(name, List.of(values));
  }

  /** A name in upper case goes to the server, with its values. The others are for the client. */
  record Word(String name, List<Object> values)
      implements Force,
          Setting,
          SignalOption,
          DrainOption,
          TimeOption,
          SegmentOption,
          WindowOption,
          PeriodOption,
          OffsetOption {
    static Optional<Word> find(Option[] options, String name) {
      for (Option option : options) {
        if (option instanceof Word word && word.name.equals(name)) {
          return Optional.of(word);
        }
      }
      return Optional.empty();
    }

    static boolean has(Option[] options, String name) {
      return find(options, name).isPresent();
    }

    static <T> Optional<T> valueOf(Option[] options, String name, Class<T> type) {
      return find(options, name).map(word -> type.cast(word.values.get(0)));
    }

    /** Words, since an array of them suits any method. */
    static Word[] with(Option[] options, Option... more) {
      return Stream.of(options, more).flatMap(Stream::of).toArray(Word[]::new);
    }

    static Word[] without(Option[] options, String... names) {
      return Stream.of(with(options))
          .filter(word -> !List.of(names).contains(word.name))
          .toArray(Word[]::new);
    }

    Word written(Encoding encoding) {
      return new Word(name, values.stream().map(it -> Arguments.written(it, encoding)).toList());
    }

    boolean isForServer() {
      return Character.isUpperCase(name.charAt(0));
    }
  }
}
