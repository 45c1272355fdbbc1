//! A board that is one shard of a split board.

use super::{Model, Refusal, require};
use crate::history::coverage::reach_if;
use crate::history::definition::{Definition, Scope, Shard};
use crate::history::{Answer, Bytes};

impl Shard {
    fn has(self, item: &[u8]) -> bool {
        let with_bit = |crc: u32, _| if crc & 1 == 1 { crc >> 1 ^ 0xedb8_8320 } else { crc >> 1 };
        let crc = !item.iter().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(*byte), with_bit));
        crc % self.of == self.index
    }
}

impl Definition {
    pub fn check_shard(&self, item: &[u8]) -> Result<(), Refusal> {
        let is_foreign = self.shard.is_some_and(|shard| !shard.has(item));
        reach_if(is_foreign, "item of another shard");
        require(!is_foreign)
    }
}

impl Model {
    /// An item of which only expired things are left may or may not stand in the way, so `answer` settles that.
    pub(super) fn check_new_shard(&self, new: &Definition, is_applied: bool, answer: &Answer) -> Result<(), Refusal> {
        let old = self.board.as_ref().and_then(|board| board.definition.shard);
        let Some(shard) = new.shard.or(old) else { return Ok(()) };
        let limits_whole = new.signals.values().any(|signal| signal.limit.is_some_and(|it| it.scope == Scope::Board));
        reach_if(shard.of > 1 && limits_whole, "limit refused on a shard");
        let has_percentiles = new.windows.values().flat_map(|window| &window.tiers).any(|tiers| tiers.by_percentile);
        reach_if(shard.of > 1 && has_percentiles, "percentile tiers refused on a shard");
        require(shard.of == 1 || !(limits_whole || has_percentiles))?;
        let Some(board) = self.board.as_ref().filter(|_| is_applied && Some(shard) != old) else { return Ok(()) };
        let is_in_the_way = |item: &Bytes| old.is_some() || !shard.has(item);
        let was_refused = matches!(answer, Answer::Error(text) if text.contains("can't become shard"));
        let is_refused = board.held_items(self.now()).iter().any(is_in_the_way)
            || (was_refused && self.named.iter().chain(&self.expired_before_deleted).any(is_in_the_way));
        reach_if(is_refused, "shard refused for stored items");
        require(!is_refused)
    }
}
