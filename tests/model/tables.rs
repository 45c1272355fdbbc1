//! Tables that are fed by `HOT.DRAIN ... TABLES` hold what the board does, and `HOT.REBUILD` gives it back to a lost board.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value;

use crate::consumers::{InHand, Site, StoredCursor, text};
use crate::histories::assert_reached;
use crate::history::coverage::{reach, reach_if};
use crate::history::{Answer, seeds};

const DEFINITION: &str = r#"{"drain": true, "journal": "1d", "windows": {"ever": {"kind": "total"}}, "signals": {
    "sale": {"kind": "count", "dedup": "none"}, "stars": {"kind": "rating", "min": 0, "max": 5},
    "up": {"kind": "toggle", "group": "vote"}, "down": {"kind": "toggle", "group": "vote"}}}"#;

/// The sum of an item's events, and what has been imported.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Count {
    sum: i64,
    imported: i64,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Contents {
    counts: BTreeMap<String, Count>,
    /// By signal, item and actor: a rating, or 1.
    states: BTreeMap<[String; 3], i64>,
}

impl Contents {
    fn set_state(&mut self, key: [&str; 3], state: Option<i64>) {
        let key = key.map(String::from);
        _ = if let Some(state) = state { self.states.insert(key, state) } else { self.states.remove(&key) };
    }

    fn without_zeros(mut self) -> Self {
        self.counts.retain(|_, count| *count != Count::default());
        self
    }

    fn of_board(site: &mut Site) -> Self {
        let mut contents = Self::default();
        for row in site.run("EXPORT 0 COUNT 10000").at(1).items() {
            let row: Value = serde_json::from_slice(row.bytes()).unwrap();
            let (number, name) =
                (|value: &Value| value.as_f64().unwrap_or(0.0) as i64, |field| row[field].as_str().unwrap());
            if row["type"] == "state" {
                contents.set_state(["signal", "item", "actor"].map(name), Some(number(&row["state"])));
            } else {
                let (whole, imported) =
                    (number(&row["values"]["ever"][0]["values"]["sale"]), number(&row["imported"]["sale"]));
                contents.counts.insert(name("item").into(), Count { sum: whole - imported, imported });
            }
        }
        contents.without_zeros()
    }

    fn apply(&mut self, change: &Answer) {
        let [verb, signal, item, actor, value] = [0, 1, 2, 3, 4].map(|at| text(change.at(at)));
        let value = value.parse::<f64>().map_or(1, |value| value as i64);
        match &*verb {
            "on" | "rate" | "off" => self.set_state([&signal, &item, &actor], (verb != "off").then_some(value)),
            _ if signal != "sale" => panic!("{change:?}"),
            "add" => self.counts.entry(item).or_default().sum += value,
            "set" => self.counts.entry(item).or_default().sum = value,
            "import" => self.counts.entry(item).or_default().imported = value,
            _ => panic!("{change:?}"),
        }
    }
}

struct World {
    site: Site,
    rng: Rng,
    /// What all events so far should have made, whatever the board has lost.
    truth: Contents,
    tables: Contents,
    cursor: StoredCursor,
    is_lost: bool,
}

impl World {
    /// The board knows best what a retraction takes, so the truth follows it. The tables must do so too.
    fn retract(&mut self) {
        self.site.run(&format!("RETRACT u{}", self.rng.u8(..3)));
        self.truth = Contents::of_board(&mut self.site);
    }

    fn write(&mut self) {
        let (item, actor) = (format!("i{}", self.rng.u8(..3)), format!("u{}", self.rng.u8(..3)));
        let (vote, rival) = if self.rng.bool() { ("up", "down") } else { ("down", "up") };
        // An import of what a lost board has already changes nothing there, so those are sent only to a whole one.
        let (is_import, value) = (!self.is_lost && self.rng.u8(..3) == 0, self.rng.i64(0..=5));
        let (mode, count) = (if is_import { "IMPORT" } else { "" }, self.truth.counts.entry(item.clone()).or_default());
        let line = match self.rng.u8(..8) {
            0 => {
                count.imported = self.rng.i64(1..1 << 30);
                format!("ADD sale {item} {actor} VALUE {} IMPORT", count.imported)
            }
            1 if !self.is_lost => {
                count.sum = value;
                format!("IMPORT ever sale {item} {}", value + count.imported)
            }
            1..4 => {
                let delta = [-2, -1, 1, 2][self.rng.usize(..4)];
                count.sum += delta;
                format!("ADD sale {item} {actor} VALUE {delta}")
            }
            4 => {
                self.truth.set_state(["stars", &item, &actor], Some(value));
                format!("ADD stars {item} {actor} VALUE {value} {mode}")
            }
            5 | 6 => {
                self.truth.set_state([vote, &item, &actor], Some(1));
                self.truth.set_state([rival, &item, &actor], None);
                format!("ADD {vote} {item} {actor} {mode}")
            }
            _ => {
                let signal = if self.rng.bool() { vote } else { "stars" };
                self.truth.set_state([signal, &item, &actor], None);
                format!("UNDO {signal} {item} {actor} {mode}")
            }
        };
        self.site.pair.primary.clock_ms += 1;
        self.site.run(&line);
    }

    /// Returns false if nothing was queued.
    fn sync(&mut self, is_committed: bool) -> bool {
        let (read_cursor, count) = (self.cursor.0.clone(), self.rng.usize(1..8));
        let batch @ Answer::Map(_) = self.site.run(&format!("DRAIN AFTER {read_cursor} COUNT {count} TABLES")) else {
            return false;
        };
        let in_hand = InHand { read_cursor, batch };
        if is_committed && self.cursor.replace(&in_hand) {
            in_hand.batch.field("changes").unwrap().items().iter().for_each(|change| self.tables.apply(change));
        }
        true
    }

    fn check(&mut self) {
        while self.sync(true) {}
        let truth = self.truth.clone().without_zeros();
        assert_eq!(self.tables.clone().without_zeros(), truth, "the tables");
        assert!(self.is_lost || Contents::of_board(&mut self.site) == truth, "the board is not {truth:?}");
    }

    /// A row at a time, while the board is written to and drained.
    fn rebuild(&mut self) {
        let Contents { counts, states } = self.tables.clone();
        for item in counts.keys() {
            self.meanwhile();
            let Count { sum, imported } = self.tables.counts[item];
            self.site.run(&format!("REBUILD {} sale {item} {sum} {imported}", self.cursor.0));
        }
        for key @ [signal, item, actor] in states.keys() {
            self.meanwhile();
            if let Some(state) = self.tables.states.get(key) {
                let state = if signal == "stars" { state.to_string() } else { "on".into() };
                let reply = self.site.run(&format!("REBUILD {} {signal} {item} {actor} {state}", self.cursor.0));
                reach_if(reply == Answer::Int(1), "state rebuilt");
            }
        }
        self.is_lost = false;
    }

    fn meanwhile(&mut self) {
        match self.rng.u8(..8) {
            0..3 => self.write(),
            3 | 4 => _ = self.sync(true),
            5 => self.site.fail_over(),
            _ => {}
        }
    }
}

#[test]
fn tables_hold_all_that_a_board_has_had_and_give_it_back() {
    for seed in seeds(0..200) {
        let (site, rng, (truth, tables, cursor)) =
            (Site::new(seed, DEFINITION), Rng::with_seed(seed), Default::default());
        let mut world = World { site, rng, truth, tables, cursor, is_lost: false };
        for _ in 0..300 {
            match world.rng.u8(..100) {
                0..3 if !world.is_lost => world.retract(),
                0..65 => world.write(),
                65..80 => _ = world.sync(true),
                80..84 => _ = world.sync(false),
                // Somebody looks at the queue, and so opens a batch without the imports.
                84..87 => _ = world.site.run("DRAIN COUNT 3"),
                87..90 => world.site.load(&world.site.pair.primary.save()),
                90..92 => world.site.fail_over(),
                92..96 => {
                    reach_if(world.is_lost, "rebuilt");
                    world.rebuild();
                }
                96..98 => world.check(),
                _ => {
                    world.check();
                    world.site.lose_board();
                    world.is_lost = true;
                    reach("board lost");
                }
            }
        }
        world.rebuild();
        world.check();
    }
    assert_reached(&["board lost", "rebuilt", "state rebuilt"], 100);
}
