//! A view in three segments, against a `ZINCRBY` for the whole list and one for each segment.

use anyhow::Result;
use serde_json::json;

use super::audience::{Audience, NAMES, Segment};
use crate::batch::Expect;
use crate::boards::{self, KEY, VIEW};
use crate::figure::Figure;
use crate::race::{self, Way};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::stock::{self, SORTED_SET, ZINCRBY};
use crate::workload::{VIEW_WEIGHT, View, Workload, ranking, top_ten};

const SEGMENTED: &str = "HOT.VIEW in three segments";
const FOUR_ZINCRBYS: &str = "four ZINCRBYs";
/// The largest segment of each name is read in every turn, so that the board pays for any ranking that it has put off.
const READ: [Segment; 3] = [Segment::Country(0), Segment::City(0), Segment::Device(0)];

/// Leaves the board at `KEY`, with the workload's views and no others.
pub fn run(rig: &mut Rig, workload: &Workload, audience: &Audience) -> Result<()> {
    let views = &workload.views;
    let ways = vec![boards::view(KEY, &json!({}), views), stock::zincrby(views)];
    let without = race::from_empty(&mut rig.server, ways, 1)?;
    let ways = vec![segmented(views, audience), four_zincrbys(views, audience)];
    // Four million `ZINCRBY`s are among the longest measurements, so they have one run.
    let with = race::from_empty(&mut rig.server, ways, 1)?;

    rig.report.add(&rows::SEGMENT_VIEW, with.time_ratio(SEGMENTED, FOUR_ZINCRBYS));
    let added = |way, plain| with.of(way).memory.less(without.of(plain).memory.median());
    rig.report.add(&rows::SEGMENT_MEMORY, Figure::ratio(&added(SEGMENTED, VIEW), &added(FOUR_ZINCRBYS, ZINCRBY), " B"));
    Ok(())
}

fn segmented<'a>(views: &'a [View], audience: &'a Audience) -> Way<'a> {
    let way = Way::new(SEGMENTED, views.len(), |index, batch| audience.push_view(KEY, views[index], batch));
    let mut way = boards::verified(boards::defined(way, KEY, &json!({"segments": NAMES})), KEY, views);
    for segment in READ {
        let own = views.iter().filter(|view| audience.visitor(view.actor).contains(&segment));
        let list = top_ten(&ranking(&Vec::from_iter(own.copied())), VIEW_WEIGHT);
        way.end_turn.push(words!["HOT.TOP", KEY, 10, "IN", segment.name(), segment], Expect::Success);
        way.verify.push(words!["HOT.TOP", KEY, 10, "IN", segment.name(), segment, "WITHSCORES"], list);
    }
    way
}

fn four_zincrbys<'a>(views: &'a [View], audience: &'a Audience) -> Way<'a> {
    Way::new(FOUR_ZINCRBYS, views.len(), |index, batch| {
        let View { item, actor, .. } = views[index];
        batch.push(words!["ZINCRBY", SORTED_SET, 1, item], Expect::Success);
        for segment in audience.visitor(actor) {
            batch.push(words!["ZINCRBY", format_args!("{SORTED_SET}:{segment}"), 1, item], Expect::Success);
        }
    })
}
