//! A segment's lists of counts and toggles equal those of a plain board that was sent only its counted events.
//!
//! This test has no model. The board with segments says which events counted, and the plain board does the sums.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::histories::assert_reached;
use crate::history::coverage::reach_if;
use crate::history::{Answer, DAY, HOUR, MINUTE, seeds};
use crate::node::{Node, Pair};
use crate::probes::CLOCK_MS;
use crate::trial::attempt;
use crate::verdict::answer;

const KINDS: [&str; 5] = ["calendar", "sliding", "decay", "rising", "total"];
const TOGGLES: [&str; 4] = ["like", "up", "down", "fav"];
const ITEMS: u8 = 8;
const ACTORS: u8 = 6;

struct Twins {
    whole: Pair,
    /// It stands for `IN country KR`.
    plain: Node,
    /// Of the whole board. Each window is named after its kind.
    definition: Json,
    /// The boards remember the times of different events. That shows only after a rewind, for events before this time.
    rewound_from: i64,
    rng: Rng,
    transcript: Vec<String>,
}

/// Sending.
impl Twins {
    fn send_whole(&mut self, line: &str) -> Answer {
        self.transcript.push(line.into());
        answer(self.whole.run(&Vec::from_iter(line.split_whitespace())).0)
    }

    fn send_plain(&mut self, line: &str) -> Answer {
        self.transcript.push(format!("    plain: {line}"));
        answer(self.plain.run(&Vec::from_iter(line.split_whitespace())).0)
    }

    fn send_both(&mut self, line: &str) -> [Answer; 2] {
        let answers = [self.send_whole(line), self.send_plain(line)];
        assert!(!answers.iter().any(|answer| matches!(answer, Answer::Error(_))), "{answers:?}");
        answers
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }
}

/// Writing.
impl Twins {
    fn new(seed: u64) -> Self {
        let definition = json!({
            // A retraction decides by all that the journal has, so here nothing leaves it.
            "journal": "5000d", "lateness": "2h", "default_window": "total", "segments": ["country"], "windows": {},
            "signals": {
                "view": {"kind": "count", "dedup": "hour", "limit": {"events": 4, "per": "10m"}},
                "sale": {"kind": "count", "dedup": "none", "decimals": 2},
                "like": {"kind": "toggle", "weight": 3},
                "up": {"kind": "toggle", "group": "vote"},
                "down": {"kind": "toggle", "group": "vote", "weight": -0.5, "floor": false},
                "fav": {"kind": "toggle", "timing": "first", "weight": 2},
            },
        });
        // The histories recount after every step. That would take most of the time here.
        let (whole, plain) = (Pair { audit: false, ..Pair::new(CLOCK_MS) }, Node::primary(CLOCK_MS));
        let mut twins =
            Self { whole, plain, definition, rewound_from: 0, rng: Rng::with_seed(seed), transcript: Vec::new() };
        KINDS.into_iter().for_each(|kind| twins.reshape(kind));
        twins.define();
        twins
    }

    fn reshape(&mut self, kind: &str) {
        let (step, length) = (self.pick(&["10m", "30m"]), self.pick(&["1h", "3h"]));
        let mut window = match kind {
            "calendar" => json!({"period": self.pick(&["hour", "day"]), "keep": self.rng.u8(2..5)}),
            "sliding" => json!({"length": length, "step": step, "require": {"view": self.rng.u8(1..3)}}),
            "decay" => json!({"half_life": length}),
            "rising" => json!({"length": length, "baseline": "6h", "step": step}),
            _ => json!({"ranks": self.pick(&["shared", "unique"]), "log": ["view"]}),
        };
        (window["kind"], window["tiers"]) = (kind.into(), json!({"by": "percentile", "bounds": [25, 60]}));
        self.definition["windows"][kind] = window;
    }

    /// Dedup and limits are the whole board's business.
    fn define(&mut self) {
        let mut plain = self.definition.clone();
        (plain["segments"], plain["signals"]["view"]) = (json!([]), json!({"kind": "count", "dedup": "none"}));
        assert_eq!(self.send_whole(&format!("HOT.DEFINE board {} FORCE", self.definition)), Answer::Ok);
        assert_eq!(self.send_plain(&format!("HOT.DEFINE board {plain} FORCE")), Answer::Ok);
    }

    fn redefine(&mut self) {
        match self.rng.u8(..8) {
            0 => self.definition["signals"]["sale"]["decimals"] = self.rng.u8(1..3).into(),
            1 => self.definition["signals"]["like"]["weight"] = self.rng.u8(1..9).into(),
            2..5 => {
                let names: [&[&str]; 4] =
                    [&["country"], &["country", "device"], &["device", "country"], &["city", "country", "device"]];
                self.definition["segments"] = self.pick(&names).into();
            }
            _ => {
                let kind = self.pick(&KINDS);
                self.reshape(kind);
            }
        }
        self.define();
    }

    fn event(&mut self) {
        let signal = self.pick(&["view", "view", "view", "sale", "like", "like", "up", "down", "fav"]);
        let (item, actor, now) = (self.rng.u8(..ITEMS), self.rng.u8(..ACTORS), self.plain.clock_ms);
        // A first time is the whole board's. So it is the plain board's too only if all of an item's events go there.
        let country = match signal {
            "fav" => ["KR", "US"][usize::from(item % 2)],
            _ => self.pick(&["KR", "KR", "US", ""]),
        };
        let (is_undo, lag) = (TOGGLES.contains(&signal) && self.rng.u8(..3) == 0, self.rng.i64(0..HOUR));
        let options = match (signal, self.rng.u8(..4)) {
            ("sale", 0) => format!("VALUE 2.5 BACKFILL AT {}", now - 9 * lag),
            (_, 1) => format!("AT {}", (now - lag).max(self.rewound_from.min(now))),
            _ => String::new(),
        };
        let event = format!("HOT.{} board {signal} {item} {actor} {options}", if is_undo { "UNDO" } else { "ADD" });
        let mut segments = String::new();
        for name in self.definition["segments"].clone().as_array().unwrap().iter().filter_map(Json::as_str) {
            // Other names have the same values, which must not get mixed up.
            let value = if name == "country" { country } else { self.pick(&["KR", "US", ""]) };
            segments.extend((!value.is_empty()).then(|| format!(" IN {name} {value}")));
        }

        if self.send_whole(&format!("{event}{segments}")) != Answer::Int(1) {
            return;
        }
        if is_undo {
            let was_here = self.send_plain(&event) == Answer::Int(1);
            reach_if(was_here && country != "KR", "undo from elsewhere");
        } else if country == "KR" {
            assert_eq!(self.send_plain(&event), Answer::Int(1));
        } else if let Some(rival) = [("up", "down"), ("down", "up")].iter().find(|(own, _)| *own == signal) {
            let standing = self.send_plain(&format!("HOT.ITEMS board {} {actor} 99 INVISIBLE", rival.1));
            let was_here = standing.items().iter().any(|it| it.bytes() == item.to_string().as_bytes());
            reach_if(was_here, "rival from elsewhere");
            // Undoing the rival would not do: after a merge, that can be out of date although the switch-on is not.
            for verb in ["ADD", "UNDO"].into_iter().filter(|_| was_here) {
                let reply = self.send_plain(&format!("HOT.{verb} board {signal} {item} {actor} {options}"));
                assert_eq!(reply, Answer::Int(1));
            }
        }
    }

    /// A toggle that `to` switched on elsewhere wins too. The plain board borrows those as imports, which add to no time.
    fn merge(&mut self, from: u8, to: u8) {
        let mut borrowed = Vec::new();
        for signal in TOGGLES {
            let [everywhere, here] = self.send_both(&format!("HOT.ITEMS board {signal} {to} 99 INVISIBLE"));
            let elsewhere = everywhere.items().iter().filter(|item| !here.items().contains(item));
            borrowed
                .extend(elsewhere.map(|item| format!("board {signal} {} {to} IMPORT", item.bytes().escape_ascii())));
        }
        borrowed.retain(|state| !state.contains("fav"));
        borrowed.iter().for_each(|state| _ = self.send_plain(&format!("HOT.ADD {state}")));
        let moved = self.send_both(&format!("HOT.MERGE board {from} {to}"));
        reach_if(moved[1] != Answer::Int(0), "merge");
        borrowed.iter().for_each(|state| _ = self.send_plain(&format!("HOT.UNDO {state}")));
    }

    fn set_clock(&mut self, time: i64) {
        self.transcript.push(format!("# clock {time}"));
        (self.whole.primary.clock_ms, self.plain.clock_ms) = (time, time);
        // This write has both boards store the time.
        self.send_both(&format!("HOT.SET board anchor VERSION {}", self.transcript.len()));
    }

    fn step(&mut self) {
        let (item, actor, now) = (self.rng.u8(..ITEMS), self.rng.u8(..ACTORS), self.plain.clock_ms);
        match self.rng.u8(..200) {
            0..14 => {
                let leap = self.pick(&[MINUTE, 7 * MINUTE, 20 * MINUTE, 20 * MINUTE, HOUR, DAY / 3]);
                self.set_clock(now + leap);
            }
            14..19 => self.merge(actor, (actor + 1 + item % (ACTORS - 1)) % ACTORS),
            19..22 => {
                let [_, here] = self.send_both(&format!("HOT.RETRACT board {actor}"));
                reach_if(here.field("events") != Some(&Answer::Int(0)), "retraction");
            }
            22..24 => _ = self.send_both(&format!("HOT.FORGET board {actor}")),
            24..27 => {
                let window = self.pick(&["calendar", "calendar AGO 1", "calendar MARKS", "sliding", "decay", "rising"]);
                let signal = self.pick(&["", "SIGNAL view", "SIGNAL like"]);
                self.send_both(&format!("HOT.CLEAR board {window} {signal}"));
            }
            27..32 => {
                let command = self.pick(&["DEL", "HIDE", "SHOW", "SHOW", "SHOW"]);
                self.send_both(&format!("HOT.{command} board {item}"));
            }
            32..36 => self.redefine(),
            36 => {
                self.rewound_from = self.rewound_from.max(now);

                (self.whole.primary.clock_ms, self.plain.clock_ms) = (now - HOUR, now - HOUR);
                self.send_both(&format!("HOT.TICK board {} FORCE", now - HOUR));
            }
            37..45 => _ = self.whole.primary_cron(self.rng.usize(..200)),
            45 => self.whole.primary.reload(),
            _ => self.event(),
        }
    }
}

/// Comparing.
impl Twins {
    fn compare(&mut self, kind: &'static str) {
        // A segment has the baseline that the whole board has seen. So both boards are told that they have seen it all.
        self.send_both(&format!("HOT.IMPORT board rising view anchor 0 AT {}", CLOCK_MS - 99 * DAY));
        let options = if kind == "calendar" { self.pick(&["", "AGO 1", "SPAN 3", "MOVES"]) } else { "" };
        let read = format!("HOT.TOP board 99 DETAILS WINDOW {kind} {options}");
        let [segment, plain] = [self.send_whole(&format!("{read} IN country KR")), self.send_plain(&read)];
        assert!(matches!(plain, Answer::Array(_)), "{plain:?}");
        reach_if(plain.items().len() > 1, kind);
        if kind == "decay" {
            return assert_close(&segment, &plain);
        }
        let rows = |list: &Answer| {
            let fields = ["item", "score", "rank", "tier", "values", "previous"];
            Vec::from_iter(list.items().iter().map(|row| fields.map(|name| row.field(name).cloned())))
        };
        assert_eq!(rows(&segment), rows(&plain));
        if kind == "calendar" || kind == "sliding" {
            let read = format!("HOT.HISTORY board {} WINDOW {kind}", self.rng.u8(..ITEMS));
            assert_eq!(self.send_whole(&format!("{read} IN country KR")), self.send_plain(&read));
        }
    }
}

/// An item that is about to fade from the list may be on only one of them.
fn assert_close(segment: &Answer, plain: &Answer) {
    let [segment, plain] = [segment, plain].map(|list| {
        BTreeMap::from_iter(list.items().iter().map(|row| match (row.field("item"), row.field("score")) {
            (Some(item), Some(Answer::Double(score))) => (item.bytes(), *score),
            _ => panic!("{row:?}"),
        }))
    });
    for item in BTreeSet::from_iter(segment.keys().chain(plain.keys())) {
        let [one, other] = [&segment, &plain].map(|list| list.get(item).copied().unwrap_or(0.001));
        assert!((one - other).abs() <= 1e-4, "{} has {one}, not {other}", item.escape_ascii());
    }
}

#[test]
fn a_segment_has_the_lists_of_a_board_that_was_sent_only_its_events() {
    for seed in seeds(0..100) {
        let mut twins = Twins::new(seed);
        let outcome = attempt(|| {
            for _ in 0..600 {
                twins.step();
                if let Some(kind) = KINDS.get(twins.rng.usize(..20)) {
                    twins.compare(kind);
                }
            }
            twins.whole.primary.audit();
            twins.whole.assert_mirrored();
        });
        outcome.unwrap_or_else(|failure| panic!("seed {seed}:\n{}\n=> {failure}", twins.transcript.join("\n")));
    }
    assert_reached(&[&KINDS[..], &["undo from elsewhere", "rival from elsewhere", "merge", "retraction"]].concat(), 30);
}
