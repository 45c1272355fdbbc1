package io.redishot;

import io.redishot.HotException.Code;
import io.redishot.Options.Force;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Checks that a split board has as many shards as it is opened with, and creates them together.
 *
 * <p>Each shard's definition says which shard of how many it is. So any one shard proves the
 * number, and the missing ones can be defined from it: after a loss, or while another client
 * creates them.
 */
final class Layout implements Restorable {
  private final String name;
  private final List<String> keys;
  private volatile @Nullable Map<?, ?> lastSeen;

  Layout(String name, int count) {
    this.name = name;
    this.keys = IntStream.range(0, count).mapToObj(index -> name + ":" + index).toList();
  }

  List<String> keys() {
    return keys;
  }

  boolean isChecked(Unguarded server) {
    return server.known().get(keys.get(0)) instanceof Layout known
        && known.keys.size() == keys.size();
  }

  /** Checks the shards. A first write creates all of them, with the default definition. */
  void open(Unguarded server, boolean mayCreate) {
    List<@Nullable Info> found = survey(server, false);
    if (mayCreate && found.stream().allMatch(Objects::isNull)) {
      askLeaveToCreate(server);
    }
    complete(server, found, mayCreate ? Map.of() : null);
  }

  @Override
  public void restore(Unguarded server) {
    Layout layout = shared(server);
    layout.complete(server, layout.survey(server, false), layout.lastSeen);
  }

  void define(Unguarded server, String definition, Force... force) {
    Map<?, ?> wanted = parsed(definition);
    List<@Nullable Info> found = shared(server).survey(server, false);
    // Only FORCE may discard what writes have put into default boards.
    if (found.stream().allMatch(Objects::isNull) || found.stream().anyMatch(Layout::isDefined)) {
      complete(server, found, wanted);
    }
    server
        .ask(keys, (shard, key) -> shard.define(forShard(key, wanted), force))
        .forEach(Pending::get);
    restore(server);
  }

  void defineIfLost(Unguarded server, String definition) {
    if (isChecked(server)) {
      restore(server);
    } else {
      complete(server, survey(server, true), parsed(definition));
    }
  }

  /** The layout that this client has already checked for another handle, or else this one. */
  private Layout shared(Unguarded server) {
    return server.known().get(keys.get(0)) instanceof Layout known && known.keys.equals(keys)
        ? known
        : this;
  }

  private List<@Nullable Info> survey(Unguarded server, boolean replacesDefaultBoards) {
    String nextKey = name + ":" + keys.size();
    var asked = new ArrayList<>(keys);
    asked.add(nextKey);
    List<@Nullable Info> found = server.lookAt(asked);
    // An empty default board says nothing about the number of shards.
    found.replaceAll(info -> info != null && (info.defined() || info.items() > 0) ? info : null);
    boolean hasNext = found.remove(keys.size()) != null;
    boolean isProven =
        lastSeen != null || replacesDefaultBoards && found.stream().noneMatch(Layout::isDefined);
    for (int index = 0; index < keys.size(); index++) {
      Info info = found.get(index);
      var place = info == null ? null : (Map<?, ?>) info.definition().at("shard");
      if (place != null && !place.equals(place(index))) {
        throw mismatch(
            "%s is shard %s of %s".formatted(keys.get(index), place.get("index"), place.get("of")));
      }
      isProven |= place != null;
    }
    if (hasNext) {
      throw mismatch(nextKey + " exists too");
    }
    if (!isProven && found.contains(null) && found.stream().anyMatch(Objects::nonNull)) {
      throw mismatch(
          keys.get(found.indexOf(null))
              + " is missing. If the number is right, define that key with its \"shard\"");
    }
    return found;
  }

  private HotException mismatch(String cause) {
    return mistake(name + " is opened with " + keys.size() + " shards, but " + cause);
  }

  /** A write that stores nothing gets NOBOARD from a server with {@code hot.auto-create no}. */
  private void askLeaveToCreate(Unguarded server) {
    try {
      server
          .ask(
              keys.subList(0, 1),
              (shard, key) -> shard.set("redis-hot:probe", Options.available(true)))
          .forEach(Pending::get);
    } catch (HotException refusal) {
      if (refusal.code() == Code.NOBOARD) {
        throw refusal;
      }
    }
  }

  /** Defines the lost shards like the others, or by {@code ifNone} if there are no others. */
  private void complete(Unguarded server, List<@Nullable Info> found, @Nullable Map<?, ?> ifNone) {
    List<String> lost =
        IntStream.range(0, keys.size())
            .filter(index -> !isDefined(found.get(index)))
            .mapToObj(keys::get)
            .toList();
    boolean wasInUse =
        lastSeen != null || found.stream().anyMatch(it -> it != null && it.items() > 0);
    List<@Nullable Info> present = found;
    if (lost.size() == keys.size()) {
      if (ifNone == null) {
        return;
      }
      // Of two clients that start at once, the one that gets the first shard decides.
      defineIfLost(server, keys.subList(0, 1), ifNone);
      present = survey(server, false);
    }
    Map<?, ?> newest =
        present.stream()
            .filter(Layout::isDefined)
            .<Map<?, ?>>map(info -> parsed(info.definition().text()))
            .max(Comparator.comparing(it -> new BigInteger(it.get("version").toString())))
            .orElse(ifNone);
    defineIfLost(server, lost, newest);
    if (wasInUse) {
      lost.forEach(Unguarded::warnOfLoss);
    }
    lastSeen = newest;
    keys.forEach(key -> server.known().put(key, this));
  }

  private void defineIfLost(Unguarded server, List<String> some, Map<?, ?> definition) {
    server.defineIfLost(
        some.stream().collect(Collectors.toMap(key -> key, key -> forShard(key, definition))));
  }

  private String forShard(String key, Map<?, ?> definition) {
    Map<Object, Object> placed = new LinkedHashMap<>(definition);
    placed.put("shard", place(keys.indexOf(key)));
    return Json.of(placed).text();
  }

  private Map<?, ?> place(int index) {
    return Map.of("index", index, "of", keys.size());
  }

  private static boolean isDefined(@Nullable Info info) {
    return info != null && info.defined();
  }

  private static Map<?, ?> parsed(String definition) {
    try {
      if (new Json(definition).at() instanceof Map<?, ?> object) {
        return object;
      }
    } catch (IllegalArgumentException failure) {
      throw mistake("the definition is not JSON: " + failure.getMessage());
    }
    throw mistake("the definition must be a JSON object");
  }

  private static HotException mistake(String message) {
    return new HotException(Code.ERR, "ERR " + message, null);
  }
}
