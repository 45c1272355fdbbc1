//! The signals of a log: what its names mean, whether a board takes their events, and a board that would.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::board::{Kind, Rules, Signal};
use crate::text::quoted;

const USUAL_TOGGLES: [&str; 5] = ["like", "favourite", "favorite", "bookmark", "follow"];
const MOST_SIGNALS: usize = 16;
const MOST_DECIMALS: u32 = 6;
/// In a count's smallest unit.
const LARGEST_VALUE: i64 = 1_000_000_000_000;
const MOST_SPELLINGS_KEPT: usize = 64;
const MOST_SKIPPED_NAMES: usize = 8;

/// A signal's place in `seen`, and whether the name stands for its undo, as `unlike` does. `None` if it is skipped.
type Meaning = Option<(usize, bool)>;

pub struct Signals {
    /// Names, and whether each is a toggle. `None` if there is no board yet.
    on_board: Option<Vec<(String, bool)>>,
    skips_unknown: bool,
    spellings: Vec<(Vec<u8>, Meaning)>,
    skipped_names: BTreeSet<String>,
    pub skipped: u64,
    pub seen: Vec<Seen>,
}

/// Enough of a signal's events to tell whether some rules take them all, with a line to blame for each fault.
#[derive(Default)]
pub struct Seen {
    pub name: String,
    undo: Option<u64>,
    has_actors: bool,
    no_actor: Option<u64>,
    no_value: Option<u64>,
    /// The least, the greatest, and the one with most decimals.
    extremes: Option<[(Decimal, u64); 3]>,
}

impl Signals {
    pub fn new(rules: Option<&Rules>, skips_unknown: bool) -> Self {
        let describe = |(name, signal): (&String, &Signal)| (name.clone(), matches!(signal.kind, Kind::Toggle));
        let on_board = rules.map(|rules| rules.signals.iter().map(describe).collect());
        Self {
            on_board,
            skips_unknown,
            spellings: Vec::new(),
            skipped_names: BTreeSet::new(),
            skipped: 0,
            seen: Vec::new(),
        }
    }

    pub fn find(&mut self, spelling: &[u8]) -> Result<Meaning> {
        let meaning = match self.spellings.iter().find(|(known, _)| known == spelling) {
            Some(&(_, meaning)) => meaning,
            None => self.learn(spelling)?,
        };
        self.skipped += u64::from(meaning.is_none());
        Ok(meaning)
    }

    fn learn(&mut self, spelling: &[u8]) -> Result<Meaning> {
        let meaning = self.resolve(&String::from_utf8_lossy(spelling).trim().replace(' ', "_"))?;
        let meaning = meaning.map(|(name, is_undo)| {
            let known = self.seen.iter().position(|seen| seen.name == name);
            self.seen.extend(known.is_none().then(|| Seen { name, ..Seen::default() }));
            (known.unwrap_or(self.seen.len() - 1), is_undo)
        });
        ensure!(
            self.seen.len() <= MOST_SIGNALS,
            "{} is one signal more than a board's {MOST_SIGNALS}; define a board with those you want, and use --skip-unknown",
            quoted(spelling)
        );
        if meaning.is_none() && self.skipped_names.len() < MOST_SKIPPED_NAMES {
            self.skipped_names.insert(quoted(spelling));
        }
        if self.spellings.len() < MOST_SPELLINGS_KEPT {
            self.spellings.push((spelling.into(), meaning));
        }
        Ok(meaning)
    }

    fn resolve(&self, spelling: &str) -> Result<Option<(String, bool)>> {
        let lower = spelling.to_ascii_lowercase();
        let undone = lower.strip_prefix("un").unwrap_or_default();
        ensure!(!spelling.is_empty(), "the signal is empty; if this is no event but, say, a row of totals, remove it");
        let Some(on_board) = &self.on_board else {
            let is_name =
                lower.len() <= 32 && lower.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
            ensure!(
                is_name,
                "{} can't name a signal, which takes up to 32 ASCII letters, digits, _ or -",
                quoted(spelling)
            );
            return Ok(Some(if USUAL_TOGGLES.contains(&undone) { (undone.into(), true) } else { (lower, false) }));
        };
        let names = Vec::from_iter(on_board.iter().map(|(name, _)| name.as_str()));
        let alike = Vec::from_iter(names.iter().filter(|name| name.eq_ignore_ascii_case(spelling)));
        let toggle = on_board.iter().find(|(name, is_toggle)| *is_toggle && name.eq_ignore_ascii_case(undone));
        Ok(match (&alike[..], toggle) {
            _ if names.contains(&spelling) => Some((spelling.into(), false)),
            ([name], _) => Some((name.to_string(), false)),
            ([one, other, ..], _) => {
                bail!("the signal {} is ambiguous: it may be '{one}' or '{other}'", quoted(spelling))
            }
            ([], Some((name, _))) => Some((name.clone(), true)),
            ([], None) if self.skips_unknown => None,
            ([], None) => bail!(
                "the board has no signal {}, only {}; --skip-unknown passes over the others",
                quoted(spelling),
                names.join(", ")
            ),
        })
    }

    pub fn skipped_names(&self) -> String {
        let more = (self.skipped_names.len() == MOST_SKIPPED_NAMES).then_some("...");
        Vec::from_iter(self.skipped_names.iter().map(String::as_str).chain(more)).join(", ")
    }

    /// The board's rules for each of `seen`.
    pub fn on<'a>(&'a self, rules: &'a Rules) -> Result<Vec<(&'a str, &'a Signal)>> {
        let find = |seen: &'a Seen| Some((seen.name.as_str(), rules.signals.get(&seen.name)?));
        self.seen.iter().map(find).collect::<Option<_>>().context("the board's signals have just changed")
    }

    pub fn check(&self, rules: &Rules, is_backfill: bool) -> Result<()> {
        let faults =
            self.seen.iter().zip(self.on(rules)?).flat_map(|(seen, (_, signal))| seen.faults(signal, is_backfill));
        faults.min().map_or(Ok(()), |(line, fault)| bail!("line {line}: {fault}"))
    }

    pub fn definition(&self, timezone: &str) -> String {
        let signals: BTreeSet<_> =
            self.seen.iter().map(|seen| format!("    \"{}\": {}", seen.name, seen.guess())).collect();
        format!(
            r#"{{
  "clock": "event",
  "timezone": {},
  "signals": {{
{}
  }},
  "windows": {{"ever": {{"kind":"total"}}, "today": {{"kind":"calendar","period":"day","keep":30}}}},
  "default_window": "ever"
}}"#,
            json!(timezone),
            Vec::from_iter(signals).join(",\n")
        )
    }
}

impl Seen {
    pub fn note(&mut self, line: u64, is_undo: bool, value: Option<Decimal>, has_actor: bool) {
        self.undo = self.undo.or(is_undo.then_some(line));
        self.has_actors |= has_actor;
        self.no_actor = self.no_actor.or((!has_actor).then_some(line));
        self.no_value = self.no_value.or((value.is_none() && !is_undo).then_some(line));
        let Some(value) = value.filter(|_| !is_undo) else { return };
        let [least, greatest, finest] = self.extremes.get_or_insert([(value, line); 3]);
        for (is_beyond, extreme) in
            [(value < least.0, least), (value > greatest.0, greatest), (value.scale() > finest.0.scale(), finest)]
        {
            if is_beyond {
                *extreme = (value, line);
            }
        }
    }

    fn faults(&self, Signal { kind, limit }: &Signal, is_backfill: bool) -> Vec<(u64, String)> {
        let (name, mut faults) = (&self.name, Vec::new());
        let mut blame = |line: Option<u64>, fault: String| faults.extend(line.map(|line| (line, fault)));
        if !matches!(kind, Kind::Count { dedup, .. } if is_backfill || (dedup == "none" && limit.is_none())) {
            let remedy =
                if self.has_actors { "give guests an id, or leave them out" } else { "--actor names the column" };
            blame(self.no_actor, format!("there is no actor, which '{name}' needs to tell repeats; {remedy}"));
        }
        match kind {
            Kind::Count { .. } => {
                blame(self.undo, format!("'{name}' is a count, which can't be undone; give a negative value"))
            }
            Kind::Rating { .. } => blame(self.no_value, format!("there is no value, which the rating '{name}' needs")),
            Kind::Toggle => {}
        }
        for &(value, line) in self.extremes.iter().flatten() {
            let (fits, range) = match *kind {
                Kind::Count { decimals, .. } => {
                    let largest = Decimal::new(LARGEST_VALUE, decimals);
                    (
                        value.abs() <= largest && value.scale() <= decimals,
                        format!("{decimals} decimals, and at most {largest}"),
                    )
                }
                Kind::Toggle => (value.is_zero() || value == Decimal::ONE, "1 for on or 0 for off".into()),
                Kind::Rating { min, max } => ((min..=max).contains(&double(value)), format!("{min} to {max}")),
            };
            blame((!fits).then_some(line), format!("the value {value} does not fit '{name}', which takes {range}"));
        }
        faults
    }

    fn guess(&self) -> Value {
        let [least, greatest, finest] =
            self.extremes.map_or([Decimal::ONE; 3], |extremes| extremes.map(|(value, _)| value));
        let mut signal = if self.name == "rating" && self.extremes.is_some() {
            json!({"kind": "rating", "min": double(least.floor()).min(1.0), "max": double(greatest.ceil()).max(5.0)})
        } else if self.undo.is_some() || (USUAL_TOGGLES.contains(&&*self.name) && self.has_actors) {
            json!({"kind": "toggle"})
        } else if (least, greatest) == (Decimal::ONE, Decimal::ONE) && self.has_actors {
            json!({"kind": "count", "dedup": "day"})
        } else {
            json!({"kind": "count", "dedup": "none", "decimals": finest.scale().min(MOST_DECIMALS)})
        };
        // As on the default board.
        signal["weight"] = match &*self.name {
            "view" => json!(0.3),
            "like" => json!(0.7),
            _ => json!(1),
        };
        signal
    }
}

/// Through text, so that it is rounded as the server will round it.
fn double(value: Decimal) -> f64 {
    value.to_string().parse().unwrap_or(f64::NAN)
}
