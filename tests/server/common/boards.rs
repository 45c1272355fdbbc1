use std::ops::Range;

use crate::support::{Client, Reply, Server};

pub const MINUTE: i64 = 60_000;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
/// Tuesday 15 January 2030, 12:00 UTC.
pub const NOON: i64 = 1_894_708_800_000;
pub const MIDNIGHT: i64 = NOON + 12 * HOUR;

/// The windows of `every_feature`.
pub const WINDOWS: [&str; 5] = ["today", "hour", "trending", "rising", "ever"];

/// Each read command, as it succeeds on a furnished board at the key `b`.
pub const READS: [&str; 16] = [
    "HOT.TOP b 5",
    "HOT.BTOP b 0 0 5",
    "HOT.GET b kettle",
    "HOT.MGET b 2 kettle mug",
    "HOT.CARD b",
    "HOT.GROUPS b tags 5 TOP 1",
    "HOT.EXPLAIN b kettle",
    "HOT.HISTORY b kettle",
    "HOT.TOTALS b TAG steel",
    "HOT.SCAN b 0",
    "HOT.EXPORT b 0",
    "HOT.ITEMS b like ann 5 DETAILS",
    "HOT.ACTORS b like kettle 5",
    "HOT.DUMP b",
    "HOT.INFO b",
    "HOT.RECEIPTS b like",
];

/// Each write command but `HOT.ACK`, as it changes a furnished board at the key `b`.
pub const WRITES: [&str; 24] = [
    "HOT.VIEW b kettle zoe",
    "HOT.LIKE b kettle zoe",
    "HOT.UNLIKE b kettle ann",
    "HOT.RATE b kettle zoe 3",
    "HOT.ADD b trade kettle zoe",
    "HOT.UNDO b rating kettle ann",
    "HOT.MADD b view 2 mug zoe pan zoe",
    "HOT.REPLAY b 0 1 2 1894708800000 view mug yan '' 1894708800000 rating mug yan 4",
    "HOT.ADDRECEIPT b view 2 1894708700000 1894708800000 5 -77 1",
    "HOT.ADDPERSON b week mug xia 1894708800000",
    "HOT.IMPORT b today like mug -2",
    "HOT.SET b mug AVAILABLE 0",
    "HOT.HIDE b kettle",
    "HOT.SHOW b spam",
    "HOT.DEL b pan",
    "HOT.RETRACT b ann",
    "HOT.MERGE b cy dee",
    "HOT.BLOCK b eve",
    "HOT.UNBLOCK b troll",
    "HOT.FORGET b bob",
    "HOT.DRAIN b",
    "HOT.CLEAR b today",
    "HOT.TICK b 1894708800000 FORCE",
    r#"HOT.DEFINE b '{"clock": "event", "drain": true, "signals": {"like": {"kind": "toggle", "actors": true}}}' FORCE"#,
];

/// Every command, on the key `b`.
pub fn every_command<'a>() -> impl Iterator<Item = &'a str> {
    READS.into_iter().chain(WRITES).chain(["HOT.ACK b 1"])
}

/// A command's name as the server reports it.
pub fn name_of(line: &str) -> String {
    line.split(' ').next().unwrap().to_lowercase()
}

/// A server whose day does not end unless the test moves its clock.
pub fn server_at_noon() -> Server {
    Server::stopped().clock(NOON).started()
}

/// A definition with each kind of signal and window, on the `wall` or the `event` clock.
pub fn every_feature(clock: &str) -> String {
    format!(
        r#"{{"clock": "{clock}", "drain": true, "journal": "7d", "default_window": "today", "fields": {{"price": "number"}},
            "people": {{"week": {{"of": "peek", "length": "7d", "step": "1d"}}}},
            "signals": {{
              "view":   {{"kind": "count", "dedup": "day"}},
              "peek":   {{"kind": "count", "dedup": "30m", "weight": 0}},
              "trade":  {{"kind": "count", "dedup": "none", "weight": 3, "limit": {{"events": 2, "per": "1h"}}}},
              "like":   {{"kind": "toggle", "weight": 2, "timing": "first", "actors": true}},
              "rating": {{"kind": "rating"}}}},
            "windows": {{
              "today":    {{"kind": "calendar", "period": "day", "keep": 2}},
              "hour":     {{"kind": "sliding", "length": "1h", "step": "20m"}},
              "trending": {{"kind": "decay", "half_life": "1h"}},
              "rising":   {{"kind": "rising", "length": "1h", "baseline": "4h", "step": "1h"}},
              "ever":     {{"kind": "total", "tiers": {{"by": "score", "bounds": [5]}}}}}}}}"#
    )
}

/// Makes a board at noon that holds something of everything. Today's list is kettle 7, mug 3, pan 1.
pub fn furnish(client: &mut Client, key: &str, clock: &str) {
    client.run_all([
        format!("HOT.DEFINE {key} '{}'", every_feature(clock)),
        format!("HOT.TICK {key} {NOON}"),
        format!("HOT.MADD {key} view 5 kettle ann kettle bob mug ann pan cy spam cy"),
        format!("HOT.ADD {key} peek mug ann"),
        format!("HOT.ADD {key} trade kettle ann ID order-1"),
        format!("HOT.LIKE {key} kettle ann"),
        format!("HOT.LIKE {key} mug bob"),
        format!("HOT.RATE {key} kettle ann 4.5"),
        format!("HOT.ADD {key} view heirloom '' VALUE 40 IMPORT"),
        format!(r#"HOT.SET {key} kettle TAGS 2 steel kitchen DATA '{{"price": 39}}' VERSION 3"#),
        format!("HOT.SET {key} pan UNTIL {} VERSION 5 FEED auctions", NOON + 30 * DAY),
        format!("HOT.HIDE {key} spam"),
        format!("HOT.BLOCK {key} troll"),
    ]);
}

/// All that a furnished board shows. It stays the same only on the event clock.
pub fn answers(client: &mut Client, key: &str) -> Vec<Reply> {
    let lists = WINDOWS.map(|window| format!("HOT.TOP {key} 100 WINDOW {window} FOR ann"));
    let others = [
        format!("HOT.TOP {key} 100 TAG steel"),
        format!("HOT.MGET {key} 2 spam heirloom"),
        format!("HOT.GROUPS {key} price 5"),
        format!("HOT.EXPLAIN {key} pan"),
        format!("HOT.HISTORY {key} kettle WINDOW hour"),
        format!("HOT.ITEMS {key} view ann 5 DETAILS"),
        format!("HOT.ACTORS {key} like kettle 5"),
    ];
    let mut replies = client.run_all(lists.into_iter().chain(others));
    let info = client.run(&format!("HOT.INFO {key}"));
    replies.extend(["definition", "now", "pending", "blocked_actors"].map(|field| info.field(field).clone()));
    replies
}

/// Sends one event for each number, in batches. `pair` gives its item and its actor.
pub fn add_many(client: &mut Client, key: &str, signal: &str, numbers: Range<u32>, pair: impl Fn(u32) -> [String; 2]) {
    for batch in numbers.collect::<Vec<_>>().chunks(5_000) {
        let head = ["HOT.MADD", key, signal, &batch.len().to_string()].map(String::from);
        let command: Vec<_> = head.into_iter().chain(batch.iter().flat_map(|number| pair(*number))).collect();
        assert!(!client.call(&command).items().iter().any(Reply::is_error));
    }
}

/// A view of a new item by a new actor, for `add_many`.
pub fn all_new(number: u32) -> [String; 2] {
    [format!("item-{number:07}"), format!("actor-{number}")]
}
