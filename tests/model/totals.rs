//! Totals that take many slices are answered while the board changes, and equal a recount at that instant.

use std::collections::BTreeMap;

use fastrand::Rng;
use redis_hot::commands::Value;

use crate::history::{DAY, MINUTE, SECOND};
use crate::node::Node;
use crate::probes::CLOCK_MS;
use crate::slices::{read_in_slices, run};

const ITEMS: usize = 6_000;
const DEFINITION: &str = r#"HOT.DEFINE board {"segments":["country"],"fields":{"seller":"number"},"default_window":"days","signals":{"sale":{"kind":"count","dedup":"none"}},"windows":{"days":{"kind":"calendar","period":"day","keep":2},"recent":{"kind":"sliding","length":"5m","step":"1m"},"sparse":{"kind":"sliding","length":"1000m","step":"1m"},"ever":{"kind":"total"}}}"#;

/// Each window with its step and the number of its rows. A total window has no step.
const WINDOWS: [(&str, Option<i64>, i64); 4] =
    [("days", Some(DAY), 3), ("recent", Some(MINUTE), 5), ("sparse", Some(MINUTE), 1_000), ("ever", None, 1)];

#[derive(Default)]
struct Item {
    seller: Option<u8>,
    is_red: bool,
    until: Option<i64>,
    sales: Vec<Sale>,
}

struct Sale {
    time: i64,
    value: i64,
    is_korean: bool,
}

/// Whether a sale is in the totals at a time.
type Test = fn(&Item, &Sale, i64) -> bool;

const SELECTIONS: [(&str, Test); 5] = [
    ("FILTER .seller<3", |item, _, _| item.seller.is_some_and(|seller| seller < 3)),
    ("FILTER visible", |item, _, now| item.until.is_none_or(|until| now < until)),
    ("TAG red", |item, _, _| item.is_red),
    ("IN country KR", |_, sale, _| sale.is_korean),
    ("IN country KR TAG red", |item, sale, _| item.is_red && sale.is_korean),
];

/// All that was sent to a board.
struct Ledger {
    items: BTreeMap<usize, Item>,
    rng: Rng,
}

impl Ledger {
    fn open(seed: u64) -> (Self, Node) {
        let (mut ledger, mut node) =
            (Self { items: BTreeMap::new(), rng: Rng::with_seed(seed) }, Node::primary(CLOCK_MS));
        run(&mut node, DEFINITION);
        for item in 0..ITEMS {
            ledger.set(&mut node, item);
            ledger.sell(&mut node, item, 0);
            ledger.sell(&mut node, item, 1_100 * MINUTE);
        }
        node.settings.slice = 30;
        (ledger, node)
    }

    fn sell(&mut self, node: &mut Node, item: usize, most_lag: i64) {
        let (time, is_korean) = (node.clock_ms - self.rng.i64(0..=most_lag), self.rng.u8(..4) > 0);
        let (value, country) = (self.rng.choice([1, 1, 7, -1]).unwrap(), if is_korean { "KR" } else { "US" });
        run(node, &format!("HOT.ADD board sale {item} u VALUE {value} AT {time} BACKFILL IN country {country}"));
        self.items.entry(item).or_default().sales.push(Sale { time, value, is_korean });
    }

    fn set(&mut self, node: &mut Node, item: usize) {
        let (seller, is_red, until) = (self.rng.u8(..6), self.rng.bool(), node.clock_ms + self.rng.i64(0..DAY));
        let tag = if is_red { "red" } else { "blue" };
        run(node, &format!(r#"HOT.SET board {item} TAGS 1 {tag} UNTIL {until} DATA {{"seller":{seller}}}"#));
        let item = self.items.entry(item).or_default();
        (item.seller, item.is_red, item.until) = (Some(seller), is_red, Some(until));
    }

    fn change(&mut self, node: &mut Node) {
        let item = self.rng.usize(..ITEMS + 100);
        match self.rng.u8(..10) {
            0 => {
                run(node, &format!("HOT.DEL board {item}"));
                self.items.remove(&item);
            }
            1..4 => self.set(node, item),
            4..6 => self.sell(node, item, 1_100 * MINUTE),
            _ => self.sell(node, item, 0),
        }
    }

    fn recount(&self, test: Test, step: Option<i64>, rows: i64, now: i64) -> Value {
        let mut sums = BTreeMap::<_, i64>::new();
        for item in self.items.values() {
            for sale in item.sales.iter().filter(|sale| test(item, sale, now)) {
                *sums.entry(step.map(|step| sale.time / step * step)).or_default() += sale.value;
            }
        }
        let row = |start: Option<i64>| {
            let sum = Value::Int(sums.get(&start).copied().unwrap_or(0));
            Value::Array(vec![start.map_or(Value::Nil, Value::Int), Value::Map(vec![("sale".into(), sum)])])
        };
        Value::Array((0..rows).rev().map(|ago| row(step.map(|step| (now / step - ago) * step))).collect())
    }
}

#[test]
fn totals_are_answered_and_exact_under_events_settings_deletions_and_passing_steps() {
    for (seed, (window, step, rows)) in (0..).zip(WINDOWS) {
        let (mut ledger, mut node) = Ledger::open(seed);
        for (selection, test) in SELECTIONS {
            let read = format!("HOT.TOTALS board WINDOW {window} {selection}");
            // The later reads find the first one's sums, which have to catch up.
            for (round, writes_before) in [0, 5, 500].into_iter().enumerate() {
                (0..writes_before).for_each(|_| ledger.change(&mut node));
                let (reply, slices) = read_in_slices(&mut node, &read, |node| {
                    (0..3).for_each(|_| ledger.change(node));
                    node.clock_ms += 3 * SECOND;
                    node.cron(5);
                });
                assert!(round > 0 || slices > 1, "{read} took {slices} slices");
                assert!(reply == ledger.recount(test, step, rows, node.clock_ms), "{read}, in round {round}");
            }
        }
        let (reply, _) =
            read_in_slices(&mut node, &format!("HOT.TOTALS board WINDOW {window}"), |node| ledger.change(node));
        assert!(reply == ledger.recount(|_, _, _| true, step, rows, node.clock_ms), "all of {window}");
        node.audit();
    }
}

#[test]
fn a_flood_of_writes_does_not_starve_totals() {
    let (mut ledger, mut node) = Ledger::open(9);
    for (window, step, rows) in WINDOWS {
        for (selection, test) in [SELECTIONS[0], SELECTIONS[3]] {
            let read = format!("HOT.TOTALS board WINDOW {window} {selection}");
            let (reply, _) = read_in_slices(&mut node, &read, |node| (0..300).for_each(|_| ledger.change(node)));
            assert!(reply == ledger.recount(test, step, rows, node.clock_ms), "{read}");
        }
    }
}

#[test]
fn the_totals_of_all_items_or_of_one_take_no_scan_and_nor_do_those_that_were_just_read() {
    let (mut ledger, mut node) = Ledger::open(1);
    node.settings.slice = 60;
    assert!(read_in_slices(&mut node, "HOT.TOTALS board TAG red", |_| {}).1 > 1);
    ledger.sell(&mut node, 7, 0);
    for read in ["HOT.TOTALS board", "HOT.TOTALS board ITEM 7 WINDOW ever", "HOT.TOTALS board TAG red"] {
        assert_eq!(read_in_slices(&mut node, read, |_| {}).1, 0, "{read}");
    }
}
