//! The write-behind tables.
//!
//! `hot_cursors` has a row for each board. A batch is committed under that row's lock, together with its cursor, so
//! nothing else writes the board's rows meanwhile. The batch's rows are read, worked out here and written back. That
//! is the same in all three databases, and exact even in SQLite.

mod counts;
mod states;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use rust_decimal::Decimal;

use crate::database::{Database, Dialect, MissingTable, Url, Value};

/// The most rows in a statement. Each database limits the number of values.
const ROWS_PER_STATEMENT: usize = 1_000;
/// The length of `board` in MySQL, whose keys are limited.
pub const LONGEST_BOARD: usize = 400;

/// A change, as `HOT.DRAIN` with `TABLES` gives it.
pub struct Change {
    pub signal: String,
    pub item: Vec<u8>,
    pub action: Action,
}

pub enum Action {
    Count(CountAction, Decimal),
    State { actor: Vec<u8>, state: Option<State> },
}

#[derive(Clone, Copy)]
pub enum CountAction {
    Add,
    Import,
    /// Replaces the sum of the events.
    Set,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    On,
    Rating(f64),
}

impl State {
    /// As the column has it.
    pub fn rating(self) -> Option<f64> {
        if let Self::Rating(rating) = self { Some(rating) } else { None }
    }
}

/// A board's row in `hot_cursors`.
#[derive(Clone)]
pub struct Progress {
    pub cursor: String,
    /// The id of the last batch.
    pub batch: i64,
    /// The signals whose totals have been counted from `hot_states`, and are kept equal to it.
    pub toggles: BTreeSet<String>,
}

pub struct Tables {
    database: Database,
}

impl Tables {
    /// Makes the tables that are missing, and takes over those of an earlier release.
    pub fn open_or_create(url: &Url) -> Result<Self> {
        Self::prepare(Database::connect(url, true)?)
    }

    pub fn open(url: &Url) -> Result<Self> {
        let mut database = Database::connect(url, false)?;
        database.script("SELECT 1 FROM hot_counts WHERE 1 = 0")?;
        Self::prepare(database)
    }

    /// Tables that exist are left alone, so that only the first run needs the right to make them.
    fn prepare(mut database: Database) -> Result<Self> {
        match database.script("SELECT 1 FROM hot_cursors WHERE 1 = 0") {
            Err(error) if error.is::<MissingTable>() => {
                let schema = match database.dialect {
                    Dialect::Postgres => include_str!("postgresql.sql"),
                    Dialect::MySql => include_str!("mysql.sql"),
                    Dialect::Sqlite => include_str!("sqlite.sql"),
                };
                database.script(schema).context("can't make the tables")?;
            }
            found => found?,
        }
        Ok(Self { database })
    }

    pub fn progress(&mut self, board: &str) -> Result<Progress> {
        self.read_progress(board, "")
    }

    fn read_progress(&mut self, board: &str, lock: &str) -> Result<Progress> {
        let dialect = self.database.dialect;
        let (cursor, toggles) = (dialect.as_text("drain_cursor"), dialect.as_text("toggles"));
        let sql = format!("SELECT {cursor}, batch, {toggles} FROM hot_cursors WHERE board = ? {lock}");
        let row = self.database.query::<(String, i64, String)>(&sql, &[Value::Text(board)])?.pop();
        let (cursor, batch, toggles) = row.unwrap_or(("0".into(), 0, String::new()));
        Ok(Progress { cursor, batch, toggles: toggles.split_whitespace().map(String::from).collect() })
    }

    /// Applies the changes and stores `next`, unless the stored cursor is no longer `after`. Returns whether it did.
    pub fn commit(&mut self, board: &str, after: &str, mut next: Progress, changes: &[Change]) -> Result<bool> {
        let dialect = self.database.dialect;
        if after == "0" {
            let sql =
                format!("INSERT INTO hot_cursors (board) VALUES (?) {}", dialect.or_replace(&["board"], &["board"]));
            self.database.execute(&sql, &[Value::Text(board)])?;
        }
        self.database.script(dialect.begin())?;
        let stored = self.read_progress(board, dialect.for_update())?;
        if stored.cursor != after {
            return self.database.script("ROLLBACK").map(|()| false);
        }

        let switched_on = changes.iter().filter(|it| matches!(it.action, Action::State { state: Some(State::On), .. }));
        next.toggles.extend(switched_on.map(|change| change.signal.clone()).chain(stored.toggles.iter().cloned()));
        next.toggles.difference(&stored.toggles).try_for_each(|signal| self.recount_toggle(board, signal))?;
        let mut toggle_changes = self.write_states(board, changes)?;
        toggle_changes.retain(|change| next.toggles.contains(&change.signal));
        self.write_counts(board, changes.iter().chain(&toggle_changes))?;
        // A toggle may have been redefined as a count, whose total no longer follows from the states.
        for change in changes.iter().filter(|change| matches!(change.action, Action::Count(..))) {
            next.toggles.remove(&change.signal);
        }

        let toggles = Vec::from_iter(next.toggles).join(" ");
        self.database.execute(
            "UPDATE hot_cursors SET drain_cursor = ?, batch = ?, toggles = ? WHERE board = ?",
            &[Value::Text(&next.cursor), Value::Integer(next.batch), Value::Text(&toggles), Value::Text(board)],
        )?;
        self.database.script("COMMIT").map(|()| true)
    }

    /// The signals that the tables have rows of.
    pub fn signals(&mut self, board: &str) -> Result<BTreeSet<String>> {
        let signal = self.database.dialect.as_text(r#""signal""#);
        let sql = format!(
            r#"SELECT {signal} FROM (SELECT "signal" FROM hot_counts WHERE board = ?
               UNION SELECT "signal" FROM hot_states WHERE board = ?) AS both_tables"#
        );
        let rows = self.database.patiently(|database| database.query::<(String,)>(&sql, &[Value::Text(board); 2]))?;
        Ok(rows.into_iter().map(|(signal,)| signal).collect())
    }
}
