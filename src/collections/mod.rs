//! What the engine is built from. Nothing here knows of boards, and no single operation
//! takes time in proportion to a collection's size.
//!
//! There are two families. An `Interner` turns names into small ids, which key `IdMap`, `Column` and `Grid`. A
//! `RecordTable` is keyed by bytes, and `PairTable` keeps lists of ids in one. Both hash tables grow by one bucket at a
//! time, and each has a random seed, so that ids can't be chosen to collide.

mod buckets;
mod budget;
mod column;
mod fingerprints;
mod footprint;
mod grid;
mod id_index;
mod id_map;
mod ids;
mod interner;
mod memory;
mod pair_list;
mod pair_table;
mod rank_tree;
mod record_bucket;
mod record_table;
mod sorter;
mod sparse_id_map;
mod spilled_pairs;
mod timeline;
pub mod varint;

pub use budget::Budget;
pub use column::Column;
pub use fingerprints::{Fingerprints, Precision};
pub(crate) use footprint::footprint;
pub use footprint::{Defrag, DefragCursor, Footprint};
pub use grid::Grid;
pub use id_map::IdMap;
pub use ids::{GROUP, Id, Ids};
pub use interner::{Interner, NameFetch};
pub use memory::{size_class, word_of};
pub use pair_table::{PairCursor, PairTable, PairTableBuilder, Pairs};
pub use rank_tree::{RankTree, RankTreeBuilder, Ranked};
pub use record_table::{Fetch, RecordTable};
pub use sorter::Sorter;
pub use sparse_id_map::{Link, SparseIdMap};
pub use timeline::Timeline;
