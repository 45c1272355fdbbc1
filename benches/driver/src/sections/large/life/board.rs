//! The large board with every item listed: how to build it, and what its lists must then hold.

use anyhow::Result;
use serde_json::{Value, json};

use crate::batch::Expect;
use crate::boards::{HOUR, KEY, long_ago, on_event_clock, tick};
use crate::connection::Connection;
use crate::resp::words;
use crate::workload::{Actor, Item, Workload, ranked};

pub const TODAY: &str = "today";
pub const RECENT: &str = "recent";
/// The key of a copy, for what would spoil the board.
pub const COPY: &str = "auctions";
/// Weights and scores are whole numbers of these, so that the expected order has no rounding in it.
pub const POINT: f64 = 0.1;

#[derive(Clone, Copy)]
pub struct Weights {
    pub view: usize,
    pub like: usize,
}

impl Weights {
    pub const DEFAULT: Weights = Weights { view: 3, like: 7 };

    /// The default board with a sliding window added, on a clock that the benchmark moves.
    pub fn definition(self) -> Value {
        on_event_clock(json!({
            "signals": {
                "view": {"kind": "count", "weight": self.view as f64 / 10.0, "dedup": "day"},
                "like": {"kind": "toggle", "weight": self.like as f64 / 10.0},
            },
            "windows": {
                TODAY: {"kind": "calendar", "period": "day", "keep": 7},
                RECENT: {"kind": "sliding", "length": "2h", "step": "1h"},
            },
            "default_window": TODAY,
        }))
    }
}

pub struct Board<'a> {
    pub workload: &'a Workload,
    pub items: usize,
    /// The time of all the events that build it.
    pub noon: u64,
    /// By item number.
    views: Vec<usize>,
}

impl<'a> Board<'a> {
    pub fn new(workload: &'a Workload) -> Self {
        let views = workload.counts_with_one_more();
        Board { workload, items: workload.population, noon: long_ago() + 12 * HOUR, views }
    }

    /// Each item with its views and its likes.
    fn values(&self) -> impl Iterator<Item = (Item, usize, usize)> {
        self.views.iter().enumerate().map(|(index, &views)| (Item(index), views, is_liked(index).into()))
    }

    /// Either window's list, in points.
    pub fn list(&self, weights: Weights) -> Vec<(Item, usize)> {
        ranked(self.values().map(|(_, views, likes)| views * weights.view + likes * weights.like))
    }

    pub fn create(&self, connection: &mut Connection) -> Result<()> {
        connection.call(words!["HOT.DEFINE", KEY, Weights::DEFAULT.definition()])?;
        connection.run(&tick(KEY, self.noon))
    }

    /// Follows the workload's views with one more of every item, and a like of every tenth.
    pub fn complete(&self, connection: &mut Connection) -> Result<()> {
        connection.for_each(self.items, |index, batch| {
            let actor = Actor(self.items + index / 10);
            batch.push(words!["HOT.VIEW", KEY, Item(index), actor], Expect::Int(1));
            if is_liked(index) {
                batch.push(words!["HOT.LIKE", KEY, Item(index), actor], Expect::Int(1));
            }
        })?;
        connection.expect(words!["HOT.CARD", KEY], Expect::Int(self.items as i64)).map(drop)
    }
}

fn is_liked(index: usize) -> bool {
    index % 10 == 3
}
