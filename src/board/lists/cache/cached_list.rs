//! A `CachedList` is all that a board keeps of one list.

use super::cached_details::CachedDetails;
use super::cached_totals::CachedTotals;
use super::first_page::FirstPage;
use super::reader::Pin;
use super::trash::Trash;
use crate::board::items::{Holder, Items};
use crate::board::lists::rank::{ChangeLog, Ranking};
use crate::board::lists::request::{Need, TierKeys};
use crate::collections::{Id, footprint};

/// A list that nobody has read for this long is no longer worth updating.
const IDLE_MS: i64 = 60_000;

/// An extent says how much of a list a ranking covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The ranking has at most this many of the best items.
    Head(usize),
    Whole,
}

#[derive(Default)]
pub struct CachedList {
    pub(super) first_page: FirstPage,
    pub(super) head: Option<Box<Ranking>>,
    pub(super) whole: Option<Box<Ranking>>,
    pub(super) details: Option<Box<CachedDetails>>,
    pub(super) totals: Option<Box<CachedTotals>>,
    /// The list's percentile tiers began at these keys when a filter last asked for them.
    pub(super) tier_keys: Option<Box<TierKeys>>,
    pub(super) pin: Option<Pin>,
    pub(super) read_at: i64,
    /// This counts how often one of the list's groups has run short.
    pub(super) shortfalls: u32,
}

footprint!(CachedList: first_page, head, whole, details, totals);

impl CachedList {
    pub fn head(&self) -> Option<&Ranking> {
        self.head.as_deref()
    }

    pub fn whole(&self) -> Option<&Ranking> {
        self.whole.as_deref()
    }

    pub fn ranking(&self, extent: Extent) -> Option<&Ranking> {
        if extent == Extent::Whole { self.whole() } else { self.head() }
    }

    pub fn rankings(&self) -> impl Iterator<Item = &Ranking> {
        self.whole().into_iter().chain(self.head())
    }

    /// Returns the extent of a ranking that is up to date and meets the need, if there is one.
    #[inline(always)]
    pub fn ready(&self, need: Need<'_>, log: &ChangeLog, items: &Items) -> Option<Extent> {
        if self.whole().is_some_and(|whole| whole.is_up_to_date(log)) {
            return Some(Extent::Whole);
        }
        let head = self.head().filter(|head| head.is_up_to_date(log) && head.meets(need, items))?;
        Some(Extent::Head(head.depth()))
    }

    pub fn bytes(&self) -> usize {
        self.first_page.bytes() + self.head().map_or(0, Ranking::bytes) + self.bytes_beyond_head()
    }

    pub fn bytes_beyond_head(&self) -> usize {
        self.whole().map_or(0, Ranking::bytes)
            + self.details.as_deref().map_or(0, CachedDetails::bytes)
            + self.totals.as_deref().map_or(0, CachedTotals::bytes)
    }

    pub fn is_pinned(&self) -> bool {
        self.pin.as_ref().is_some_and(Pin::is_held)
    }

    pub fn idle_at(&self) -> i64 {
        self.read_at + IDLE_MS
    }

    /// Returns true if the log can bring a ranking, the details or the totals up to date.
    pub fn can_catch_up(&self, log: &ChangeLog) -> bool {
        self.rankings().any(|ranking| ranking.backlog(log).is_some())
            || self.details.as_ref().is_some_and(|details| details.can_catch_up(log))
            || self.totals.as_ref().is_some_and(|totals| totals.can_catch_up(log))
    }

    /// Drops all that the log can no longer update, and the rankings that have run short.
    pub(super) fn drop_useless(&mut self, log: &ChangeLog, trash: &mut Trash) {
        for slot in [&mut self.head, &mut self.whole] {
            let useless = slot.take_if(|ranking| ranking.backlog(log).is_none());
            self.shortfalls += u32::from(useless.as_deref().is_some_and(Ranking::is_short));
            trash.discard(useless);
        }
        if self.details.as_ref().is_some_and(|details| !details.can_catch_up(log)) {
            self.drop_details(trash);
        }
        if self.totals.as_ref().is_some_and(|totals| !totals.can_catch_up(log)) {
            self.drop_totals(trash);
        }
    }

    fn drop_totals(&mut self, trash: &mut Trash) {
        if let Some(totals) = self.totals.take() {
            let pile = trash.take(totals.bytes());
            totals.discard(pile);
        }
    }

    fn drop_details(&mut self, trash: &mut Trash) {
        if let Some(details) = self.details.take() {
            let pile = trash.take(details.bytes());
            details.discard(pile);
        }
    }

    pub(super) fn drop_all_but_head(&mut self, trash: &mut Trash) {
        trash.discard(self.whole.take());
        self.drop_totals(trash);
        self.drop_details(trash);
    }

    pub(super) fn discard(mut self, trash: &mut Trash) {
        self.drop_all_but_head(trash);
        trash.discard(self.head);
    }
}

impl Holder for CachedList {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.rankings().for_each(|ranking| ranking.list_held(held));
    }
}
