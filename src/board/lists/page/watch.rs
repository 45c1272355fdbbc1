//! This file uses the change log to prove that a page has not changed, so that the page need not be described again.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::quality::FixedState;

use super::list::List;
use crate::board::clock::NEVER;
use crate::board::lists::rank::Position;
use crate::board::signals::ActorKey;

/// A watch records the state of one page at one instant.
#[derive(Clone, Copy, Debug)]
pub struct Watch {
    position: Position,
    /// The fingerprint is a hash of the page's items and their positions.
    fingerprint: u64,
    /// From this time on, an item's details may change without any write.
    until: i64,
}

impl List<'_> {
    /// Returns `None` if the page can change with no entry for one of its items in the list's log.
    pub fn watch(&self, page: Range<usize>, with_details: bool, viewer: Option<&ActorKey>) -> Option<Watch> {
        // A segment's log does not name an item whose `standing` or `mine` has changed elsewhere.
        let has_other_sources = self.companion.is_some() || self.id.segment.is_some();
        if self.filled.is_some() || (with_details && (self.scorer.values.rules.has_percentiles() || has_other_sources))
        {
            return None;
        }
        let (_, log) = self.ranking?;
        let mut hasher = FixedState::default().build_hasher();
        hasher.write(&self.id.name());
        // The range's end is hashed too, since the id 0 alone would add nothing to this hash.
        page.hash(&mut hasher);
        // Items above the page can join or leave a tie with the page's first item.
        let first = self.runs(page.clone()).flatten().next().filter(|_| self.shares_ranks());
        first.map(|first| self.shared_rank(first.key)).hash(&mut hasher);
        self.runs(page).for_each(|run| run.iter().for_each(|entry| hasher.write_u32(entry.id)));
        let marks_end =
            self.parts().signals.iter().filter_map(|signal| Some(signal.marks_end(viewer?, self.parts().clock)));
        Some(Watch { position: log.end(), fingerprint: hasher.finish(), until: marks_end.min().unwrap_or(NEVER) })
    }

    /// Returns true if the page has the same items as before and none has changed. A false result may be wrong.
    pub fn is_unchanged(&self, page: Range<usize>, then: &Watch, now: &Watch) -> bool {
        let Some((ranking, log)) = self.ranking.filter(|(_, log)| log.has(then.position)) else { return false };
        let (first, last) =
            (self.runs(page.clone()).next().and_then(<[_]>::first), self.runs(page).last().and_then(<[_]>::last));
        let is_on_page =
            |id| first.zip(last).is_some_and(|(first, last)| (last.key..=first.key).contains(&ranking.key_of(id)));
        then.fingerprint == now.fingerprint
            && self.parts().clock.read_time() < then.until
            && !log.since(then.position).any(is_on_page)
    }
}
