//! The commands that read lists and items.

use smallvec::SmallVec;

use super::arguments::{self, Arguments, MOST_ELEMENTS, exclusive};
use super::call::{Call, with_list};
use super::details::describe;
use super::reply::Reply;
use super::spelling;
use super::table::{ACTOR, Access, Argument, COUNT, Command, DETAILS, ITEM, JSON, PERIOD, Shape, WINDOW};
use crate::board::definition::WindowKind;
use crate::board::{ActorKey, List, ListQuery, MOST_TAGS, PeriodChoice, Refusable, Start, invalid};
use crate::collections::Id;

const DEFAULT_SCAN_COUNT: i64 = 10;
/// No item takes more bytes of a reply than these: with its score, and with its details.
const LARGEST_ENTRY: usize = 1 << 10;
const LARGEST_DETAILS: usize = 1 << 19;

const FOR: Argument = ACTOR.after("FOR").optional();
const TAG: Argument = Argument::text("tag").after("TAG").optional().repeated();
const AFTER: Argument =
    Argument::new("after", Shape::Block(&[Argument::new("score", Shape::Double), ITEM])).after("AFTER");
const LIST: &[Argument] = &[WINDOW, PERIOD, TAG];
pub const TOP_ARGUMENTS: &[Argument] = &[
    Argument::integer("count"),
    Argument::new("start", Shape::OneOf(&[Argument::integer("n").after("OFFSET"), AFTER])).optional(),
    WINDOW,
    PERIOD,
    TAG,
    Argument::new("reply", Shape::OneOf(&[Argument::flag("withscores", "WITHSCORES"), DETAILS, JSON])).optional(),
    FOR,
];

const CARD_KEYWORDS: &[&str] = &["WINDOW", "AGO", "DATE", "TAG"];
const GET_KEYWORDS: &[&str] = &["WINDOW", "AGO", "DATE", "TAG", "JSON", "FOR"];
const TOP_KEYWORDS: &[&str] =
    &["WITHSCORES", "WINDOW", "AGO", "DATE", "TAG", "JSON", "FOR", "DETAILS", "OFFSET", "AFTER"];

pub const TOP: Command = Command {
    name: c"hot.top",
    summary: "Returns the highest-ranked items of a list.",
    complexity: "O(log N + count)",
    access: Access::Read,
    is_fast: false,
    arity: -3,
    arguments: &[TOP_ARGUMENTS],
    run: |call| {
        let mut query = Query::default();
        query.parse_top(Arguments::new(call.args))?;
        query.answer(call, query.largest_page(), |reply, list| query.describe_top(reply, list))
    },
};

pub const GET: Command = Command {
    name: c"hot.get",
    summary: "Returns an item's score, rank and other details.",
    complexity: "O(log N)",
    access: Access::Read,
    is_fast: true,
    arity: -3,
    arguments: &[&[ITEM], LIST, &[JSON.optional(), FOR]],
    run: |call| {
        let (mut args, mut query) = (Arguments::new(call.args), Query::default());
        let item = args.item()?;
        query.parse(args, GET_KEYWORDS)?;
        query.answer(call, LARGEST_DETAILS, |reply, list| query.describe_item(reply, list, item))
    },
};

pub const MGET: Command = Command {
    name: c"hot.mget",
    summary: "Returns the details of several items.",
    complexity: "O(M log N) for M items",
    access: Access::Read,
    is_fast: false,
    arity: -4,
    arguments: &[&[Argument::integer("numitems"), ITEM.repeated()], LIST, &[JSON.optional(), FOR]],
    run: |call| {
        let (mut args, mut query) = (Arguments::new(call.args), Query::default());
        let items = arguments::names(args.counted("numitems", 1..=MOST_ELEMENTS, 1)?, "item")?;
        query.parse(args, GET_KEYWORDS)?;
        query.answer(call, items.len() * LARGEST_DETAILS, |reply, list| {
            reply.array(items.len());
            items.iter().for_each(|item| query.describe_item(reply, list, item));
        })
    },
};

pub const CARD: Command = Command {
    name: c"hot.card",
    summary: "Returns the number of items on a list.",
    complexity: "O(1)",
    access: Access::Read,
    is_fast: true,
    arity: -2,
    arguments: &[LIST],
    run: |call| {
        let mut query = Query::default();
        query.parse(Arguments::new(call.args), CARD_KEYWORDS)?;
        query.answer(call, 0, |reply, list| reply.count(list.map_or(0, List::count)))
    },
};

pub const HISTORY: Command = Command {
    name: c"hot.history",
    summary: "Returns an item's score in each period or step of a window.",
    complexity: "O(P) for P periods or steps",
    access: Access::Read,
    is_fast: false,
    arity: -3,
    arguments: &[&[ITEM, WINDOW, JSON.optional()]],
    run: |call| {
        let (mut args, mut query) = (Arguments::new(call.args), Query::default());
        let item = args.item()?;
        query.parse(args, &["WINDOW", "JSON"])?;
        let board = call.slot.existing_board(call.key(), call.context)?;
        let points = board.history(arguments::window(board.definition(), query.window)?, item)?;
        call.context.answer(call.reply, points.len() * LARGEST_ENTRY, query.as_json, |reply| {
            reply.array(points.len());
            for &(start, score) in &points {
                reply.array(2);
                reply.integer(start);
                reply.double(score);
            }
        })
    },
};

pub const SCAN: Command = Command {
    name: c"hot.scan",
    summary: "Iterates over every item that a board holds.",
    complexity: "O(COUNT) a call",
    access: Access::Read,
    is_fast: false,
    arity: -3,
    arguments: &[&[Argument::integer("cursor"), COUNT]],
    run: |call| {
        let (mut args, mut count) = (Arguments::new(call.args), DEFAULT_SCAN_COUNT);
        let cursor = Id::try_from(args.integer("the cursor", 0..=i64::MAX)?).unwrap_or(Id::MAX);
        while let Some(option) = args.option(&["COUNT"])? {
            count = args.integer(option, 1..=MOST_ELEMENTS)?;
        }
        let (next, items) = call
            .slot
            .board(call.context)?
            .map(|board| &*board)
            .map(|board| board.scan(cursor, count as usize))
            .unwrap_or_default();
        call.context.answer(call.reply, items.len() * LARGEST_ENTRY, false, |reply| {
            reply.array(2);
            reply.bytes(next.to_string().as_bytes());
            reply.strings(&items);
        })
    },
};

/// The options of any read.
#[derive(Default)]
pub struct Query<'a> {
    window: Option<&'a [u8]>,
    period: Option<PeriodChoice>,
    tags: SmallVec<[&'a [u8]; 2]>,
    count: usize,
    start: Option<Start<'a>>,
    with_scores: bool,
    with_details: bool,
    pub as_json: bool,
    actor: Option<ActorKey>,
}

impl<'a> Query<'a> {
    #[inline(always)]
    pub fn parse_top(&mut self, mut args: Arguments<'a>) -> Refusable<()> {
        self.count = args.integer("count", 0..=MOST_ELEMENTS)? as usize;
        if args.rest().is_empty() { Ok(()) } else { self.parse(args, TOP_KEYWORDS) }
    }

    fn parse(&mut self, mut args: Arguments<'a>, keywords: &[&'static str]) -> Refusable<()> {
        let mut form = None;
        while let Some(option) = args.option(keywords)? {
            match option {
                "WITHSCORES" | "DETAILS" | "JSON" => {
                    form.replace(option).map_or(Ok(()), |other| Err(exclusive(other, option)))?
                }
                "WINDOW" => self.window = Some(args.next(option)?),
                "AGO" | "DATE" => args.period(option, &mut self.period)?,
                "TAG" if self.tags.len() == MOST_TAGS => {
                    return Err(invalid!("TAG may be given {MOST_TAGS} times at most"));
                }
                "TAG" => self.tags.push(arguments::name(args.next(option)?, "tag")?),
                "FOR" => self.actor = Some(ActorKey::new(arguments::id(args.next(option)?, "actor")?)),
                _ if self.start.is_some() => return Err(exclusive("OFFSET", "AFTER")),
                "OFFSET" => self.start = Some(Start::Offset(args.integer(option, 0..=i64::MAX)? as usize)),
                _ => {
                    self.start = Some(Start::After {
                        score: spelling::number(args.next(option)?, "AFTER's score")?,
                        item: args.item()?,
                    })
                }
            }
        }
        (self.with_scores, self.as_json) = (form == Some("WITHSCORES"), form == Some("JSON"));
        self.with_details = (form.is_some() && !self.with_scores) || self.actor.is_some();
        if self.with_scores && self.with_details { Err(exclusive("WITHSCORES", "FOR")) } else { Ok(()) }
    }

    /// Hands `read` the list, or `None` for a missing key, unless the call must wait for it.
    #[inline(always)]
    pub fn read(
        &self,
        call: &mut Call<'_>,
        read: impl FnOnce(&mut dyn Reply, Option<&List<'_>>) -> Refusable<()>,
    ) -> Refusable<()> {
        let Some(board) = call.slot.board(call.context)? else { return read(call.reply, None) };
        let window = arguments::window(board.definition(), self.window)?;
        if let (Some(Start::After { .. }), WindowKind::Decay { .. }) =
            (self.start, board.definition().windows[window].kind)
        {
            return Err(invalid!("AFTER can't be used in a decay window, whose scores keep moving; use OFFSET"));
        }
        let query = ListQuery { window, period: self.period, tags: &self.tags };
        call.effects.wait = with_list(board, query, call.context, |list| read(call.reply, Some(list)))?;
        Ok(())
    }

    /// Replies what `describe` makes of the list, which is at most `largest` bytes.
    #[inline(always)]
    fn answer(
        &self,
        call: &mut Call<'_>,
        largest: usize,
        describe: impl Fn(&mut dyn Reply, Option<&List<'_>>),
    ) -> Refusable<()> {
        let context = call.context;
        self.read(call, |reply, list| context.answer(reply, largest, self.as_json, |reply| describe(reply, list)))
    }

    pub fn largest_page(&self) -> usize {
        self.count * if self.with_details { LARGEST_DETAILS } else { LARGEST_ENTRY }
    }

    #[inline(always)]
    fn page(&self, list: &List<'_>) -> std::ops::Range<usize> {
        list.page(self.start.unwrap_or(Start::Offset(0)), self.count)
    }

    #[inline(always)]
    pub fn describe_top(&self, reply: &mut dyn Reply, list: Option<&List<'_>>) {
        let Some(list) = list else { return reply.array(0) };
        if !self.with_scores && !self.with_details {
            return self.describe_names(reply, list);
        }
        let page = self.page(list);
        reply.array(page.len() << usize::from(self.with_scores));
        list.visit(page, |details| {
            if self.with_scores {
                reply.bytes(details.item);
                reply.double(details.score());
            } else {
                describe(reply, &details, self.actor.as_ref(), None);
            }
        });
    }

    #[inline(always)]
    pub fn describe_names(&self, reply: &mut dyn Reply, list: &List<'_>) {
        let page = self.page(list);
        reply.array(page.len());
        list.visit(page, |details| reply.bytes(details.item));
    }

    fn describe_item(&self, reply: &mut dyn Reply, list: Option<&List<'_>>, item: &[u8]) {
        match list {
            Some(list) => describe(reply, &list.details(item), self.actor.as_ref(), None),
            None => reply.nil(),
        }
    }
}
