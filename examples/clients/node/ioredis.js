// ioredis. Run: REDIS_URL=redis://127.0.0.1:6379 node ioredis.js
import { Redis } from "ioredis";

/** @typedef {{rank: number, item: string, score: number, mine: {like: number}}} Row */

const definition = { windows: { "24h": { kind: "sliding", length: "24h", step: "1h" } } };

const url = process.env.REDIS_URL;
if (!url) throw new Error("set REDIS_URL");
const client = new Redis(url);
// ioredis does not know that "products" is a key: a keyPrefix would not be added to it.
await client.call("HOT.DEFINE", "products", JSON.stringify(definition));

await Promise.all([
  client.call("HOT.VIEW", "products", "kettle", "user:1"),
  client.call("HOT.VIEW", "products", "teapot", "user:2"),
]);
// ioredis resends unanswered commands when it reconnects. The ID makes that harmless.
const counted = await client.call("HOT.LIKE", "products", "kettle", "user:1", "ID", "request-7");
console.log(`like counted: ${counted}`);

const json = await client.call("HOT.TOP", "products", 5, "FOR", "user:1", "JSON");
/** @type {Row[]} */
const rows = JSON.parse(String(json));
for (const { rank, item, score, mine } of rows) {
  console.log(`${rank}. ${item} score=${score} liked=${mine.like}`);
}

try {
  await client.call("HOT.VIEW", "products", "kettle", "user:3", "AT", Date.now() - 86_400_000);
} catch (error) {
  if (!(error instanceof Error && error.message.startsWith("LATE "))) throw error;
  console.log("late view dropped");
}

// With OUTCOMES, a refused event (here, one with no item) is a string like the others.
const events = ["teapot", "user:3", "teapot", "user:3", "", "user:3"];
const reply = await client.call("HOT.MADD", "products", "view", 3, ...events, "OUTCOMES");
const outcomes = /** @type {string[]} */ (reply);
console.log("batch:", ...outcomes.map((outcome) => outcome.split(" ")[0]));

await client.quit();
