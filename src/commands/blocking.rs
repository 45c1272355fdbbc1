//! Waiting for a list to change.

use super::arguments::Arguments;
use super::call::{Call, Wait, WaitFor};
use super::reading::{Query, TOP_ARGUMENTS};
use super::reply::Etag;
use super::table::{Access, Argument, Command};
use crate::board::Refusable;
use crate::board::calendar::LATEST_MS;

pub const BTOP: Command = Command {
    name: c"hot.btop",
    summary: "Returns the top of a list as soon as it differs from the one that the client has.",
    complexity: "O(log N + count)",
    access: Access::Wait,
    is_fast: false,
    arity: -5,
    arguments: &[&[Argument::text("etag"), Argument::integer("timeout")], TOP_ARGUMENTS],
    run: top_if_changed,
};

fn top_if_changed(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, mut query, mut is_unchanged) = (Arguments::new(call.args), Query::default(), false);
    let (known, timeout_ms) = (args.next("etag")?, args.integer("timeout", 0..=LATEST_MS)?);
    query.parse_top(args)?;
    if call.context.is_crowded && known != b"0" && (call.context.may_wait)(WaitFor::Turn) {
        call.effects.wait = Some(Wait { timeout_ms, ..Wait::default() });
        return Ok(());
    }
    let context = call.context;
    query.read(call, |reply, list| {
        context.check_size(query.largest_page(), query.as_json, |reply| query.describe_top(reply, list))?;
        let mut etag = Etag::default();
        match list {
            Some(list) if list.is_fading() => query.describe_names(&mut etag, list),
            _ => query.describe_top(&mut etag, list),
        }
        let etag = etag.finish();
        is_unchanged = etag.as_bytes() == known;
        if !is_unchanged {
            reply.array(2);
            reply.bytes(etag.as_bytes());
            reply.maybe_as_json(query.as_json, |reply| query.describe_top(reply, list));
        }
        Ok(())
    })?;
    if is_unchanged && (call.context.may_wait)(WaitFor::Change) {
        call.effects.wait = Some(Wait::default());
    } else if is_unchanged {
        call.reply.nil();
    }
    call.effects.wait.iter_mut().for_each(|wait| wait.timeout_ms = timeout_ms);
    Ok(())
}
