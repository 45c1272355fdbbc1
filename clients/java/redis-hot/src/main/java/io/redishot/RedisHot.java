package io.redishot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.redishot.json.JsonMapping;
import io.redishot.transport.Transport;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Objects;

/** Gives boards on your own Redis client. Threads may share it, and its boards. */
public final class RedisHot {
  private final Guard guard;
  private final Encoding encoding;

  /** Uses UTF-8 for ids. */
  public RedisHot(Transport transport) {
    this(transport, UTF_8);
  }

  /** Uses this charset for items, actors, tags and tokens. In ISO-8859-1 a char is a byte. */
  public RedisHot(Transport transport, Charset charset) {
    this(transport, charset, JsonMapping.standard());
  }

  /** Also uses this mapping for the application's own classes, in data and parameters. */
  public RedisHot(Transport transport, Charset charset, JsonMapping mapping) {
    this.encoding = new Encoding(charset, mapping);
    var known = Restorable.knownTo(Objects.requireNonNull(transport));
    this.guard = new Guard(new Unguarded(transport, encoding, known), null);
  }

  /** The board at a key. This sends nothing. */
  public Board board(String key) {
    return new Board(guard, encoding, Objects.requireNonNull(key));
  }

  /** One board over the keys {@code name:0} and up, whose number is fixed for the data's life. */
  public SplitBoard splitBoard(String name, int shards) {
    if (shards < 1) {
      throw new IllegalArgumentException("A board needs at least one shard");
    }
    var layout = new Layout(Objects.requireNonNull(name), shards);
    var ofShards = new Guard(guard.server(), layout);
    List<Board> boards =
        layout.keys().stream().map(key -> new Board(ofShards, encoding, key)).toList();
    return new SplitBoard(new Shards(ofShards, layout, encoding, boards));
  }

  /** A new pipeline, for one thread. */
  public Pipeline pipeline() {
    return new Pipeline(guard, encoding);
  }
}
