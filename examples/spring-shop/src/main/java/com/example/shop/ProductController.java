package com.example.shop;

import static io.redishot.Options.viewer;
import static io.redishot.Options.window;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.redishot.Board;
import io.redishot.Details;
import io.redishot.RedisHot;
import io.redishot.spring.ServerSentEvents;
import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

@RestController
@RequestMapping("/products")
class ProductController {
  record Counted(boolean counted) {}

  record HotProduct(String id, double score, boolean viewed, boolean liked) {
    static HotProduct of(Details row) {
      return new HotProduct(row.item(), row.score(), row.isMine("view"), row.isMine("like"));
    }
  }

  record Totals(long views, long likes) {}

  private final Board products;
  private final ServerSentEvents events;
  private final JdbcClient database;

  ProductController(RedisHot hot, ServerSentEvents events, JdbcClient database) {
    products = hot.board("products");
    this.events = events;
    this.database = database;
  }

  @PostMapping("/{id}/views")
  Counted view(@PathVariable String id, @RequestHeader String visitor) {
    return new Counted(products.view(id, visitor));
  }

  @PutMapping("/{id}/like")
  Counted like(@PathVariable String id, @RequestHeader String visitor) {
    return new Counted(products.like(id, visitor));
  }

  @DeleteMapping("/{id}/like")
  Counted unlike(@PathVariable String id, @RequestHeader String visitor) {
    return new Counted(products.unlike(id, visitor));
  }

  @GetMapping("/hot")
  List<HotProduct> hot(@RequestHeader(required = false) String visitor) {
    return products.topWithDetails(5, window("today"), viewer(visitor)).stream()
        .map(HotProduct::of)
        .toList();
  }

  /** All visitors share one watch, and so one connection to Redis. */
  @GetMapping("/hot/live")
  SseEmitter live() {
    return events.of(products.watchWithScores(5, window("today")));
  }

  /** From the table that the starter writes behind to, which outlasts the board's windows. */
  @GetMapping("/{id}/totals")
  Totals totals(@PathVariable String id) {
    return new Totals(total("view", id), total("like", id));
  }

  private long total(String signal, String id) {
    return database
        .sql("SELECT total + imported FROM hot_counts WHERE board = ? AND `signal` = ? AND item = ?")
        .params(products.key(), signal, id.getBytes(UTF_8))
        .query(Long.class)
        .optional()
        .orElse(0L);
  }
}
