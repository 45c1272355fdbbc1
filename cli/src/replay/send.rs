//! Turns a log's events into commands that are safe to send again.

use anyhow::Result;
use redis::{Cmd, Value};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::log::Log;
use crate::board::{Key, Kind, Signal};
use crate::input::rows::Line;
use crate::server::{Server, refusal};
use crate::text;

const EVENTS_PER_REDRAW: u64 = 4_096;

#[derive(Clone, Copy)]
pub enum Mode {
    Replay { earliest: i64 },
    Backfill { seed: u64 },
}

#[derive(Default)]
pub struct Outcomes {
    pub counted: u64,
    /// Duplicate, limited or blocked.
    pub uncounted: u64,
    pub late: u64,
    pub zeros: u64,
}

pub fn send(server: &mut Server, key: &Key, log: Log, signals: &[(&str, &Signal)], mode: Mode) -> Result<Outcomes> {
    let (mut outcomes, mut late, mut zeros) = (Outcomes::default(), 0, 0);
    let mut pipeline = server.pipeline(|line: u64, reply| {
        *match reply {
            Ok(Value::Int(1)) => &mut outcomes.counted,
            Ok(_) => &mut outcomes.uncounted,
            Err(error) if error.code() == Some("LIMITED") => &mut outcomes.uncounted,
            Err(error) if error.code() == Some("LATE") => &mut outcomes.late,
            Err(error) => return Err(refusal(error).context(Line(line))),
        } += 1;
        Ok(())
    });
    // A token stands for an event and all of its signal before it: the same in a log that has since grown, and in no other.
    let (seed, earliest, is_backfill) = match mode {
        Mode::Replay { earliest } => (0, earliest, false),
        Mode::Backfill { seed } => (seed, 0, true),
    };
    let mut tokens = vec![seed; signals.len()];
    let (progress, mut done, mut command) = (text::progress("Sending", Some(log.events)), 0, Cmd::new());
    log.for_each(&Vec::from_iter(signals.iter().map(|(name, _)| *name)), |event| {
        let token = xxh3_64_with_seed(&event.hash.to_le_bytes(), tokens[event.signal]);
        (tokens[event.signal], done) = (token, done + 1);
        if done % EVENTS_PER_REDRAW == 0 {
            progress.set_position(done);
        }
        let (name, Signal { kind, limit }) = signals[event.signal];
        let (is_zero, is_toggle) = (event.value == b"0", matches!(kind, Kind::Toggle));
        let is_count = matches!(kind, Kind::Count { .. });
        if event.time < earliest || (is_count && is_zero) {
            *(if event.time < earliest { &mut late } else { &mut zeros }) += 1;
            return Ok(());
        }
        let is_undo = event.is_undo || (is_toggle && is_zero);
        command.clear();
        command.arg(if is_undo { "HOT.UNDO" } else { "HOT.ADD" });
        command.arg(key.bytes()).arg(name).arg(event.item).arg(event.actor).arg("AT").arg(event.time);
        if !(is_undo || is_toggle || event.value.is_empty()) {
            command.arg("VALUE").arg(event.value);
        }
        match kind {
            Kind::Count { .. } if is_backfill => command.arg("BACKFILL").arg("ID").arg(token),
            _ if is_backfill => command.arg("IMPORT"),
            // Its mark does the work of a token.
            Kind::Count { dedup, .. } if dedup != "none" && limit.is_none() => &mut command,
            _ => command.arg("ID").arg(token),
        };
        pipeline.push(event.line, &command)
    })?;
    pipeline.finish()?;
    Ok(Outcomes { late: outcomes.late + late, zeros, ..outcomes })
}
