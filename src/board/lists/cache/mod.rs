//! This folder keeps a board's lists between reads, and gives that memory back.
//!
//! `Lists` has a change log and an own list for each window, and a table of the other lists that were read. A read pins
//! each list that it uses until it is answered. A pinned list is evicted only if the server would otherwise lose data.
//! A segment's lists are in the table too, and read logs of their own.

mod cached_details;
mod cached_list;
mod cached_totals;
mod changes;
mod eviction;
mod first_page;
mod lists;
mod percentiles;
mod reader;
mod segment_logs;
mod table;
mod trash;
mod upkeep;

pub use cached_details::{CachedDetails, ItemDetails};
pub use cached_list::{CachedList, Extent};
pub use cached_totals::CachedTotals;
pub use eviction::{Eviction, ListMemory};
pub use first_page::{Names, Top};
pub use lists::{Lists, Ready, Work};
pub use reader::{Handle, Reader};
