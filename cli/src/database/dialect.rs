//! Where the three databases want different SQL.

use rust_decimal::Decimal;
use sqlx::Either;

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Text(&'a str),
    Bytes(&'a [u8]),
    Integer(i64),
    Real(Option<f64>),
    /// It never passes through a float.
    Amount(Decimal),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Postgres,
    MySql,
    Sqlite,
}

impl Dialect {
    /// A frozen process must not keep a board locked for good, nor a locked table keep a process from stopping.
    /// A stricter isolation would make the second of two processes fail, or lock the gaps between other boards' rows.
    /// Redis lets go of rows once their cursor is stored, so a commit must be on disk.
    /// With a hash or merge join, PostgreSQL would read a whole table to find a batch's rows.
    pub(super) fn session_settings(self) -> &'static str {
        match self {
            Self::Postgres => {
                "SET idle_in_transaction_session_timeout = '60s'; SET lock_timeout = '10s';
                 SET default_transaction_isolation = 'read committed';
                 SET enable_hashjoin = off; SET enable_mergejoin = off;
                 SELECT set_config('synchronous_commit', 'local', false) WHERE current_setting('synchronous_commit') = 'off'"
            }
            // `signal` is a reserved word, so it needs the quotes that the other two use.
            Self::MySql => {
                "SET SESSION wait_timeout = 120, innodb_lock_wait_timeout = 10, lock_wait_timeout = 10, autocommit = 1,
                 sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION';
                 SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"
            }
            Self::Sqlite => "PRAGMA synchronous = FULL",
        }
    }

    pub(super) fn with_placeholders(self, sql: &str) -> String {
        if self != Self::Postgres {
            return sql.into();
        }
        let mut pieces = sql.split('?');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.zip(1..).fold(start, |sql, (piece, number)| sql + &format!("${number}{piece}"))
    }

    /// A source of these rows, to be run by `Database::query_rows`. PostgreSQL takes an array for each column, since it
    /// is slow to parse and plan thousands of placeholders.
    pub fn rows<const N: usize>(self, rows: &[[Value<'_>; N]]) -> String {
        if self != Self::Postgres {
            return format!("VALUES {}", placeholders(N, rows.len()));
        }
        let arrays = rows[0].map(|value| if matches!(value, Value::Amount(_)) { "?::numeric[]" } else { "?" });
        format!("SELECT * FROM unnest({})", arrays.join(", "))
    }

    /// SQLite has no exact decimals, so it gets an integer if it can, and otherwise keeps the digits as text.
    pub(super) fn exact(self, amount: Decimal) -> Either<i64, String> {
        let whole = i64::try_from(amount.mantissa()).ok().filter(|_| self == Self::Sqlite && amount.scale() == 0);
        whole.map_or_else(|| Either::Right(amount.to_string()), Either::Left)
    }

    /// SQLite locks the whole file for a writer, and must do so before it reads.
    pub fn begin(self) -> &'static str {
        if self == Self::Sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" }
    }

    pub fn for_update(self) -> &'static str {
        if self == Self::Sqlite { "" } else { "FOR UPDATE" }
    }

    /// Lets a column be read as a `String`, whatever its type or collation.
    pub fn as_text(self, column: &str) -> String {
        format!("CAST({column} AS {})", if self == Self::MySql { "CHAR" } else { "TEXT" })
    }

    /// A condition that the columns have one of these rows of values, in the form that is looked up by the index.
    pub fn is_among<const N: usize>(self, columns: [&str; N], rows: &[[Value<'_>; N]]) -> String {
        let names = columns.join(", ");
        match self {
            Self::MySql => format!("({names}) IN ({})", placeholders(N, rows.len())),
            _ => format!("({names}) IN (SELECT * FROM ({}) AS wanted)", self.rows(rows)),
        }
    }

    /// Ends an `INSERT`, so that a row whose key exists has these columns replaced.
    pub fn or_replace(self, key: &[&str], columns: &[&str]) -> String {
        let assignments = |spell: fn(&&str) -> String| Vec::from_iter(columns.iter().map(spell)).join(", ");
        match self {
            Self::MySql => format!("ON DUPLICATE KEY UPDATE {}", assignments(|it| format!("{it} = VALUES({it})"))),
            _ => format!(
                "ON CONFLICT ({}) DO UPDATE SET {}",
                key.join(", "),
                assignments(|it| format!("{it} = excluded.{it}"))
            ),
        }
    }
}

/// As in `(?, ?), (?, ?)`.
fn placeholders(columns: usize, rows: usize) -> String {
    vec![format!("({})", vec!["?"; columns].join(", ")); rows].join(", ")
}
