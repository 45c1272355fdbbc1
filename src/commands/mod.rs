//! The commands, as functions from arguments and a key's contents to a reply and effects.
//! Nothing here touches the server, so tests and fuzzers run exactly what it runs.

mod activity;
mod arguments;
mod blocking;
mod call;
mod command;
mod context;
mod cron;
mod details;
mod draining;
mod effects;
mod event_options;
mod events;
mod execute;
mod explain;
mod export;
mod groups;
mod internal;
mod items;
mod list_options;
mod list_read;
mod people;
mod plain_form;
mod reading;
mod rebuild;
mod replay;
mod reply;
mod setup;
mod slot;
mod spelling;
mod table;
mod timed_event;
mod wait;

pub use blocking::Stamp;
pub use command::{Access, Argument, Command, Risk, Shape};
pub use context::{Context, Host, Role};
pub use cron::{CLOCK_SLACK_MS, Cron};
pub use effects::Effects;
pub use execute::{execute, run};
pub use reply::{Discard, Reply, Value, format_double};
pub use slot::{Loading, Slot};
pub use table::{COMMANDS, find};
pub use wait::{Wait, WaitFor};
