//! A board that is one shard of a split board takes only its own items.

use crate::board::Board;
use crate::board::definition::Shard;
use crate::refusal::{Refusable, Refusal, invalid, quoted};

/// A wrong number of shards misplaces at least a third of the items, so this many show it.
const ITEMS_SAMPLED: usize = 1_000;

impl Board {
    /// A log is not checked. A board can hold an item of another shard, since `check_new_shard` only takes a sample,
    /// and a primary that expires such an item must be obeyed.
    #[inline(always)]
    pub fn check_shard(&self, item: &[u8]) -> Refusable<()> {
        match self.definition.shard {
            Some(shard) if !self.is_replaying && !shard.has(item) => Err(of_another_shard(item, shard)),
            _ => Ok(()),
        }
    }

    /// Refuses to become a shard in which the stored items don't belong.
    pub(super) fn check_new_shard(&self, new: Option<Shard>) -> Refusable<()> {
        let Some(new) = new.filter(|new| Some(*new) != self.definition.shard) else { return Ok(()) };
        if let Some(old) = self.definition.shard
            && self.items.count() > 0
        {
            return Err(invalid!("this board is {old} and holds items, so it can't become {new}"));
        }
        let mut sample = self.items.iter_from(0).filter_map(|(_, name)| name).take(ITEMS_SAMPLED);
        sample.find(|item| !new.has(item)).map_or(Ok(()), |item| {
            let (item, home) = (quoted(item), new.home_of(item));
            Err(invalid!("this board can't become {new}: it holds item {item}, which belongs to {home}"))
        })
    }
}

#[cold]
fn of_another_shard(item: &[u8], shard: Shard) -> Refusal {
    let (item, home) = (quoted(item), shard.home_of(item));
    invalid!("item {item} belongs to {home}, and this board is {shard}; check the number of shards")
}
