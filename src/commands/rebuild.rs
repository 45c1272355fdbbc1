//! This file has the command with which `redis-hot rebuild` gives a board the contents of its database tables.

use super::arguments::{self, Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{Access, Argument, Command, ITEM, Replicated, Risk, SIGNAL, Shape};
use super::event_options::rating;
use super::spelling;
use crate::board::definition::{SignalKind, SignalRules};
use crate::board::drain::Cursor;
use crate::board::{StoredCount, StoredState};
use crate::refusal::{Refusable, invalid, quoted};

pub const REBUILD: Command = Command {
    name: c"hot.rebuild",
    since: "3.0.0",
    summary: "Internal: sets totals or states to what a database holds, and queues nothing.",
    complexity: "O(1) for each row",
    access: Access::Grow,
    risk: Risk::Internal,
    is_fast: false,
    arity: -7,
    arguments: &[
        Argument::text("cursor"),
        SIGNAL,
        Argument::new("row", Shape::Block(&[ITEM, Argument::text("first"), Argument::text("second")])).repeated(),
    ],
    options: Vec::new,
    replicated: Replicated::AsSent,
    run: rebuild,
};

fn rebuild(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, is_replay) = (Arguments::new(call.args), call.is_replay());
    let (cursor, signal) = (Cursor::parse(args.next("cursor")?)?, args.next("signal")?);
    let (rows, []) = args.rest().as_chunks::<3>() else {
        return Err(invalid!("each row needs an item and two values"));
    };
    if rows.len() > MAX_ELEMENTS as usize {
        return Err(invalid!("{} rows are given; the limit is {MAX_ELEMENTS}", rows.len()));
    }
    let changed = call.write(|board| {
        let (signal, drain) = (board.definition().find_signal(signal)?, board.drain()?);
        if drain.has_unnamed_rows() {
            return Err(invalid!("this board has rows of an earlier release; send HOT.DRAIN with AFTER first"));
        } else if !is_replay {
            drain.check_cursor(&cursor)?;
        }
        rows.iter().try_for_each(|[item, ..]| board.check_shard(arguments::name(item, "item")?))?;
        let (rules, covered) = (&board.definition().signals[signal], drain.covered_by(&cursor));
        if matches!(rules.kind, SignalKind::Count(_)) {
            let counts: Vec<_> = rows.iter().map(|row| count(*row, rules)).collect::<Refusable<_>>()?;
            board.rebuild_counts(signal, &counts, covered)
        } else {
            let states: Vec<_> = rows.iter().map(|row| state(*row, rules)).collect::<Refusable<_>>()?;
            board.rebuild_states(signal, &states, covered)
        }
    })?;
    call.reply.integer(changed as i64);
    Ok(())
}

fn count<'a>([item, total, imported]: [&'a [u8]; 3], rules: &SignalRules) -> Refusable<StoredCount<'a>> {
    let units = |text| spelling::sum(text, rules.decimals);
    Ok(StoredCount { item, total: units(total)?, imported: units(imported)? })
}

fn state<'a>([item, actor, value]: [&'a [u8]; 3], rules: &SignalRules) -> Refusable<StoredState<'a>> {
    let value = match rules.kind {
        SignalKind::Rating { min, max, .. } => rating(value, &rules.name, min.0..=max.0)?,
        _ if value == b"on" => 0,
        _ => return Err(invalid!("'{}' is a toggle, whose state must be 'on', not {}", rules.name, quoted(value))),
    };
    Ok(StoredState { item, actor: arguments::name(actor, "actor")?, value })
}
