//! Every event, halving as it ages.
//!
//! Rather than shrink old events, this weighs each by 2^(time / half-life). All items then fade
//! alike, so their order stands still and nothing is ever rescaled.

use std::ops::Range;

use super::jobs::{Accumulate, Cell, Changed, Expire, Increment, Persist, Read, Reshape, rearrange};
use crate::board::clock::{Clock, NEVER, SweepTimer};
use crate::board::items::{Held, Holder, Items, LazyFree};
use crate::board::rows::ensure;
use crate::collections::{Budget, Footprint, Id, IdMap, Ids, footprint};

/// Values below 2^−56 can't add up to a millionth, even at the largest weights.
const FADED_EXPONENT: i64 = -56;
const HALF_LIVES_BETWEEN_SWEEPS: i64 = 8;
const LARGEST_MANTISSA: f64 = 1e60;

/// The number `mantissa` × 2^`exponent`, which a double could not hold.
#[derive(Clone, Copy)]
pub struct Scaled {
    pub mantissa: f64,
    pub exponent: i64,
}

impl Scaled {
    /// The bias is more than any double's exponent, of either sign.
    pub const BIAS: i64 = 1_100;

    /// Returns the mantissa that this would have with another exponent.
    pub fn at_exponent(self, exponent: i64) -> f64 {
        if exponent == self.exponent {
            return self.mantissa;
        }
        libm::scalbn(self.mantissa, (self.exponent - exponent).clamp(-2 * Self::BIAS, 2 * Self::BIAS) as i32)
    }

    pub fn magnitude(self) -> i64 {
        self.exponent + i64::from(libm::ilogb(self.mantissa))
    }
}

pub struct Decay {
    half_life_ms: i64,
    /// Each cell holds its item, and none is zero.
    lanes: Box<[IdMap<Scaled>]>,
    /// The last event's time and weight, which the next usually shares.
    last_growth: (i64, Scaled),
    sweep_timer: SweepTimer,
    unswept: Option<Id>,
}

footprint!(Decay: lanes);

impl Footprint for Scaled {}

impl Decay {
    pub fn new(half_life_ms: i64) -> Self {
        Self {
            half_life_ms,
            lanes: Box::default(),
            last_growth: (0, Scaled { mantissa: 1.0, exponent: 0 }),
            sweep_timer: SweepTimer::default(),
            unswept: None,
        }
    }

    pub fn half_life_ms(&self) -> i64 {
        self.half_life_ms
    }

    /// Returns the cells by signal.
    pub fn lanes(&self) -> &[IdMap<Scaled>] {
        &self.lanes
    }

    pub fn is_empty(&self) -> bool {
        self.lanes.iter().all(IdMap::is_empty)
    }

    /// Returns 2^(time / half-life).
    pub fn growth(&self, time: i64) -> Scaled {
        if time == self.last_growth.0 {
            return self.last_growth.1;
        }
        let fraction = (time % self.half_life_ms) as f64 / self.half_life_ms as f64;
        Scaled { mantissa: libm::exp2(fraction), exponent: time / self.half_life_ms }
    }

    /// Returns the cell that is worth `value` at `time`.
    pub fn cell_worth(&self, value: f64, time: i64) -> Scaled {
        let growth = self.growth(time);
        Scaled { mantissa: value * growth.mantissa, ..growth }
    }

    /// Returns whether the item's cell has just that worth. An item that has faded has none, swept or not.
    pub fn holds(&self, signal: usize, id: Id, cell: Scaled, now: i64) -> bool {
        let (Some(own), false) = (self.lanes[signal].get(id), self.has_faded(id, now)) else {
            return cell.mantissa == 0.0;
        };
        let exponent = own.exponent.min(cell.exponent);
        own.at_exponent(exponent) == cell.at_exponent(exponent)
    }

    pub fn set(&mut self, signal: usize, id: Id, cell: Scaled, clock: &Clock, items: &mut Items) {
        items.assert_pinned(id);
        if self.has_faded(id, clock.stored_time()) {
            self.remove_item(id, items);
        } else if self.lanes[signal].remove(id).is_some() {
            items.release(id);
        }
        if cell.mantissa != 0.0 {
            self.lanes[signal].insert_new(id, cell);
            items.hold(id);
        }
        self.note_expiry(clock.stored_time());
    }

    /// Items fade whole, never cell by cell, so that a sweep can't change a listed item's score.
    pub fn has_faded(&self, id: Id, now: i64) -> bool {
        let least = now / self.half_life_ms + FADED_EXPONENT;
        self.lanes.iter().filter_map(|lane| lane.get(id)).all(|cell| cell.magnitude() < least)
    }

    fn note_expiry(&mut self, time: i64) {
        self.sweep_timer.note_expiry(time + (HALF_LIVES_BETWEEN_SWEEPS - FADED_EXPONENT) * self.half_life_ms);
    }
}

impl Accumulate for Decay {
    #[inline(never)]
    fn add(&mut self, Increment { signal, id, delta, decimals, at, .. }: Increment, clock: &Clock, items: &mut Items) {
        if at > clock.stored_time() {
            return;
        }
        // Whether or not a sweep has got to it, or servers would add to different remainders.
        if self.has_faded(id, clock.stored_time()) {
            self.remove_item(id, items);
        }
        let growth = self.growth(at);
        self.last_growth = (at, growth);
        self.note_expiry(clock.stored_time());
        let added = Scaled { mantissa: decimals.to_double(delta) * growth.mantissa, ..growth };
        let cell = self.lanes[signal].get_or_insert_with(id, || {
            items.hold(id);
            Scaled { mantissa: 0.0, ..added }
        });
        let exponent = cell.exponent.max(added.exponent);
        *cell = Scaled { mantissa: cell.at_exponent(exponent) + added.at_exponent(exponent), exponent };
        if cell.mantissa == 0.0 {
            self.lanes[signal].remove(id);
            items.release(id);
        }
    }

    #[inline(never)]
    fn prefetch(&self, signal: usize, id: Id) {
        self.lanes[signal].prefetch(id);
    }

    fn sum_under(&self, _: Increment, _: i64, _: &Clock) -> i64 {
        0
    }

    fn has_enough_to_lose(&self, Increment { signal, id, delta, at, .. }: Increment, now: i64, _: &Clock) -> bool {
        // The sum's own rounding must not make it seem too small.
        const NEARLY_ALL: f64 = 0.999_999;
        let growth = self.growth(at);
        let needed = -delta as f64 * growth.mantissa * NEARLY_ALL;
        !self.has_faded(id, now)
            && self.lanes[signal].get(id).is_some_and(|cell| cell.at_exponent(growth.exponent) >= needed)
    }

    fn remove_item(&mut self, id: Id, items: &mut Items) -> usize {
        self.lanes.iter_mut().filter_map(|lane| lane.remove(id)).for_each(|_| _ = items.release(id));
        self.lanes.len()
    }
}

impl Read for Decay {}

impl Expire for Decay {
    fn next_sweep(&self) -> i64 {
        if self.is_empty() { NEVER } else { self.sweep_timer.due() }
    }

    fn sweep(
        &mut self,
        clock: &Clock,
        items: &mut Items,
        budget: &mut Budget,
        report: &mut dyn FnMut(Changed, &Items),
    ) -> bool {
        let now = clock.stored_time();
        if self.unswept.is_none() && self.sweep_timer.start(now, 2 * HALF_LIVES_BETWEEN_SWEEPS * self.half_life_ms) {
            self.unswept = Some(0);
        }
        while let Some(from) = self.unswept
            && budget.take()
        {
            let next = self.lanes.iter().filter_map(|lane| lane.next_id(from)).min();
            self.unswept = next.map(|id| id + 1);
            if let Some(id) = next.filter(|id| self.has_faded(*id, now)) {
                self.remove_item(id, items);
                report(Changed::Some(Ids::one(id)), items);
            }
        }
        self.unswept.is_none()
    }
}

impl Reshape for Decay {
    fn rearrange(&mut self, sources: &[Option<usize>], lazy_free: &mut LazyFree) {
        rearrange(&mut self.lanes, sources, |lane| lazy_free.push(Held(lane)));
    }

    /// A sum does not show which of its events are later than `time`, so all of it goes.
    fn rewind(&mut self, _: i64, _: &Clock, lazy_free: &mut LazyFree) -> Range<i64> {
        self.rearrange(&vec![None; self.lanes.len()], lazy_free);
        self.sweep_timer = SweepTimer::default();
        0..0
    }
}

impl Persist for Decay {
    fn save(&self, clock: &Clock, emit: &mut dyn FnMut(Cell<'_>)) {
        for (signal, lane) in self.lanes.iter().enumerate() {
            for (id, cell) in lane.iter().filter(|(id, _)| !self.has_faded(*id, clock.stored_time())) {
                emit(Cell { signal, number: 0, id, numbers: &[cell.mantissa.to_bits() as i64, cell.exponent] });
            }
        }
    }

    fn restore(&mut self, cell: Cell<'_>, clock: &Clock, items: &mut Items) -> Option<()> {
        let (0, &[bits, exponent]) = (cell.number, cell.numbers) else { return None };
        let mantissa = f64::from_bits(bits as u64);
        ensure(mantissa != 0.0 && mantissa.abs() <= LARGEST_MANTISSA)?;
        ensure((0..=clock.stored_time() / self.half_life_ms).contains(&exponent))?;
        ensure(self.lanes[cell.signal].insert_new(cell.id, Scaled { mantissa, exponent }))?;
        items.hold(cell.id);
        self.note_expiry(exponent * self.half_life_ms);
        Some(())
    }
}

impl Holder for Decay {
    fn list_held(&self, held: &mut Vec<Id>) {
        held.extend(self.lanes.iter().flat_map(IdMap::iter).map(|(id, _)| id));
    }
}
