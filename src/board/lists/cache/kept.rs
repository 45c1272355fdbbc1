//! What is kept of one list, and the choice between a head and the whole.

use crate::board::items::{Holder, Items, LazyFree};
use crate::board::lists::rank::{ChangeLog, Ranking, WHOLE};
use crate::board::lists::request::{Need, Slice, TierKeys};
use crate::board::lists::score::Source;
use crate::collections::{Id, footprint};

const MIN_DEPTH: usize = 24;
const MAX_DEPTH: usize = 4_096;
/// A head that proves too short is replaced by one this many times as deep.
const DEEPENING: usize = 8;
/// A whole list catches up on one change in the time that a scan takes for this many items.
const SCANNED_PER_CHANGE: usize = 32;
/// A list that can be no longer than this need not wait its turn to be ranked whole.
const SHORT_LIST: usize = 8_192;
/// A list that nobody has read for so long is no longer worth keeping up.
const IDLE_MS: i64 = 60_000;
/// A reader who was put aside is back within this.
const AWAITED_MS: i64 = 100;

/// All that bringing a list up to date works with.
pub struct Work<'a, 'b> {
    pub source: &'a Source<'b>,
    pub log: &'a mut ChangeLog,
    pub items: &'a mut Items,
    pub garbage: &'a mut LazyFree,
    pub slice: &'a mut Slice,
    pub may_begin_whole: bool,
}

/// Which of a list's rankings.
#[derive(Clone, Copy)]
pub enum Extent {
    Head,
    Whole,
}

#[derive(Default)]
pub struct Kept {
    head: Option<Box<Ranking>>,
    whole: Option<Box<Ranking>>,
    pub read_at: i64,
    awaited_until: i64,
    /// How often a group of it has run short.
    setbacks: u32,
    /// As filters were last told of them.
    pub tier_keys: Option<Box<TierKeys>>,
}

footprint!(Kept: head, whole);

impl Kept {
    pub fn rankings(&self) -> impl Iterator<Item = &Ranking> {
        [&self.whole, &self.head].into_iter().flatten().map(Box::as_ref)
    }

    pub fn whole(&self) -> Option<&Ranking> {
        self.whole.as_deref()
    }

    pub fn bytes(&self) -> usize {
        self.rankings().map(Ranking::bytes).sum()
    }

    pub fn idle_at(&self) -> i64 {
        self.read_at + IDLE_MS
    }

    /// Spares it from eviction until its reader is back.
    pub fn mark_as_awaited(&mut self, clock_ms: i64) {
        self.awaited_until = clock_ms + AWAITED_MS;
    }

    /// The server's clock may have gone back since.
    pub fn is_awaited(&self, clock_ms: i64) -> bool {
        (self.awaited_until - AWAITED_MS..self.awaited_until).contains(&clock_ms)
    }

    pub fn ranking(&self, extent: Extent) -> Option<&Ranking> {
        match extent {
            Extent::Head => self.head.as_deref(),
            Extent::Whole => self.whole(),
        }
    }

    /// A ranking that is up to date and meets the need.
    #[inline(always)]
    pub fn ready(&self, need: Need<'_>, log: &ChangeLog, items: &Items) -> Option<Extent> {
        if self.whole().is_some_and(|whole| whole.is_up_to_date(log)) {
            return Some(Extent::Whole);
        }
        self.head.as_ref().filter(|head| head.is_up_to_date(log) && need.is_met_by(head, items)).map(|_| Extent::Head)
    }

    /// Works toward `ready`.
    pub fn prepare(&mut self, need: Need<'_>, work: &mut Work<'_, '_>) -> Option<Extent> {
        work.log.note_reader(work.items.count());
        loop {
            self.drop_useless(work.log, work.garbage);
            let is_done = match self.choose_depth(need, work) {
                WHOLE => self.advance_whole(work),
                depth => self.advance_head(depth, work),
            };
            if !is_done {
                self.mark_as_awaited(work.slice.clock_ms);
                return None;
            }
            if let ready @ Some(_) = self.ready(need, work.log, work.items) {
                return ready;
            }
        }
    }

    fn choose_depth(&self, need: Need<'_>, work: &Work<'_, '_>) -> usize {
        let backlog = self.whole().filter(|whole| whole.is_built()).and_then(|whole| whole.backlog(work.log));
        let whole_is_near =
            backlog.is_some_and(|backlog| backlog <= MIN_DEPTH + work.items.count() / SCANNED_PER_CHANGE);
        let may_be_head = !whole_is_near && !work.source.refinement.has_groups();
        let Some(needed) = need.depth().filter(|needed| may_be_head && *needed <= MAX_DEPTH / 2) else {
            return WHOLE;
        };
        let roomy = (2 * needed).max(MIN_DEPTH);
        match self.head.as_deref() {
            None => roomy,
            Some(head) if head.depth() < needed => roomy,
            Some(head) if !head.is_up_to_date(work.log) => head.depth(),
            Some(head) if head.depth() < MAX_DEPTH => (head.depth() * DEEPENING).min(MAX_DEPTH),
            Some(_) => WHOLE,
        }
    }

    fn advance_head(&mut self, depth: usize, work: &mut Work<'_, '_>) -> bool {
        if let Some(shallow) = self.head.take_if(|head| head.depth() != depth) {
            shallow.discard(work.garbage);
        }
        advance(&mut self.head, depth, 0, work)
    }

    fn advance_whole(&mut self, work: &mut Work<'_, '_>) -> bool {
        // Freeing the last comes first, so that whole lists can't pile up.
        let is_short = || work.source.max_len(work.items) <= SHORT_LIST;
        let may_go_on = self.whole.is_some()
            || ((work.may_begin_whole || is_short()) && work.garbage.free(work.items, &mut work.slice.budget));
        let is_done = may_go_on && advance(&mut self.whole, WHOLE, self.setbacks, work);
        if let Some(head) = self.head.take_if(|_| is_done) {
            head.discard(work.garbage);
        }
        is_done
    }

    /// Drops the rankings that the log has left behind, or that have run short.
    pub fn drop_useless(&mut self, log: &ChangeLog, garbage: &mut LazyFree) {
        for slot in [&mut self.head, &mut self.whole] {
            if let Some(ranking) = slot.take_if(|ranking| ranking.backlog(log).is_none()) {
                self.setbacks += u32::from(ranking.is_short());
                ranking.discard(garbage);
            }
        }
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        [self.head, self.whole].into_iter().flatten().for_each(|ranking| ranking.discard(garbage));
    }
}

fn advance(slot: &mut Option<Box<Ranking>>, depth: usize, setbacks: u32, work: &mut Work<'_, '_>) -> bool {
    let ranking = slot.get_or_insert_with(|| {
        work.slice.scans += 1;
        Box::new(Ranking::new(depth, setbacks, work.source, work.log, work.items))
    });
    ranking.advance(work.source, work.log, work.items, &mut work.slice.budget)
}

impl Holder for Kept {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.rankings().for_each(|ranking| ranking.list_held(held));
    }
}
