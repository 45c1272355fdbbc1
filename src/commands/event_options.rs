//! This file has the options of an event, and what they mean for its signal.

use std::ops::RangeInclusive;

use super::arguments::{self, Arguments, exclusive};
use super::call::Call;
use super::command::{Argument, SEGMENT, Shape};
use super::context::Role;
use super::event_segments::GivenSegments;
use super::options::{self, Opt, OptionTable, set};
use super::spelling;
use crate::board::definition::{SignalKind, SignalRules};
use crate::board::{Action, Board, Event, MILLIONTHS, Mode};
use crate::refusal::{Refusable, Refusal, invalid, quoted};

/// The limit is in a count's smallest unit.
const LARGEST_VALUE: i64 = 1_000_000_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Add,
    Undo,
}

#[derive(Default)]
pub struct EventOptions<'a> {
    /// The value comes with its position in the command.
    pub value: Option<(usize, &'a [u8])>,
    at: Option<i64>,
    pub token: Option<&'a [u8]>,
    /// This is true if the token came with `RETRY`, and false if it came with `ID`.
    is_retry: bool,
    needs_defined_board: bool,
    mode: Mode,
    pub segments: GivenSegments<'a>,
    pub with_details: bool,
    pub as_json: bool,
    pub with_outcomes: bool,
    pub window: Option<&'a [u8]>,
}

impl<'a> EventOptions<'a> {
    const VALUE: Opt<'a, Self> = Opt::new(Argument::new("n", Shape::Double).after("VALUE"), |to, args, _| {
        set(&mut to.value, Some((args.position(), args.value()?)))
    });
    const TIME_AND_TOKEN: &'a [Opt<'a, Self>] = &[
        Opt::new(Argument::text("time").after("AT"), |to, args, call| {
            set(&mut to.at, Some(args.moment("AT", call.context, &mut call.plain)?))
        }),
        Opt::new(Argument::text("token").after("ID"), Self::set_token).one_of("token"),
        Opt::<Self>::new(Argument::text("token").after("RETRY"), |to, args, call| {
            to.is_retry = true;
            to.set_token(args, call)
        })
        .one_of("token"),
    ];
    const IN: Opt<'a, Self> = Opt::new(SEGMENT.after("IN").repeated(), |to, args, _| to.segments.read(args));

    const STANDSIN: Opt<'a, Self> =
        Opt::new(Argument { name: "former", ..SEGMENT }.after("STANDSIN").repeated(), |to, args, _| {
            to.segments.read(args)
        });

    const IMPORT: Opt<'a, Self> =
        Opt::<Self>::flag("import", "IMPORT", |to, _, _| set(&mut to.mode, Mode::Import)).one_of("mode");
    const BACKFILL: Opt<'a, Self> =
        Opt::<Self>::flag("backfill", "BACKFILL", |to, _, _| set(&mut to.mode, Mode::Backfill)).one_of("mode");
    const NOMKBOARD: Opt<'a, Self> =
        Opt::flag("nomkboard", "NOMKBOARD", |to, _, _| set(&mut to.needs_defined_board, true));
    const OUTCOMES: Opt<'a, Self> = Opt::flag("outcomes", "OUTCOMES", |to, args, call| {
        call.plain.leave_out(args.position() - 1..args.position());
        set(&mut to.with_outcomes, true)
    });
    const REPLY: &'a [Opt<'a, Self>] = &[
        Opt::<Self>::flag("details", "DETAILS", |to, _, _| set(&mut to.with_details, true)).one_of("reply"),
        Opt::<Self>::flag("json", "JSON", |to, _, _| {
            to.as_json = true;
            set(&mut to.with_details, true)
        })
        .one_of("reply"),
        Opt::new(Argument::text("name").after("WINDOW"), |to, args, _| set(&mut to.window, Some(args.value()?))),
    ];

    pub const OF_VIEW: OptionTable<'a, Self> =
        &[Self::TIME_AND_TOKEN, &[Self::IN, Self::IMPORT.not_in_help(), Self::BACKFILL, Self::NOMKBOARD], Self::REPLY];
    pub const OF_LIKE: OptionTable<'a, Self> = &[
        Self::TIME_AND_TOKEN,
        &[Self::IN, Self::IMPORT, Self::BACKFILL.not_in_help(), Self::STANDSIN, Self::NOMKBOARD],
        Self::REPLY,
    ];
    pub const OF_STATES: OptionTable<'a, Self> =
        &[Self::TIME_AND_TOKEN, &[Self::IN, Self::IMPORT, Self::BACKFILL.not_in_help(), Self::NOMKBOARD], Self::REPLY];
    pub const OF_ADD: OptionTable<'a, Self> = &[
        &[Self::VALUE],
        Self::TIME_AND_TOKEN,
        &[Self::IN, Self::IMPORT, Self::BACKFILL, Self::STANDSIN, Self::NOMKBOARD],
        Self::REPLY,
    ];
    pub const OF_MADD: OptionTable<'a, Self> =
        &[Self::TIME_AND_TOKEN, &[Self::IN, Self::IMPORT, Self::BACKFILL, Self::NOMKBOARD, Self::OUTCOMES]];

    /// Makes the options for one event of a batch. Its value is replicated as written, and so needs no position.
    pub fn dated(at: i64, value: Option<&'a [u8]>, mode: Mode) -> Self {
        Self { at: Some(at), value: value.map(|text| (0, text)), mode, ..Self::default() }
    }

    pub fn parse(
        &mut self,
        table: OptionTable<'a, Self>,
        args: &mut Arguments<'a>,
        call: &mut Call<'_>,
    ) -> Refusable<()> {
        options::parse(table, self, args, call)?;
        if self.mode == Mode::Import && self.token.is_some() {
            return Err(exclusive("IMPORT", if self.is_retry { "RETRY" } else { "ID" }));
        }
        match (self.segments.keyword, self.mode) {
            (Some("IN"), Mode::Import) if self.segments.has_values() => return Err(exclusive("IMPORT", "IN")),
            (Some("STANDSIN"), Mode::Live | Mode::Backfill) => {
                return Err(invalid!("STANDSIN needs IMPORT; other events name their segments with IN"));
            }
            _ => {}
        }
        if self.needs_defined_board { call.require_defined_board() } else { Ok(()) }
    }

    fn set_token(&mut self, args: &mut Arguments<'a>, call: &mut Call<'_>) -> Refusable<()> {
        match arguments::id(args.value()?, "token")? {
            // In a log, an empty token is a token like any other.
            b"" if !call.is_replay() => call.plain.leave_out(args.position() - 2..args.position()),
            token => self.token = Some(token),
        }
        Ok(())
    }

    #[inline(always)]
    fn action(&self, rules: &SignalRules, direction: Direction, role: Role) -> Refusable<Action> {
        let name = &rules.name;
        match (rules.kind, direction, self.value) {
            (SignalKind::Count(_), ..) if self.mode == Mode::Import && self.at.is_some() => {
                Err(invalid!("IMPORT and AT can't be used together on a count, whose import has no date; use BACKFILL"))
            }
            // The logs of formats 1 and 2 may contain such imports, which set a total of 1.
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

    /// Returns an event that lacks only its item, its actor and its segments.
    #[inline(always)]
    pub fn event(&self, board: &mut Board, signal: usize, direction: Direction, role: Role) -> Refusable<Event<'a>> {
        let rules = &board.definition().signals[signal];
        let action = self.action(rules, direction, role)?;
        if self.mode == Mode::Import
            && self.segments.keyword == Some("STANDSIN")
            && !matches!(rules.kind, SignalKind::Toggle(_))
        {
            return Err(invalid!("STANDSIN is for toggles, and '{}' is a {}", rules.name, rules.kind.name()));
        }
        if let Some(at) = self.at
            && role != Role::Replay
        {
            board.look_ahead(at);
        }
        let Self { at, token, mode, is_retry, .. } = *self;
        Ok(Event { at, token, is_retry, mode, ..Event::plain(signal, &[], &[], action) })
    }
}

/// Returns the rating in millionths.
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
