//! This folder turns sums into a page. All its data can be thrown away, and none is stored or replicated.
//!
//! A write only appends its item to a change log. All ranking is done for readers, in this order:
//!
//! 1. `request` names the list, and says how much of it the read needs.
//! 2. `plan` chooses the cheapest way to that, given what `cache` has.
//! 3. `page` carries the plan out. For that, `score` works out items' keys, and `rank` keeps the items in order.
//! 4. If the slice ends first, the read pauses. Its `Reader` pins the lists, and the next slice plans again.
//!
//! A plain first page whose ranking is up to date needs none of that, and comes from a copy that `cache` keeps.

mod cache;
mod page;
mod plan;
mod rank;
mod request;
mod score;

pub use cache::{Eviction, Extent, Handle, ListMemory, Lists, Names, Reader, Top, Work};
pub use page::{Filled, FilledRows, Item, List, PreparedList, Reason, Watch};
pub use plan::{Base, Plan};
pub use rank::{GroupValue, RankedGroup};
pub use request::{
    EVERY_SEGMENT, Formula, GroupBy, Grouping, InSegment, ListId, NO_SEGMENT, Need, Parts, Pause, Place, Refinement,
    Slice, Sliced, Start, TrailId, finished, key_of_score, needs_all_events,
};
pub use score::{Amount, Batch, Fading, Scorer, UNKNOWN, Values};
