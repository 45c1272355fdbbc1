//! What a read asks for.
//!
//! A `ListId` has everything that decides which items are on a list and in what order, so two reads with equal ids can
//! share one ranking. A `Need` says how much of that list the read uses: one page, or some ranks.

mod formula;
mod list_id;
mod need;
mod parts;
mod score_key;
mod slice;
mod tier_keys;

pub use formula::Formula;
pub use list_id::{
    EVERY_SEGMENT, GroupBy, Grouping, InSegment, ListId, NO_SEGMENT, Refinement, TrailId, needs_all_events,
};
pub use need::{Need, Start};
pub use parts::Parts;
pub use score_key::{Entry, Key, Place, UNLISTED, key_of_score, score_of_key};
pub use slice::{Pause, SMALL_LIST_BYTES, Slice, Sliced, finished};
pub use tier_keys::TierKeys;
