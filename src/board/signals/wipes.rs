//! Which windows no longer hold what a signal's events added, so that nothing is taken back from those.
//!
//! A window that is made, cleared or made to reach further back lacks the events that came before. So does a value
//! that `HOT.IMPORT` has replaced. Each such *wipe* covers a range of event times, and has an *era*. An event has an
//! era too, and a window lacks the event if a wipe of a later era covers the event's time.
//!
//! Most events are dated after all that any wipe covers. Their era is 0, which takes no room. Only an event that is
//! dated into a wiped range needs the present era. Wipes have odd eras and events even ones, so a run of wipes with
//! no such event between them shares one era.

use std::ops::Range;

use crate::board::definition::LATEST_MS;
use crate::board::items::{Held, Holder, Items, LazyFree};
use crate::board::rows::{Row, Section, Topic, ensure};
use crate::collections::{Footprint, Id, IdMap, footprint};

/// This limit leaves room for many later eras.
const LARGEST_STORED_ERA: i64 = 1 << 31;

struct WindowWipe {
    window: usize,
    times: Range<i64>,
    era: u32,
}

/// The wipe of one item's value, which starts where its period does.
#[derive(Clone, Copy)]
struct ValueWipe {
    end: i64,
    era: u32,
}

/// The items whose values were replaced in one period of one window.
struct ValueWipes {
    window: usize,
    /// The range reaches the end of the last wipe.
    times: Range<i64>,
    /// Each entry holds its item.
    by_item: IdMap<ValueWipe>,
}

struct Ledger {
    era: u32,
    /// No event has had a later time.
    latest: i64,
    /// No wipe covers a later time.
    latest_wiped: i64,
    windows: Vec<WindowWipe>,
    /// The tables are in order of window, and then of start.
    values: Vec<ValueWipes>,
}

impl Default for Ledger {
    fn default() -> Self {
        Self { era: 0, latest: -1, latest_wiped: -1, windows: Vec::new(), values: Vec::new() }
    }
}

impl Ledger {
    /// Cuts `times` down to those that events have had. `None` if there are none.
    fn reached(&self, times: Range<i64>) -> Option<Range<i64>> {
        Some(times.start.max(0)..times.end.min(self.latest + 1)).filter(|times| !times.is_empty())
    }

    fn begin_wipe(&mut self, times: Range<i64>) -> Option<Range<i64>> {
        let times = self.reached(times)?;
        (self.era, self.latest_wiped) = (self.era | 1, self.latest_wiped.max(times.end - 1));
        Some(times)
    }

    /// Adds a wipe of the present era, in place of those that it covers.
    fn push(&mut self, window: usize, times: Range<i64>) {
        self.windows.retain(|old| old.window != window || old.times.start < times.start || old.times.end > times.end);
        self.windows.push(WindowWipe { window, times, era: self.era });
    }

    fn value_wipes(&mut self, window: usize, times: Range<i64>) -> &mut IdMap<ValueWipe> {
        let found = self.values.binary_search_by_key(&(window, times.start), |it| (it.window, it.times.start));
        let at = found.unwrap_or_else(|at| {
            self.values.insert(at, ValueWipes { window, times: times.clone(), by_item: IdMap::default() });
            at
        });
        self.values[at].times.end = self.values[at].times.end.max(times.end);
        &mut self.values[at].by_item
    }

    fn retain_values(&mut self, lazy_free: &mut LazyFree, mut keep: impl FnMut(&mut ValueWipes) -> bool) {
        self.values.extract_if(.., |wipes| !keep(wipes)).for_each(|wipes| lazy_free.push(Held(wipes.by_item)));
    }
}

/// The ledger is boxed, so that a signal with nothing that could be taken back pays for one pointer.
#[derive(Default)]
pub struct Wipes(Option<Box<Ledger>>);

impl Footprint for ValueWipe {}
footprint!(ValueWipes: by_item);
footprint!(Ledger: values);
footprint!(Wipes: 0);

impl Wipes {
    /// Notes that an event at `at` goes into the windows, and returns its era.
    pub fn admit(&mut self, at: i64) -> u32 {
        let ledger = self.0.get_or_insert_default();
        ledger.latest = ledger.latest.max(at);
        if at > ledger.latest_wiped {
            return 0;
        }
        ledger.era = ledger.era.checked_next_multiple_of(2).unwrap_or(ledger.era);
        ledger.era
    }

    /// Notes that the window lacks what has come so far for those times.
    pub fn wipe(&mut self, window: usize, times: Range<i64>) {
        let Some(ledger) = &mut self.0 else { return };
        let Some(times) = ledger.begin_wipe(times) else { return };
        ledger.push(window, times);
    }

    /// Admits an event as format 2 did for a journal entry, which always had the present era.
    pub fn admit_as_formerly(&mut self, at: i64) -> u32 {
        let ledger = self.0.get_or_insert_default();
        ledger.latest = ledger.latest.max(at);
        ledger.latest_wiped = ledger.latest;
        ledger.era
    }

    /// Wipes as format 2 did, where each wipe that reached the journal began an era. Those eras are doubled here.
    pub fn wipe_as_formerly(&mut self, window: usize, times: Range<i64>, horizon: i64) {
        let Some(ledger) = &mut self.0 else { return };
        if let Some(times) = ledger.reached(times).filter(|times| times.end - 1 > horizon) {
            ledger.era += 2;
            ledger.push(window, times);
        }
    }

    /// Returns whether an event that can be taken back may have had one of these times.
    pub fn has_had_events(&self, times: Range<i64>) -> bool {
        self.0.as_ref().is_some_and(|ledger| ledger.reached(times).is_some())
    }

    /// Does what `wipe` does, for one item. `times` is a whole period.
    pub fn wipe_value(&mut self, window: usize, times: Range<i64>, id: Id, items: &mut Items) {
        let Some(ledger) = &mut self.0 else { return };
        let Some(times) = ledger.begin_wipe(times) else { return };
        let wipe = ValueWipe { end: times.end, era: ledger.era };
        *ledger.value_wipes(window, times).get_or_insert_with(id, || {
            items.hold(id);
            wipe
        }) = wipe;
    }

    /// Returns whether the window lacks what an event of that time and era added to the item.
    pub fn is_wiped(&self, window: usize, id: Id, at: i64, era: u32) -> bool {
        let mut wipes = self.0.iter().flat_map(|ledger| &ledger.windows);
        self.is_replaced(window, id, at, era)
            || wipes.any(|wipe| wipe.window == window && wipe.era > era && wipe.times.contains(&at))
    }

    /// Returns whether it lacks that because `HOT.IMPORT` has set the item's value.
    pub fn is_replaced(&self, window: usize, id: Id, at: i64, era: u32) -> bool {
        let Some(ledger) = &self.0 else { return false };
        let after = ledger.values.partition_point(|wipes| (wipes.window, wipes.times.start) <= (window, at));
        let of_the_period = ledger.values[..after].last().filter(|wipes| wipes.window == window);
        of_the_period.and_then(|wipes| wipes.by_item.get(id)).is_some_and(|wipe| wipe.era > era && at < wipe.end)
    }

    pub fn is_empty(&self) -> bool {
        self.0.as_ref().is_none_or(|ledger| ledger.windows.is_empty() && ledger.values.is_empty())
    }

    /// `earliest` gives, for a window, the first time from which anything can still be taken back.
    pub fn unlink_expired(&mut self, earliest: impl Fn(usize) -> i64, lazy_free: &mut LazyFree) {
        let Some(ledger) = &mut self.0 else { return };
        ledger.windows.retain(|wipe| wipe.times.end > earliest(wipe.window));
        ledger.retain_values(lazy_free, |wipes| wipes.times.end > earliest(wipes.window));
    }

    /// `sources` has the old position of each window that keeps its sums.
    pub fn rearrange(&mut self, sources: &[Option<usize>], lazy_free: &mut LazyFree) {
        let Some(ledger) = &mut self.0 else { return };
        let follow = |window: &mut usize| {
            sources.iter().position(|source| *source == Some(*window)).map(|new| *window = new).is_some()
        };
        ledger.windows.retain_mut(|wipe| follow(&mut wipe.window));
        // Windows are in order of name, so those that stay are still sorted.
        ledger.retain_values(lazy_free, |wipes| follow(&mut wipes.window));
    }

    /// Returns how many tables it had to look in.
    pub fn remove_item(&mut self, id: Id, items: &mut Items) -> usize {
        let Some(ledger) = &mut self.0 else { return 0 };
        ledger.values.iter_mut().filter_map(|wipes| wipes.by_item.remove(id)).for_each(|_| _ = items.release(id));
        ledger.values.len()
    }

    pub fn clear(&mut self, lazy_free: &mut LazyFree) {
        self.rearrange(&[], lazy_free);
        self.0 = None;
    }

    pub fn save(&self, signal: usize, emit: &mut impl FnMut(Row<'_>)) {
        let Some(ledger) = self.0.as_ref().filter(|ledger| ledger.latest >= 0) else { return };
        let section = |topic, window, number| Section { topic, window, signal, number };
        let numbers = &[ledger.era.into(), ledger.latest, ledger.latest_wiped];
        emit(Row { section: section(Topic::Era, 0, 0), key: &[], item: None, numbers });
        for WindowWipe { window, times, era } in &ledger.windows {
            let numbers = &[times.start, times.end, (*era).into()];
            emit(Row { section: section(Topic::Wipe, *window, 0), key: &[], item: None, numbers });
        }
        for ValueWipes { window, times, by_item } in &ledger.values {
            let section = section(Topic::ValueWipe, *window, times.start);
            for (id, ValueWipe { end, era }) in by_item.iter() {
                emit(Row { section, key: &[], item: Some(id), numbers: &[times.end, *end, (*era).into()] });
            }
        }
    }

    /// Returns `None` if the numbers are not ones that `save` could have made.
    pub fn restore_era(&mut self, era: i64, latest: i64, latest_wiped: i64) -> Option<()> {
        ensure((0..=LARGEST_STORED_ERA).contains(&era) && (-1..=LATEST_MS).contains(&latest))?;
        ensure((-1..=latest).contains(&latest_wiped))?;
        let ledger = self.0.get_or_insert_default();
        (ledger.era, ledger.latest, ledger.latest_wiped) = (era as u32, ledger.latest.max(latest), latest_wiped);
        Some(())
    }

    /// Returns `None` if the row is not one that `save` could have made.
    pub fn restore(&mut self, row: Row<'_>, items: &mut Items) -> Option<()> {
        let (ledger, Section { topic, window, number: start, .. }) = (self.0.as_mut()?, row.section);
        let (present_era, last_end) = (ledger.era, ledger.latest + 1);
        let past_era = |era: i64| u32::try_from(era).ok().filter(|era| *era <= present_era);
        let past_times =
            |times: Range<i64>| (0 <= times.start && !times.is_empty() && times.end <= last_end).then_some(times);
        match (topic, row.item, row.numbers) {
            (Topic::Wipe, None, &[start, end, era]) => {
                ledger.windows.push(WindowWipe { window, times: past_times(start..end)?, era: past_era(era)? });
            }
            (Topic::ValueWipe, Some(id), &[last_end, end, era]) => {
                let wipe = ValueWipe { end, era: past_era(era)? };
                ensure(ledger.value_wipes(window, past_times(start..last_end)?).insert_new(id, wipe))?;
                items.hold(id);
            }
            _ => return None,
        }
        Some(())
    }
}

impl Holder for Wipes {
    fn list_held(&self, held: &mut Vec<Id>) {
        let tables = self.0.iter().flat_map(|ledger| &ledger.values);
        held.extend(tables.flat_map(|wipes| wipes.by_item.iter()).map(|(id, _)| id));
    }
}
