//! This file implements `HOT.BTOP`, which waits for a list to change.

use super::arguments::{Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{Access, Argument, Command, Replicated, Risk};
use super::context::{Context, Role};
use super::list_options::ListOptions;
use super::options::{OptionTable, help};
use super::reply::{Etag, Reply};
use super::slot::Slot;
use super::wait::{Wait, WaitFor};
use crate::board::definition::LATEST_MS;
use crate::board::{List, Reader};
use crate::refusal::Refusable;

/// A waiter's list is checked at this interval when only drift can have changed it.
const DRIFT_MS: i64 = 250;

pub const BTOP: Command = Command {
    name: c"hot.btop",
    since: "1.0.0",
    summary: "Returns the top of a list as soon as it differs from the one that the client has.",
    complexity: "O(log N + count)",
    access: Access::Wait,
    risk: Risk::None,
    is_fast: false,
    arity: -5,
    arguments: &[Argument::text("etag"), Argument::integer("timeout"), Argument::integer("count")],
    options: || help(ListOptions::OF_BTOP),
    replicated: Replicated::AsSent,
    run: top_if_changed,
};

impl<'a> ListOptions<'a> {
    const OF_BTOP: OptionTable<'a, Self> = &[Self::PAGE, Self::LIST];
}

fn top_if_changed(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, mut options, context) = (Arguments::new(call.args), ListOptions::default(), call.context);
    let (known, timeout_ms) = (args.next("etag")?, args.integer("timeout", 0..=LATEST_MS)?);
    options.parse_page(args.integer("count", 0..=MAX_ELEMENTS)? as usize, ListOptions::OF_BTOP, args, call)?;
    if known != b"0" && context.host.may_wait(WaitFor::Round) {
        call.effects.wait = Some(Wait { cause: WaitFor::Round, timeout_ms });
        return Ok(());
    }
    call.in_slices(|call, progress, slice| {
        let (need, last_watch, mut watch, mut is_unchanged) = (options.page_need(), progress.watch, None, false);
        let sliced = options.read_slice(call, need, progress, slice, |reply, list| {
            if let Some(list) = list {
                let viewer = options.viewer.as_ref().map(|(_, key)| key);
                watch = list.watch(list.page(need), options.with_details, viewer);
                is_unchanged =
                    last_watch.zip(watch).is_some_and(|(then, now)| list.is_unchanged(list.page(need), &then, &now));
            }
            is_unchanged = is_unchanged || !reply_if_changed(&options, known, context, reply, list)?;
            Ok(())
        })?;
        if is_unchanged && context.host.may_wait(WaitFor::Change) {
            // A client that waits for a change pins nothing, since it may wait for ever.
            (progress.reader, progress.watch) = (Reader::default(), watch);
            call.effects.wait = Some(Wait { cause: WaitFor::Change, timeout_ms });
        } else if is_unchanged {
            call.reply.nil();
        }
        Ok(sliced)
    })?;
    call.effects.wait.iter_mut().for_each(|wait| wait.timeout_ms = timeout_ms);
    Ok(())
}

/// Returns false, with no reply, if the page has the etag that the client knows.
fn reply_if_changed(
    options: &ListOptions<'_>,
    known: &[u8],
    context: &Context<'_>,
    reply: &mut dyn Reply,
    list: Option<&List<'_>>,
) -> Refusable<bool> {
    // No page has the etag 0.
    if known == b"0" && context.host.is_rehearsal() {
        return Ok(true);
    }
    context.check_size(options.largest(options.count, list), options.as_json, |reply| {
        options.describe_page(reply, list)
    })?;
    let mut etag = Etag::default();
    match list {
        Some(list) if list.is_fading() => options.describe_names(&mut etag, list),
        _ => options.describe_page(&mut etag, list),
    }
    let etag = etag.finish();
    if etag.as_bytes() != known && !context.host.is_rehearsal() {
        reply.array(2);
        reply.bytes(etag.as_bytes());
        reply.maybe_as_json(options.as_json, |reply| options.describe_page(reply, list));
    }
    Ok(etag.as_bytes() != known)
}

/// While a board's stamp stays equal, its lists are unchanged, so a waiter's command need not run again.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp(Option<(u64, i64)>);

impl Stamp {
    pub fn of(slot: &Slot, role: Role, clock_ms: i64) -> Self {
        let Slot::Board(board) = slot else { return Self(None) };
        let moment = match role.read_time(board, clock_ms) {
            time if time >= board.next_change() => time,
            time if board.is_drifting() => time / DRIFT_MS,
            _ => 0,
        };
        Self(Some((board.revision(), moment)))
    }
}
