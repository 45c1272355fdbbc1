//! `HOT.DRAIN ... AFTER` repeats no change and misses none, whatever state the board comes back in.
//!
//! Each event is one bit of an item's count, or one actor's like. So a total says exactly which events it holds.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::consumers::{InHand, Site, StoredCursor, is_stale, text};
use crate::histories::assert_reached;
use crate::history::coverage::{reach, reach_if};
use crate::history::{Answer, seeds};

const DEFINITION: &str = r#"{"drain": true, "windows": {"ever": {"kind": "total"}},
    "signals": {"add": {"kind": "count", "dedup": "none"}, "like": {"kind": "toggle"}}}"#;
/// A `VALUE` has room for so many.
const BITS: u32 = 39;

/// An item and a bit, or for a like an item and its actor.
type Event = (String, String);

#[derive(Clone)]
struct Snapshot {
    chunks: Vec<Vec<u8>>,
    /// The events that the board holds.
    events: BTreeSet<Event>,
    /// How many loads and promotions had come before it.
    loads: usize,
}

struct World {
    site: Site,
    rng: Rng,
    held: BTreeSet<Event>,
    applied: BTreeSet<Event>,
    /// The events that a later state of a history that was given up has brought back.
    may_be_missed: BTreeSet<Event>,
    cursor: StoredCursor,
    next_bits: BTreeMap<usize, u32>,
    loads: usize,
}

impl World {
    fn new(seed: u64) -> Self {
        let (held, applied, may_be_missed, cursor, next_bits) = Default::default();
        let (site, rng) = (Site::new(seed, DEFINITION), Rng::with_seed(seed));
        Self { site, rng, held, applied, may_be_missed, cursor, next_bits, loads: 0 }
    }

    fn event(&mut self) {
        let shelf = self.rng.usize(..5);
        let count = self.next_bits.entry(shelf).or_default();
        let (item, bit) = (format!("{shelf}-{}", *count / BITS), *count % BITS);
        *count += 1;
        let (line, mark) = match self.rng.u8(..4) {
            0 => (format!("LIKE {item} u{bit}"), format!("u{bit}")),
            _ => (format!("ADD add {item} u VALUE {}", 1_i64 << bit), bit.to_string()),
        };
        assert_eq!(self.site.run(&line), Answer::Int(1));
        self.held.insert((item, mark));
    }

    fn drain(&mut self, cursor: &str) -> Answer {
        self.site.attempt(&format!("DRAIN AFTER {cursor} COUNT {}", [1, 2, 5, 1_000][self.rng.usize(..4)]))
    }

    fn commit(&mut self, in_hand: &InHand) {
        if !self.cursor.replace(in_hand) {
            return;
        }
        let rows = |name| in_hand.batch.field(name).unwrap().items().iter();
        let mut events = Vec::from_iter(rows("states").map(|row| (text(row.at(1)), text(row.at(2)))));
        for row in rows("counts").filter(|row| row.at(0).bytes() == b"add") {
            let Answer::Int(delta) = row.at(2) else { panic!("{row:?}") };
            events.extend((0..BITS).filter(|bit| delta >> bit & 1 == 1).map(|bit| (text(row.at(1)), bit.to_string())));
        }
        for event in events {
            assert!(self.applied.insert(event.clone()), "{event:?} is applied twice");
        }
    }

    /// Returns false if the board has rows that the cursor has forgotten.
    fn drain_all(&mut self) -> bool {
        loop {
            let read_cursor = self.cursor.0.clone();
            match self.drain(&read_cursor) {
                Answer::Nil => break,
                error @ Answer::Error(_) => {
                    assert!(is_stale(&error) && format!("{error:?}").contains("older than"), "{error:?}");
                    return false;
                }
                batch => self.commit(&InHand { read_cursor, batch }),
            }
        }
        let missed = Vec::from_iter(self.held.difference(&self.applied).filter(|it| !self.may_be_missed.contains(it)));
        assert!(missed.is_empty(), "{missed:?} are missed");
        true
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot { chunks: self.site.pair.primary.save(), events: self.held.clone(), loads: self.loads }
    }

    fn load(&mut self, snapshot: &Snapshot) {
        reach_if(snapshot.events.iter().any(|event| !self.applied.contains(event)), "rows to apply come back");
        reach_if(
            self.held.iter().any(|it| self.applied.contains(it) && !snapshot.events.contains(it)),
            "board taken back",
        );
        self.site.load(&snapshot.chunks);
        (self.held, self.loads) = (snapshot.events.clone(), self.loads + 1);
    }
}

/// `goes_forward` allows the one exception: a board is replaced by a later state of a history that was given up.
fn play(seed: u64, most_loads: usize, goes_forward: bool) {
    let mut world = World::new(seed);
    let (mut snapshots, mut read, mut in_hand) = (Vec::<Snapshot>::new(), [None, None], [None, None]);
    for _ in 0..400 {
        let consumer = world.rng.usize(..2);
        let may_load = world.loads < most_loads;
        match world.rng.u8(..100) {
            0..40 => world.event(),
            40..52 => read[consumer] = Some(world.cursor.0.clone()),
            52..70 => {
                let read_cursor = read[consumer].take().unwrap_or_else(|| world.cursor.0.clone());
                match world.drain(&read_cursor) {
                    batch @ Answer::Map(_) => {
                        reach_if(in_hand[consumer].replace(InHand { read_cursor, batch }).is_some(), "commit lost");
                    }
                    Answer::Nil => {}
                    error => {
                        assert!(is_stale(&error) && (read_cursor != world.cursor.0 || world.loads > 24), "{error:?}");
                        reach("STALE");
                    }
                }
            }
            70..83 => in_hand[consumer].take().into_iter().for_each(|batch| world.commit(&batch)),
            83..89 => snapshots.push(world.snapshot()),
            89..95 if may_load && !snapshots.is_empty() => {
                let chosen = world.rng.usize(..snapshots.len());
                if goes_forward {
                    let brought_back = snapshots[chosen].events.difference(&world.held).cloned();
                    world.may_be_missed.extend(brought_back);
                } else {
                    snapshots.truncate(chosen + 1);
                }
                world.load(&snapshots[chosen]);
            }
            95 if may_load => {
                world.site.fail_over();
                world.loads += 1;
            }
            96 if may_load => {
                world.site.lose_board();
                (world.held, world.loads) = (BTreeSet::new(), world.loads + 1);
            }
            _ => {
                let is_remembered = world.drain_all();
                assert!(is_remembered || world.loads > 24, "an error after only {} loads", world.loads);
                reach(if is_remembered { "all drained" } else { "rows too old" });
            }
        }
    }
}

#[test]
fn no_change_is_repeated_or_missed_when_a_board_goes_back() {
    seeds(0..150).for_each(|seed| play(seed, 24, false));
    let situations =
        ["commit lost", "commit refused", "STALE", "board taken back", "rows to apply come back", "all drained"];
    assert_reached(&situations, 50);
}

#[test]
fn no_change_is_repeated_when_a_board_comes_back_in_any_state() {
    seeds(0..150).for_each(|seed| play(seed, usize::MAX, true));
    assert_reached(&["board taken back", "all drained"], 50);
}

#[test]
fn the_same_snapshot_can_come_back_a_hundred_times() {
    for seed in seeds(0..10) {
        let mut world = World::new(seed);
        // The snapshot has a long line of epochs, and with an odd seed a clock that was ahead.
        world.site.pair.primary.clock_ms += seed as i64 % 2 * 86_400_000;
        for _ in 0..seed % 10 * 5 {
            world.event();
            world.load(&world.snapshot());
        }
        (0..20).for_each(|_| world.event());
        let snapshot = world.snapshot();
        world.site.pair.primary.clock_ms -= seed as i64 % 2 * 86_400_000;
        for round in 0..100 {
            world.load(&snapshot);
            (0..3).for_each(|_| world.event());
            assert!(world.drain_all(), "seed {seed}, round {round}");
        }
        assert_eq!(world.applied.len(), snapshot.events.len() + 300);
    }
}

#[test]
fn rows_from_before_what_a_cursor_remembers_are_refused_and_never_applied() {
    let (mut world, mut snapshots) = (World::new(0), Vec::new());
    for _ in 0..60 {
        (0..3).for_each(|_| world.event());
        snapshots.push(world.snapshot());
        assert!(world.drain_all());
        world.load(&world.snapshot());
    }
    let (loads, mut refused) = (world.loads, Vec::new());
    for snapshot in snapshots.iter().rev() {
        world.load(snapshot);
        refused.extend((!world.drain_all()).then_some(loads - snapshot.loads));
    }
    assert_eq!(refused, Vec::from_iter(33..=60));
    assert_eq!(world.applied.len(), 180);
}

#[test]
fn an_old_board_with_no_rows_is_drained_by_a_cursor_that_has_forgotten_it() {
    let mut world = World::new(0);
    world.event();
    assert!(world.drain_all());
    let backup = world.snapshot();
    for _ in 0..40 {
        world.load(&world.snapshot());
        world.event();
        assert!(world.drain_all());
    }
    world.load(&backup);
    world.event();
    assert!(world.drain_all());
    assert_eq!(world.applied.len(), 42);
}
