//! All time. It keeps only counted counts: imports, toggles and ratings are read from their signals.

use super::counts::{Cell, Counts, Landing, ListNumber, ONLY_LIST, rearrange};
use super::scoring::Amount;
use crate::board::Facts;
use crate::board::column::Column;
use crate::board::definition::SignalKind;
use crate::board::items::Items;
use crate::board::snapshot::ensure;
use crate::board::time::Time;
use crate::board::trash::Trash;
use crate::collections::Id;

#[derive(Default)]
pub struct Total {
    lanes: Box<[Column]>,
}

fn is_count(signal: usize, facts: &Facts) -> bool {
    matches!(facts.signals[signal].kind, SignalKind::Count(_))
}

impl Total {
    #[inline]
    fn sum(&self, signal: usize, id: Id, facts: &Facts) -> i64 {
        self.lanes[signal].get(id) + facts.signals[signal].tally.get(id)
    }
}

impl Counts for Total {
    fn add(&mut self, landing: Landing, facts: &Facts, items: &mut Items) -> Option<ListNumber> {
        ensure(is_count(landing.signal, facts))?;
        self.lanes[landing.signal].add(landing.id, landing.delta, items);
        Some(ONLY_LIST)
    }

    fn prefetch(&self, signal: usize, id: Id) {
        self.lanes[signal].prefetch(id);
    }

    fn sum_under(&self, landing: Landing, _: i64, facts: &Facts) -> i64 {
        self.sum(landing.signal, landing.id, facts)
    }

    #[inline]
    fn value(&self, _: ListNumber, signal: usize, id: Id, facts: &Facts) -> Amount {
        match facts.signals[signal].kind {
            SignalKind::Rating { .. } => Amount::Real(facts.signals[signal].mean_rating(id)),
            _ => Amount::Whole(self.sum(signal, id, facts)),
        }
    }

    fn holds(&self, _: ListNumber, id: Id, facts: &Facts) -> bool {
        (0..self.lanes.len()).any(|signal| self.sum(signal, id, facts) != 0)
    }

    fn shows_standing(&self) -> bool {
        true
    }

    fn remove_item(&mut self, id: Id, items: &mut Items) {
        self.lanes.iter_mut().for_each(|column| column.remove(id, items));
    }

    fn rearrange(&mut self, sources: &[Option<usize>], trash: &mut Trash) {
        rearrange(&mut self.lanes, sources, |column| trash.throw(column));
    }

    fn save(&self, _: &Time, emit: &mut dyn FnMut(Cell<'_>)) {
        for (signal, column) in self.lanes.iter().enumerate() {
            column.iter_from(0).for_each(|(id, sum)| emit(Cell { signal, number: 0, id, numbers: &[sum] }));
        }
    }

    fn restore(&mut self, cell: Cell<'_>, facts: &Facts, items: &mut Items) -> Option<ListNumber> {
        ensure(cell.number == 0 && is_count(cell.signal, facts))?;
        let column = &mut self.lanes[cell.signal];
        column.add(cell.id, column.vet(cell.id, cell.numbers)?, items);
        Some(ONLY_LIST)
    }
}
