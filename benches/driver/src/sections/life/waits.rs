//! How long the first reader waits after a change to every item, against what stock Redis needs to rank them anew.
//!
//! A read may leave work done for the next, so each kind of read gets a change of its own.

use anyhow::{Context, Result};

use super::board::{Board, COPY, POINT, RECENT, TODAY, Weights};
use super::watcher::Watcher;
use crate::batch::{Batch, Expect};
use crate::boards::{HOUR, KEY, tick};
use crate::figure::Samples;
use crate::first_read::{Read, TOP};
use crate::probe::{HOLD, Waits};
use crate::report::{Report, progress};
use crate::resp::words;
use crate::server::Server;
use crate::stock;
use crate::workload::{Actor, Item, ranked};

struct Row {
    change: &'static str,
    read: Read,
    millis: Samples,
}

pub struct Readers {
    union_millis: Samples,
    rows: Vec<Row>,
}

impl Readers {
    /// Times the union. It empties the server first.
    pub fn new(server: &mut Server, board: &Board, runs: usize) -> Result<Self> {
        progress("the union");
        server.flush()?;
        let (views, likes): (Vec<_>, Vec<_>) =
            board.values().map(|(item, views, likes)| ((item, views), (item, likes))).unzip();
        stock::load_sorted_set(&mut server.control, "views", &views)?;
        stock::load_sorted_set(&mut server.control, "likes", &likes)?;
        let union_millis = stock::time_union(server, &["views".into(), "likes".into()], board.items, runs)?;
        Ok(Readers { union_millis, rows: Vec::new() })
    }

    /// On a copy. One item in a hundred has no `UNTIL`, which leaves a list to read.
    pub fn after_untils(&mut self, watcher: &mut Watcher, board: &Board) -> Result<()> {
        let stays = |index: usize| index % 100 == 99;
        let mut list = board.list(Weights::DEFAULT);
        list.retain(|(item, _)| stays(item.0));
        watcher.server.control.expect(words!["COPY", KEY, COPY], Expect::Int(1))?;
        self.each_read(watcher, "every UNTIL at one instant", |server, round, read| {
            let until = board.noon + 1000 * round as u64;
            server.control.for_each(board.items, |index, batch| {
                if !stays(index) {
                    batch.push(words!["HOT.SET", COPY, Item(index), "UNTIL", until], Expect::Int(1));
                }
            })?;
            bring_to_rest(server, COPY, board)?;
            Ok(read.after(tick(COPY, until), COPY, TODAY, &list, POINT))
        })?;
        watcher.server.control.expect(words!["DEL", COPY], Expect::Int(1)).map(drop)
    }

    pub fn after_reweighting(&mut self, watcher: &mut Watcher, board: &Board) -> Result<()> {
        self.each_read(watcher, "re-weighting", |server, round, read| {
            let weights = new_weights(round);
            bring_to_rest(server, KEY, board)?;
            let define = Batch::of(words!["HOT.DEFINE", KEY, weights.definition()], Expect::Success);
            Ok(read.after(define, KEY, TODAY, &board.list(weights), POINT))
        })
    }

    /// Follows the re-weighting. Every item is in the step that leaves, and in another order in the step that stays.
    pub fn after_step_ends(&mut self, watcher: &mut Watcher, board: &Board) -> Result<()> {
        let items = board.items;
        watcher.server.control.run(&tick(KEY, board.noon + HOUR))?;
        self.each_read(watcher, "the end of a step with every item", |server, round, read| {
            let views = |index: usize| items / (1 + (index + round * items / 5) % items);
            server.control.for_each(items, |index, batch| {
                let actor = Actor((1 + round) * items + index / 10);
                batch.push(words!["HOT.ADD", KEY, "view", Item(index), actor, "VALUE", views(index)], Expect::Int(1));
            })?;
            bring_to_rest(server, KEY, board)?;
            let list = ranked((0..items).map(|index| views(index) * new_weights(Read::ALL.len()).view));
            Ok(read.after(tick(KEY, board.noon + (1 + round as u64) * HOUR), KEY, RECENT, &list, POINT))
        })
    }

    /// From an RDB file of the board as it was built. The wait starts when loading ends.
    pub fn after_restarts(&mut self, watcher: &mut Watcher, board: &Board) -> Result<()> {
        let list = board.list(Weights::DEFAULT);
        self.each_read(watcher, "a restart", |server, _, read| {
            let batch = read.after(Batch::default(), KEY, TODAY, &list, POINT);
            server.flush()?;
            server.control.call(words!["DEBUG", "RELOAD", "NOSAVE", "NOFLUSH"])?;
            Ok(batch)
        })
    }

    /// `stage` prepares a round, numbered from 1, and gives the change and the read to time.
    fn each_read(
        &mut self,
        watcher: &mut Watcher,
        change: &'static str,
        stage: impl Fn(&mut Server, usize, Read) -> Result<Batch>,
    ) -> Result<()> {
        let mut worst = Waits::default();
        for (round, read) in (1..).zip(Read::ALL) {
            let batch = stage(watcher.server, round, read)?;
            let (millis, waits) = watcher.time(&batch).with_context(|| format!("{change}: {}", read.name()))?;
            // A transaction can't give way to other clients, and has its own bound.
            if read != Read::TopInMulti {
                worst = worst.worst(waits);
            }
            match self.rows.iter_mut().find(|row| row.change == change && row.read == read) {
                Some(row) => row.millis.push(millis),
                None => self.rows.push(Row { change, read, millis: Samples::one(millis) }),
            }
        }
        watcher.record(change, HOLD, worst);
        Ok(())
    }

    pub fn report(self, report: &mut Report) {
        let label = |row: &Row| format!("{}: {}", row.change, row.read.name());
        report.table("union", "Ranking the large board's items anew with no module");
        report.show("ZUNIONSTORE of two sorted sets, with weights", &self.union_millis, " ms");
        report.table("waits-time", "The first reader's wait");
        for row in &self.rows {
            report.show(label(row), &row.millis, " ms");
        }
        report.table("waits", "The same over the union");
        let union = self.union_millis.median();
        for row in &self.rows {
            let ratio = Samples(row.millis.0.iter().map(|millis| millis / union).collect());
            report.judge(label(row), &ratio, "×", row.read.target());
        }
    }
}

/// Each round changes every score, and lifts the liked items further.
fn new_weights(round: usize) -> Weights {
    Weights { view: Weights::DEFAULT.view + round, like: 2000 * round }
}

/// So that a change meets a board with every item listed, whose lists are in use and which has no work left over.
fn bring_to_rest(server: &mut Server, key: &str, board: &Board) -> Result<()> {
    for window in [TODAY, RECENT] {
        server.control.expect(words!["HOT.CARD", key, "WINDOW", window], Expect::Int(board.items as i64))?;
        server.control.expect(words!["HOT.TOP", key, TOP, "WINDOW", window], Expect::Length(TOP))?;
    }
    server.wait_until_idle()
}
