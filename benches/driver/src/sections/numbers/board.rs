//! The large board as a month of auctions: how to build it, and what its totals must then be.

use anyhow::Result;
use serde_json::{Value, json};

use crate::batch::{Batch, Expect};
use crate::boards::{DAY, HOUR, KEY, long_ago, on_event_clock, push_madd, tick};
use crate::connection::{Connection, DEEP};
use crate::resp::{Reply, words};
use crate::workload::{Item, View, Workload};

pub const DAYS: usize = 30;
/// This actor views every item once a day.
pub const BOT: &str = "bot";
const TAGS: usize = 50;
const VIEWS_PER_COMMAND: usize = 100;

pub struct Board<'a> {
    pub workload: &'a Workload,
    pub items: usize,
    /// The time of the last day's events. Every auction ends within the next hour.
    pub last_noon: u64,
    /// The last day's views, by item number.
    pub views_today: Vec<usize>,
}

pub fn cents(item: Item) -> usize {
    item.0 * 7_919 % 10_000
}

pub fn tag(item: Item) -> usize {
    item.0 % TAGS
}

/// Views have no dedup, so that all ten million go into the journal.
pub fn definition() -> Value {
    on_event_clock(json!({
        "signals": {"view": {"kind": "count", "dedup": "none"}, "like": {"kind": "toggle"}},
        "windows": {"today": {"kind": "calendar", "period": "day", "keep": DAYS - 1}},
        "fields": {"price": "number"},
        "journal": "7d",
    }))
}

impl<'a> Board<'a> {
    pub fn new(workload: &'a Workload) -> Self {
        let mut views_today = vec![0; workload.population];
        workload.views.iter().for_each(|view| views_today[view.item.0] += 1);
        Board { workload, items: workload.population, last_noon: long_ago() + 12 * HOUR, views_today }
    }

    /// The bot comes on each day but the last. The last day has the workload's views, and only they are journaled.
    pub fn load(&self, connection: &mut Connection) -> Result<()> {
        let mut without_journal = definition();
        without_journal.as_object_mut().expect("a definition is an object").remove("journal");
        connection.call(words!["HOT.DEFINE", KEY, without_journal])?;
        connection.for_each(self.items, |number, batch| {
            let (item, until) = (Item(number), self.last_noon + 1 + number as u64);
            let data = format!(r#"{{"price":{}}}"#, cents(item) as f64 / 100.0);
            batch
                .push(words!["HOT.SET", KEY, item, "DATA", data, "UNTIL", until, "TAGS", 1, tag(item)], Expect::Int(1));
        })?;
        let round = self.round_of_the_bot();
        for days_ago in (1..DAYS as u64).rev() {
            connection.run(&tick(KEY, self.last_noon - days_ago * DAY))?;
            connection.run(&round)?;
        }
        connection.run(&tick(KEY, self.last_noon))?;
        connection.call(words!["HOT.DEFINE", KEY, definition()])?;
        connection.pipeline(0..self.workload.views.len(), DEEP, |range, batch| {
            for views in self.workload.views[range].chunks(VIEWS_PER_COMMAND) {
                push_madd(KEY, &Vec::from_iter(views.iter().map(|view| View { counts: true, ..*view })), &[], batch);
            }
        })
    }

    pub fn send_the_bot(&mut self, connection: &mut Connection) -> Result<()> {
        self.views_today.iter_mut().for_each(|views| *views += 1);
        connection.run(&self.round_of_the_bot())
    }

    fn round_of_the_bot(&self) -> Batch {
        let mut batch = Batch::default();
        for first in (0..self.items).step_by(VIEWS_PER_COMMAND) {
            let numbers = first..self.items.min(first + VIEWS_PER_COMMAND);
            let pairs = Vec::from_iter(numbers.clone().flat_map(|number| [Item(number).to_string(), BOT.into()]));
            let replies = Expect::Exactly(Reply::Array(vec![Reply::Int(1); numbers.len()]));
            batch.push_with(words!["HOT.MADD", KEY, "view", numbers.len()], &pairs, replies);
        }
        batch
    }

    /// The reply to `HOT.TOTALS` for the items that pass.
    pub fn totals(&self, passes: impl Fn(Item) -> bool) -> Reply {
        let passing = Vec::from_iter((0..self.items).filter(|number| passes(Item(*number))));
        self.rows(passing.len(), passing.iter().map(|number| self.views_today[*number]).sum())
    }

    pub fn rows(&self, views_on_earlier_days: usize, views_today: usize) -> Reply {
        let row = |days_ago: u64| {
            let start = self.last_noon - 12 * HOUR - days_ago * DAY;
            let views = if days_ago == 0 { views_today } else { views_on_earlier_days };
            let sums = [("like", 0), ("view", views)];
            let sums = sums.into_iter().flat_map(|(signal, sum)| [Reply::Text(signal.into()), Reply::Int(sum as i64)]);
            Reply::Array(vec![Reply::Int(start as i64), Reply::Array(sums.collect())])
        };
        Reply::Array((0..DAYS as u64).rev().map(row).collect())
    }
}
