//! A naive model of the commands, and seeded random histories to compare it with the real thing.
//!
//! The model shares no code with `src`. It keeps every event and works each reply out afresh, so
//! that it can be checked by reading.

mod answer;
mod calendar;
pub mod coverage;
pub mod definition;
mod expected;
pub mod expression;
mod generator;
mod model;
pub mod request;
mod seeds;
mod spelling;

pub use answer::Answer;
pub use expected::{Dialect, Expected};
pub use generator::{History, Shape, Step, Vocabulary, random_definition};
pub use model::Model;
pub use request::Request;
pub use seeds::seeds;

pub type Bytes = Vec<u8>;

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// A command as a line for a failure's report.
pub fn show(args: &[impl AsRef<[u8]>]) -> String {
    let words = args.iter().take(60).map(|arg| match arg.as_ref() {
        json @ [b'{', ..] => format!("'{}'", String::from_utf8_lossy(json)),
        long if long.len() > 60 => format!("<{} bytes>", long.len()),
        word if !word.is_empty() && word.iter().all(u8::is_ascii_graphic) => word.escape_ascii().to_string(),
        other => format!("\"{}\"", other.escape_ascii()),
    });
    words.collect::<Vec<_>>().join(" ")
}
