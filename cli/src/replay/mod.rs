//! `redis-hot replay`.

mod backfill;
mod log;
mod send;
mod signals;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use indicatif::HumanCount;

use self::backfill::Receipt;
use self::log::{Columns, Log};
use self::send::{Mode, Outcomes};
use self::signals::Signals;
use crate::board::{Board, Key, Rules};
use crate::input::time::{self, Hints, Times};
use crate::server::Server;
use crate::text::{self, counted};
use crate::top;

const BACKFILL_ADVICE: &str = "use --backfill, unless a replay has sent any of these events: they would count twice";

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    key: Key,
    /// CSV or JSON Lines, gzipped or not, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Pass over the signals that the board lacks
    #[arg(long)]
    skip_unknown: bool,
    /// Add past counts to a live board, with no dedup or limits; toggles and ratings are imported
    #[arg(long)]
    backfill: bool,
    /// Backfill a log that was sent before, and count it again
    #[arg(long, requires = "backfill")]
    force: bool,
    /// The zone of times that have no offset, and of a new board [default: the board's]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    timezone: Option<String>,
    #[command(flatten)]
    hints: Hints,
    #[command(flatten)]
    columns: Columns,
}

pub fn run(server: &mut Server, options: &Options, out: &mut impl Write) -> Result<()> {
    let Options { key, file, .. } = options;
    let (log, signals, new_definition) = check(server, options)?;
    if let Some(definition) = new_definition {
        server.call::<()>(key.command("HOT.DEFINE").arg(&definition))?;
        writeln!(
            out,
            "There was no board {}, so this one was made, on the event clock:\n{definition}\n",
            key.quoted()
        )?;
    }
    let board = key.board(server)?;
    let rules = Rules::of(&board.definition)?;
    let (mode, receipt) = match options.backfill {
        true => match Receipt::open(server, key, log.digest, &board, &rules, options.force)? {
            Some(receipt) => (Mode::Backfill { seed: receipt.seed }, Some(receipt)),
            None => return Ok(writeln!(out, "This log has been backfilled already; --force would count it again.")?),
        },
        false => {
            (Mode::Replay { earliest: earliest_in_time(&log, &board, &rules).with_context(|| text::path(file))? }, None)
        }
    };
    let (events, first, last) = (log.events + signals.skipped, text::time(log.first.0), text::time(log.last));
    let outcomes = send::send(server, key, log, &signals.on(&rules)?, mode)
        .context("the replay stopped; run it again to go on, which counts nothing twice")?;
    receipt.map_or(Ok(()), |receipt| receipt.close(server))?;

    writeln!(out, "{}, from {first} to {last}:", counted(events, "event"))?;
    report(&outcomes, &signals, [&board, &key.board(server)?], &rules, out)?;
    writeln!(out, "\nThe top ten of '{}':", rules.default_window)?;
    top::show_top_ten(server, key, &rules, out)
}

/// Reads the whole log, and changes nothing. Also gives a definition for it, if there is no board.
fn check(server: &mut Server, options: &Options) -> Result<(Log, Signals, Option<String>)> {
    let Options { key, file, .. } = options;
    let board = key.find(server)?;
    let rules = match &board {
        Some(board) => Rules::of(&board.definition)?,
        None => Rules::of(&key.try_definition(server, b"{}")?.0)?,
    };
    let zone = options.timezone.as_ref().unwrap_or(&rules.timezone);
    let mut times = Times::new(time::zone(zone)?, rules.day_starts.parse()?, &options.hints);
    let mut signals = Signals::new(board.is_some().then_some(&rules), options.skip_unknown);
    let mut read = || -> Result<_> {
        let log = Log::read(file, &options.columns, &mut times, &mut signals)?;
        ensure!(log.events + signals.skipped > 0, "it has no events");
        ensure!(log.events > 0, "it has only signals that the board lacks: {}", signals.skipped_names());
        if board.is_some() {
            return signals.check(&rules, options.backfill).map(|()| (log, None));
        }
        let definition = signals.definition(zone);
        signals.check(&Rules::of(&key.try_definition(server, definition.as_bytes())?.0)?, options.backfill)?;
        Ok((log, Some(definition)))
    };
    let (log, definition) = read().with_context(|| text::path(file))?;
    Ok((log, signals, definition))
}

/// On the event clock, what lies before that time may well be from an earlier run. A live board would just lose it.
fn earliest_in_time(log: &Log, board: &Board, rules: &Rules) -> Result<i64> {
    let (earliest, now, lateness) = (board.now - rules.lateness_ms()?, text::time(board.now), &rules.lateness);
    let (first, line) = log.first;
    if first < earliest && !rules.is_on_event_clock() {
        bail!(
            "line {line}: {} is more than the board's lateness of {lateness} ago, and the board is on the wall clock; \
             replay into a new key, or {BACKFILL_ADVICE}",
            text::time(first)
        );
    }
    ensure!(
        log.last >= earliest,
        "every event is late: the board's clock is at {now}, and its lateness is {lateness}; \
         replay older logs first, or {BACKFILL_ADVICE}"
    );
    Ok(earliest)
}

fn report(
    outcomes: &Outcomes,
    signals: &Signals,
    boards: [&Board; 2],
    rules: &Rules,
    out: &mut impl Write,
) -> Result<()> {
    // A reply of 0 doesn't say why, but the board's counters do.
    let [before, after] = boards;
    let blocked = after.blocked.saturating_sub(before.blocked).min(outcomes.uncounted);
    let limited = after.limited.saturating_sub(before.limited).min(outcomes.uncounted - blocked);
    writeln!(out, "{:>12}  counted", HumanCount(outcomes.counted).to_string())?;
    for (count, why) in [
        (outcomes.uncounted - blocked - limited, "duplicates: repeats, no change of state, or sent before".into()),
        (limited, "limited: over the actor's rate limit".into()),
        (blocked, "blocked: from a blocked actor".into()),
        (outcomes.late, format!("late: over {} behind the board's clock, as after an earlier run", rules.lateness)),
        (outcomes.zeros, "skipped: counts with a value of 0".into()),
        (signals.skipped, format!("skipped: unknown signals ({})", signals.skipped_names())),
    ] {
        if count > 0 {
            writeln!(out, "{:>12}  {why}", HumanCount(count).to_string())?;
        }
    }
    Ok(())
}
