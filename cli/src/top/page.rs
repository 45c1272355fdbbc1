//! A page of a list, as a table or as CSV.

use std::io::Write;

use anyhow::{Context, Result};
use redis::{FromRedisValue, Value};

use crate::board::{Key, Kind, Rules, Window};
use crate::output::{self, Fields, Figure};
use crate::selection::Segment;
use crate::server::Server;
use crate::{cell, history, text};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const LONGEST_SPARKLINE: usize = 31;

pub struct Page<'a> {
    rules: &'a Rules,
    /// The rank, the item, and then a heading for each figure.
    headings: Vec<String>,
    rows: Vec<Row>,
}

/// A list that rows of a page come from.
pub struct Origin<'a> {
    pub window: &'a str,
    pub segment: Option<&'a Segment>,
}

struct Row {
    rank: u64,
    item: Vec<u8>,
    /// It is 0 for the first list, and otherwise the number of the `FILL` that gave the row.
    origin: usize,
    figures: Vec<Figure>,
    /// For each rating signal, how many ratings stand.
    raters: Vec<Figure>,
}

impl<'a> Page<'a> {
    pub fn new(details: Value, rules: &'a Rules, added_fields: &[&'a str]) -> Result<Self> {
        let details = Vec::<Value>::from_owned_redis_value(details)?;
        let details = details.into_iter().map(Fields::from_owned_redis_value).collect::<Result<Vec<_>, _>>()?;
        let has_tiers = details.iter().any(|item| item.get("tier").is_some_and(|tier| *tier != Value::Nil));
        let own = Vec::from_iter(["score"].iter().chain(added_fields).copied().chain(has_tiers.then_some("tier")));
        let row = |item: &Fields| {
            let field = |name| item.get(name).with_context(|| format!("the reply has no {name}"));
            let values = Fields::from_redis_value(field("values")?)?;
            let people = item.get("people").map(Fields::from_redis_value).transpose()?.unwrap_or_default();
            let figures = (own.iter().map(|name| item.get(*name)))
                .chain(rules.signals.keys().map(|name| values.get(name)))
                .chain(rules.people.keys().map(|name| people.get(name)));
            let figures = figures.map(Figure::of).collect::<Result<_>>()?;
            let standing = Fields::from_redis_value(field("standing")?)?;
            let raters = ratings_in(rules).map(|name| Figure::of(standing.get(name))).collect::<Result<_>>()?;
            let origin = item.get("filled").map_or(Ok(0), usize::from_redis_value)?;
            let (rank, item) = (u64::from_redis_value(field("rank")?)?, Vec::from_redis_value(field("item")?)?);
            Ok(Row { rank, item, origin, figures, raters })
        };
        let rows = details.iter().map(row).collect::<Result<_>>()?;
        let headings = (["rank", "item"].into_iter().chain(own).map(String::from))
            .chain(rules.signals.keys().cloned())
            .chain(rules.people.keys().map(|name| format!("people.{name}")));
        Ok(Self { rules, headings: headings.collect(), rows })
    }

    pub fn write_csv(&self, out: &mut impl Write) -> Result<()> {
        let rows = self.rows.iter().map(|Row { rank, item, figures, .. }| {
            [rank.to_string(), cell::encode(item)].into_iter().chain(figures.iter().map(|it| it.exact())).collect()
        });
        output::write_csv(&self.headings, rows, out)
    }

    pub fn table(&self, server: &mut Server, key: &Key, origins: &[Origin<'_>]) -> Result<String> {
        if self.rows.is_empty() {
            return Ok("The list is empty.".into());
        }
        let sparklines = self.sparklines(server, key, origins)?;
        let ratings = Vec::from_iter(ratings_in(self.rules));
        let rated =
            ratings.iter().map(|name| if ratings.len() == 1 { "rated".into() } else { format!("rated:{name}") });
        let mut headings = Vec::from_iter(self.headings.iter().cloned().chain(rated));
        let (item_column, history_column) = (1, headings.len());
        headings.extend(sparklines.iter().any(Option::is_some).then(|| "history".into()));
        let rows = self.rows.iter().zip(sparklines).map(|(Row { rank, item, figures, raters, .. }, sparkline)| {
            let figures = figures.iter().chain(raters).map(|figure| figure.rounded());
            [rank.to_string(), text::shown(item)].into_iter().chain(figures).chain(sparkline).collect()
        });
        Ok(output::table(&headings, rows, &[item_column, history_column]))
    }

    /// Each row has the history of its own list, if that list's window keeps one.
    fn sparklines(&self, server: &mut Server, key: &Key, origins: &[Origin<'_>]) -> Result<Vec<Option<String>>> {
        let mut sparklines = vec![None; self.rows.len()];
        let mut pipeline = server.pipeline(|at: usize, reply| {
            sparklines[at] = Some(sparkline(&history::scores(reply)?));
            Ok(())
        });
        for (at, row) in self.rows.iter().enumerate() {
            let Origin { window, segment } = *origins.get(row.origin).context("the reply names an unknown FILL")?;
            if matches!(self.rules.windows.get(window), Some(Window::Calendar | Window::Sliding)) {
                let mut history = key.command("HOT.HISTORY");
                history.arg(&row.item).arg("WINDOW").arg(window).arg(segment.map(|segment| ("IN", segment)));
                pipeline.push(at, &history)?;
            }
        }
        pipeline.finish().map(|()| sparklines)
    }
}

fn ratings_in(rules: &Rules) -> impl Iterator<Item = &String> {
    rules.signals.iter().filter(|(_, signal)| matches!(signal.kind, Kind::Rating { .. })).map(|(name, _)| name)
}

/// Each item has its own scale. Where there are too many points, a bar is the mean of several.
fn sparkline(scores: &[f64]) -> String {
    let heights = history::condensed(scores, LONGEST_SPARKLINE);
    let highest = heights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    heights.iter().map(|height| BARS[(height / highest * (BARS.len() - 1) as f64).ceil() as usize]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sparkline_tells_a_little_from_nothing_and_stays_short() {
        assert_eq!(sparkline(&[-3.0, 0.0, 0.01, 50.0, 100.0]), "▁▁▂▅█");
        assert_eq!(sparkline(&[0.0; 2]), "▁▁");
        assert_eq!(
            sparkline(&[[0.0; 31], [1.0; 31], [1.0; 31]].concat()),
            ["▁".repeat(10), "▆".into(), "█".repeat(20)].concat()
        );
    }
}
