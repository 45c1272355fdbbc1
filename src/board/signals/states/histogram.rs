//! How many of each item's ratings stand in each bin. It is worked out from the states, and never stored.
//!
//! A new histogram is filled by a scan of the states, while ratings go on changing. That scan can meet a rating twice,
//! so until it ends, the histogram notes which ratings it has counted.

use super::States;
use crate::board::definition::Bins;
use crate::board::items::{Items, LazyFree};
use crate::collections::{Budget, Column, Id, PairCursor, PairTable, footprint};

const UNITS_PER_RATING: usize = 2;

#[derive(Default)]
struct Filling {
    cursor: PairCursor,
    counted: PairTable,
}

pub struct Histogram {
    bins: Bins,
    /// There is a column for each bin. The states hold the items.
    columns: Box<[Column]>,
    filling: Option<Filling>,
}

footprint!(Filling: counted);
footprint!(Histogram: columns, filling);

impl Histogram {
    /// Makes a histogram for a signal that has no ratings.
    pub fn new(bins: Bins) -> Self {
        Self { bins, columns: (0..bins.count).map(|_| Column::default()).collect(), filling: None }
    }

    /// Replaces the actor's rating of the item. Either rating may be missing.
    pub fn change(&mut self, actor: &[u8], id: Id, old: Option<i64>, new: Option<i64>) {
        let has_counted_old = self.filling.as_mut().is_none_or(|filling| !filling.counted.set(actor, id, 0));
        for (rating, delta) in [(new, 1), (if has_counted_old { old } else { None }, -1)] {
            rating.inspect(|rating| _ = self.columns[self.bins.of(*rating)].add(id, delta));
        }
    }

    pub fn remove_item(&mut self, id: Id) {
        self.columns.iter_mut().for_each(|column| _ = column.remove(id));
    }

    fn end_filling(&mut self, lazy_free: &mut LazyFree) {
        self.filling.take().into_iter().for_each(|filling| lazy_free.push(filling.counted));
    }
}

impl States {
    fn histogram(&self) -> Option<&Histogram> {
        self.tables.as_ref()?.histogram.as_deref()
    }

    /// Starts, stops or changes the histogram.
    pub fn keep_histogram(&mut self, bins: Option<Bins>, lazy_free: &mut LazyFree) {
        if bins == self.histogram().map(|histogram| histogram.bins) {
            return;
        }
        let new = bins.map(|bins| Box::new(Histogram { filling: Some(Filling::default()), ..Histogram::new(bins) }));
        if let Some(mut old) = std::mem::replace(&mut self.tables.get_or_insert_default().histogram, new) {
            old.end_filling(lazy_free);
            old.columns.into_iter().for_each(|column| lazy_free.push(column.into_cells()));
        }
    }

    /// Goes on counting the ratings that are older than the histogram, and returns whether it is complete.
    pub fn fill_histogram(&mut self, items: &Items, lazy_free: &mut LazyFree, budget: &mut Budget) -> bool {
        let layout = self.layout;
        let Some(tables) = self.tables.as_deref_mut() else { return true };
        let Some(histogram) = &mut tables.histogram else { return true };
        while let Some(cursor) = histogram.filling.as_ref().map(|filling| filling.cursor) {
            if !budget.take() {
                return false;
            }
            let next = tables.states.scan(cursor, |actor, id, number| {
                let rating = layout.decode(number, None).value;
                if !items.is_deleted(id) {
                    histogram.change(actor, id, rating, rating);
                }
                budget.spend(UNITS_PER_RATING);
            });
            match (next, &mut histogram.filling) {
                (Some(next), Some(filling)) => filling.cursor = next,
                _ => histogram.end_filling(lazy_free),
            }
        }
        true
    }

    /// Returns each bin's rating, and how many of the item's ratings are in it. Returns `None` until it is complete.
    pub fn bins_of(&self, id: Id) -> Option<Vec<(f64, i64)>> {
        let Histogram { bins, columns, filling: None } = self.histogram()? else { return None };
        Some(columns.iter().enumerate().map(|(bin, column)| (bins.rating(bin), column.get(id))).collect())
    }
}
