//! This file has the commands that carry a board to replicas, the AOF and backups.
//! Their arguments are part of the stored format.

use super::arguments::{Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{Access, Argument, Command, Replicated, Risk};
use super::slot::Slot;
use super::{draining, people, setup, timed_event};
use crate::board::Board;
use crate::board::clock::Zone;
use crate::board::definition::{Definition, LATEST_MS};
use crate::board::drain::{Audience, EpochId, LARGEST_NUMBER};
use crate::board::snapshot::{self, check_version};
use crate::refusal::{Refusable, invalid, quoted};

pub const SYNC: Command = Command {
    name: c"hot.sync",
    since: "1.0.0",
    summary: "Internal: carries a primary's decisions to its replicas and its AOF.",
    complexity: "O(1)",
    access: Access::Write,
    risk: Risk::Internal,
    is_fast: true,
    arity: -3,
    arguments: &[Argument::text("subject"), Argument::text("value").optional().repeated()],
    options: Vec::new,
    replicated: Replicated::AsSent,
    run: obey,
};

pub const DUMP: Command = Command {
    name: c"hot.dump",
    since: "3.0.0",
    summary: "Internal: returns a board's snapshot, as the chunks that HOT.LOAD takes.",
    complexity: "O(N)",
    access: Access::Read,
    risk: Risk::Personal,
    is_fast: false,
    arity: 2,
    arguments: &[],
    options: Vec::new,
    replicated: Replicated::AsSent,
    run: |call| {
        let mut chunks = Vec::new();
        snapshot::save(call.slot.existing_board(call.key(), call.context)?, &mut |chunk| chunks.push(chunk.to_vec()));
        call.reply.array(chunks.len());
        chunks.into_iter().for_each(|chunk| call.reply.bytes(&chunk));
        Ok(())
    },
};

pub const LOAD: Command = Command {
    name: c"hot.load",
    since: "1.0.0",
    summary: "Internal: takes the next chunk of a board's snapshot.",
    complexity: "O(1), and for the last chunk O(N log N)",
    access: Access::Grow,
    risk: Risk::Internal,
    is_fast: false,
    arity: 3,
    arguments: &[Argument::text("chunk")],
    options: Vec::new,
    replicated: Replicated::AsSent,
    run: |call| {
        let chunk = Arguments::new(call.args).next("chunk")?;
        if matches!(call.slot, Slot::Board(_)) {
            return Err(invalid!("that key holds a board already"));
        }
        call.slot.take_chunk(chunk).map_err(|error| invalid!("{error}"))?;
        (call.effects.changed, call.has_written) = (true, true);
        call.reply.ok();
        Ok(())
    },
};

fn obey(call: &mut Call<'_>) -> Refusable<()> {
    if !call.is_replay() {
        return Err(invalid!("HOT.SYNC is internal: only a primary or an AOF may send it"));
    }
    if let Some((event, packed)) = timed_event::find(call.args[2]).zip(call.args.get(3)) {
        return timed_event::obey(call, event, packed);
    }
    let (key, context, mut args) = (call.key(), call.context, Arguments::new(call.args));
    let zone = |text| Zone::from_json(text).ok_or_else(|| invalid!("the zone is not valid"));
    match &*String::from_utf8_lossy(args.next("subject")?).to_ascii_uppercase() {
        subject @ ("NOW" | "TICK") => {
            call.slot.existing_board(key, context)?.commit_at(args.integer(subject, 0..=LATEST_MS)?);
            (call.effects.changed, call.effects.event) = (subject == "TICK", Some(setup::TICK.name));
        }
        "ZONE" => call.slot.existing_board(key, context)?.set_zone(zone(args.next("ZONE")?)?),
        "FORMAT" => {
            check_version(args.integer("FORMAT", 0..=i64::MAX)? as u64).map_err(|error| invalid!("{error}"))?;
            call.slot.existing_board(key, context)?.adopt_current_rules();
        }
        "REPLACE" => {
            *call.slot = Slot::Loading(Box::default());
            (call.effects.changed, call.effects.is_replaced, call.effects.event) = (true, true, Some(LOAD.name));
        }
        "DEFINE" => {
            let definition = Definition::parse_resolved(args.next("DEFINE")?)
                .map_err(|error| invalid!("invalid definition: {error}"))?;
            let (zone, now) = (zone(args.next("DEFINE")?)?, args.integer("DEFINE", 0..=LATEST_MS)?);
            // Formats 1 and 2 do not say whether the board was defined.
            let is_defined = (!args.rest().is_empty()).then(|| args.integer("DEFINE", 0..=1)).transpose()?;
            if let Some(board) = call.slot.board(context)? {
                board.redefine(definition, zone, now);
            } else {
                let mut board = Board::new(definition, zone, now);
                match is_defined {
                    None => board.mark_as_from_former_release(),
                    Some(0) => board.mark_as_undefined(),
                    Some(_) => {}
                }
                *call.slot = Slot::Board(Box::new(board));
            }
            (call.effects.changed, call.effects.event) = (true, Some(setup::DEFINE.name));
        }
        "RETRACT" => {
            let (actor, signal) = (args.next("RETRACT")?, Some(args.next("RETRACT")?).filter(|name| !name.is_empty()));
            call.write(|board| Ok(board.retract(actor, people::find_signal(board, signal)?, args.rest())))?;
            call.effects.event = Some(people::RETRACT.name);
        }
        "EPOCH" => {
            let (began, random) =
                (args.integer("EPOCH", 1..=LARGEST_NUMBER - 1)?, args.integer("EPOCH", 0..=LARGEST_NUMBER)?);
            call.slot.existing_board(key, context)?.drain_mut()?.begin_epoch(EpochId { began, random });
        }
        "APPLIED" => {
            let position = args.integer("APPLIED", 1..=LARGEST_NUMBER)?;
            call.write(|board| board.acknowledge(position))?;
            call.effects.event = Some(draining::DRAIN.name);
        }
        "BATCH" => {
            let (id, rows) = (args.integer("BATCH", 0..=LATEST_MS)?, args.integer("BATCH", 1..=MAX_ELEMENTS)?);
            let audience = if args.rest().is_empty() { Audience::Events } else { Audience::Tables };
            call.write(|board| board.open_batch(id, rows as usize, audience))?;
            call.effects.event = Some(draining::DRAIN.name);
        }
        other => return Err(invalid!("unknown subject {}", quoted(other.as_bytes()))),
    }
    // The command must reach this server's own AOF too.
    call.has_written = true;
    Ok(())
}
