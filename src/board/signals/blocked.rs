//! The actors whose events don't count.

use super::ActorKey;
use crate::board::rows::{Row, Section, Topic, ensure};
use crate::collections::{RecordTable, footprint};

/// The table is boxed, so that a board that blocks nobody pays for one pointer.
#[derive(Default)]
pub struct Blocked(Option<Box<RecordTable>>);

footprint!(Blocked: 0);

impl Blocked {
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |actors| actors.len())
    }

    pub fn has(&self, actor: &ActorKey) -> bool {
        self.0.as_ref().is_some_and(|actors| actors.get(actor).is_some())
    }

    pub fn set(&mut self, actor: &[u8], is_blocked: bool) {
        let (actors, key) = (self.0.get_or_insert_default(), ActorKey::new(actor));
        if is_blocked {
            actors.set(&key, &[]);
        } else {
            actors.remove(&key);
        }
        self.0.take_if(|actors| actors.is_empty());
    }

    /// Hands `each` a few, and returns the next cursor, as for `Buckets::scan`.
    pub fn scan(&self, cursor: usize, mut each: impl FnMut(&[u8])) -> usize {
        let Some((records, next)) = self.0.as_ref().map(|actors| actors.scan(cursor)) else { return 0 };
        records.for_each(|(key, _)| each(&ActorKey::id_of(key)));
        next
    }

    pub fn save(&self, emit: &mut impl FnMut(Row<'_>)) {
        for (key, _) in self.0.iter().flat_map(|actors| actors.iter()) {
            emit(Row { section: Section::of(Topic::Blocked), key, item: None, numbers: &[] });
        }
    }

    /// Returns `None` if the row is not one that `save` could have made.
    pub fn restore(&mut self, row: Row<'_>) -> Option<()> {
        ensure(row.item.is_none() && row.numbers.is_empty() && ActorKey::is_valid(row.key))?;
        self.0.get_or_insert_default().set(row.key, &[]);
        Some(())
    }
}
