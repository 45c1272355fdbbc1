//! Which of a database's errors may pass by themselves.

use anyhow::anyhow;
use sqlx::error::DatabaseError;
use sqlx::mysql::MySqlDatabaseError;
use sqlx::postgres::PgDatabaseError;

use crate::server::Outage;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct MissingTable(String);

enum Cause {
    /// It is starting, stopping, full, locked, or read-only after a failover.
    Passing,
    MissingTable,
    Privilege,
    Other,
}

pub fn explain(error: sqlx::Error) -> anyhow::Error {
    let refusal = match &error {
        sqlx::Error::Database(refusal) => &**refusal,
        // A refused certificate is reported as invalid data.
        sqlx::Error::Io(cause) if cause.kind() != std::io::ErrorKind::InvalidData => {
            return Outage(format!("can't reach the database: {cause}")).into();
        }
        // A connection that breaks in the middle of a packet, or of its start.
        sqlx::Error::Protocol(cause) => return Outage(format!("can't talk to the database: {cause}")).into(),
        _ => return anyhow!("can't use the database: {error}"),
    };
    let message = format!("the database says: {}", refusal.message());
    match cause_of(refusal) {
        Cause::Passing => Outage(message).into(),
        Cause::MissingTable => MissingTable(message).into(),
        Cause::Privilege => anyhow!(
            "{message}. The user needs SELECT, INSERT, UPDATE and DELETE on hot_counts, hot_states and hot_cursors. \
             The first run makes or changes those tables, and needs the right to do so"
        ),
        Cause::Other => anyhow!(message),
    }
}

fn cause_of(refusal: &dyn DatabaseError) -> Cause {
    if let Some(refusal) = refusal.try_downcast_ref::<PgDatabaseError>() {
        return match refusal.code() {
            "42P01" => Cause::MissingTable,
            "42501" => Cause::Privilege,
            code if ["08", "25", "40", "53", "55", "57", "58"].iter().any(|class| code.starts_with(class)) => {
                Cause::Passing
            }
            _ => Cause::Other,
        };
    }
    if let Some(refusal) = refusal.try_downcast_ref::<MySqlDatabaseError>() {
        return match refusal.number() {
            1146 => Cause::MissingTable,
            1044 | 1142 | 1143 => Cause::Privilege,
            1021 | 1040 | 1047 | 1053 | 1114 | 1180 | 1203 | 1205 | 1213 | 1290 | 1317 | 1792 | 1836 | 1927 | 4031 => {
                Cause::Passing
            }
            _ => Cause::Other,
        };
    }
    // The low byte of SQLite's code says the kind: busy, locked, a failed read or write, or a full disk.
    match refusal.code().and_then(|code| code.parse::<i32>().ok()).map(|code| code as u8) {
        Some(5 | 6 | 10 | 13) => Cause::Passing,
        _ if refusal.message().starts_with("no such table") => Cause::MissingTable,
        _ => Cause::Other,
    }
}
