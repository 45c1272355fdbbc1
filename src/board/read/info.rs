//! This file reports what this server stores of a board.
//! Unlike other reads, these can see expired data that is not removed yet.

use crate::board::Board;
use crate::board::items::Holder;
use crate::board::people::Headcount;
use crate::board::signals::Signal;
use crate::board::write::Outcome;
use crate::collections::{Id, RecordTable};
use crate::refusal::Refusable;

const TABLES_SAMPLED: usize = 8;
const SAMPLE: usize = 256;

impl Board {
    pub fn item_count(&self) -> usize {
        self.items.count()
    }

    /// Actors have no table of their own, so the overlap of large tables is estimated from a sample.
    pub fn actor_count(&self) -> usize {
        let mut tables: Vec<&RecordTable> = self.signals.iter().flat_map(Signal::actor_tables).collect();
        tables.extend(self.people.all().iter().filter_map(Headcount::actors));
        tables.sort_unstable_by_key(|table| std::cmp::Reverse(table.len()));
        let new_in = |(at, table): (usize, &&RecordTable)| {
            let is_new = |(actor, _): &(&[u8], _)| tables[..at].iter().all(|larger| larger.get(actor).is_none());
            table.len() * table.iter().take(SAMPLE).filter(is_new).count() / table.len().clamp(1, SAMPLE)
        };
        tables.iter().enumerate().take(TABLES_SAMPLED).map(new_in).sum()
    }

    pub fn blocked_count(&self) -> usize {
        self.blocked.len()
    }

    pub fn outcome_count(&self, outcome: Outcome) -> u64 {
        self.outcomes[outcome as usize]
    }

    /// Returns the next cursor, 0 at the end. An item's id stays the same while the board holds it.
    pub fn scan(&mut self, cursor: u64, count: usize) -> Refusable<(u64, Vec<&[u8]>)> {
        let cursors = &mut self.local_notes.get_or_insert_default().cursors.scan;
        let mut items = self.items.iter_from(cursors.position_of(cursor)? as Id);
        let names = items.by_ref().take(count).filter_map(|(_, name)| name).collect();
        Ok((cursors.cursor_for(items.next().map_or(0, |(id, _)| id.into())), names))
    }

    /// Panics unless references, running sums and rankings all agree with a recount. Tests call this.
    pub fn audit(&self) {
        let mut held = Vec::new();
        self.signals.iter().for_each(|signal| signal.list_held(&mut held));
        self.windows.iter().for_each(|window| window.list_held(&mut held));
        [&self.catalog as &dyn Holder, &self.people, &self.lists, &self.lazy_free]
            .iter()
            .for_each(|part| part.list_held(&mut held));
        self.items.audit(held);
        self.segments.audit(&self.items);
        self.catalog.fields.audit();
        self.signals.iter().for_each(|signal| signal.audit(&self.items));
        self.windows
            .iter()
            .chain(self.people.all().iter().map(|entry| &entry.window))
            .for_each(|window| window.audit());
        // Lists learn that a FROM or UNTIL has passed only when a reader catches up.
        if !self.catalog.visibility.has_turns(self.clock.read_time()) {
            self.lists.audit(self.parts(), &self.items);
        }
    }
}
