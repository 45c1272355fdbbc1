package io.redishot;

import io.redishot.Options.Option;
import io.redishot.Options.Word;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** What a split board must know of the window that a read has chosen. */
record SplitWindow(boolean decays, boolean sharesRanks, boolean hasRelativeTiers) {
  private static final Pattern USES_TIER = Pattern.compile("(?<![\\w.$])tier\\b");

  /** An unknown window passes, for the server to name. */
  static SplitWindow chosen(JsonNode definition, Option[] options) {
    String name =
        Word.valueOf(options, "WINDOW", String.class)
            .orElse(definition.path("default_window").asString());
    JsonNode window = definition.path("windows").path(name);
    boolean hasRelativeTiers = window.at("/tiers/by").asString("").equals("percentile");
    String filter = Word.valueOf(options, "FILTER", String.class).orElse("");
    if (hasRelativeTiers && USES_TIER.matcher(filter).find()) {
      throw new UnsupportedOperationException(
          "A percentile tier is relative to one shard, so no filter may use it");
    }
    return new SplitWindow(
        window.path("kind").asString("").equals("decay"),
        window.path("ranks").asString("").equals("shared"),
        hasRelativeTiers);
  }
}
