//! The options of an event, and what they mean for its signal.

use std::ops::RangeInclusive;

use super::arguments::{self, Arguments, exclusive};
use super::call::Call;
use super::context::Role;
use super::spelling;
use crate::board::definition::{SignalKind, SignalRules};
use crate::board::{Action, Board, Event, MILLIONTHS, Mode};
use crate::refusal::{Refusable, Refusal, invalid, quoted};

/// In a count's smallest unit.
const LARGEST_VALUE: i64 = 1_000_000_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Add,
    Undo,
}

#[derive(Clone, Copy, Default)]
pub struct EventOptions<'a> {
    /// With its position in the command.
    pub value: Option<(usize, &'a [u8])>,
    at: Option<i64>,
    pub token: Option<&'a [u8]>,
    /// `ID` or `RETRY`, if either was given.
    token_option: Option<&'static str>,
    mode: Mode,
    pub with_details: bool,
    pub as_json: bool,
    pub with_outcomes: bool,
    pub window: Option<&'a [u8]>,
}

impl<'a> EventOptions<'a> {
    /// For an event of a batch, whose value is passed on as it is spelled and so needs no position.
    pub fn dated(at: i64, value: Option<&'a [u8]>, mode: Mode) -> Self {
        Self { at: Some(at), value: value.map(|text| (0, text)), mode, ..Self::default() }
    }

    pub fn parse(&mut self, args: &mut Arguments<'a>, keywords: &[&'static str], call: &mut Call<'_>) -> Refusable<()> {
        let mut needs_defined_board = false;
        while let Some(option) = args.option(keywords)? {
            match option {
                "AT" => self.at = Some(args.moment(option, call.context, &mut call.plain)?),
                "ID" | "RETRY" => {
                    if let Some(other) = self.token_option.replace(option) {
                        return Err(exclusive(other, option));
                    }
                    match arguments::id(args.next(option)?, "token")? {
                        // In a log, it is a token like any other.
                        b"" if !call.is_replay() => call.plain.leave_out(args.position() - 2..args.position()),
                        token => self.token = Some(token),
                    }
                }
                "NOMKBOARD" => needs_defined_board = true,
                "OUTCOMES" => {
                    self.with_outcomes = true;
                    call.plain.leave_out(args.position() - 1..args.position());
                }
                "IMPORT" | "BACKFILL" if self.mode != Mode::Live => return Err(exclusive("IMPORT", "BACKFILL")),
                "IMPORT" => self.mode = Mode::Import,
                "BACKFILL" => self.mode = Mode::Backfill,
                "VALUE" => self.value = Some((args.position(), args.next(option)?)),
                "WINDOW" => self.window = Some(args.next(option)?),
                _ if self.with_details => return Err(exclusive("DETAILS", "JSON")),
                _ => (self.with_details, self.as_json) = (true, option == "JSON"),
            }
        }
        match self {
            Self { mode: Mode::Import, token: Some(_), token_option: Some(option), .. } => {
                Err(exclusive("IMPORT", option))
            }
            _ if needs_defined_board => call.require_defined_board(),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn action(&self, rules: &SignalRules, direction: Direction, role: Role) -> Refusable<Action> {
        let name = &rules.name;
        match (rules.kind, direction, self.value) {
            (SignalKind::Count(_), ..) if self.mode == Mode::Import && self.at.is_some() => {
                Err(invalid!("IMPORT and AT can't be used together on a count, whose import has no date; use BACKFILL"))
            }
            // The logs of formats 1 and 2 may hold such imports, which set a total of 1.
            (SignalKind::Count(_), Direction::Add, None) if self.mode == Mode::Import && role != Role::Replay => {
                Err(invalid!(
                    "an import sets the total of '{name}' for an item, so it needs HOT.ADD with a VALUE; \
                     to load single events, send them with BACKFILL"
                ))
            }
            (SignalKind::Count(_), Direction::Add, None) => Ok(Action::Count(rules.decimals.one())),
            (SignalKind::Count(_), Direction::Add, Some((_, text))) => {
                match spelling::units(text, rules.decimals, LARGEST_VALUE).ok_or_else(|| bad_value(text, rules))? {
                    0 if self.mode != Mode::Import => Err(invalid!("VALUE may be 0 only with IMPORT")),
                    value => Ok(Action::Count(value)),
                }
            }
            (SignalKind::Count(_), Direction::Undo, _) => {
                Err(invalid!("'{name}' is a count, which can't be undone; send HOT.ADD with a negative VALUE"))
            }
            (kind, ..) if self.mode == Mode::Backfill => {
                Err(invalid!("BACKFILL is for counts, and '{name}' is a {}; IMPORT loads those", kind.name()))
            }
            (_, Direction::Undo, _) => Ok(Action::Undo),
            (SignalKind::Toggle(_), _, None) => Ok(Action::Set(0)),
            (SignalKind::Toggle(_), _, Some(_)) => Err(invalid!("'{name}' is a toggle, which takes no VALUE")),
            (SignalKind::Rating { .. }, _, None) => {
                Err(invalid!("'{name}' is a rating: each event needs HOT.ADD with a VALUE"))
            }
            (SignalKind::Rating { min, max, .. }, _, Some((_, text))) => {
                rating(text, name, min.0..=max.0).map(Action::Set)
            }
        }
    }

    /// An event that lacks only its item and actor.
    #[inline(always)]
    pub fn event(&self, board: &mut Board, signal: usize, direction: Direction, role: Role) -> Refusable<Event<'a>> {
        let action = self.action(&board.definition().signals[signal], direction, role)?;
        if let Some(at) = self.at.filter(|_| role != Role::Replay) {
            board.look_ahead(at);
        }
        let (Self { at, token, mode, .. }, is_retry) = (*self, self.token_option == Some("RETRY"));
        Ok(Event { at, token, is_retry, mode, ..Event::plain(signal, &[], &[], action) })
    }
}

/// In millionths.
pub fn rating(text: &[u8], signal: &str, range: RangeInclusive<f64>) -> Refusable<i64> {
    match spelling::number(text, "a rating")? {
        rating if range.contains(&rating) => Ok((rating * MILLIONTHS).round() as i64),
        _ => {
            Err(invalid!("a '{signal}' rating must be from {} to {}, not {}", range.start(), range.end(), quoted(text)))
        }
    }
}

#[cold]
fn bad_value(text: &[u8], SignalRules { name, decimals, .. }: &SignalRules) -> Refusal {
    let (largest, digits) = (decimals.spell(LARGEST_VALUE), decimals.digits());
    let cause = match spelling::parse::<f64>(text) {
        Some(number) if number.abs() <= decimals.to_double(LARGEST_VALUE) => {
            format!("; it has more decimals than the {digits} that \"decimals\" gives '{name}'")
        }
        _ => String::new(),
    };
    let what = if decimals.is_whole() { "an integer" } else { "a number" };
    invalid!("VALUE must be {what} from -{largest} to {largest}, not {}{cause}", quoted(text))
}
