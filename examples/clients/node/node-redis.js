// node-redis. Run: REDIS_URL=redis://127.0.0.1:6379 node node-redis.js
import { createClient, ErrorReply } from "redis";

/** @typedef {{rank: number, item: string, score: number, mine: {like: number}}} Row */

const definition = { windows: { "24h": { kind: "sliding", length: "24h", step: "1h" } } };

const url = process.env.REDIS_URL;
if (!url) throw new Error("set REDIS_URL");
// Without an error listener, a dropped connection ends the process.
const client = await createClient({ url }).on("error", console.error).connect();
// sendCommand sends "products" as it is: node-redis 6 would not add its keyPrefix.
await client.sendCommand(["HOT.DEFINE", "products", JSON.stringify(definition)]);

// Commands sent in the same tick share one round trip.
await Promise.all([
  client.sendCommand(["HOT.VIEW", "products", "kettle", "user:1"]),
  client.sendCommand(["HOT.VIEW", "products", "teapot", "user:2"]),
]);
// The ID makes a retry harmless, even one that arrives after an unlike.
const like = ["HOT.LIKE", "products", "kettle", "user:1", "ID", "request-7"];
console.log(`like counted: ${await client.sendCommand(like)}`);

// Every argument is a string or a Buffer: a number is refused.
const json = await client.sendCommand(["HOT.TOP", "products", "5", "FOR", "user:1", "JSON"]);
/** @type {Row[]} */
const rows = JSON.parse(String(json));
for (const { rank, item, score, mine } of rows) {
  console.log(`${rank}. ${item} score=${score} liked=${mine.like}`);
}

const yesterday = String(Date.now() - 86_400_000);
try {
  await client.sendCommand(["HOT.VIEW", "products", "kettle", "user:3", "AT", yesterday]);
} catch (error) {
  if (!(error instanceof ErrorReply && error.message.startsWith("LATE "))) throw error;
  console.log("late view dropped");
}

// With OUTCOMES, a refused event (here, one with no item) is a string like the others.
const events = ["teapot", "user:3", "teapot", "user:3", "", "user:3"];
/** @type {string[]} */
const outcomes = await client.sendCommand(["HOT.MADD", "products", "view", "3", ...events, "OUTCOMES"]);
console.log("batch:", ...outcomes.map((outcome) => outcome.split(" ")[0]));

await client.close();
