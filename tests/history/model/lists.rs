//! Order, ranks, tiers and details. Scores in a decay window are ranges, so there all of these are
//! ranges too. Elsewhere the ranges have one member.

use std::collections::BTreeSet;

use super::Refusal;
use super::board::{Board, Entry};
use super::drain::state_reply;
use super::windows::{Approximate, View};
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::{Kind, Span};
use crate::history::expected::Fields;
use crate::history::request::{self, Top};
use crate::history::{Answer, Bytes, Expected};

const LEAST_DECAY_SCORE: f64 = 0.001;

pub struct List<'a> {
    pub view: View<'a>,
    whole: Vec<Row<'a>>,
    /// Those of `whole` that have the tags asked for.
    pub rows: Vec<Row<'a>>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub item: &'a [u8],
    pub score: Approximate,
    surely_listed: bool,
    entries: &'a [Entry],
}

impl Row<'_> {
    /// In a decay window only the same events are sure to give the same score.
    fn surely_ties(&self, other: &Self) -> bool {
        self.score.value == other.score.value && (self.score.slack == 0.0 || self.entries == other.entries)
    }

    fn surely_outscores(&self, other: &Self) -> bool {
        self.score.least() > other.score.most()
    }

    fn surely_precedes(&self, other: &Self) -> bool {
        self.surely_outscores(other) || (self.surely_ties(other) && self.item < other.item)
    }
}

impl Board {
    pub fn list(&self, list: &request::List, now: i64) -> Result<List<'_>, Refusal> {
        let view = self.view(list.window, list.pick, now)?;
        let mut whole = Vec::new();
        for (name, item) in &self.items {
            let score = view.score(item);
            let enough = |score: f64| if view.is_decay() { score >= LEAST_DECAY_SCORE } else { score > 0.0 };
            if enough(score.most()) {
                let (visible, qualified) = (self.is_visible(name, now), view.meets_requirements(item));
                reach_if(!visible, "invisible item left out");
                reach_if(!qualified, "item below a requirement");
                if visible && qualified {
                    let entries = item.entries(view.name);
                    whole.push(Row { item: name, score, surely_listed: enough(score.least()), entries });
                }
            }
        }
        whole.sort_by(|a, b| b.score.value.total_cmp(&a.score.value).then(a.item.cmp(b.item)));
        let has_tags = |row: &Row| list.tags.iter().all(|tag| self.item(row.item).settings.tags.contains(tag));
        let rows: Vec<_> = whole.iter().copied().filter(has_tags).collect();

        reach_if(!rows.is_empty() && rows.len() < whole.len(), "list narrowed by tags");
        reach_if(!rows.is_empty() && view.times.end <= now, "list of a past period");
        reach_if(rows.windows(2).any(|pair| pair[0].surely_ties(&pair[1])), "tie");
        if rows.len() > 1 {
            reach(match view.window.span {
                Span::Calendar { .. } => "calendar list",
                Span::Sliding { .. } => "sliding list",
                Span::Decay { .. } => "decay list",
                Span::Rising { .. } => "rising list",
                Span::Total => "total list",
            });
        }
        reach_if(rows.len() > 100, "list of over 100");
        if rows.len() > 1000 {
            reach("list of over 1,000");
        }
        Ok(List { view, whole, rows })
    }
}

impl<'a> List<'a> {
    pub fn length(&self) -> Expected {
        Expected::Between(sure(&self.rows).count() as i64, self.rows.len() as i64)
    }

    /// The rows for `top`: those that were `offered`, if a decay window's tolerance allows them.
    pub fn page(&self, top: &Top, offered: &[Answer]) -> Vec<Row<'a>> {
        let offset = top.offset.unwrap_or(0);
        if self.view.is_decay() {
            let find = |name: &Answer| self.rows.iter().copied().find(|row| name.names(row.item));
            let page: Option<Vec<_>> = offered.iter().map(find).collect();
            if let Some(page) = page.filter(|page| self.allows(page, offset, top.count)) {
                return page;
            }
        }
        let is_past = |row: &Row| {
            let past = |(score, item): &(f64, Bytes)| {
                row.score.value < *score || (row.score.value == *score && row.item > &item[..])
            };
            top.after.as_ref().is_none_or(past)
        };
        let page: Vec<_> = self.rows.iter().copied().filter(is_past).skip(offset).take(top.count).collect();
        let skipped_some = page.first().is_some_and(|row| row.item != self.rows[0].item);
        reach_if(skipped_some && top.after.is_some(), "page by AFTER");
        reach_if(skipped_some && top.offset.is_some(), "page by OFFSET");
        page
    }

    fn allows(&self, page: &[Row], offset: usize, count: usize) -> bool {
        let length = |listed: usize| listed.saturating_sub(offset).min(count);
        let may_rank = |(row, rank): (&Row, usize)| {
            let (best, worst) = self.ranks(row);
            (best..=worst).contains(&rank)
        };
        (length(sure(&self.rows).count())..=length(self.rows.len())).contains(&page.len())
            && page.iter().map(|row| row.item).collect::<BTreeSet<_>>().len() == page.len()
            && page.iter().zip(offset + 1..).all(may_rank)
            && page.windows(2).all(|pair| !pair[1].surely_precedes(&pair[0]))
    }

    pub fn details(&self, name: &[u8], viewer: Option<&Bytes>) -> Fields {
        let View { board, now, .. } = self.view;
        let item = board.item(name);
        let kind = |signal| board.definition.signals[signal].kind;
        let by_signal = |reply: &dyn Fn(&'static str) -> Option<Expected>| {
            Expected::Map(self.view.signals().filter_map(|signal| Some((signal, reply(signal)?))).collect())
        };
        let standing = |signal| (!matches!(kind(signal), Kind::Count(_))).then(|| item.standing(signal).len());
        let mut fields = vec![
            ("item", Expected::text(name)),
            ("score", self.view.score(item).reply()),
            ("rank", if_listed(&self.rows, name, |row| Some(self.ranks(row)))),
            ("tier", if_listed(&self.whole, name, |row| self.tiers(row))),
            ("values", by_signal(&|signal| Some(self.view.value_reply(item, signal)))),
            ("standing", by_signal(&|signal| standing(signal).map(Expected::count))),
            ("visible", Expected::flag(board.is_visible(name, now))),
            ("tags", Expected::Array(item.settings.tags.iter().map(Expected::text).collect())),
            ("data", item.settings.data.clone().map_or(Expected::Nil, Expected::Document)),
        ];
        if let Some(actor) = viewer {
            let mine = |signal| match (kind(signal), item.trace(signal, actor)) {
                (Kind::Count(dedup), trace) => Some(Expected::flag(board.is_marked(&trace, dedup, now))),
                (kind, trace) => Some(state_reply(kind, trace.state)),
            };
            fields.push(("mine", by_signal(&mine)));
        }
        fields
    }

    /// The best and the worst.
    fn ranks(&self, row: &Row) -> (usize, usize) {
        let best = 1 + sure(&self.rows).filter(|other| other.surely_precedes(row)).count();
        (best, self.rows.iter().filter(|other| !row.surely_precedes(other)).count())
    }

    /// The best and the worst.
    fn tiers(&self, row: &Row) -> Option<(usize, usize)> {
        let tiers = self.view.window.tiers.as_ref()?;
        let tier = |fails: &dyn Fn(f64) -> bool| 1 + tiers.bounds.iter().filter(|&&bound| fails(bound)).count();
        let (best, worst) = if tiers.by_percentile {
            let at = |higher: usize, listed: usize| tier(&|bound| bound <= 100.0 * higher as f64 / listed as f64);
            let fewest = sure(&self.whole).filter(|other| other.surely_outscores(row)).count();
            let most =
                self.whole.iter().filter(|other| !row.surely_outscores(other) && !row.surely_ties(other)).count();
            (at(fewest, self.whole.len()), at(most, sure(&self.whole).count().max(1)))
        } else {
            (tier(&|bound| bound > row.score.most()), tier(&|bound| bound > row.score.least()))
        };
        reach_if(best > 1 && tiers.by_percentile, "lower tier by percentile");
        reach_if(best > 1 && !tiers.by_percentile, "lower tier by score");
        Some((best, worst))
    }
}

fn sure<'a>(rows: &'a [Row<'a>]) -> impl Iterator<Item = &'a Row<'a>> {
    rows.iter().filter(|row| row.surely_listed)
}

fn if_listed(rows: &[Row], item: &[u8], range: impl Fn(&Row) -> Option<(usize, usize)>) -> Expected {
    let Some(row) = rows.iter().find(|row| row.item == item) else { return Expected::Nil };
    let reply = range(row).map_or(Expected::Nil, |(least, most)| Expected::Between(least as i64, most as i64));
    if row.surely_listed { reply } else { Expected::Either(vec![reply, Expected::Nil]) }
}
