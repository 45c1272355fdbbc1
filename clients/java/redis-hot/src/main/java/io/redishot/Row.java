package io.redishot;

/** What fixes an item's place on a list. */
sealed interface Row permits Scored, Details {
  String item();

  double score();
}
