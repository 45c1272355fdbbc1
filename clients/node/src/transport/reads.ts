/** The reads that any replica can answer. A cursor belongs to one server, and so does `HOT.INFO`. */
export const FOR_REPLICAS = new Set([
  "HOT.TOP",
  "HOT.GET",
  "HOT.MGET",
  "HOT.CARD",
  "HOT.GROUPS",
  "HOT.EXPLAIN",
  "HOT.HISTORY",
  "HOT.TOTALS",
  "HOT.ITEMS",
  "HOT.ACTORS",
]);

/** The server may make these wait for their list, and all that follows on the same connection. */
export const MAY_WAIT = new Set([...FOR_REPLICAS, "HOT.EXPORT"]);
