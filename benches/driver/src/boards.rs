//! The boards under test, and ways to send them views.

use std::fmt::Display;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Map, Value, json};

use crate::batch::{Batch, Expect};
use crate::race::Way;
use crate::resp::{Reply, words};
use crate::workload::{VIEW_WEIGHT, View, ranking, top_ten};

pub const KEY: &str = "products";
pub const VIEW: &str = "HOT.VIEW";
pub const TYPED: &str = "typed HOT.VIEW";
pub const MADD: &str = "HOT.MADD of 100";

const TOKEN_LENGTH: usize = 12;

pub const MINUTE: u64 = 60_000;
pub const HOUR: u64 = 60 * MINUTE;
pub const DAY: u64 = 24 * HOUR;

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).expect("the clock is past 1970").as_millis() as u64
}

/// A zone where it is about noon, so that no real midnight empties a board during a run.
pub fn zone_at_noon() -> String {
    format!("Etc/GMT{:+}", (now() % DAY / HOUR) as i64 - 12)
}

/// A UTC midnight far enough back for a board on the event clock to live through months.
pub fn long_ago() -> u64 {
    (now() / DAY - 100) * DAY
}

/// A window of each kind.
pub fn five_windows() -> Value {
    json!({
        "windows": {
            "today": {"kind": "calendar", "period": "day", "keep": 7},
            "24h": {"kind": "sliding", "length": "24h", "step": "1h"},
            "trending": {"kind": "decay", "half_life": "6h"},
            "rising": {"kind": "rising", "length": "1h", "baseline": "24h", "step": "10m"},
            "ever": {"kind": "total"},
        },
        "default_window": "today",
    })
}

/// It ranks as the default board does.
pub fn with_a_score() -> Value {
    json!({"windows": {"today": {"kind": "calendar", "period": "day", "keep": 7, "score": "0.3 * view + 0.7 * like"}}})
}

pub const EIGHT_WINDOWS: [&str; 8] = ["w0", "w1", "w2", "w3", "w4", "w5", "w6", "w7"];

/// `EIGHT_WINDOWS`, all alike. Views have a weight of 1 and leave no marks, so the board holds only what slides.
pub fn eight_sliding_windows(length: &str, step: &str) -> Value {
    let window = json!({"kind": "sliding", "length": length, "step": step});
    let windows: Map<String, Value> = EIGHT_WINDOWS.iter().map(|&name| (name.into(), window.clone())).collect();
    json!({"signals": {"view": {"kind": "count", "dedup": "none"}}, "windows": windows, "default_window": "w0"})
}

/// A board whose views have a weight of 1 and leave no marks, so that an item's score is the sum of its values.
pub fn without_dedup() -> Value {
    json!({"signals": {"view": {"kind": "count", "dedup": "none"}}})
}

pub fn tick(key: &str, time: u64) -> Batch {
    Batch::of(words!["HOT.TICK", key, time], Expect::Int(time as i64))
}

pub fn on_event_clock(mut definition: Value) -> Value {
    definition["clock"] = "event".into();
    definition["timezone"] = "UTC".into();
    definition
}

/// Defines the board first, and reads each of its lists in every turn.
pub fn defined<'a>(mut way: Way<'a>, key: &str, definition: &Value) -> Way<'a> {
    way.prepare.push(words!["HOT.DEFINE", key, definition], Expect::Success);
    read_every_list(key, definition, &mut way.end_turn);
    way
}

fn read_every_list(key: &str, definition: &Value, batch: &mut Batch) {
    match definition["windows"].as_object() {
        Some(windows) => {
            windows.keys().for_each(|name| batch.push(words!["HOT.TOP", key, 10, "WINDOW", name], Expect::Success));
        }
        None => batch.push(words!["HOT.TOP", key, 10], Expect::Success),
    }
}

/// Checks at the end that the board holds `views` and nothing else.
pub fn verified<'a>(mut way: Way<'a>, key: &str, views: &[View]) -> Way<'a> {
    let list = ranking(views);
    way.verify.push(words!["HOT.TOP", key, 10, "WITHSCORES"], top_ten(&list, VIEW_WEIGHT));
    way.verify.push(words!["HOT.CARD", key], Expect::Int(list.len() as i64));
    way
}

pub fn push_view(key: impl Display, view: View, batch: &mut Batch) {
    batch.push(words!["HOT.VIEW", key, view.item, view.actor], Expect::counted(view.counts));
}

pub fn push_madd(key: impl Display, views: &[View], options: &[&dyn Display], batch: &mut Batch) {
    let pairs = views.iter().flat_map(|view| *words![view.item, view.actor]);
    let tail: Vec<&dyn Display> = pairs.chain(options.iter().copied()).collect();
    let replies = Reply::Array(views.iter().map(|view| Reply::Int(view.counts.into())).collect());
    batch.push_with(words!["HOT.MADD", key, "view", views.len()], &tail, Expect::Exactly(replies));
}

pub fn one_by_one<'a>(key: &'a str, views: &'a [View]) -> Way<'a> {
    Way::new(VIEW, views.len(), move |index, batch| push_view(key, views[index], batch))
}

pub fn by_hundreds<'a>(key: &'a str, views: &'a [View]) -> Way<'a> {
    Way::batched(MADD, views.len(), move |range, batch| {
        views[range].chunks(100).for_each(|views| push_madd(key, views, &[], batch));
    })
}

/// `HOT.VIEW` into a new board.
pub fn view<'a>(key: &'a str, definition: &Value, views: &'a [View]) -> Way<'a> {
    verified(defined(one_by_one(key, views), key, definition), key, views)
}

/// `HOT.VIEW` into a new default board, as the typed clients send it to a board that they have defined.
pub fn typed_view<'a>(key: &'a str, views: &'a [View]) -> Way<'a> {
    let way = Way::new(TYPED, views.len(), move |index, batch| {
        let View { item, actor, counts } = views[index];
        let mut random = fastrand::Rng::with_seed(index as u64);
        let token: String = (0..TOKEN_LENGTH).map(|_| random.alphanumeric()).collect();
        batch.push(words!["HOT.VIEW", key, item, actor, "RETRY", token, "NOMKBOARD"], Expect::counted(counts));
    });
    verified(defined(way, key, &json!({})), key, views)
}

/// `HOT.MADD` into a new board.
pub fn madd<'a>(key: &'a str, definition: &Value, views: &'a [View]) -> Way<'a> {
    verified(defined(by_hundreds(key, views), key, definition), key, views)
}
