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
use crate::board::{List, Pause, Reader, Watch};
use crate::refusal::Refusable;

/// A waiter's list is checked at this interval when only drift can have changed it.
const DRIFT_MS: i64 = 250;
/// The etag of a longer page takes milliseconds, so the page itself is written in a later turn of the server.
const LONG_PAGE: usize = 2_000;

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
        let (mut last_page, has_yielded, mut waits_for) = (progress.last_page.take(), progress.has_yielded, None);
        let sliced = options.read_slice(call, options.page_need(), progress, slice, |reply, list| {
            let (etag, is_new) = etag_of(&options, list, &mut last_page, context)?;
            if etag.as_bytes() == known {
                waits_for = context.host.may_wait(WaitFor::Change).then_some(WaitFor::Change);
                if waits_for.is_none() {
                    reply.nil();
                }
            } else if is_new && options.count > LONG_PAGE && !has_yielded && context.host.may_wait(WaitFor::WORK) {
                waits_for = Some(WaitFor::WORK);
            } else if !context.host.is_rehearsal() {
                let describe = |reply: &mut dyn Reply| options.describe_page(reply, list);
                context.check_size(options.largest(options.count, list), options.as_json, describe)?;
                reply.array(2);
                reply.bytes(etag.as_bytes());
                reply.maybe_as_json(options.as_json, describe);
            }
            Ok(())
        })?;
        progress.last_page = last_page;
        match waits_for {
            Some(WaitFor::Change) => {
                // A client that waits for a change pins nothing, since it may wait for ever.
                (progress.reader, progress.has_yielded) = (Reader::default(), false);
                call.effects.wait = Some(Wait { cause: WaitFor::Change, timeout_ms });
            }
            Some(_) => {
                progress.has_yielded = true;
                return Ok(Err(Pause::Work));
            }
            None => {}
        }
        Ok(sliced)
    })?;
    call.effects.wait.iter_mut().for_each(|wait| wait.timeout_ms = timeout_ms);
    Ok(())
}

/// Returns the page's etag, and true if the page had to be described for that because it may differ from `last_page`.
fn etag_of(
    options: &ListOptions<'_>,
    list: Option<&List<'_>>,
    last_page: &mut Option<(Watch, String)>,
    context: &Context<'_>,
) -> Refusable<(String, bool)> {
    let (need, viewer) = (options.page_need(), options.viewer.as_ref().map(|(_, key)| key));
    let watch = list.and_then(|list| list.watch(list.page(need), options.with_details, viewer));
    let (etag, is_new) = match (list, last_page.take(), watch) {
        (Some(list), Some((then, etag)), Some(now)) if list.is_unchanged(list.page(need), &then, &now) => (etag, false),
        _ => {
            let mut etag = Etag::new(context.host.max_reply());
            match list {
                Some(list) if list.has_fading_rows() => options.describe_names(&mut etag, list),
                _ => options.describe_page(&mut etag, list),
            }
            (etag.finish().ok_or_else(|| context.too_large())?, true)
        }
    };
    *last_page = watch.map(|watch| (watch, etag.clone()));
    Ok((etag, is_new))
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
