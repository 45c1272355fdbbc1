package io.redishot;

import io.redishot.Options.Option;
import io.redishot.Options.Word;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Streams that read a page only when they reach it. */
final class Pages {
  private Pages() {}

  static <T extends Row> Stream<T> ofList(
      int size, Option[] options, BiFunction<Integer, Word[], List<T>> top) {
    if (size < 1) {
      throw new IllegalArgumentException("A page must have at least one row");
    }
    return stream(new ListPages<>(size, Word.with(options), top));
  }

  static <T> Stream<T> ofCursor(Function<String, Pending<List<?>>> step, Function<Object, T> read) {
    return stream(
        new Iterator<>() {
          private @Nullable String cursor;

          @Override
          public boolean hasNext() {
            return !"0".equals(cursor);
          }

          @Override
          public List<T> next() {
            List<?> reply = step.apply(Objects.requireNonNullElse(cursor, "0")).get();
            cursor = Reply.text(reply.get(0));
            return Reply.list(reply.get(1), read);
          }
        });
  }

  private static <T> Stream<T> stream(Iterator<List<T>> pages) {
    return StreamSupport.stream(
            Spliterators.spliteratorUnknownSize(pages, Spliterator.ORDERED), false)
        .flatMap(List::stream);
  }

  private static final class ListPages<T extends Row> implements Iterator<List<T>> {
    private final int size;
    private final Word[] options;
    private final BiFunction<Integer, Word[], List<T>> top;
    private List<T> page = List.of();
    private int offset;
    private boolean takesAfter = true;

    ListPages(int size, Word[] options, BiFunction<Integer, Word[], List<T>> top) {
      this.size = size;
      this.options = options;
      this.top = top;
    }

    @Override
    public boolean hasNext() {
      return offset == 0 || page.size() == size;
    }

    @Override
    public List<T> next() {
      page = read();
      offset += size;
      return page;
    }

    private List<T> read() {
      if (offset > 0 && takesAfter) {
        try {
          return top.apply(size, Word.with(options, Options.after(Scored.of(page.get(size - 1)))));
        } catch (HotException refusal) {
          // A decay window has no AFTER. Any other mistake comes up again with OFFSET.
          if (refusal.code() != HotException.Code.ERR) {
            throw refusal;
          }
          takesAfter = false;
        }
      }
      return top.apply(size, Word.with(options, Options.offset(offset)));
    }
  }
}
