//! `redis-hot rebuild`.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Args;
use indicatif::HumanCount;
use redis::FromRedisValue;

use super::feed::Feed;
use crate::board::{Key, Kind, Signal, Window};
use crate::database;
use crate::secrets;
use crate::server::{Route, Server, refusal};
use crate::tables::{State, Tables};
use crate::text::{self, counted, quoted};

const REFUSALS_SHOWN: u64 = 10;

#[derive(Args)]
pub struct Options {
    /// The boards' keys, or the names of split boards. Each must have been defined again
    #[arg(required = true, value_name = "KEY")]
    keys: Vec<Key>,
    #[command(flatten)]
    database: database::Address,
}

/// An item and two values, as `HOT.REBUILD` takes them.
type Row = [Vec<u8>; 3];

struct Rebuilder<'a> {
    tables: &'a mut Tables,
    feed: Feed,
    read: u64,
    changed: u64,
    refused: u64,
}

pub fn run(route: Arc<Route>, options: &Options, out: &mut impl Write) -> Result<()> {
    let (url, mut server, mut feeds) = (options.database.url()?, Server::open(route.clone())?, Vec::new());
    for name in &options.keys {
        for key in name.shards(&mut server).context("define the board again before you rebuild it")? {
            feeds.push(Feed::open(&key, Server::open(route.clone())?).with_context(|| key.quoted())?);
        }
    }
    let (mut tables, mut read, mut refused) = (Tables::open(&url)?, 0, 0);
    for feed in feeds {
        let name = feed.key.quoted();
        let mut rebuilder = Rebuilder { tables: &mut tables, feed, read: 0, changed: 0, refused: 0 };
        rebuilder.rebuild_board().with_context(|| format!("{name} is not rebuilt; running this again is safe"))?;
        writeln!(
            out,
            "{name}: read {}, and restored {}.",
            counted(rebuilder.read, "row"),
            HumanCount(rebuilder.changed)
        )?;
        (read, refused) = (read + rebuilder.read, refused + rebuilder.refused);
    }
    ensure!(read > 0, "the tables hold nothing under that name");
    ensure!(refused == 0, "the definition refused {}; all others are restored", counted(refused, "row"));
    Ok(())
}

impl Rebuilder<'_> {
    fn rebuild_board(&mut self) -> Result<()> {
        // This settles what an earlier release has left, and stores a cursor. The cursor 0 is never stale, so with it
        // the board could not tell that a batch had been committed since the rows were read.
        self.feed.step(self.tables, 1)?;
        if !self.feed.rules.segments.is_empty() {
            self.warn("the tables hold no segments, so what is restored counts only on the whole board");
        }
        if !self.feed.rules.people.is_empty() {
            self.warn("the tables hold no people, so those are counted from new events only");
        }
        if self.feed.rules.expire_items.is_some() {
            self.warn(
                "the tables hold no settings, and keep the rows of expired items; under expire_items, an item is not \
                 visible and never expires until HOT.SET gives it its settings again",
            );
        }
        let has_totals = self.feed.rules.windows.values().any(|window| *window == Window::Total);
        for signal in self.tables.signals(&self.feed.board)? {
            match self.feed.rules.signals.get(&signal) {
                Some(Signal { kind: Kind::Count { .. }, .. }) if !has_totals => {
                    self.warn(&format!(
                        "the board has no total window to put {} in; add one, and run this again",
                        quoted(signal)
                    ));
                }
                Some(rules) => self.rebuild_signal(&signal, matches!(rules.kind, Kind::Count { .. }))?,
                None => self.warn(&format!("the board has no signal {}, so its rows are left out", quoted(signal))),
            }
        }
        Ok(())
    }

    fn rebuild_signal(&mut self, signal: &str, is_count: bool) -> Result<()> {
        let (progress, mut last) = (text::progress("Rebuilding", None), Row::default());
        loop {
            // The rows are those of this cursor only if no batch was committed while they were read.
            let cursor = self.tables.progress(&self.feed.board)?.cursor;
            let rows = self.rows_after(signal, is_count, &last)?;
            let Some(end) = rows.last() else { return Ok(()) };
            if self.tables.progress(&self.feed.board)?.cursor == cursor && self.send(&cursor, signal, &rows)? {
                (self.read, last) = (self.read + rows.len() as u64, end.clone());
                progress.tick();
            }
        }
    }

    fn rows_after(&mut self, signal: &str, is_count: bool, [item, actor, _]: &Row) -> Result<Vec<Row>> {
        let board = &self.feed.board;
        if is_count {
            let rows = self.tables.counts_after(board, signal, item)?.into_iter().map(|(item, count)| {
                let [total, imported] = count.parts().map(|part| part.normalize().to_string().into());
                [item, total, imported]
            });
            return Ok(rows.collect());
        }
        let spell = |state: State| state.rating().map_or("on".into(), |rating| rating.to_string().into());
        let rows = self.tables.states_after(board, signal, item, actor)?;
        Ok(rows.into_iter().map(|row| [row.item, row.actor, spell(row.state)]).collect())
    }

    /// Returns false if the cursor has moved on, so that the rows must be read again.
    fn send(&mut self, cursor: &str, signal: &str, rows: &[Row]) -> Result<bool> {
        let mut command = self.feed.key.command("HOT.REBUILD");
        rows.iter().flatten().fold(command.arg(cursor).arg(signal), |command, value| command.arg(value));
        match (self.feed.server.attempt(&command)?, rows) {
            (Ok(changed), _) => self.changed += u64::from_owned_redis_value(changed)?,
            (Err(error), _) if error.code() == Some("STALE") => {
                return self.feed.check_overtaken(self.tables, cursor, &error).map(|()| false);
            }
            (Err(error), _) if error.code() != Some("ERR") => return Err(refusal(error)),
            (Err(error), [[item, ..]]) => {
                self.refused += 1;
                if self.refused <= REFUSALS_SHOWN {
                    self.warn(&format!("{} of item {} is left out: {}", quoted(signal), quoted(item), refusal(error)));
                }
            }
            // One bad row refuses the whole command, so it is looked for by halves.
            (Err(_), _) => {
                let (first, second) = rows.split_at(rows.len() / 2);
                return Ok(self.send(cursor, signal, first)? && self.send(cursor, signal, second)?);
            }
        }
        Ok(true)
    }

    fn warn(&self, message: &str) {
        secrets::print_error(&format!("{}: {message}", self.feed.key.quoted()));
    }
}
