//! Order, ranks, tiers and details. Scores in a decay window are ranges, so there all of these are
//! ranges too. Elsewhere the ranges have one member.

use std::collections::{BTreeMap, BTreeSet};

use super::board::{Board, Entry};
use super::drain::state_reply;
use super::windows::{Approximate, View};
use super::{Refusal, require};
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::{Kind, Name, Period, Span};
use crate::history::expected::Fields;
use crate::history::expression::Scalar;
use crate::history::request::{self, Top};
use crate::history::{Answer, Bytes, Expected};

const LEAST_DECAY_SCORE: f64 = 0.001;

pub struct List<'a> {
    pub view: View<'a>,
    pub options: request::List,
    /// The window's own list, by which tiers go.
    whole: Vec<Row<'a>>,
    pub rows: Vec<Row<'a>>,
    previous: Option<Box<Self>>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub item: &'a [u8],
    pub score: Approximate,
    pub surely_listed: bool,
    entries: &'a [Entry],
}

impl Row<'_> {
    /// In a decay window only the same events are sure to give the same score.
    fn surely_ties(&self, other: &Self) -> bool {
        let events = |row: &Self| row.entries.iter().map(|entry| (entry.signal, entry.time, entry.amount));
        self.score.value == other.score.value && (self.score.slack == 0.0 || events(self).eq(events(other)))
    }

    fn surely_outscores(&self, other: &Self) -> bool {
        self.score.least() > other.score.most()
    }

    pub fn surely_precedes(&self, other: &Self) -> bool {
        self.surely_outscores(other) || (self.surely_ties(other) && self.item < other.item)
    }
}

impl Board {
    pub fn list<'a>(&'a self, options: &'a request::List, now: i64) -> Result<List<'a>, Refusal> {
        let span = options.span.unwrap_or(1);
        let view = |back| {
            let view = self.view(options.window, options.pick, now)?.within(&options.segment)?;
            if options.span.is_some() || options.moves { view.spanning(span, back) } else { Ok(view) }
        };
        let previous = options.moves.then(|| List::new(view(span)?, options).map(Box::new)).transpose()?;
        Ok(List { previous, ..List::new(view(0)?, options)? })
    }
}

impl<'a> List<'a> {
    fn new(view: View<'a>, options: &request::List) -> Result<Self, Refusal> {
        let (board, viewer) = (view.board, options.viewer.as_ref());
        require(!(options.all && view.is_decay()))?;
        require(options.by.is_none() || !matches!(view.window.span, Span::Decay { .. } | Span::Rising { .. }))?;
        let formulas = [(&options.by, false), (&options.filter, true)];
        let are_valid = formulas.iter().all(|(formula, is_filter)| {
            formula.iter().all(|it| board.definition.allows(it, view.window.span, *is_filter, viewer))
        });
        reach_if(!are_valid, "expression refused");
        require(are_valid && options.cap.is_none_or(|(field, _)| board.definition.fields.contains_key(field)))?;

        let mut list =
            Self { view, options: request::List::default(), whole: Vec::new(), rows: Vec::new(), previous: None };
        list.whole = list.scored_rows();
        list.options = options.clone();
        let scored = if options.by.is_some() || options.all || options.invisible {
            list.scored_rows()
        } else {
            list.whole.clone()
        };
        let filtered: Vec<_> = scored.iter().copied().filter(|row| list.passes_filter(row.item)).collect();
        list.rows = options.cap.map_or(filtered.clone(), |(field, most)| capped(board, &filtered, field, most));

        let is_narrowed = !filtered.is_empty() && filtered.len() < scored.len();
        reach_if(is_narrowed && options.filter.is_none(), "list narrowed by tags");
        reach_if(is_narrowed && options.tags.is_empty(), "list narrowed by a filter");
        reach_if(list.rows.len() < filtered.len(), "list capped");
        reach_if(list.rows.len() > 1 && options.by.is_some(), "list by an expression");
        reach_if(
            list.rows.len() > 1 && options.by.is_none() && list.view.window.score.is_some(),
            "list by a window's score",
        );
        reach_if(list.whole.iter().any(|row| row.score.value < 0.0), "window that lists all");
        reach_if(list.rows.len() > 1 && options.span > Some(1), "list of several periods");
        reach_if(list.rows.iter().any(|row| row.score.value < 0.0), "negative score listed");
        let is_invisible = |row: &Row| !board.is_visible(row.item, list.view.now);
        reach_if(options.invisible && list.rows.iter().any(is_invisible), "invisible item listed");
        list.note_coverage();
        Ok(list)
    }

    /// `None` for null.
    pub fn score(&self, name: &[u8]) -> Option<Approximate> {
        self.view.score(name, self.options.by.as_ref())
    }

    pub fn is_enough(&self, score: f64) -> bool {
        if self.view.is_decay() {
            score >= LEAST_DECAY_SCORE
        } else {
            score > 0.0 || self.options.all || self.view.window.all
        }
    }

    fn scored_rows(&self) -> Vec<Row<'a>> {
        let (view, board, mut rows) = (&self.view, self.view.board, Vec::new());
        for (name, item) in &board.items {
            let Some(score) = self.score(name).filter(|score| self.is_enough(score.most())) else { continue };
            let (visible, qualified) = (board.is_visible(name, view.now), view.meets_requirements(item));
            // In a decay window, a score that is enough proves a value other than 0.
            let present = view.is_present(item) != Some(false) || view.is_decay();
            reach_if(!present && view.audience.is_some(), "item absent from a segment left out");
            reach_if(!visible, "invisible item left out");
            reach_if(!qualified, "item below a requirement");
            reach_if(!present, "absent item left out");
            if (visible || self.options.invisible) && qualified && present {
                let surely_listed = self.is_enough(score.least());
                rows.push(Row { item: name, score, surely_listed, entries: view.entries(item) });
            }
        }
        rows.sort_by(|a, b| b.score.value.total_cmp(&a.score.value).then(a.item.cmp(b.item)));
        rows
    }

    pub fn passes_filter(&self, name: &[u8]) -> bool {
        let placing = |word| match word {
            "score" => Some(self.score(name).map_or(0.0, |score| score.value)),
            _ => self.tiers(self.whole.iter().find(|row| row.item == name)?).map(|(tier, _)| tier as f64),
        };
        let request::List { tags, filter, viewer, .. } = &self.options;
        tags.iter().all(|tag| self.view.board.item(name).settings.tags.contains(tag))
            && filter.iter().all(|filter| self.view.evaluate(filter, name, viewer.as_ref(), &placing).holds())
    }

    fn note_coverage(&self) {
        let (rows, view, now) = (&self.rows, &self.view, self.view.now);
        reach_if(!rows.is_empty() && view.times.end <= now, "list of a past period");
        reach_if(rows.windows(2).any(|pair| pair[0].surely_ties(&pair[1])), "tie");
        if view.audience.is_some() {
            return self.note_segment_coverage();
        } else if rows.len() > 1 {
            reach(match view.window.span {
                Span::Calendar { period: Period::Year, .. } => "list of a year",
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
    }

    fn note_segment_coverage(&self) {
        let is_list = self.rows.len() > 1;
        let kind = match self.view.window.span {
            Span::Calendar { .. } => "segment's calendar list",
            Span::Sliding { .. } => "segment's sliding list",
            Span::Decay { .. } => "segment's decay list",
            Span::Rising { .. } => "segment's rising list",
            Span::Total => "segment's total list",
        };
        reach_if(is_list, kind);
        reach_if(is_list && self.options.by.is_some(), "segment's list by an expression");
        reach_if(is_list && self.options.filter.is_some(), "segment's filtered list");
        reach_if(is_list && self.options.cap.is_some(), "segment's capped list");
        reach_if(is_list && self.options.span > Some(1), "segment's list of several periods");
        reach_if(is_list && self.options.moves, "segment's list with moves");
        reach_if(self.rows.len() > 100, "segment's list of over 100");
    }

    pub fn length(&self) -> Expected {
        Expected::Between(sure(&self.rows).count() as i64, self.rows.len() as i64)
    }

    /// The rows for `top`: those that were `offered`, if a decay window's tolerance allows them.
    pub fn page(&self, top: &Top, offered: &[Answer]) -> Vec<Row<'a>> {
        let offset_around = |rank: usize| (rank - 1).saturating_sub(top.count.saturating_sub(1) / 2);
        let offsets = match top.around.as_ref().map(|item| self.rows.iter().find(|row| row.item == item)) {
            Some(Some(row)) if row.surely_listed || !offered.is_empty() => {
                offset_around(self.positions(row).0)..=offset_around(self.positions(row).1)
            }
            Some(_) => return Vec::new(),
            None => top.offset.unwrap_or(0)..=top.offset.unwrap_or(0),
        };
        let offset = *offsets.start();
        if self.view.is_decay() {
            let find = |name: &Answer| self.rows.iter().copied().find(|row| name.names(row.item));
            let page: Option<Vec<_>> = offered.iter().map(find).collect();
            if let Some(page) = page.filter(|page| offsets.clone().any(|offset| self.allows(page, offset, top.count))) {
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
        reach_if(skipped_some && top.around.is_some(), "page by AROUND");
        page
    }

    fn allows(&self, page: &[Row], offset: usize, count: usize) -> bool {
        let length = |listed: usize| listed.saturating_sub(offset).min(count);
        let may_rank = |(row, rank): (&Row, usize)| {
            let (best, worst) = self.positions(row);
            (best..=worst).contains(&rank)
        };
        (length(sure(&self.rows).count())..=length(self.rows.len())).contains(&page.len())
            && page.iter().map(|row| row.item).collect::<BTreeSet<_>>().len() == page.len()
            && page.iter().zip(offset + 1..).all(may_rank)
            && page.windows(2).all(|pair| !pair[1].surely_precedes(&pair[0]))
    }

    pub fn details(&self, name: &[u8]) -> Fields {
        let View { board, now, .. } = self.view;
        let item = board.item(name);
        let kind = |signal| board.definition.signals[signal].kind;
        let by_signal = |reply: &dyn Fn(&'static str) -> Option<Expected>| {
            Expected::Map(self.view.signals().filter_map(|signal| Some((signal, reply(signal)?))).collect())
        };
        let standing = |signal| (!matches!(kind(signal), Kind::Count(_))).then(|| item.standing(signal).len());
        let mean = |signal| board.mean(name, signal).map_or(Expected::Nil, |mean| Expected::Double(mean, 0.0));
        let mut fields = vec![
            ("item", Expected::text(name)),
            ("score", self.score(name).map_or(Expected::Double(0.0, 0.0), Approximate::reply)),
            ("rank", if_listed(&self.rows, name, |row| Some(self.ranks(row)))),
            ("tier", if_listed(&self.whole, name, |row| self.tiers(row))),
            ("values", by_signal(&|signal| Some(self.view.value_reply(item, signal)))),
            ("standing", by_signal(&|signal| standing(signal).map(Expected::count))),
            ("visible", Expected::flag(board.is_visible(name, now))),
            ("tags", Expected::Array(item.settings.tags.iter().map(Expected::text).collect())),
            ("data", item.settings.data.clone().map_or(Expected::Nil, Expected::Document)),
            ("means", by_signal(&|signal| matches!(kind(signal), Kind::Rating { .. }).then(|| mean(signal)))),
        ];
        if !board.definition.people.is_empty() {
            let count = |&people: &Name| (people, Expected::count(board.persons(item, people, now).count()));
            reach_if(board.has_people(item, now), "people in details");
            fields.push(("people", Expected::Map(board.definition.people.keys().map(count).collect())));
        }
        if board.definition.signals.values().any(|signal| signal.histogram.is_some()) {
            let bins = |signal| board.definition.signals[signal].bins();
            fields.push(("histograms", by_signal(&|signal| Some(histogram(&bins(signal)?, &item.standing(signal))))));
        }
        if let Some(previous) = &self.previous {
            reach_if(previous.rows.iter().any(|row| row.item == name), "previous rank");
            fields.push(("previous", if_listed(&previous.rows, name, |row| Some(previous.ranks(row)))));
        }
        if let Some(actor) = &self.options.viewer {
            let mine = |signal| match (kind(signal), item.trace(signal, actor)) {
                (Kind::Count(dedup), _) => Some(Expected::flag(board.is_marked((signal, name, actor), dedup, now))),
                (kind, trace) => Some(state_reply(kind, trace.state)),
            };
            fields.push(("mine", by_signal(&mine)));
        }
        fields
    }

    /// The best and the worst.
    fn ranks(&self, row: &Row) -> (usize, usize) {
        if !self.view.window.shares_ranks {
            return self.positions(row);
        }
        let rank = 1 + self.rows.iter().filter(|other| other.surely_outscores(row)).count();
        reach_if(rank != self.positions(row).0, "shared rank");
        (rank, rank)
    }

    /// The best and the worst.
    fn positions(&self, row: &Row) -> (usize, usize) {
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
        reach_if(best > 1 && tiers.by_percentile && self.view.audience.is_some(), "percentile within a segment");
        reach_if(best > 1 && !tiers.by_percentile, "lower tier by score");
        Some((best, worst))
    }
}

fn capped<'a>(board: &Board, rows: &[Row<'a>], field: Name, most: usize) -> Vec<Row<'a>> {
    let mut groups = BTreeMap::<_, Vec<Row>>::new();
    let values: Vec<_> = rows.iter().map(|row| board.field(row.item, field)).collect();
    rows.iter().zip(&values).for_each(|(row, value)| groups.entry(format!("{value:?}")).or_default().push(*row));
    let keep = |(row, value): (&Row<'a>, &Scalar)| {
        let group = if *value == Scalar::Null { &[][..] } else { &groups[&format!("{value:?}")] };
        let is_out = sure(group).filter(|other| other.surely_precedes(row)).nth(most - 1).is_some();
        let may_be_out = || group.iter().filter(|other| !row.surely_precedes(other)).count() > most;
        (!is_out).then(|| Row { surely_listed: row.surely_listed && !may_be_out(), ..*row })
    };
    rows.iter().zip(&values).filter_map(keep).collect()
}

/// Both are in millionths.
fn histogram(bins: &[i64], ratings: &[i64]) -> Expected {
    let nearest = |rating: i64| bins.iter().copied().min_by_key(|bin| ((bin - rating).abs(), -bin));
    reach_if(ratings.len() > 1, "histogram of several ratings");
    reach_if(ratings.iter().any(|rating| !(bins[0]..=bins[bins.len() - 1]).contains(rating)), "rating beyond the bins");
    reach_if(bins.windows(2).any(|pair| ratings.contains(&((pair[0] + pair[1]) / 2))), "rating half-way between bins");
    let row = |&bin: &i64| {
        let count = ratings.iter().filter(|rating| nearest(**rating) == Some(bin)).count();
        Expected::Array(vec![Expected::Double(bin as f64 / 1e6, 0.0), Expected::count(count)])
    };
    Expected::Array(bins.iter().map(row).collect())
}

fn sure<'a>(rows: &'a [Row<'a>]) -> impl Iterator<Item = &'a Row<'a>> {
    rows.iter().filter(|row| row.surely_listed)
}

fn if_listed(rows: &[Row], item: &[u8], range: impl Fn(&Row) -> Option<(usize, usize)>) -> Expected {
    let Some(row) = rows.iter().find(|row| row.item == item) else { return Expected::Nil };
    let reply = range(row).map_or(Expected::Nil, |(least, most)| Expected::Between(least as i64, most as i64));
    if row.surely_listed { reply } else { Expected::Either(vec![reply, Expected::Nil]) }
}
