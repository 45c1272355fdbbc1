//! The first read of a small town on the large board, against the same read on a board that has only that town.

use std::fmt::Display;

use anyhow::Result;
use serde_json::json;

use super::audience::{Audience, CITY, Segment};
use super::leaders::{Leaders, TOP};
use crate::batch::{Batch, Expect};
use crate::boards::{self, KEY};
use crate::race::{Costs, Way};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::workload::{Actor, Item, View};

const LARGE: &str = "on the large board";
const ALONE: &str = "alone";
const ITEMS: usize = 100;
/// A town's views arrive in parts, between those of other towns, so that they do not lie side by side in memory.
const VIEWS_PER_PART: usize = 10;
/// The last part views some items again, so that the scores differ.
const PARTS: usize = ITEMS / VIEWS_PER_PART + 1;

/// Its own board has the name of its city as the key.
struct Town {
    city: Segment,
    views: Vec<View>,
}

impl Town {
    /// Its items are spread over the whole of the large board.
    fn new(number: usize, audience: &Audience, population: usize) -> Self {
        let view = |place: usize| View {
            item: Item((number * 7919 + place % ITEMS * (population / ITEMS)) % population),
            actor: Actor(population + 2 * number + place / ITEMS),
            counts: true,
        };
        Town { city: Segment::City(audience.cities + number), views: (0..PARTS * VIEWS_PER_PART).map(view).collect() }
    }

    fn push_read(&self, key: impl Display, batch: &mut Batch) {
        let mut leaders = Leaders::default();
        self.views.iter().for_each(|view| leaders.count(view.item));
        batch.push(words!["HOT.TOP", key, TOP, "IN", CITY, self.city], leaders.reply());
    }
}

pub fn run(rig: &mut Rig, audience: &Audience) -> Result<()> {
    // A list has only one first read, so each run has towns of its own.
    let (large, per_run, definition) = (rig.large(), rig.sized(1_000), json!({"segments": [CITY]}));
    let towns = Vec::from_iter((0..per_run * rig.runs).map(|number| Town::new(number, audience, large.population)));
    let server = &mut rig.server;
    server.flush()?;
    server.control.call(words!["HOT.DEFINE", KEY, definition])?;
    let hundreds = Vec::from_iter(large.views.chunks(100));
    server.control.pipeline(0..hundreds.len(), 10, |range, batch| {
        for index in range {
            let [_, city, _] = audience.visitor(Actor(index));
            boards::push_madd(KEY, hundreds[index], words!["IN", CITY, city], batch);
        }
    })?;
    server.control.for_each(PARTS * towns.len(), |index, batch| {
        let (part, Town { city, views }) = (index / towns.len(), &towns[index % towns.len()]);
        if part == 0 {
            batch.push(words!["HOT.DEFINE", city, definition], Expect::Success);
        }
        for key in words![KEY, city] {
            boards::push_madd(key, &views[part * VIEWS_PER_PART..][..VIEWS_PER_PART], words!["IN", CITY, city], batch);
        }
    })?;
    server.wait_until_idle()?;

    let mut costs = Costs::default();
    for towns in towns.chunks(per_run) {
        let on_large = Way::new(LARGE, per_run, |index, batch| towns[index].push_read(KEY, batch));
        let alone = Way::new(ALONE, per_run, |index, batch| towns[index].push_read(towns[index].city, batch));
        costs.add_run(server, &[on_large, alone])?;
    }
    rig.report.add(&rows::SEGMENT_FIRST_READ, costs.time_ratio(LARGE, ALONE));
    Ok(())
}
