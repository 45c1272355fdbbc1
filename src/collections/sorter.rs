//! A quicksort that can stop anywhere.

use std::cmp::Ordering;
use std::ops::Range;

use super::memory::prefetch;
use super::{Budget, GROUP, Ids};

/// So many values are sorted at one go.
const SHORT: usize = 1_024;
const SORTED_PER_UNIT: usize = 8;
const PARTITIONED_PER_UNIT: usize = 64;
const SAMPLES: usize = 15;

/// No two values may be equal.
pub struct Sorter<T> {
    values: Vec<T>,
    /// The last is being worked on.
    unsorted: Vec<Range<usize>>,
    /// In that range, where the values above the pivot start and end. The pivot is its last value.
    above: Option<Range<usize>>,
}

impl<T: Copy> Sorter<T> {
    pub fn new(values: Vec<T>) -> Self {
        Self { unsorted: std::iter::once(0..values.len()).collect(), values, above: None }
    }

    pub fn capacity(&self) -> usize {
        self.values.capacity()
    }

    /// Goes on sorting, and returns the values once they are sorted.
    pub fn sort(&mut self, budget: &mut Budget, compare: impl Fn(&T, &T) -> Ordering) -> Option<&[T]> {
        while let Some(range) = self.unsorted.last().cloned() {
            if !budget.take() {
                return None;
            }
            let values = &mut self.values[range.clone()];
            if values.len() <= SHORT {
                values.sort_unstable_by(&compare);
                budget.spend(values.len() / SORTED_PER_UNIT);
                self.unsorted.pop();
                continue;
            }
            let last = values.len() - 1;
            let Range { mut start, end } = self.above.take().unwrap_or_else(|| {
                values.swap(choose_pivot(values, &compare), last);
                0..0
            });
            let (pivot, stop) = (values[last], last.min(end + SHORT));
            for from in (end..stop).step_by(GROUP) {
                prefetch(values.get(from + 2 * GROUP..from + 3 * GROUP).unwrap_or_default());
                // Found first and moved after, since each comparison would otherwise wait for the move before it.
                let run = values[from..stop.min(from + GROUP)].iter();
                let mask = run.rfold(0, |mask, value| mask << 1 | u64::from(compare(value, &pivot).is_lt()));
                for offset in (Ids { group: 0, mask }).slots() {
                    values.swap(start, from + offset);
                    start += 1;
                }
            }
            budget.spend((stop - end) / PARTITIONED_PER_UNIT);
            if stop < last {
                self.above = Some(start..stop);
            } else {
                values.swap(start, last);
                self.unsorted.pop();
                self.unsorted.extend([range.start + start + 1..range.end, range.start..range.start + start]);
            }
        }
        Some(&self.values)
    }
}

/// Returns the median of some values from scattered places.
fn choose_pivot<T>(values: &[T], compare: impl Fn(&T, &T) -> Ordering) -> usize {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let scatter =
        |sample: usize| (((sample + values.len()) as u64).wrapping_mul(GOLDEN_RATIO) >> 32) * values.len() as u64;
    let mut places: [usize; SAMPLES] = std::array::from_fn(|sample| (scatter(sample) >> 32) as usize);
    *places.select_nth_unstable_by(SAMPLES / 2, |a, b| compare(&values[*a], &values[*b])).1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorts_any_order_in_many_slices_and_little_work() {
        let sorted = Vec::from_iter(0..50_000);
        let mut shuffled = sorted.clone();
        fastrand::Rng::with_seed(4).shuffle(&mut shuffled);
        for values in [shuffled, sorted.clone(), sorted.iter().rev().copied().collect()] {
            let mut sorter = Sorter::new(values);
            let slices = (1..).find(|_| sorter.sort(&mut Budget::new(100), u32::cmp).is_some()).unwrap();
            assert!((50..150).contains(&slices), "{slices} slices");
            assert_eq!(sorter.values, sorted);
        }
    }
}
