package io.redishot;

import io.redishot.Options.Option;
import io.redishot.Options.Word;
import java.util.Map;
import java.util.regex.Pattern;

/** What a split board must know of the window that a read has chosen. */
record SplitWindow(boolean decays, boolean sharesRanks, boolean hasRelativeTiers) {
  private static final Pattern USES_TIER = Pattern.compile("(?<![\\w.$])tier\\b");

  /** An unknown window passes, for the server to name. */
  static SplitWindow chosen(Map<?, ?> definition, Option[] options) {
    String name =
        Word.valueOf(options, "WINDOW", String.class)
            .orElse((String) definition.get("default_window"));
    Object window = Json.at(definition, "windows", name);
    boolean hasRelativeTiers = "percentile".equals(Json.at(window, "tiers", "by"));
    String filter = Word.valueOf(options, "FILTER", String.class).orElse("");
    if (hasRelativeTiers && USES_TIER.matcher(filter).find()) {
      throw new UnsupportedOperationException(
          "A percentile tier is relative to one shard, so no filter may use it");
    }
    return new SplitWindow(
        "decay".equals(Json.at(window, "kind")),
        "shared".equals(Json.at(window, "ranks")),
        hasRelativeTiers);
  }
}
