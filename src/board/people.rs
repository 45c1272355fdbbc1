//! How many different actors have sent each item a count within the last so many steps.
//!
//! Each actor is counted in one step for each item: the latest in which they sent the count. A later event moves them
//! to its own step. So the sum over the steps is the number of actors, and a sliding window can keep that sum.

use super::clock::Clock;
use super::definition::{Decimals, PeopleRules, WindowKind};
use super::items::{Holder, Items, LazyFree};
use super::records::{ExpiringPairs, Stamped};
use super::rows::{Row, Section, Topic, ensure};
use super::signals::ActorKey;
use super::windows::{Changed, Increment, Window};
use crate::collections::{Budget, Column, Id, PairCursor, RecordTable, footprint};

/// One entry of the definition's `people`.
pub struct Headcount {
    pub signal: usize,
    step_ms: i64,
    steps: i64,
    /// A pair's stamp is the actor's latest step on the item.
    latest: ExpiringPairs<0>,
    /// This is a sliding window with one signal, whose value is the number of actors.
    pub window: Window,
}

/// The entries are in the definition's order. They are boxed twice, so that a board with none pays for one pointer.
#[derive(Default)]
pub struct People(Option<Box<Box<[Headcount]>>>);

footprint!(Headcount: latest, window);
footprint!(People: 0);

impl Headcount {
    fn new(&PeopleRules { signal, length, step, .. }: &PeopleRules) -> Self {
        let window = Window::new(WindowKind::Sliding { length, step }, 1);
        Self { signal, step_ms: step.ms(), steps: length.ms() / step.ms(), latest: ExpiringPairs::default(), window }
    }

    fn first_step(&self, now: i64) -> i64 {
        now / self.step_ms - self.steps + 1
    }

    fn latest_step(&self, actor: &[u8], id: Id, now: i64) -> Option<i64> {
        self.latest.get(actor, id, self.first_step(now)).map(|record| record.stamp)
    }

    pub fn actors(&self) -> Option<&RecordTable> {
        self.latest.actors()
    }

    /// Returns true if an event at `at` is news, were the board's time `now`. `id` is `None` for an unknown item.
    pub fn is_news(&self, actor: &[u8], id: Option<Id>, at: i64, now: i64) -> bool {
        let step = at / self.step_ms;
        step >= self.first_step(now) && id.and_then(|id| self.latest_step(actor, id, now)) < Some(step)
    }

    /// Notes an event at `at`, which must not be after the stored time.
    pub fn note(&mut self, actor: &[u8], id: Id, at: i64, clock: &Clock, items: &mut Items) {
        let (step, now) = (at / self.step_ms, clock.stored_time());
        let old = self.latest_step(actor, id, now);
        if step >= self.first_step(now) && old < Some(step) {
            self.latest.set(actor, id, Stamped { stamp: step, number: 0 }, (step + self.steps) * self.step_ms, items);
            self.count(id, step, 1, clock, items);
            old.inspect(|old| self.count(id, *old, -1, clock, items));
        }
    }

    fn count(&mut self, id: Id, step: i64, delta: i64, clock: &Clock, items: &mut Items) {
        let (decimals, at) = (Decimals::default(), step * self.step_ms);
        self.window.add(Increment { signal: 0, is_toggle: false, id, delta, decimals, at }, clock, items);
    }

    /// Returns the items on which the actor is counted. Some may be deleted.
    pub fn items_of(&self, actor: &[u8], now: i64) -> impl Iterator<Item = Id> {
        self.latest.of(actor, self.first_step(now)).map(|(id, _)| id)
    }

    pub fn remove_pair(&mut self, actor: &[u8], id: Id, clock: &Clock, items: &mut Items) {
        if let Some(step) = self.latest_step(actor, id, clock.stored_time()) {
            self.count(id, step, -1, clock, items);
            self.latest.remove(actor, id, items);
        }
    }

    /// Takes the actor out, and counts the heir instead. Adds items to `held`, and the caller must release those.
    pub fn remove_actor(
        &mut self,
        actor: &[u8],
        heir: Option<&[u8]>,
        clock: &Clock,
        items: &mut Items,
        held: &mut Vec<Id>,
    ) {
        for (id, Stamped { stamp: step, .. }) in
            self.latest.take_actor(actor, self.first_step(clock.stored_time()), items, held)
        {
            self.count(id, step, -1, clock, items);
            heir.inspect(|heir| self.note(heir, id, step * self.step_ms, clock, items));
        }
    }

    /// Hands `each` a few actors' keys, each with an item and the start of their latest step on it.
    pub fn scan(&self, cursor: PairCursor, now: i64, mut each: impl FnMut(&[u8], Id, i64)) -> Option<PairCursor> {
        self.latest.scan(cursor, self.first_step(now), |actor, id, record| each(actor, id, record.stamp * self.step_ms))
    }

    /// Prepares for the clock to be set back to `time`. An actor whose latest step begins later is dropped.
    pub fn rewind(&mut self, time: i64, clock: &Clock, items: &mut Items, lazy_free: &mut LazyFree) {
        self.latest.rewind(time, self.first_step(clock.stored_time())..=time / self.step_ms, items, lazy_free);
        self.window.rewind(time, clock, lazy_free);
    }
}

impl People {
    pub fn new(rules: &[PeopleRules]) -> Self {
        let mut people = Self::default();
        people.redeclare(rules, &vec![None; rules.len()], &mut LazyFree::default());
        people
    }

    /// Gives each entry the data of the old entry that `sources` names, and discards the rest.
    pub fn redeclare(&mut self, rules: &[PeopleRules], sources: &[Option<usize>], lazy_free: &mut LazyFree) {
        let mut old = Vec::from_iter(self.0.take().into_iter().flat_map(|all| all.into_vec()).map(Some));
        let new = rules.iter().zip(sources).map(|(rules, source)| match source.and_then(|at| old[at].take()) {
            Some(kept) => Headcount { signal: rules.signal, ..kept },
            None => Headcount::new(rules),
        });
        self.0 = (!rules.is_empty()).then(|| Box::new(new.collect()));
        for mut dropped in old.into_iter().flatten() {
            dropped.latest.clear(lazy_free);
            dropped.window.rearrange(&[], lazy_free);
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[inline(always)]
    pub fn all(&self) -> &[Headcount] {
        self.0.as_ref().map_or(&[], |all| all)
    }

    #[inline(always)]
    pub fn all_mut(&mut self) -> &mut [Headcount] {
        self.0.as_mut().map_or(&mut [], |all| all)
    }

    pub fn of_signal(&self, signal: usize) -> impl Iterator<Item = &Headcount> {
        self.all().iter().filter(move |entry| entry.signal == signal)
    }

    pub fn of_signal_mut(&mut self, signal: usize) -> impl Iterator<Item = &mut Headcount> {
        self.all_mut().iter_mut().filter(move |entry| entry.signal == signal)
    }

    /// Returns the number of actors for each item, as of the last `catch_up`.
    pub fn counts(&self, entry: usize) -> &Column {
        self.all()[entry].window.sums(0, 0).expect("a sliding window has sums")
    }

    /// Returns the group's items that have any people.
    pub fn counted_in(&self, group: u32) -> u64 {
        (0..self.all().len()).fold(0, |mask, entry| mask | self.counts(entry).cells().mask(group))
    }

    /// Takes the steps that have ended by the read time out of the counts, and returns whether it got there.
    #[inline(never)]
    pub fn catch_up(
        &mut self,
        clock: &Clock,
        lazy_free: &mut LazyFree,
        budget: &mut Budget,
        report: &mut dyn FnMut(Changed),
    ) -> bool {
        self.all_mut().iter_mut().all(|entry| {
            let is_done = entry.window.catch_up(clock, lazy_free, budget, report);
            entry.window.unlink_expired(clock, lazy_free);
            is_done
        })
    }

    pub fn pair_count(&self) -> usize {
        self.all().iter().map(|entry| entry.latest.len()).sum()
    }

    pub fn next_sweep(&self) -> Option<i64> {
        self.all().iter().map(|entry| entry.latest.next_sweep()).min()
    }

    /// Begins to drop the pairs of deleted items.
    pub fn start_sweep(&mut self) {
        self.all_mut().iter_mut().for_each(|entry| entry.latest.start_sweep());
    }

    /// Returns whether it has no more to do for now.
    pub fn sweep(&mut self, now: i64, items: &mut Items, budget: &mut Budget) -> bool {
        self.all_mut()
            .iter_mut()
            .all(|entry| entry.latest.sweep(entry.first_step(now), now, entry.steps * entry.step_ms, items, budget))
    }

    pub fn save(&self, clock: &Clock, emit: &mut impl FnMut(Row<'_>)) {
        for (position, entry) in self.all().iter().enumerate() {
            let (section, current) =
                (Section { signal: position, ..Section::of(Topic::Person) }, clock.stored_time() / entry.step_ms);
            for (key, id, Stamped { stamp, .. }) in entry.latest.iter(entry.first_step(clock.stored_time())) {
                emit(Row { section, key, item: Some(id), numbers: &[current - stamp] });
            }
        }
    }

    /// Returns `None` if the row is not one that `save` could have made.
    pub fn restore(&mut self, row: Row<'_>, clock: &Clock, items: &mut Items) -> Option<()> {
        let (entry, &[age]) = (self.all_mut().get_mut(row.section.signal)?, row.numbers) else { return None };
        let current = clock.stored_time() / entry.step_ms;
        ensure((0..entry.steps.min(current + 1)).contains(&age) && ActorKey::is_valid(row.key))?;
        entry.note(row.key, row.item?, (current - age) * entry.step_ms, clock, items);
        Some(())
    }
}

impl Holder for People {
    fn list_held(&self, held: &mut Vec<Id>) {
        for entry in self.all() {
            entry.latest.list_held(held);
            entry.window.list_held(held);
        }
    }
}
