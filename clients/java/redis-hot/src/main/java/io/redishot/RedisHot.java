package io.redishot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.redishot.transport.Transport;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/** Gives boards on your own Redis client. Threads may share it, and its boards. */
public final class RedisHot {
  private final Transport transport;
  private final Ids ids;

  /** Uses UTF-8 for ids. */
  public RedisHot(Transport transport) {
    this(transport, UTF_8);
  }

  /** Uses this charset for items, actors, tags and tokens. In ISO-8859-1 a char is a byte. */
  public RedisHot(Transport transport, Charset charset) {
    this.transport = Objects.requireNonNull(transport);
    this.ids = new Ids(charset);
  }

  /** The board at a key. This sends nothing. */
  public Board board(String key) {
    return new Board(transport, ids, Objects.requireNonNull(key));
  }

  /** One board over the keys {@code name:0} and up, whose number is fixed for the data's life. */
  public SplitBoard splitBoard(String name, int shards) {
    if (shards < 1) {
      throw new IllegalArgumentException("A board needs at least one shard");
    }
    Objects.requireNonNull(name);
    List<Board> boards = IntStream.range(0, shards).mapToObj(n -> board(name + ":" + n)).toList();
    return new SplitBoard(new Shards(this, ids, boards));
  }

  /** A new pipeline, for one thread. */
  public Pipeline pipeline() {
    return new Pipeline(transport, ids);
  }
}
