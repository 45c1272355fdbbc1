//! From sums to a page: score, scan, filter, cap, rank and cache. All of it can be thrown away, and none is stored or replicated.

mod cache;
mod page;
mod rank;
mod request;
mod score;

pub use cache::Lists;
pub use page::{Item, List, Reason, Wanted, Watch};
pub use rank::GroupValue;
pub use request::{Formula, GroupBy, Grouping, ListId, Need, Parts, Refinement, Slice, Start, TrailId, score_of_key};
pub use score::{Amount, Batch, Scorer, UNKNOWN, Values};
