//! The way from a read's options to its reply, which every command that reads a list takes.

use std::ops::Range;

use super::call::Call;
use super::details::describe;
use super::list_options::{ListOptions, PageStart};
use super::reply::Reply;
use super::wait::WaitFor;
use crate::board::definition::WindowKind;
use crate::board::{List, Marks, Need, Query, Start, Watch};
use crate::refusal::{Refusable, invalid};

/// No item takes more bytes of a reply than these: with its score, and with all its details but `DATA` and tags.
pub const LARGEST_ENTRY: usize = 1 << 10;
const LARGEST_DETAILS: usize = 1 << 14;
/// JSON can make a text so many times as long.
pub const LONGEST_ESCAPE: usize = 6;

impl<'a> ListOptions<'a> {
    /// Hands `read` the list, or `None` for a missing key, unless the call must wait for it.
    #[inline(always)]
    pub fn read(
        &self,
        call: &mut Call<'_>,
        need: Need<'_>,
        read: impl FnOnce(&mut dyn Reply, Option<&List<'_>>) -> Refusable<()>,
    ) -> Refusable<()> {
        let Some(board) = call.slot.board(call.context)? else { return read(call.reply, None) };
        let window = board.definition().find_window(self.window)?;
        if let (Some(PageStart::At(Start::After { .. })), WindowKind::Decay { .. }) =
            (self.start, board.definition().windows[window].kind)
        {
            return Err(invalid!("AFTER can't be used in a decay window, whose scores keep moving; use OFFSET"));
        }
        let (extras, viewer) = (self.extras.as_deref(), self.viewer.as_ref().map(|(actor, _)| *actor));
        let query = Query {
            window,
            period: self.period,
            tags: &self.tags,
            extras,
            viewer,
            need,
            with_tiers: self.with_details,
        };
        let host = call.context.host;
        call.context.in_slices(board, call.effects, |board, slice| {
            board
                .read_list(&query, slice, || host.may_wait(WaitFor::Work), |list| read(call.reply, Some(list)))?
                .transpose()
        })
    }

    /// Replies what `describe` makes of the list, which is so many items.
    pub fn answer(
        &self,
        call: &mut Call<'_>,
        need: Need<'_>,
        items: usize,
        describe: impl Fn(&mut dyn Reply, Option<&List<'_>>),
    ) -> Refusable<()> {
        let context = call.context;
        self.read(call, need, |reply, list| {
            context.answer(reply, self.largest(items, list), self.as_json, |reply| describe(reply, list))
        })
    }

    /// In bytes of a reply.
    pub fn largest(&self, items: usize, list: Option<&List<'_>>) -> usize {
        let with_details = list.filter(|_| self.with_details);
        items * with_details.map_or(LARGEST_ENTRY, |list| LARGEST_DETAILS + LONGEST_ESCAPE * list.longest_description())
    }

    pub fn page_need(&self) -> Need<'a> {
        match self.start {
            Some(PageStart::Around(_)) => Need::WHOLE,
            Some(PageStart::At(start)) => Need::Page { start, count: self.count },
            None => Need::Page { start: Start::Offset(0), count: self.count },
        }
    }

    #[inline(always)]
    pub fn page(&self, list: &List<'_>) -> Range<usize> {
        let start = match self.start {
            Some(PageStart::Around(item)) => {
                let Some(position) = list.position(list.find(item)) else { return 0..0 };
                Start::Offset((position - 1).saturating_sub(self.count.saturating_sub(1) / 2))
            }
            Some(PageStart::At(start)) => start,
            None => Start::Offset(0),
        };
        list.page(start, self.count)
    }

    pub fn watch(&self, list: &List<'_>) -> Option<Watch> {
        list.watch(self.page(list), self.with_details, self.viewer.as_ref().map(|(_, key)| key))
    }

    #[inline(always)]
    pub fn describe_page(&self, reply: &mut dyn Reply, list: Option<&List<'_>>) {
        let Some(list) = list else { return reply.array(0) };
        if !self.with_scores && !self.with_details {
            return self.describe_names(reply, list);
        }
        let (page, marks) = (self.page(list), self.marks(list));
        reply.array(page.len() << usize::from(self.with_scores));
        list.for_each(page, |item| {
            if self.with_scores {
                reply.bytes(item.name);
                reply.double(list.score(item));
            } else {
                describe(reply, list, item, marks.as_deref(), 0);
            }
        });
    }

    pub fn describe_names(&self, reply: &mut dyn Reply, list: &List<'_>) {
        let page = self.page(list);
        reply.array(page.len());
        list.for_each(page, |item| reply.bytes(item.name));
    }

    /// The viewer's.
    pub fn marks<'b>(&self, list: &List<'b>) -> Option<Vec<Marks<'b>>> {
        self.viewer.as_ref().map(|(_, actor)| list.marks_of(actor))
    }

    pub fn describe_item(&self, reply: &mut dyn Reply, list: Option<&List<'_>>, name: &[u8]) {
        match list {
            Some(list) => describe(reply, list, list.find(name), self.marks(list).as_deref(), 0),
            None => reply.nil(),
        }
    }
}
