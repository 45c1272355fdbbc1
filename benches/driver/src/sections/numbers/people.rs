//! Views on the standard board with one `people`, against the same views without.

use anyhow::Result;
use serde_json::{Value, json};

use crate::batch::Expect;
use crate::boards::{self, HOUR, KEY, long_ago, on_event_clock, push_view};
use crate::race::{self, Way};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::workload::{View, counted, ranking, top_ten};

const WITH: &str = "with people";
const WITHOUT: &str = "without people";

pub fn run(rig: &mut Rig) -> Result<()> {
    let views = &rig.standard().views;
    for (name, hours) in [("in one step", 1), ("over 24 steps", 24)] {
        let people = json!({"people": {"week": {"of": "view", "length": "7d", "step": "1h"}}});
        let mut with = spread(WITH, people, views, hours);
        // All the views are on one day, so each view that counts is a new pair of an actor and an item.
        with.verify.push(words!["HOT.TOP", KEY, 10, "BY", "people.week", "WITHSCORES"], top_ten(&ranking(views), 1.0));
        let costs = race::from_empty(&mut rig.server, vec![with, spread(WITHOUT, json!({}), views, hours)], rig.runs)?;
        let added = costs.of(WITH).memory.less(costs.of(WITHOUT).memory.median());
        rig.report.add_case(&rows::PEOPLE_VIEW, name, costs.time_ratio(WITH, WITHOUT));
        rig.report.add_case(&rows::PEOPLE_BYTES, name, added.per(counted(views)));
    }
    Ok(())
}

/// The views into a new board, in equal parts over the first hours of a day.
fn spread<'a>(name: &str, definition: Value, views: &'a [View], hours: usize) -> Way<'a> {
    let (midnight, per_hour) = (long_ago(), views.len().div_ceil(hours));
    let way = Way::new(name, views.len(), move |index, batch| {
        if index % per_hour == 0 {
            let time = midnight + (index / per_hour) as u64 * HOUR;
            batch.push(words!["HOT.TICK", KEY, time], Expect::Int(time as i64));
        }
        push_view(KEY, views[index], batch);
    });
    boards::verified(boards::defined(way, KEY, &on_event_clock(definition)), KEY, views)
}
