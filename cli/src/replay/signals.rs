//! What the names in a log mean on a board, and whether its signals take the rows.

use anyhow::{Result, bail, ensure};
use rust_decimal::{Decimal, RoundingStrategy};

use super::Options;
use super::source::Row;
use crate::board::{Kind, Rules, Signal};
use crate::input::fault::Widespread;
use crate::text::quoted;

/// In a count's smallest unit.
const LARGEST_VALUE: i64 = 1_000_000_000_000;
const MOST_SPELLINGS_KEPT: usize = 64;

#[derive(Clone, Copy)]
pub struct Meaning {
    /// Its place among the board's signals.
    pub signal: usize,
    /// Whether the name stands for the signal's undo, as `unlike` does.
    is_undo: bool,
}

pub enum Action {
    /// One more of a count, or a toggle's switch-on.
    Plain,
    /// An amount other than 1, or a rating.
    Value(Decimal),
    Undo,
    /// An amount of 0.
    Nothing,
}

/// What a count's rows have had so far.
#[derive(Clone, Copy, Default)]
struct Amounts {
    has_given: bool,
    has_empty: bool,
}

pub struct Signals<'a> {
    options: &'a Options,
    on_board: Vec<(&'a str, &'a Signal)>,
    spellings: Vec<(Vec<u8>, Option<Meaning>)>,
    amounts: Vec<Amounts>,
}

/// A name as a definition would have it.
pub fn tidy(spelling: &[u8]) -> String {
    String::from_utf8_lossy(spelling).trim().replace(' ', "_")
}

/// The name whose undo this may be: `save` for `unsave` or `un-save`.
pub fn undone_by(name: &str) -> Option<&str> {
    let (prefix, rest) = name.split_at_checked(2)?;
    prefix.eq_ignore_ascii_case("un").then(|| rest.strip_prefix(['-', '_']).unwrap_or(rest))
}

/// Through text, so that it is rounded as the server will round it.
pub fn double(value: Decimal) -> f64 {
    value.to_string().parse().unwrap_or(f64::NAN)
}

pub fn rounded(value: Decimal, decimals: u32) -> Decimal {
    value.round_dp_with_strategy(decimals, RoundingStrategy::MidpointAwayFromZero).normalize()
}

impl<'a> Signals<'a> {
    pub fn new(rules: &'a Rules, options: &'a Options) -> Self {
        let on_board = Vec::from_iter(rules.signals.iter().map(|(name, signal)| (name.as_str(), signal)));
        Self { options, amounts: vec![Amounts::default(); on_board.len()], on_board, spellings: Vec::new() }
    }

    pub fn is_rating(&self, name: &str) -> bool {
        let meaning = self.resolve(&tidy(name.as_bytes())).ok().flatten();
        meaning.is_some_and(|meaning| matches!(self.on_board[meaning.signal].1.kind, Kind::Rating { .. }))
    }

    /// `None` if it is skipped.
    pub fn find(&mut self, spelling: &[u8]) -> Result<Option<Meaning>> {
        if let Some(&(_, meaning)) = self.spellings.iter().find(|(known, _)| known == spelling) {
            return Ok(meaning);
        }
        let meaning = self.resolve(&tidy(spelling))?;
        if self.spellings.len() < MOST_SPELLINGS_KEPT {
            self.spellings.push((spelling.into(), meaning));
        }
        Ok(meaning)
    }

    fn resolve(&self, spelling: &str) -> Result<Option<Meaning>> {
        let names = Vec::from_iter(self.on_board.iter().map(|(name, _)| *name));
        let alike =
            |wanted: &str| Vec::from_iter((0..names.len()).filter(|at| names[*at].eq_ignore_ascii_case(wanted)));
        let undone = undone_by(spelling).map(alike).unwrap_or_default();
        let toggle = undone.into_iter().find(|at| matches!(self.on_board[*at].1.kind, Kind::Toggle));
        Ok(match (names.iter().position(|name| *name == spelling), &alike(spelling)[..], toggle) {
            (Some(signal), ..) | (_, &[signal], _) => Some(Meaning { signal, is_undo: false }),
            (_, &[one, other, ..], _) => bail!(Widespread(format!(
                "the signal {} is ambiguous: it may be '{}' or '{}'",
                quoted(spelling),
                names[one],
                names[other]
            ))),
            (_, [], Some(signal)) => Some(Meaning { signal, is_undo: true }),
            (_, [], None) if self.options.skip_unknown => None,
            (_, [], None) => {
                let (spelling, names) = (quoted(spelling), names.join(", "));
                bail!("the board has no signal {spelling}, only {names}; --skip-unknown passes over the others")
            }
        })
    }

    pub fn action(&mut self, meaning: Meaning, row: &Row<'_>) -> Result<Action> {
        let ((name, Signal { kind, limit, .. }), is_undo) =
            (self.on_board[meaning.signal], meaning.is_undo || row.is_undo);
        let is_anonymous =
            matches!(kind, Kind::Count { dedup, .. } if self.options.backfill || (dedup == "none" && limit.is_none()));
        ensure!(
            is_anonymous || !row.actor.is_empty(),
            "there is no actor, which '{name}' needs to tell repeats; --actor names the column, and guests need an id too"
        );
        let misfit = |value, range: &str| format!("the value {value} does not fit '{name}', which takes {range}");
        Ok(match (kind, row.value) {
            (Kind::Count { .. }, _) if is_undo => {
                bail!("'{name}' is a count, which can't be undone; give a negative value")
            }
            (_, _) if is_undo => Action::Undo,
            (&Kind::Count { decimals, .. }, value) => {
                let Some(value) = self.amount(meaning.signal, value, decimals)? else { return Ok(Action::Plain) };
                let largest = Decimal::new(LARGEST_VALUE, decimals);
                ensure!(
                    value.scale() <= decimals,
                    Widespread(misfit(value, &format!("{decimals} decimals; --round {decimals} or fewer rounds it")))
                );
                ensure!(value.abs() <= largest, misfit(value, &format!("at most {largest}")));
                if value.is_zero() {
                    Action::Nothing
                } else if value == Decimal::ONE {
                    Action::Plain
                } else {
                    Action::Value(value)
                }
            }
            (Kind::Toggle, None) => Action::Plain,
            (Kind::Toggle, Some(value)) if value == Decimal::ONE => Action::Plain,
            (Kind::Toggle, Some(value)) if value.is_zero() => Action::Undo,
            (Kind::Toggle, Some(value)) => bail!(misfit(value, "1 for on or 0 for off")),
            (Kind::Rating { .. }, None) => {
                bail!("there is no value, which the rating '{name}' needs; --value names the column")
            }
            (Kind::Rating { min, max }, Some(value)) => {
                ensure!((*min..=*max).contains(&double(value)), misfit(value, &format!("{min} to {max}")));
                Action::Value(value)
            }
        })
    }

    /// An empty cell counts as 1, but among amounts, or for a signal with decimals, it is one that is missing.
    fn amount(&mut self, signal: usize, value: Option<Decimal>, decimals: u32) -> Result<Option<Decimal>> {
        let amounts = &mut self.amounts[signal];
        let Some(value) = value else {
            ensure!(
                !amounts.has_given && (decimals == 0 || self.options.columns.ignores_values()),
                "the amount is empty, and '{}' has amounts; --value names their column, and --value '' counts each row as 1",
                self.on_board[signal].0
            );
            amounts.has_empty = true;
            return Ok(None);
        };
        amounts.has_given = true;
        Ok(Some(self.options.round.map_or(value, |round| rounded(value, round.min(decimals)))))
    }

    /// Ends a reading of the log, and says whether it took an empty amount for 1 before it met the first amount.
    pub fn finish(&mut self) -> bool {
        let was_misled = self.amounts.iter().any(|amounts| amounts.has_given && amounts.has_empty);
        self.amounts.iter_mut().for_each(|amounts| amounts.has_empty = false);
        was_misled
    }
}
