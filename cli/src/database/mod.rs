//! One connection to PostgreSQL, MySQL or SQLite. It knows their differences, and nothing of boards.

mod dialect;
mod errors;
mod url;

use std::convert::identity;
use std::time::Duration;

use anyhow::Result;
use rust_decimal::Decimal;
use sqlx::mysql::MySqlRow;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{ConnectOptions, Either, FromRow, MySqlConnection, PgConnection, SqliteConnection};
use tokio::runtime::Runtime;

pub use self::dialect::{Dialect, Value};
pub use self::errors::MissingTable;
pub use self::url::{Address, Url};
use crate::server::Outage;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A database that has vanished from the network would be waited for without end.
const REPLY_TIMEOUT: Duration = Duration::from_secs(60);
const SLOW_REPLY_TIMEOUT: Duration = Duration::from_secs(3_600);

enum Connection {
    Postgres(PgConnection),
    MySql(MySqlConnection),
    Sqlite(SqliteConnection),
}

/// The three drivers have the same methods, but no common type.
macro_rules! on_each_driver {
    ($connection:expr, $name:ident => $body:expr) => {
        match $connection {
            Connection::Postgres($name) => $body,
            Connection::MySql($name) => $body,
            Connection::Sqlite($name) => $body,
        }
    };
}

/// A tuple that a row of any of the three can be read into.
pub trait Record:
    for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, MySqlRow> + for<'r> FromRow<'r, SqliteRow> + Send + Unpin
{
}

impl<T> Record for T where
    T: for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, MySqlRow> + for<'r> FromRow<'r, SqliteRow> + Send + Unpin
{
}

/// After any error it must be dropped, which rolls back its transaction.
pub struct Database {
    connection: Connection,
    pub dialect: Dialect,
    timeout: Duration,
    runtime: Runtime,
}

impl Database {
    pub fn connect(url: &Url, may_create_file: bool) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (connection, dialect) = wait(&runtime, CONNECT_TIMEOUT, async {
            Ok(match url.clone() {
                Url::Postgres(options) => (Connection::Postgres(options.connect().await?), Dialect::Postgres),
                Url::MySql(options) => (Connection::MySql(options.connect().await?), Dialect::MySql),
                Url::Sqlite(options) => {
                    let options = options.create_if_missing(may_create_file).busy_timeout(Duration::from_secs(10));
                    (Connection::Sqlite(options.connect().await?), Dialect::Sqlite)
                }
            })
        })?;
        let mut database = Self { connection, dialect, timeout: REPLY_TIMEOUT, runtime };
        database.script(dialect.session_settings()).map(|()| database)
    }

    /// Statements with no values.
    pub fn script(&mut self, sql: &str) -> Result<()> {
        let Self { connection, timeout, runtime, .. } = self;
        wait(runtime, *timeout, async {
            on_each_driver!(connection, it => sqlx::raw_sql(sql).execute(it).await.map(drop))
        })
    }

    /// Each `?` stands for a value.
    pub fn query<T: Record>(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Vec<T>> {
        let Self { connection, dialect, timeout, runtime } = self;
        let sql = dialect.with_placeholders(sql);
        wait(runtime, *timeout, async {
            on_each_driver!(connection, it => {
                // A statement's length depends on its batch, so few would be used twice.
                let mut query = sqlx::query_as(&sql).persistent(false);
                for value in values {
                    query = match *value {
                        Value::Text(text) => query.bind(text),
                        Value::Bytes(bytes) => query.bind(bytes),
                        Value::Integer(number) => query.bind(number),
                        Value::Real(number) => query.bind(number),
                        Value::Amount(amount) => match dialect.exact(amount) {
                            Either::Left(whole) => query.bind(whole),
                            Either::Right(digits) => query.bind(digits),
                        },
                    };
                }
                query.fetch_all(it).await
            })
        })
    }

    pub fn execute(&mut self, sql: &str, values: &[Value<'_>]) -> Result<()> {
        self.query::<(i64,)>(sql, values).map(drop)
    }

    /// For a statement whose only values are those of `Dialect::rows` or `Dialect::is_among`. There must be a row.
    pub fn query_rows<T: Record, const N: usize>(&mut self, sql: &str, rows: &[[Value<'_>; N]]) -> Result<Vec<T>> {
        let Self { connection: Connection::Postgres(connection), dialect, timeout, runtime } = self else {
            return self.query(sql, rows.as_flattened());
        };
        let sql = dialect.with_placeholders(sql);
        let mut query = sqlx::query_as(&sql).persistent(false);
        for (column, first) in rows[0].iter().enumerate() {
            macro_rules! array {
                ($kind:path, $convert:expr) => {
                    query.bind(Vec::from_iter(rows.iter().map(|row| match row[column] {
                        $kind(value) => $convert(value),
                        _ => unreachable!("a column has values of one kind"),
                    })))
                };
            }
            query = match first {
                Value::Text(_) => array!(Value::Text, identity),
                Value::Bytes(_) => array!(Value::Bytes, identity),
                Value::Integer(_) => array!(Value::Integer, identity),
                Value::Real(_) => array!(Value::Real, identity),
                Value::Amount(_) => array!(Value::Amount, |amount: Decimal| amount.to_string()),
            };
        }
        wait(runtime, *timeout, query.fetch_all(connection))
    }

    pub fn execute_rows<const N: usize>(&mut self, sql: &str, rows: &[[Value<'_>; N]]) -> Result<()> {
        self.query_rows::<(i64,), N>(sql, rows).map(drop)
    }

    /// For work whose time grows with the tables.
    pub fn patiently<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.timeout = SLOW_REPLY_TIMEOUT;
        let result = work(self);
        self.timeout = REPLY_TIMEOUT;
        result
    }
}

fn wait<T>(runtime: &Runtime, timeout: Duration, work: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    match runtime.block_on(async { tokio::time::timeout(timeout, work).await }) {
        Ok(result) => result.map_err(errors::explain),
        Err(_) => Err(Outage(format!("the database has not answered for {} seconds", timeout.as_secs())).into()),
    }
}
