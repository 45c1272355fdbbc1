//! The reads that are timed just after a change to every item.

use crate::batch::{Batch, Expect};
use crate::figure::Target;
use crate::resp::words;
use crate::workload::{Item, score, scored};

pub const TOP: usize = 200;
const PAGE: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Read {
    Top,
    Rank,
    Page,
    TopInMulti,
}

impl Read {
    pub const ALL: [Read; 4] = [Read::Top, Read::Rank, Read::Page, Read::TopInMulti];

    pub fn name(self) -> &'static str {
        match self {
            Read::Top => "top 200",
            Read::Rank => "a rank in the middle",
            Read::Page => "a page in the middle",
            Read::TopInMulti => "top 200 in MULTI",
        }
    }

    pub fn target(self) -> Target {
        match self {
            Read::Top | Read::TopInMulti => Target::at_most(0.05).aiming(0.01),
            Read::Rank | Read::Page => Target::at_most(0.2).aiming(0.05),
        }
    }

    /// `change`, followed by this read of a window that must then hold `list`, with scores in units of `point`.
    pub fn after(self, mut change: Batch, key: &str, window: &str, list: &[(Item, usize)], point: f64) -> Batch {
        let middle = list.len() / 2;
        let top = words!["HOT.TOP", key, TOP, "WINDOW", window, "WITHSCORES"];
        match self {
            Read::Top => change.push(top, scored(&list[..TOP], point)),
            Read::Rank => {
                let (item, points) = list[middle];
                let details = Expect::Ranked(middle + 1, score(points, point));
                change.push(words!["HOT.GET", key, item, "WINDOW", window], details);
            }
            Read::Page => {
                let page = scored(&list[middle..][..PAGE], point);
                change.push(words!["HOT.TOP", key, PAGE, "OFFSET", middle, "WINDOW", window, "WITHSCORES"], page);
            }
            Read::TopInMulti => {
                change.push(words!["MULTI"], Expect::Success);
                change.push(top, Expect::Success);
                change.push(words!["EXEC"], Expect::Each(vec![scored(&list[..TOP], point)]));
            }
        }
        change
    }
}
