//! A definition that suits a log.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::Options;
use super::segments;
use super::signals::{double, rounded, tidy, undone_by};
use super::source::{Lesson, Omissions, Row, Sink, Source};
use crate::input::fault::Widespread;
use crate::text::quoted;

const USUAL_TOGGLES: [&str; 5] = ["like", "favourite", "favorite", "bookmark", "follow"];
const RATING: &str = "rating";
const MOST_SIGNALS: usize = 16;
const MOST_DECIMALS: u32 = 6;
/// An item starts with so many ratings in the middle of the scale, so that one good vote can't put it first.
const PRIOR_RATINGS: u32 = 10;

/// What a signal's rows have had.
#[derive(Default)]
struct Seen {
    has_undo: bool,
    has_actors: bool,
    /// The least and the greatest.
    range: Option<(Decimal, Decimal)>,
    decimals: u32,
}

struct Survey {
    round: Option<u32>,
    /// By name, in lower case.
    seen: BTreeMap<String, Seen>,
}

pub fn definition(sources: &mut [Source<'_>], timezone: &str, options: &Options) -> Result<String> {
    loop {
        let (mut survey, mut omissions) =
            (Survey { round: options.round, seen: BTreeMap::new() }, Omissions::default());
        let lessons = sources.iter_mut().map(|source| source.read(&mut survey, &mut omissions));
        if !lessons.collect::<Result<Vec<_>>>()?.contains(&Lesson::Spelling) {
            ensure!(!survey.seen.is_empty(), omissions.no_events(sources));
            return Ok(survey.definition(timezone, &segments::names(&options.columns.segments)));
        }
    }
}

impl Sink for Survey {
    type Signal = String;

    fn is_rating(&self, signal: &str) -> bool {
        signal.eq_ignore_ascii_case(RATING)
    }

    fn find(&mut self, spelling: &[u8]) -> Result<Option<String>> {
        let name = tidy(spelling).to_ascii_lowercase();
        ensure!(
            (1..=32).contains(&name.len())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)),
            "{} can't name a signal, which takes up to 32 ASCII letters, digits, _ or -",
            quoted(spelling)
        );
        Ok(Some(name))
    }

    fn take(&mut self, name: String, row: Row<'_>) -> Result<()> {
        let newcomer = (!self.seen.contains_key(&name)).then(|| quoted(&name));
        let round = self.round.filter(|_| name != RATING);
        let seen = self.seen.entry(name).or_default();
        seen.has_undo |= row.is_undo;
        seen.has_actors |= !row.actor.is_empty();
        if let Some(value) = row.value.filter(|_| !row.is_undo) {
            let (least, greatest) = seen.range.unwrap_or((value, value));
            seen.range = Some((least.min(value), greatest.max(value)));
            seen.decimals = seen.decimals.max(round.map_or(value, |round| rounded(value, round)).scale());
        }
        let Some(name) = newcomer else { return Ok(()) };
        ensure!(
            self.seen.keys().filter(|name| self.toggle_undone_by(name).is_none()).count() <= MOST_SIGNALS,
            Widespread(format!(
                "{name} is one signal more than a board's {MOST_SIGNALS}; define a board with those you want, and use --skip-unknown"
            ))
        );
        Ok(())
    }
}

impl Survey {
    /// `save` for `unsave`, if the log has both and says who did them.
    fn toggle_undone_by<'a>(&self, name: &'a str) -> Option<&'a str> {
        let is_toggle =
            |name: &&str| USUAL_TOGGLES.contains(name) || self.seen.get(*name).is_some_and(|seen| seen.has_actors);
        undone_by(name).filter(is_toggle)
    }

    fn definition(&self, timezone: &str, segments: &[&str]) -> String {
        let (undos, others): (Vec<_>, Vec<_>) =
            self.seen.iter().partition(|(name, _)| self.toggle_undone_by(name).is_some());
        let mut signals = BTreeMap::from_iter(others.into_iter().map(|(name, seen)| (name.as_str(), seen.guess(name))));
        signals.extend(
            undos.iter().filter_map(|(name, _)| Some((self.toggle_undone_by(name)?, json!({"kind": "toggle"})))),
        );
        let lines = signals.into_iter().map(|(name, mut signal)| {
            // As on the default board.
            signal["weight"] = match name {
                "view" => json!(0.3),
                "like" => json!(0.7),
                _ => json!(1),
            };
            format!("    \"{name}\": {signal}")
        });
        let segments =
            if segments.is_empty() { String::new() } else { format!("\n  \"segments\": {},", json!(segments)) };
        format!(
            r#"{{
  "clock": "event",
  "timezone": {},
  "signals": {{
{}
  }},{segments}
  "windows": {{"ever": {{"kind":"total"}}, "today": {{"kind":"calendar","period":"day","keep":30}}}},
  "default_window": "ever"
}}"#,
            json!(timezone),
            Vec::from_iter(lines).join(",\n")
        )
    }
}

impl Seen {
    fn guess(&self, name: &str) -> Value {
        let (least, greatest) = self.range.unwrap_or((Decimal::ONE, Decimal::ONE));
        if name == RATING {
            let (min, max) = (double(least.floor()).min(1.0), double(greatest.ceil()).max(5.0));
            json!({"kind": "rating", "min": min, "max": max, "prior": {"mean": min.midpoint(max), "count": PRIOR_RATINGS}})
        } else if self.has_undo || (USUAL_TOGGLES.contains(&name) && self.has_actors) {
            json!({"kind": "toggle"})
        } else if (least, greatest) == (Decimal::ONE, Decimal::ONE) && self.has_actors {
            json!({"kind": "count", "dedup": "day"})
        } else {
            json!({"kind": "count", "dedup": "none", "decimals": self.decimals.min(MOST_DECIMALS)})
        }
    }
}
