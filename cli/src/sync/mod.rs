//! `redis-hot sync`: gives each board its turn, until it is told to stop.

mod feed;
pub mod rebuild;

use std::io::Write;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use jiff::Timestamp;

use self::feed::{Feed, Moved};
use crate::board::Key;
use crate::database::{self, Url};
use crate::secrets;
use crate::server::{Outage, Route, Server};
use crate::stop::Stop;
use crate::tables::Tables;
use crate::text::counted;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// How long `--once` waits for an outage that begins while it runs.
const PATIENCE: Duration = Duration::from_secs(60);
const STOP_CHECK: Duration = Duration::from_millis(50);

#[derive(Args)]
pub struct Options {
    /// The boards' keys, or the names of split boards
    #[arg(required = true, value_name = "KEY")]
    keys: Vec<Key>,
    #[command(flatten)]
    database: database::Address,
    /// Write what is queued now, and exit
    #[arg(long)]
    once: bool,
    /// The most rows in a transaction
    #[arg(long, value_name = "N", default_value_t = 1_000, value_parser = value_parser!(u16).range(1..=10_000))]
    batch_rows: u16,
    /// The pause when a queue is empty, up to 60. A longer one merges more events into each row
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = interval)]
    interval: Duration,
}

fn interval(text: &str) -> Result<Duration> {
    let seconds: f64 = text.parse()?;
    ensure!(seconds > 0.0 && seconds <= 60.0, "it must be over 0, and at most 60");
    Ok(Duration::from_secs_f64(seconds))
}

/// Each board pauses by itself, so that a broken one does not hold up the others.
struct Turn {
    key: Key,
    feed: Option<Feed>,
    due: Instant,
    /// When the present outage began, and the pause that followed the last failure.
    outage: Option<(Instant, Duration)>,
    /// For `--once`: how many rows of those that were queued at the start may still wait.
    rows_left: Option<usize>,
}

impl Turn {
    fn new(key: Key) -> Self {
        Self { key, feed: None, due: Instant::now(), outage: None, rows_left: None }
    }
}

struct Worker<'a> {
    options: &'a Options,
    route: Arc<Route>,
    url: Url,
    tables: Option<Tables>,
    turns: Vec<Turn>,
    changes: u64,
}

pub fn run(route: Arc<Route>, options: &Options, out: &mut impl Write) -> Result<()> {
    options.keys.iter().try_for_each(|key| feed::table_name(key).map(drop))?;
    let turns = options.keys.iter().cloned().map(Turn::new).collect();
    let mut worker = Worker { options, route, url: options.database.url()?, tables: None, turns, changes: 0 };
    let stop = Stop::on_signals()?;
    while let Some(next) = (0..worker.turns.len()).min_by_key(|at| worker.turns[*at].due) {
        match worker.turns[next].due.checked_duration_since(Instant::now()) {
            _ if stop.is_asked() => break,
            Some(idle) => thread::sleep(idle.min(STOP_CHECK)),
            None => {
                let turn = worker.turns.swap_remove(next);
                let name = turn.key.quoted();
                worker.take(turn).map_err(|error| error.context(name))?;
            }
        }
    }
    writeln!(out, "Wrote {}.", counted(worker.changes, "change"))?;
    ensure!(!options.once || worker.turns.is_empty(), "stopped before all that was queued had been written");
    Ok(())
}

impl Worker<'_> {
    /// Moves a batch, and puts the turn back unless its board is done.
    fn take(&mut self, mut turn: Turn) -> Result<()> {
        let pause = match self.step(&mut turn) {
            Ok(Step::Split(shards)) => {
                self.turns.extend(shards.into_iter().map(Turn::new));
                return Ok(());
            }
            Ok(Step::Drained(moved)) => {
                if turn.outage.take().is_some() {
                    log(&turn.key, "writing again");
                }
                self.changes += moved.filter(|moved| moved.is_committed).map_or(0, |moved| moved.changes as u64);
                match self.pause_after(&mut turn, moved) {
                    Some(pause) => pause,
                    None => return Ok(()),
                }
            }
            Err(error) => self.pause_after_failure(&mut turn, error)?,
        };
        self.turns.push(Turn { due: Instant::now() + pause, ..turn });
        Ok(())
    }

    /// Whatever fails is dropped, and so is opened anew for the next step.
    fn step(&mut self, turn: &mut Turn) -> Result<Step> {
        let (mut feed, is_new) = match turn.feed.take() {
            Some(feed) => (feed, false),
            None => {
                let mut server = Server::open(self.route.clone()).map_err(feed::passing)?;
                let shards = turn.key.shards(&mut server).map_err(feed::passing)?;
                if shards[0].bytes() != turn.key.bytes() {
                    return Ok(Step::Split(shards));
                }
                (Feed::open(&turn.key, server)?, true)
            }
        };
        let mut tables = self.tables.take().map_or_else(|| Tables::open_or_create(&self.url), Ok)?;
        if is_new {
            feed.adopt_toggles(&mut tables)?;
        }
        let moved = feed.step(&mut tables, self.options.batch_rows)?;
        if is_new && turn.outage.is_none() && !self.options.once {
            log(&turn.key, &format!("writing behind from {}", feed.server.name()));
        }
        (turn.feed, self.tables) = (Some(feed), Some(tables));
        Ok(Step::Drained(moved))
    }

    /// `None` if `--once` is done with the board.
    fn pause_after(&self, turn: &mut Turn, moved: Option<Moved>) -> Option<Duration> {
        if !self.options.once {
            return Some(if moved.is_some_and(|moved| moved.pending > 0) {
                Duration::ZERO
            } else {
                self.options.interval
            });
        }
        // A board that is being written to never runs dry. One more step after the last lets it free that batch.
        let Moved { changes, pending, .. } = moved?;
        let left = match turn.rows_left {
            Some(0) => return None,
            Some(left) => left.saturating_sub(changes),
            None => usize::MAX,
        };
        turn.rows_left = Some(left.min(pending));
        Some(Duration::ZERO)
    }

    fn pause_after_failure(&self, turn: &mut Turn, error: anyhow::Error) -> Result<Duration> {
        let (since, pause) =
            turn.outage.map_or((Instant::now(), FIRST_PAUSE), |(since, pause)| (since, LONGEST_PAUSE.min(2 * pause)));
        let gives_up = self.options.once && (turn.rows_left.is_none() || since.elapsed() > PATIENCE);
        if gives_up || !error.is::<Outage>() {
            return Err(error);
        }
        log(&turn.key, &format!("{error:#}; trying again in {:.1} s", pause.as_secs_f64()));
        turn.outage = Some((since, pause));
        Ok(pause)
    }
}

enum Step {
    /// The key is the name of a split board, with these shards.
    Split(Vec<Key>),
    Drained(Option<Moved>),
}

fn log(key: &Key, message: &str) {
    secrets::print_error(&format!("{:.0} {}: {message}", Timestamp::now(), key.quoted()));
}
