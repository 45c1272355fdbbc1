package io.redishot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.redishot.Options.Option;
import io.redishot.Options.Word;
import io.redishot.json.JsonMapping;
import io.redishot.transport.Command;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Collects what follows the key in a command. */
final class Arguments {
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final int TOKEN_BYTES = 9;

  /** Marks an option's value as being in the ids' charset, where all else is in UTF-8. */
  record Id(String text) {
    Id {
      Objects.requireNonNull(text);
    }
  }

  /** An option's value that becomes JSON only once the client's mapping is known. */
  interface Unwritten {
    Json writtenBy(JsonMapping mapping);
  }

  private final Encoding encoding;
  private final List<byte[]> words = new ArrayList<>();

  Arguments(Encoding encoding) {
    this.encoding = encoding;
  }

  Arguments add(Object value) {
    words.add(value.toString().getBytes(UTF_8));
    return this;
  }

  Arguments id(String id) {
    words.add(encoding.encodeId(id));
    return this;
  }

  Arguments ids(Collection<String> several) {
    several.forEach(this::id);
    return this;
  }

  Arguments options(Option... options) {
    for (Option option : options) {
      Word word = (Word) option;
      if (word.isForServer()) {
        add(word.name());
        for (Object value : word.values()) {
          if (value instanceof Id id) {
            id(id.text());
          } else {
            add(written(value, encoding));
          }
        }
      }
    }
    return this;
  }

  Arguments eventOptions(Option... options) {
    // An import takes no token, and needs none: it sets a total rather than adding to it.
    if (!Word.has(options, "ID") && !Word.has(options, "IMPORT")) {
      byte[] token = new byte[TOKEN_BYTES];
      RANDOM.nextBytes(token);
      add("RETRY").words.add(Base64.getEncoder().encode(token));
    }
    return options(options);
  }

  static Object written(Object value, Encoding encoding) {
    return value instanceof Unwritten json ? json.writtenBy(encoding.mapping()) : value;
  }

  Command toCommand(String name, @Nullable String key) {
    return new Command(name, key, words);
  }
}
