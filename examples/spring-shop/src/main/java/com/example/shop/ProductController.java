package com.example.shop;

import static io.redishot.Options.viewer;
import static io.redishot.Options.window;

import io.redishot.Board;
import io.redishot.Details;
import io.redishot.RedisHot;
import java.util.List;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/products")
class ProductController {
  record Counted(boolean counted) {}

  record HotProduct(String id, double score, boolean viewed, boolean liked) {
    static HotProduct of(Details row) {
      return new HotProduct(row.item(), row.score(), row.isMine("view"), row.isMine("like"));
    }
  }

  private final Board products;

  ProductController(RedisHot hot) {
    products = hot.board("products");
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
}
