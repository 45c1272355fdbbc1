//! From sums to a page: score, scan, rank and cache. All of it can be thrown away, and none is stored or replicated.

mod cache;
mod change_log;
mod details;
mod entry;
mod fading;
mod kept;
mod list;
mod need;
mod parts;
mod ranking;
mod scan;
mod scorer;
mod store;
mod watch;
mod weights;

pub use list::{Item, List, Ranks};
pub use need::{Need, Slice, Start};
pub use parts::{ListId, Parts};
pub use scorer::{Amount, Scorer};
pub use store::Lists;
pub use watch::Watch;
