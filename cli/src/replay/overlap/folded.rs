//! Receipts that stand for many events. One is found if some of the log's events in its span have its number and sum.
//!
//! Not every subset can be tried. These are the ones that earlier runs leave: all the events in the span, the first so
//! many of them (a run was interrupted, or the log has grown), those of some of the files, and all but one (a row was
//! written late).

use std::collections::BTreeMap;
use std::ops::{Add, Range, RangeInclusive};

use anyhow::Result;
use fixedbitset::FixedBitSet;

use crate::receipts::Receipt;
use crate::replay::log::{Event, Log, Place};

/// With more files in one span, each is tried only by itself.
const MOST_FILES_COMBINED: usize = 10;

#[derive(Clone, Copy, Default, PartialEq)]
struct Tally {
    events: u64,
    digest: u64,
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { events: self.events.saturating_add(other.events), digest: self.digest.wrapping_add(other.digest) }
    }
}

/// Which of the events in a span its receipts stand for.
enum Claim {
    UpTo { position: usize },
    AllBut { position: usize },
    Files(Vec<usize>),
}

/// One receipt, or several whose spans overlap. A log may have all of those, mixed so that none can be told apart.
struct Search {
    receipts: Range<usize>,
    times: RangeInclusive<i64>,
    wanted: Tally,
    so_far: Tally,
    by_file: BTreeMap<usize, Tally>,
    claim: Option<Claim>,
}

impl Search {
    /// The receipts must be sorted by their first times.
    fn all_for(receipts: &[Receipt]) -> Vec<Self> {
        let (mut searches, mut start, mut end_time) = (Vec::new(), 0, i64::MIN);
        for (at, receipt) in receipts.iter().enumerate() {
            searches.push(Self::new(receipts, at..at + 1, receipt.last));
            end_time = end_time.max(receipt.last);
            if receipts.get(at + 1).is_none_or(|next| next.first > end_time) {
                searches.extend((at > start).then(|| Self::new(receipts, start..at + 1, end_time)));
                start = at + 1;
            }
        }
        searches
    }

    fn new(all: &[Receipt], receipts: Range<usize>, last: i64) -> Self {
        let tallies = all[receipts.clone()].iter().map(|&Receipt { events, digest, .. }| Tally { events, digest });
        let (times, wanted) = (all[receipts.start].first..=last, tallies.fold(Tally::default(), Add::add));
        Self { receipts, times, wanted, so_far: Tally::default(), by_file: BTreeMap::new(), claim: None }
    }

    fn note(&mut self, place: Place, fingerprint: u64) {
        let (event, of_file) = (Tally { events: 1, digest: fingerprint }, self.by_file.entry(place.file).or_default());
        (self.so_far, *of_file) = (self.so_far + event, *of_file + event);
        if self.so_far == self.wanted {
            self.claim = Some(Claim::UpTo { position: place.position });
        }
    }

    fn try_files(&mut self) {
        let files = Vec::from_iter(self.by_file.keys().copied());
        let is_wanted = |files: &Vec<usize>| {
            files.iter().fold(Tally::default(), |sum, file| sum + self.by_file[file]) == self.wanted
        };
        let subset =
            |mask: usize| Vec::from_iter((0..files.len()).filter(|at| mask >> at & 1 == 1).map(|at| files[at]));
        self.claim = match files.len() {
            count @ ..=MOST_FILES_COMBINED => (1..1 << count).map(subset).find(is_wanted),
            _ => files.iter().map(|file| vec![*file]).find(is_wanted),
        }
        .map(Claim::Files);
    }

    /// If there is just one event too many, the fingerprint that it must have.
    fn straggler(&self) -> Option<u64> {
        let is_one_over = self.claim.is_none() && self.so_far.events.checked_sub(self.wanted.events) == Some(1);
        is_one_over.then(|| self.so_far.digest.wrapping_sub(self.wanted.digest))
    }

    fn claims(&self, place: Place) -> bool {
        match &self.claim {
            Some(Claim::UpTo { position }) => place.position <= *position,
            Some(Claim::AllBut { position }) => place.position != *position,
            Some(Claim::Files(files)) => files.contains(&place.file),
            None => false,
        }
    }
}

/// Takes the receipts by signal, and returns those that were not found.
pub fn leave_out(log: &Log, mut receipts: Vec<Vec<Receipt>>, left_out: &mut FixedBitSet) -> Result<Vec<Vec<Receipt>>> {
    receipts.iter_mut().for_each(|receipts| receipts.sort_by_key(|receipt| receipt.first));
    // Once one receipt's events are out of the way, another that shares its span may be found.
    while !receipts.iter().all(Vec::is_empty) {
        let mut searches = Vec::from_iter(receipts.iter().map(|receipts| Search::all_for(receipts)));
        visit(log, &mut searches, |search, event| {
            if !left_out[event.place.position] {
                search.note(event.place, event.fingerprint());
            }
        })?;
        searches.iter_mut().flatten().filter(|search| search.claim.is_none()).for_each(Search::try_files);
        if searches.iter().flatten().any(|search| search.straggler().is_some()) {
            visit(log, &mut searches, |search, event| {
                if !left_out[event.place.position] && search.straggler() == Some(event.fingerprint()) {
                    search.claim = Some(Claim::AllBut { position: event.place.position });
                }
            })?;
        }
        searches.iter_mut().for_each(|searches| searches.retain(|search| search.claim.is_some()));
        if searches.iter().all(Vec::is_empty) {
            break;
        }
        visit(log, &mut searches, |search, event| {
            left_out.extend(search.claims(event.place).then_some(event.place.position))
        })?;
        for (receipts, searches) in receipts.iter_mut().zip(searches) {
            let found = FixedBitSet::from_iter(searches.into_iter().flat_map(|search| search.receipts));
            *receipts = (0..receipts.len()).filter(|at| !found.contains(*at)).map(|at| receipts[at]).collect();
        }
    }
    Ok(receipts)
}

/// Shows each search the events of its signal and span.
fn visit(log: &Log, searches: &mut [Vec<Search>], mut each: impl FnMut(&mut Search, &Event<'_>)) -> Result<()> {
    let mut sweeps =
        Vec::from_iter(searches.iter().map(|all| Sweep::new(all.iter().map(|search| search.times.clone()))));
    log.for_each(|event| {
        let Place { time, signal, .. } = event.place;
        sweeps[signal].at(time).iter().for_each(|at| each(&mut searches[signal][*at], &event));
        Ok(())
    })
}

/// Tells which spans hold a time, for times that never fall.
pub struct Sweep {
    spans: Vec<RangeInclusive<i64>>,
    /// The spans that have not begun, the next one last.
    waiting: Vec<usize>,
    open: Vec<usize>,
}

impl Sweep {
    pub fn new(spans: impl Iterator<Item = RangeInclusive<i64>>) -> Self {
        let spans = Vec::from_iter(spans);
        let mut waiting = Vec::from_iter(0..spans.len());
        waiting.sort_by_key(|at| std::cmp::Reverse(*spans[*at].start()));
        Self { spans, waiting, open: Vec::new() }
    }

    pub fn at(&mut self, time: i64) -> &[usize] {
        while let Some(next) = self.waiting.pop_if(|next| *self.spans[*next].start() <= time) {
            self.open.push(next);
        }
        self.open.retain(|at| *self.spans[*at].end() >= time);
        &self.open
    }
}
