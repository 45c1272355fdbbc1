use std::ops::Range;

use super::footprint::{Footprint, footprint};
use super::memory::{release_slack, reserve_snugly};

/// Values by the number of a period or step, oldest first. Most lookups are for the newest.
pub struct Timeline<T>(Vec<(i64, T)>);

footprint!(for [T: Footprint] Timeline<T>: 0);

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Timeline<T> {
    #[inline(always)]
    fn position(&self, number: i64) -> Result<usize, usize> {
        match self.0.last() {
            Some((newest, _)) if *newest == number => Ok(self.0.len() - 1),
            None => Err(0),
            _ => self.search(number),
        }
    }

    #[inline(never)]
    fn search(&self, number: i64) -> Result<usize, usize> {
        self.0.binary_search_by_key(&number, |(held, _)| *held)
    }

    pub fn get(&self, number: i64) -> Option<&T> {
        self.position(number).ok().map(|at| &self.0[at].1)
    }

    #[inline(always)]
    pub fn get_or_insert_with(&mut self, number: i64, make: impl FnOnce() -> T) -> &mut T {
        let at = self.position(number).unwrap_or_else(|at| self.insert(at, number, make));
        &mut self.0[at].1
    }

    #[cold]
    fn insert(&mut self, at: usize, number: i64, make: impl FnOnce() -> T) -> usize {
        reserve_snugly(&mut self.0, 1);
        self.0.insert(at, (number, make()));
        at
    }

    pub fn remove(&mut self, number: i64) -> Option<T> {
        let (_, value) = self.0.remove(self.position(number).ok()?);
        release_slack(&mut self.0);
        Some(value)
    }

    #[inline(always)]
    pub fn remove_before(&mut self, number: i64, discard: impl FnMut(T)) {
        if self.oldest().is_some_and(|oldest| oldest < number) {
            let (Ok(first_kept) | Err(first_kept)) = self.search(number);
            self.remove_range(0..first_kept, discard);
        }
    }

    #[cold]
    fn remove_range(&mut self, positions: Range<usize>, mut discard: impl FnMut(T)) {
        self.0.drain(positions).for_each(|(_, value)| discard(value));
        release_slack(&mut self.0);
    }

    pub fn remove_after(&mut self, number: i64, discard: impl FnMut(T)) {
        let (Ok(first_removed) | Err(first_removed)) = self.position(number + 1);
        self.remove_range(first_removed..self.0.len(), discard);
    }

    pub fn oldest(&self) -> Option<i64> {
        self.0.first().map(|(number, _)| *number)
    }

    pub fn newest(&self) -> Option<(i64, &T)> {
        self.0.last().map(|(number, value)| (*number, value))
    }

    pub fn since(&self, number: i64) -> impl Iterator<Item = (i64, &T)> {
        let (Ok(at) | Err(at)) = self.position(number);
        self.0[at..].iter().map(|(number, value)| (*number, value))
    }

    pub fn iter(&self) -> impl Iterator<Item = (i64, &T)> {
        self.0.iter().map(|(number, value)| (*number, value))
    }

    pub fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = (i64, &mut T)> {
        self.0.iter_mut().map(|(number, value)| (*number, value))
    }

    pub fn into_values(self) -> impl Iterator<Item = T> {
        self.0.into_iter().map(|(_, value)| value)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
