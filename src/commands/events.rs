//! The commands that record events.

use super::arguments::{self, Arguments, MOST_ELEMENTS, exclusive};
use super::call::{Call, Context, Role, Slot, with_list};
use super::details::{describe, name_of};
use super::spelling;
use super::table::{ACTOR, Access, Argument, Command, DETAILS, ITEM, JSON, Shape, WINDOW};
use crate::board::definition::{Dedup, SignalKind, SignalRules};
use crate::board::{Action, ActorKey, Board, Event, ListQuery, MILLIONTHS, Outcome, Refusable, invalid, quoted};

const LARGEST_VALUE: i64 = 1_000_000_000_000;
const FETCHED_TOGETHER: usize = 25;

const SIGNAL: Argument = Argument::text("signal");
const AT: Argument = Argument::text("time").after("AT").optional();
const IMPORT: Argument = Argument::flag("import", "IMPORT").optional();
const OPTIONS: &[Argument] = &[
    AT,
    Argument::text("token").after("ID").optional(),
    IMPORT,
    Argument::new("reply", Shape::OneOf(&[DETAILS, JSON])).optional(),
    WINDOW,
];
/// `VALUE` comes last, as only `ADD` takes it.
const KEYWORDS: [&str; 7] = ["AT", "ID", "IMPORT", "DETAILS", "JSON", "WINDOW", "VALUE"];

pub const VIEW: Command = Command {
    name: c"hot.view",
    summary: "Counts a view of an item, unless it is a duplicate.",
    complexity: "O(W log N)",
    access: Access::Grow,
    is_fast: true,
    arity: -4,
    arguments: &[&[ITEM, ACTOR], OPTIONS],
    run: |call| record(call, Some(Shorthand { signal: "view", kind: "count" }), Direction::Add),
};

pub const LIKE: Command = Command {
    name: c"hot.like",
    summary: "Turns an actor's like of an item on.",
    run: |call| record(call, Some(Shorthand { signal: "like", kind: "toggle" }), Direction::Add),
    ..VIEW
};

pub const UNLIKE: Command = Command {
    name: c"hot.unlike",
    summary: "Turns an actor's like of an item off.",
    access: Access::MayGrow,
    run: |call| record(call, Some(Shorthand { signal: "like", kind: "toggle" }), Direction::Undo),
    ..VIEW
};

pub const RATE: Command = Command {
    name: c"hot.rate",
    summary: "Sets an actor's rating of an item.",
    arity: -5,
    arguments: &[&[ITEM, ACTOR, Argument::new("value", Shape::Double)], OPTIONS],
    run: |call| record(call, Some(Shorthand { signal: "rating", kind: "rating" }), Direction::Add),
    ..VIEW
};

pub const ADD: Command = Command {
    name: c"hot.add",
    summary: "Records an event of any signal.",
    arity: -5,
    arguments: &[&[SIGNAL, ITEM, ACTOR, Argument::new("n", Shape::Double).after("VALUE").optional()], OPTIONS],
    run: |call| record(call, None, Direction::Add),
    ..VIEW
};

pub const UNDO: Command = Command {
    name: c"hot.undo",
    summary: "Turns a toggle off, or withdraws a rating.",
    access: Access::MayGrow,
    arity: -5,
    arguments: &[&[SIGNAL, ITEM, ACTOR], OPTIONS],
    run: |call| record(call, None, Direction::Undo),
    ..VIEW
};

pub const MADD: Command = Command {
    name: c"hot.madd",
    summary: "Records many events of one signal.",
    complexity: "O(M W log N) for M events",
    access: Access::Grow,
    is_fast: false,
    arity: -6,
    arguments: &[&[
        SIGNAL,
        Argument::integer("numevents"),
        Argument::new("event", Shape::Block(&[ITEM, ACTOR])).repeated(),
        AT,
        IMPORT,
        Argument::flag("outcomes", "OUTCOMES").optional(),
    ]],
    run: record_many,
};

/// The signal that a command stands for, and the kind that it must be.
#[derive(Clone, Copy)]
struct Shorthand {
    signal: &'static str,
    kind: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Add,
    Undo,
}

#[derive(Default)]
struct Options<'a> {
    /// With its position in the command.
    value: Option<(usize, &'a [u8])>,
    at: Option<i64>,
    token: Option<&'a [u8]>,
    is_import: bool,
    with_details: bool,
    as_json: bool,
    with_outcomes: bool,
    window: Option<&'a [u8]>,
}

impl<'a> Options<'a> {
    #[inline]
    fn parse(&mut self, args: &mut Arguments<'a>, keywords: &[&'static str], call: &mut Call<'_>) -> Refusable<()> {
        if args.rest().is_empty() { Ok(()) } else { self.parse_some(args, keywords, call) }
    }

    fn parse_some(
        &mut self,
        args: &mut Arguments<'a>,
        keywords: &[&'static str],
        call: &mut Call<'_>,
    ) -> Refusable<()> {
        while let Some(option) = args.option(keywords)? {
            match option {
                "AT" => self.at = Some(args.moment(option, call.context, &mut call.plain)?),
                "ID" => match arguments::id(args.next(option)?, "ID token")? {
                    // In a log, it is a token like any other.
                    b"" if !call.is_replay() => call.plain.leave_out(args.position() - 2..args.position()),
                    token => self.token = Some(token),
                },
                "OUTCOMES" => {
                    self.with_outcomes = true;
                    call.plain.leave_out(args.position() - 1..args.position());
                }
                "IMPORT" => self.is_import = true,
                "VALUE" => self.value = Some((args.position(), args.next(option)?)),
                "WINDOW" => self.window = Some(args.next(option)?),
                _ if self.with_details => return Err(exclusive("DETAILS", "JSON")),
                _ => (self.with_details, self.as_json) = (true, option == "JSON"),
            }
        }
        match self {
            Self { is_import: true, at: Some(_), .. } => Err(exclusive("IMPORT", "AT")),
            Self { is_import: true, token: Some(_), .. } => Err(exclusive("IMPORT", "ID")),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn action(&self, rules: &SignalRules, direction: Direction) -> Refusable<Action> {
        let name = &rules.name;
        match (rules.kind, direction, self.value) {
            (SignalKind::Count(_), Direction::Add, None) => Ok(Action::Count(1)),
            (SignalKind::Count(_), Direction::Add, Some((_, text))) => {
                match spelling::whole_number(text, "VALUE", -LARGEST_VALUE..=LARGEST_VALUE)? {
                    0 if !self.is_import => Err(invalid!("VALUE may be 0 only with IMPORT")),
                    value => Ok(Action::Count(value)),
                }
            }
            (SignalKind::Count(_), Direction::Undo, _) => {
                Err(invalid!("'{name}' is a count, which can't be undone; send HOT.ADD with a negative VALUE"))
            }
            (_, Direction::Undo, _) => Ok(Action::Undo),
            (SignalKind::Toggle(_), _, None) => Ok(Action::Set(0)),
            (SignalKind::Toggle(_), _, Some(_)) => Err(invalid!("'{name}' is a toggle, which takes no VALUE")),
            (SignalKind::Rating { .. }, _, None) => {
                Err(invalid!("'{name}' is a rating: each event needs HOT.ADD with a VALUE"))
            }
            (SignalKind::Rating { min, max, .. }, _, Some((_, text))) => match spelling::number(text, "a rating")? {
                rating if (min.0..=max.0).contains(&rating) => Ok(Action::Set((rating * MILLIONTHS).round() as i64)),
                _ => Err(invalid!("a '{name}' rating must be from {min} to {max}, not {}", quoted(text))),
            },
        }
    }

    /// Whoever imports a table of single hits would otherwise end with totals of 1. A log is past refusing.
    #[inline(always)]
    fn check_import(&self, board: &Board, event: &Event<'_>, item: &[u8], role: Role) -> Refusable<()> {
        if !self.is_import || self.value.is_some() || role == Role::Replay || !matches!(event.action, Action::Count(_))
        {
            return Ok(());
        }
        match board.imported(event.signal, item) {
            0 | 1 => Ok(()),
            total => Err(invalid!(
                "an import sets a count's total, so with no VALUE it would replace the {total} of item {} by 1; \
                 add up the item's events, and import the sum with HOT.ADD and VALUE",
                quoted(item)
            )),
        }
    }

    /// An event that lacks only its item and actor.
    #[inline(always)]
    fn event(&self, board: &mut Board, signal: usize, direction: Direction, role: Role) -> Refusable<Event<'a>> {
        let action = self.action(&board.definition().signals[signal], direction)?;
        if let Some(at) = self.at.filter(|_| role != Role::Replay) {
            board.look_ahead(at);
        }
        Ok(Event { signal, item: &[], actor: &[], action, at: self.at, token: self.token, is_import: self.is_import })
    }
}

#[inline(always)]
fn record_one<'a>(board: &mut Board, event: Event<'a>, item: &'a [u8], actor: &'a [u8]) -> Refusable<Outcome> {
    let event = Event { item: arguments::name(item, "item")?, actor: arguments::id(actor, "actor")?, ..event };
    if actor.is_empty() {
        let rules = &board.definition().signals[event.signal];
        if !matches!(rules.kind, SignalKind::Count(dedup) if event.is_import || (dedup == Dedup::None && rules.limit.is_none()))
        {
            return Err(invalid!("the actor is empty, and the signal '{}' needs one", rules.name));
        }
    }
    board.record(&event)
}

#[inline(always)]
fn record(call: &mut Call<'_>, shorthand: Option<Shorthand>, direction: Direction) -> Refusable<()> {
    let (mut args, context) = (Arguments::new(call.args), call.context);
    let signal = shorthand.map_or_else(|| args.next("signal"), |shorthand| Ok(shorthand.signal.as_bytes()))?;
    let (item, actor, mut options) = (args.next("item")?, args.next("actor")?, Options::default());
    if shorthand.is_some_and(|shorthand| shorthand.kind == "rating") {
        options.value = Some((args.position(), args.next("value")?));
    }
    let takes_value = shorthand.is_none() && direction == Direction::Add;
    options.parse(&mut args, &KEYWORDS[..KEYWORDS.len() - usize::from(!takes_value)], call)?;
    if let Some(outcome) = context.recorded {
        return reply_with_details(call, &options, item, actor, outcome);
    }

    let (action, outcome) = call.write_or_create(|board| {
        let signal = arguments::signal(board.definition(), signal)?;
        let kind = board.definition().signals[signal].kind.name();
        if let Some(Shorthand { signal, kind: wanted }) = shorthand.filter(|shorthand| shorthand.kind != kind)
            && (direction, kind) != (Direction::Undo, "count")
        {
            return Err(invalid!(
                "this command needs '{signal}' to be a {wanted}, and it is a {kind}; use HOT.ADD or HOT.UNDO"
            ));
        }
        arguments::window(board.definition(), options.window)?;
        let event = options.event(board, signal, direction, context.role)?;
        options.check_import(board, &event, item, context.role)?;
        Ok((event.action, record_one(board, event, item, actor)?))
    })?;
    if let (Action::Count(value), Some((position, text))) = (action, options.value) {
        call.plain.respell(position, text, value);
    }
    call.effects.outcomes[outcome as usize] += 1;
    if options.with_details && !call.is_replay() {
        return reply_with_details(call, &options, item, actor, outcome);
    }
    call.reply.integer((outcome == Outcome::Counted).into());
    Ok(())
}

fn reply_with_details(
    call: &mut Call<'_>,
    options: &Options<'_>,
    item: &[u8],
    actor: &[u8],
    outcome: Outcome,
) -> Refusable<()> {
    let context = &Context { recorded: Some(outcome), ..*call.context };
    // The board or the window can go while the reply waits. An error would say that nothing was recorded.
    let board = call.slot.board(context).ok().flatten();
    let Some((window, board)) =
        board.and_then(|board| Some((arguments::window(board.definition(), options.window).ok()?, board)))
    else {
        call.reply.nil();
        return Ok(());
    };
    call.effects.wait = with_list(board, ListQuery { window, period: None, tags: &[] }, context, |list| {
        let (details, actor) = (list.details(item), ActorKey::new(actor));
        call.reply.maybe_as_json(options.as_json, |reply| describe(reply, &details, Some(&actor), Some(outcome)));
        Ok(())
    })?;
    Ok(())
}

fn record_many(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, context, mut options) = (Arguments::new(call.args), call.context, Options::default());
    let (signal, pairs) = (args.next("signal")?, args.counted("numevents", 1..=MOST_ELEMENTS, 2)?.as_chunks().0);
    let first_pair = args.position() - 2 * pairs.len();
    options.parse(&mut args, &["AT", "IMPORT", "OUTCOMES"], call)?;

    let is_new = matches!(call.slot, Slot::Empty);
    let results: Vec<_> = call.write_or_create(|board| {
        let signal = arguments::signal(board.definition(), signal)?;
        let event = options.event(board, signal, Direction::Add, context.role)?;
        let mut results = Vec::with_capacity(pairs.len());
        for pairs in pairs.chunks(FETCHED_TOGETHER) {
            board.prefetch(&event, pairs);
            results.extend(pairs.iter().map(|[item, actor]| {
                options.check_import(board, &event, item, context.role)?;
                record_one(board, event, item, actor)
            }));
        }
        Ok(results)
    })?;
    if is_new && results.iter().all(Result::is_err) {
        call.undo_creation();
    }
    let mut accepted = results.len();
    call.reply.array(results.len());
    for (position, result) in (first_pair..).step_by(2).zip(&results) {
        match result {
            Ok(outcome) => call.effects.outcomes[*outcome as usize] += 1,
            Err(refusal) => {
                call.effects.count_refusal(refusal);
                // A replica would not refuse every one.
                call.plain.leave_out(position..position + 2);
                accepted -= 1;
            }
        }
        match (result, options.with_outcomes) {
            (Ok(outcome), false) => call.reply.integer((*outcome == Outcome::Counted).into()),
            (Ok(outcome), true) => call.reply.bytes(name_of(*outcome).as_bytes()),
            (Err(refusal), false) => call.reply.error(refusal),
            (Err(refusal), true) => call.reply.bytes(refusal.to_string().as_bytes()),
        }
    }
    call.plain.respell(first_pair - 1, call.args[first_pair - 1], accepted as i64);
    Ok(())
}
