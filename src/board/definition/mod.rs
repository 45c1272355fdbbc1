//! This folder has what the user asked for: a board's signals, its windows and its clock.

mod bins;
mod change;
mod decimals;
mod document;
mod duration;
mod invalid;
mod json;
mod period;
mod resolve;
mod rules;
mod shard;
pub mod timezone;
mod variables;

pub use bins::Bins;
pub use change::Change;
pub use decimals::Decimals;
pub use duration::Duration;
pub use invalid::Invalid;
pub use period::{DAY_MS, EARLIEST_MS, HOUR_MS, LATEST_MS, MINUTE_MS, Period, Weekday};
pub use rules::*;
pub use shard::Shard;
pub use variables::{Purpose, Setting};

impl Definition {
    /// Parses a user's definition. `timezone` and `shard` are the defaults, for a text that does not give them.
    pub fn parse(text: &[u8], timezone: &str, shard: Option<Shard>) -> Result<Self, Invalid> {
        let mut document = document::Document::read(text)?;
        document.shard = document.shard.or(shard.map(json::Object));
        document.timezone = Some(match document.timezone {
            Some(name) if name != timezone => timezone::known_name(&name).ok_or_else(|| {
                Invalid::new(
                    "timezone",
                    format!(
                        "unknown time zone '{name}'; use an IANA name such as Europe/Paris, or an offset such as +09:00"
                    ),
                )
            })?,
            _ => timezone.into(),
        });
        let definition = resolve::resolve(document)?;
        definition.check_rules_on_shard().map(|()| definition)
    }

    /// Reads what `to_json` wrote, perhaps in a release that knows other time zones.
    pub fn parse_resolved(text: &[u8]) -> Result<Self, Invalid> {
        resolve::resolve(document::Document::read_any_length(text)?)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(&document::Document::from(self)).expect("a definition is plain data")
    }
}
