//! Every command that reads a list uses this file to get from its options to its reply.

use super::call::Call;
use super::details::describe;
use super::list_options::ListOptions;
use super::merging::Envelope;
use super::reply::Reply;
use super::wait::{Progress, WaitFor};
use crate::board::definition::WindowKind;
use crate::board::{List, Marks, Need, Pause, Query, Slice, Sliced};
use crate::expression::Params;
use crate::refusal::{Code, Refusable, invalid};

/// One item takes at most this many bytes of a reply: with its score, or with all details except `DATA`, tags
/// and histograms.
pub const LARGEST_ENTRY: usize = 1 << 10;
const LARGEST_DETAILS: usize = 1 << 14;
const LARGEST_HISTOGRAM: usize = 1 << 11;
/// JSON escapes can make a text this many times as long.
pub const LONGEST_ESCAPE: usize = 6;
const UNITS_PER_DETAILS: usize = 4;
const PARAM_BYTES_PER_UNIT: usize = 64;

impl ListOptions<'_> {
    /// Parses the parameters that earlier slices have not.
    fn parse_params(
        &self,
        params: &mut Params,
        slice: &mut Slice,
        may_wait: impl Fn() -> bool,
    ) -> Refusable<Sliced<()>> {
        for [name, json] in &self.params[params.count()..] {
            if slice.budget.left() == 0 && may_wait() {
                return Ok(Err(Pause::Work));
            }
            params.add(name, json).map_err(|problem| invalid!("{problem}"))?;
            slice.budget.spend(json.len() / PARAM_BYTES_PER_UNIT);
        }
        Ok(Ok(()))
    }

    /// Does one slice of the read. If that is enough, it hands `read` the list, or `None` for a missing key.
    #[inline(always)]
    pub fn read_slice(
        &self,
        call: &mut Call<'_>,
        need: Need<'_>,
        Progress { params, reader, .. }: &mut Progress,
        slice: &mut Slice,
        read: impl FnOnce(&mut dyn Reply, Option<&List<'_>>) -> Refusable<()>,
    ) -> Refusable<Sliced<()>> {
        let may_wait = || call.context.host.may_wait(WaitFor::WORK);
        if let Err(pause) = self.parse_params(params, slice, may_wait)? {
            return Ok(Err(pause));
        }
        let Some(board) = call.slot.board(call.context)? else { return read(call.reply, None).map(Ok) };
        let window = board.definition().find_window(self.window)?;
        if self.after.is_some() && matches!(board.definition().windows[window].kind, WindowKind::Decay { .. }) {
            return Err(invalid!("AFTER can't be used in a decay window, whose scores keep moving; use OFFSET"));
        }
        let (extras, viewer) = (self.extras.as_deref(), self.viewer.as_ref().map(|(actor, _)| *actor));
        let Self { period, segment, with_details, .. } = *self;
        let needs_histograms = with_details;
        let query = Query {
            window,
            period,
            tags: &self.tags,
            segment,
            extras,
            viewer,
            need,
            params,
            with_details,
            needs_histograms,
        };
        let read = |list: &List<'_>, plan| {
            call.effects.plan = Some(plan);
            read(call.reply, Some(list))
        };
        let result = board.read_list(&query, reader, slice, may_wait, read)?;
        call.effects.units_of_reply =
            reader.units_of_counting + need.rows() * if with_details { UNITS_PER_DETAILS } else { 1 };
        match result {
            Ok(replied) => replied.map(Ok),
            Err(pause) => Ok(Err(pause)),
        }
    }

    /// Replies with what `describe` writes about the list. The reply has at most `items` items.
    #[inline(always)]
    pub fn answer(
        &self,
        call: &mut Call<'_>,
        need: Need<'_>,
        items: usize,
        describe: impl Fn(&mut dyn Reply, Option<&List<'_>>),
    ) -> Refusable<()> {
        if let Some(time) = self.mergeable_at() {
            return self.answer_as_shard(call, time, need, items, &describe);
        }
        let context = call.context;
        call.in_slices(|call, progress, slice| {
            self.read_slice(call, need, progress, slice, |reply, list| {
                context.answer(reply, self.largest(items, list), self.as_json, |reply| describe(reply, list))
            })
        })
    }

    /// Gives the reply of `answer` inside an `Envelope`.
    #[inline(never)]
    fn answer_as_shard(
        &self,
        call: &mut Call<'_>,
        time: i64,
        need: Need<'_>,
        items: usize,
        describe: &dyn Fn(&mut dyn Reply, Option<&List<'_>>),
    ) -> Refusable<()> {
        if self.needs_defined_board {
            call.require_defined_board()?;
        }
        let (context, board) = (call.context, call.slot.existing_board(call.args[1], call.context)?);
        let envelope = Envelope::new(self, board, time)?;
        let result = call.in_slices(|call, progress, slice| {
            self.read_slice(call, need, progress, slice, |reply, list| {
                let largest = self.largest(items, list).saturating_add(envelope.largest(items));
                context.answer(reply, largest, false, |reply| {
                    envelope.open(reply, list.expect("the board exists"), need);
                    reply.maybe_as_json(self.as_json, |reply| describe(reply, list));
                })
            })
        });
        match result {
            Err(refusal) if refusal.code() == Code::Err => envelope.refuse(call.reply, &refusal),
            other => return other,
        }
        Ok(())
    }

    /// Returns the most bytes that this many items can take in a reply.
    pub fn largest(&self, items: usize, list: Option<&List<'_>>) -> usize {
        match list {
            Some(list) if self.with_details => {
                let histograms = list.definition().signals.iter().filter(|signal| signal.histogram.is_some()).count();
                items * (LARGEST_DETAILS + histograms * LARGEST_HISTOGRAM + LONGEST_ESCAPE * list.longest_description())
            }
            _ => items * LARGEST_ENTRY,
        }
    }

    #[inline(always)]
    pub fn describe_page(&self, reply: &mut dyn Reply, list: Option<&List<'_>>) {
        let Some(list) = list else { return reply.array(0) };
        if !self.with_scores && !self.with_details {
            return self.describe_names(reply, list);
        }
        let (page, marks) = (list.page(self.page_need()), self.marks(list));
        reply.array(page.len() << usize::from(self.with_scores));
        list.for_each(page, |item| {
            if self.with_scores {
                reply.bytes(item.name);
                reply.double(list.score(item));
            } else {
                describe(reply, list.source_of(item), item, marks.as_deref(), 0);
            }
        });
    }

    pub fn describe_names(&self, reply: &mut dyn Reply, list: &List<'_>) {
        let page = list.page(self.page_need());
        reply.array(page.len());
        list.for_each(page, |item| reply.bytes(item.name));
    }

    /// Returns the viewer's marks for each signal.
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
