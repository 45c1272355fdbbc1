//! Sums over items.

use super::board::{Board, Item};
use super::windows::View;
use super::{Outcome, require};
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::{Signal, Span};
use crate::history::request::List;
use crate::history::{Bytes, Expected};

impl Signal {
    /// The sum is in its smallest unit.
    pub fn sum_reply(self, sum: i128) -> Expected {
        let whole = i64::try_from(sum).ok().filter(|_| self.decimals == 0);
        whole.map_or(Expected::Double(sum as f64 / self.one(), 0.0), Expected::Int)
    }
}

impl Board {
    pub fn totals(&self, only: Option<&Bytes>, list: &List, now: i64) -> Outcome {
        let view = self.view(list.window, None, now)?.within(&list.segment)?;
        let is_total = view.window.span == Span::Total;
        let cells = if is_total { vec![View { times: view.times.clone(), ..view }] } else { view.history()? };
        require(only.is_none() || (list.tags.is_empty() && list.filter.is_none()))?;
        let is_allowed = list.filter.iter().all(|filter| self.definition.allows_in_totals(filter));
        reach_if(!is_allowed, "filter refused in totals");
        require(is_allowed)?;

        let passes = |(name, item): &(&Bytes, &Item)| {
            only.is_none_or(|only| only == *name)
                && list.tags.iter().all(|tag| item.settings.tags.contains(tag))
                && list.filter.iter().all(|filter| view.evaluate(filter, name, None, &|_| None).holds())
        };
        let items = Vec::from_iter(self.items.iter().filter(passes));
        let kept = View { times: cells[0].times.start..cells[cells.len() - 1].times.end, ..view };
        let counts = |item: &Item| {
            let has_sums = || view.counts_and_toggles().any(|signal| kept.whole_value(item, signal) != 0);
            view.entries(item).iter().any(|entry| kept.times.contains(&entry.time)) || has_sums()
        };
        let counting = Vec::from_iter(items.iter().filter(|(_, item)| counts(item)));
        if !counting.is_empty() {
            reach(match view.window.span {
                Span::Total => "totals of all time",
                Span::Sliding { .. } => "totals by step",
                _ => "totals by period",
            });
            reach_if(only.is_some(), "totals of an item");
            reach_if(view.audience.is_some(), "totals of a segment");
            reach_if(!list.tags.is_empty(), "totals of a tag");
            reach_if(list.filter.is_some() && items.len() < self.items.len(), "totals narrowed by a filter");
            reach_if(counting.iter().any(|(name, _)| !self.is_visible(name, now)), "invisible item in totals");
        }
        let row = |cell: &View| {
            let sums = view.counts_and_toggles().map(|signal| {
                let sum: i128 = counting.iter().map(|(_, item)| i128::from(cell.whole_value(item, signal))).sum();
                (signal, self.definition.signals[signal].sum_reply(sum))
            });
            let start = if is_total { Expected::Nil } else { Expected::Int(cell.times.start) };
            Expected::Array(vec![start, Expected::Map(sums.collect())])
        };
        Ok(Expected::Array(cells.iter().map(row).collect()))
    }
}
