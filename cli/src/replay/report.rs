//! What became of each row, and what the board now takes.

use std::cmp::Reverse;
use std::io::Write;

use anyhow::Result;
use indicatif::{DecimalBytes, HumanCount};

use super::log::Log;
use super::overlap::Plan;
use super::send::Outcomes;
use crate::board::{Board, Rules};
use crate::text::{self, counted};

pub fn write(log: &Log, plan: &Plan, outcomes: &Outcomes, rules: &Rules, out: &mut impl Write) -> Result<()> {
    let omissions = &log.omissions;
    let rows = log.events as u64 + log.zeros + omissions.unknown + omissions.other_requests + omissions.invalid;
    let times =
        log.times().map(|times| format!(", from {} to {}", text::time(*times.start()), text::time(*times.end())));
    writeln!(out, "{}{}:", counted(rows, "event"), times.unwrap_or_default())?;
    writeln!(out, "{:>12}  counted", HumanCount(outcomes.counted).to_string())?;
    for (count, why) in [
        (outcomes.duplicates, "duplicates: repeats, or no change of state".into()),
        (outcomes.limited, "limited: over the actor's rate limit".into()),
        (outcomes.blocked, "blocked: from a blocked actor".into()),
        (plan.sent_before as u64, "sent before: the board has their receipts".into()),
        (plan.copies as u64, "copies: in an earlier file too".into()),
        (plan.late as u64, format!("late: over {} behind the board's clock, and left out", rules.lateness)),
        (plan.doubtful as u64, "skipped: in an overlap".into()),
        (log.zeros, "skipped: counts with a value of 0".into()),
        (omissions.unknown, format!("skipped: unknown signals ({})", omissions.names())),
        (omissions.other_requests, "skipped: requests other than a successful GET".into()),
        (omissions.invalid, "skipped: invalid rows, such as".into()),
    ] {
        if count > 0 {
            writeln!(out, "{:>12}  {why}", HumanCount(count).to_string())?;
        }
    }
    omissions.first_invalid.iter().try_for_each(|row| Ok(writeln!(out, "{:16}{}", "", text::shown(row))?))
}

/// The largest part comes first. A user's own log and definition say more about sizing than any table can.
pub fn write_memory(board: &Board, out: &mut impl Write) -> Result<()> {
    let mut parts = Vec::from_iter(board.memory_by.iter().filter(|(_, bytes)| **bytes > 0));
    parts.sort_by_key(|(_, bytes)| Reverse(**bytes));
    writeln!(out, "\nThe board takes {}:", DecimalBytes(board.memory_by.values().sum()))?;
    for (part, bytes) in parts {
        writeln!(out, "{:>12}  {part}", DecimalBytes(*bytes).to_string())?;
    }
    Ok(())
}
