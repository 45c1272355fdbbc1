//! The options of any read: which list, how much of it, and in what form.

use std::ops::Range;

use smallvec::SmallVec;

use super::arguments::{self, Arguments, MAX_ELEMENTS, exclusive};
use super::call::Call;
use super::command::{ACTOR, Argument, DETAILS, ITEM, JSON, PERIOD, Shape, WINDOW};
use super::details::describe;
use super::reply::Reply;
use super::spelling;
use super::wait::{Wait, WaitFor};
use crate::board::definition::WindowKind;
use crate::board::{ActorKey, List, MAX_TAGS, Need, PeriodChoice, Query, Slice, Start, Watch};
use crate::refusal::{Refusable, invalid};

/// No item takes more bytes of a reply than these: with its score, and with its details.
pub const LARGEST_ENTRY: usize = 1 << 10;
pub const LARGEST_DETAILS: usize = 1 << 19;

pub const FOR: Argument = ACTOR.after("FOR").optional();
const TAG: Argument = Argument::text("tag").after("TAG").optional().repeated();
const AFTER: Argument =
    Argument::new("after", Shape::Block(&[Argument::new("score", Shape::Double), ITEM])).after("AFTER");
pub const LIST: &[Argument] = &[WINDOW, PERIOD, TAG];
pub const TOP_ARGUMENTS: &[Argument] = &[
    Argument::integer("count"),
    Argument::new("start", Shape::OneOf(&[Argument::integer("n").after("OFFSET"), AFTER])).optional(),
    WINDOW,
    PERIOD,
    TAG,
    Argument::new("reply", Shape::OneOf(&[Argument::flag("withscores", "WITHSCORES"), DETAILS, JSON])).optional(),
    FOR,
];

const TOP_KEYWORDS: &[&str] =
    &["WITHSCORES", "WINDOW", "AGO", "DATE", "TAG", "JSON", "FOR", "DETAILS", "OFFSET", "AFTER"];

#[derive(Default)]
pub struct ListOptions<'a> {
    pub window: Option<&'a [u8]>,
    period: Option<PeriodChoice>,
    tags: SmallVec<[&'a [u8]; 2]>,
    count: usize,
    start: Option<Start<'a>>,
    with_scores: bool,
    pub with_details: bool,
    pub as_json: bool,
    actor: Option<ActorKey>,
}

impl<'a> ListOptions<'a> {
    pub fn parse_top(&mut self, mut args: Arguments<'a>) -> Refusable<()> {
        self.count = args.integer("count", 0..=MAX_ELEMENTS)? as usize;
        if args.rest().is_empty() { Ok(()) } else { self.parse(args, TOP_KEYWORDS) }
    }

    pub fn parse(&mut self, mut args: Arguments<'a>, keywords: &[&'static str]) -> Refusable<()> {
        let mut form = None;
        while let Some(option) = args.option(keywords)? {
            match option {
                "WITHSCORES" | "DETAILS" | "JSON" => {
                    form.replace(option).map_or(Ok(()), |other| Err(exclusive(other, option)))?
                }
                "WINDOW" => self.window = Some(args.next(option)?),
                "AGO" | "DATE" => args.period(option, &mut self.period)?,
                "TAG" if self.tags.len() == MAX_TAGS => {
                    return Err(invalid!("TAG may be given {MAX_TAGS} times at most"));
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
        self.with_details |= (form.is_some() && !self.with_scores) || self.actor.is_some();
        if self.with_scores && self.with_details { Err(exclusive("WITHSCORES", "FOR")) } else { Ok(()) }
    }

    /// Hands `read` the list, or `None` for a missing key, unless the call must wait for it.
    #[inline(always)]
    pub fn read(
        &self,
        call: &mut Call<'_>,
        need: Need<'_>,
        read: impl FnOnce(&mut dyn Reply, Option<&List<'_>>) -> Refusable<()>,
    ) -> Refusable<()> {
        let (context, host) = (call.context, call.context.host);
        let Some(board) = call.slot.board(context)? else { return read(call.reply, None) };
        let window = arguments::window(board.definition(), self.window)?;
        if let (Some(Start::After { .. }), WindowKind::Decay { .. }) =
            (self.start, board.definition().windows[window].kind)
        {
            return Err(invalid!("AFTER can't be used in a decay window, whose scores keep moving; use OFFSET"));
        }
        let query = Query { window, period: self.period, tags: &self.tags, need, with_tiers: self.with_details };
        let (waited, revision) = (host.waited(), board.revision());
        let mut slice = Slice::new(waited.budget(host.slice(), revision), context.clock_ms);
        let units = slice.budget.left();
        let list = board.list(&query, &mut slice, || host.may_wait(WaitFor::Work))?;
        if slice.budget.left() != units {
            host.note_work(units.saturating_sub(slice.budget.left()));
        }
        match list {
            Some(list) => return read(call.reply, Some(&list)),
            None => {
                call.effects.wait =
                    Some(Wait { cause: WaitFor::Work, revision, scans: waited.scans + slice.scans, ..waited })
            }
        }
        Ok(())
    }

    /// Replies what `describe` makes of the list, which is at most `largest` bytes.
    pub fn answer(
        &self,
        call: &mut Call<'_>,
        need: Need<'_>,
        largest: usize,
        describe: impl Fn(&mut dyn Reply, Option<&List<'_>>),
    ) -> Refusable<()> {
        let context = call.context;
        self.read(call, need, |reply, list| context.answer(reply, largest, self.as_json, |reply| describe(reply, list)))
    }

    pub fn largest_page(&self) -> usize {
        self.count * if self.with_details { LARGEST_DETAILS } else { LARGEST_ENTRY }
    }

    fn start(&self) -> Start<'a> {
        self.start.unwrap_or(Start::Offset(0))
    }

    pub fn page_need(&self) -> Need<'a> {
        Need::Page { start: self.start(), count: self.count }
    }

    pub fn page(&self, list: &List<'_>) -> Range<usize> {
        list.page(self.start(), self.count)
    }

    pub fn watch(&self, list: &List<'_>) -> Option<Watch> {
        list.watch(self.page(list), self.with_details, self.actor.is_some())
    }

    #[inline(always)]
    pub fn describe_page(&self, reply: &mut dyn Reply, list: Option<&List<'_>>) {
        let Some(list) = list else { return reply.array(0) };
        if !self.with_scores && !self.with_details {
            return self.describe_names(reply, list);
        }
        let page = self.page(list);
        reply.array(page.len() << usize::from(self.with_scores));
        list.for_each(page, |item| {
            if self.with_scores {
                reply.bytes(item.name);
                reply.double(list.score(item));
            } else {
                describe(reply, list, item, self.actor.as_ref(), None);
            }
        });
    }

    pub fn describe_names(&self, reply: &mut dyn Reply, list: &List<'_>) {
        let page = self.page(list);
        reply.array(page.len());
        list.for_each(page, |item| reply.bytes(item.name));
    }

    pub fn describe_item(&self, reply: &mut dyn Reply, list: Option<&List<'_>>, name: &[u8]) {
        match list {
            Some(list) => describe(reply, list, list.find(name), self.actor.as_ref(), None),
            None => reply.nil(),
        }
    }
}
