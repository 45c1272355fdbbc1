//! Waiting for a list to change.

use super::arguments::{Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{Access, Argument, Command, Risk};
use super::context::Role;
use super::list_options::{LIST, ListOptions, PAGE};
use super::reply::Etag;
use super::slot::Slot;
use super::wait::{Wait, WaitFor};
use crate::board::definition::LATEST_MS;
use crate::refusal::Refusable;

/// How often a waiter's list is looked at when only drift can have changed it.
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
    arguments: &[&[Argument::text("etag"), Argument::integer("timeout")], PAGE, LIST],
    run: top_if_changed,
};

fn top_if_changed(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, mut options, context) = (Arguments::new(call.args), ListOptions::default(), call.context);
    let (known, timeout_ms) = (args.next("etag")?, args.integer("timeout", 0..=LATEST_MS)?);
    options.parse_page(args.integer("count", 0..=MAX_ELEMENTS)? as usize, args)?;
    if known != b"0" && context.host.may_wait(WaitFor::Round) {
        call.effects.wait = Some(Wait { cause: WaitFor::Round, timeout_ms, ..Wait::default() });
        return Ok(());
    }
    let (mut watch, mut is_unchanged) = (None, false);
    options.read(call, options.page_need(), |reply, list| {
        if let Some(list) = list {
            watch = options.watch(list);
            let watches = context.host.waited().watch.zip(watch);
            is_unchanged = watches.is_some_and(|(then, now)| list.is_unchanged(options.page(list), &then, &now));
        }
        if is_unchanged {
            return Ok(());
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
        is_unchanged = etag.as_bytes() == known;
        if !is_unchanged {
            reply.array(2);
            reply.bytes(etag.as_bytes());
            reply.maybe_as_json(options.as_json, |reply| options.describe_page(reply, list));
        }
        Ok(())
    })?;
    if is_unchanged && context.host.may_wait(WaitFor::Change) {
        call.effects.wait = Some(Wait { watch, ..Wait::default() });
    } else if is_unchanged {
        call.reply.nil();
    }
    call.effects.wait.iter_mut().for_each(|wait| wait.timeout_ms = timeout_ms);
    Ok(())
}

/// While it stays equal, one board's lists are the same, so a waiter's command needn't be run again.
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
