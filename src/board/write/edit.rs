//! The one path by which a write changes an item.

use crate::board::Board;
use crate::collections::Id;

impl Board {
    /// Commits at `now`, runs `change`, and has the lists look at the item again. The id stays in use meanwhile,
    /// even if a sum passes through 0, and is freed afterwards if nothing holds it. `change` can't refuse the write.
    #[inline(always)]
    pub(super) fn edit<T>(&mut self, id: Id, now: i64, change: impl FnOnce(&mut Self) -> T) -> T {
        debug_assert!(now >= self.clock.write_time(), "a change is dated before the write that makes it");
        self.items.pin(id);
        self.commit_at(now);
        let result = change(self);
        self.lists.note_item(id);
        self.items.unpin();
        result
    }

    /// Does an `edit` at the write time, of an item that the board may not know yet.
    pub(super) fn edit_named(&mut self, item: &[u8], change: impl FnOnce(&mut Self, Id)) {
        let id = self.items.find(item).unwrap_or_else(|| self.items.add(item));
        self.edit(id, self.clock.write_time(), |board| change(board, id));
    }
}
