//! Which events of a log are new.
//!
//! Three steps each leave out what they know to be a repeat. `copies` compares the files with each other. `singles`
//! looks for the events that have a receipt of their own, and `folded` for the stretches of the log that add up to a
//! folded receipt. What a step can't decide is a `Doubt`. That stops the replay, unless `--overlap` settles it or
//! sending the event twice would do no harm.

mod copies;
mod folded;
mod singles;

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use fixedbitset::FixedBitSet;

use self::folded::Sweep;
use self::singles::{Lookalikes, span_of};
use super::Options;
use super::log::{Log, Place};
use super::options::{Late, Overlap};
use crate::board::{Kind, Rules, Signal};
use crate::receipts::{Receipt, Record};
use crate::text::{self, counted};

#[derive(Default)]
pub struct Plan {
    /// By position in the log.
    pub left_out: FixedBitSet,
    /// Of the events that are sent, so many at the start are backfilled.
    pub backfilled: usize,
    pub copies: usize,
    pub sent_before: usize,
    pub doubtful: usize,
    pub late: usize,
}

/// Some events, about which the user must decide.
struct Doubt {
    positions: FixedBitSet,
    /// The earliest, and the time of the latest.
    extent: Option<(Place, i64)>,
}

impl Doubt {
    fn new(log: &Log) -> Self {
        Self { positions: FixedBitSet::with_capacity(log.events), extent: None }
    }

    fn note(&mut self, place: Place) {
        self.positions.insert(place.position);
        let (first, last) = self.extent.unwrap_or((place, place.time));
        self.extent = Some((if place.position < first.position { place } else { first }, last.max(place.time)));
    }

    /// Where they start, how many they are, and when. `None` if there are none.
    fn describe(&self, log: &Log) -> Option<String> {
        let ((first, last), events) = (self.extent?, counted(self.positions.count_ones(..) as u64, "event"));
        Some(format!("{}: {events}, from {} to {}", log.name_of(first), text::time(first.time), text::time(last)))
    }
}

struct Planner<'a> {
    log: &'a Log,
    record: &'a Record,
    rules: &'a Rules,
    signals: Vec<&'a Signal>,
    /// By signal: whether it is in no group, and neither the log nor an earlier replay has an undo of it.
    is_only_switched_on: Vec<bool>,
    options: &'a Options,
    plan: Plan,
}

impl Plan {
    pub fn make(log: &Log, record: &Record, rules: &Rules, options: &Options) -> Result<Self> {
        let plan = Self { left_out: FixedBitSet::with_capacity(log.events), ..Self::default() };
        let signals = Vec::from_iter(rules.signals.values());
        let has_undos = |at: usize| {
            log.files.iter().any(|file| file.undoes(at)) || record.by_signal[at].iter().any(Receipt::has_undo)
        };
        let is_only_switched_on = (0..signals.len()).map(|at| signals[at].group.is_none() && !has_undos(at)).collect();
        let mut planner = Planner { log, record, rules, signals, is_only_switched_on, options, plan };
        planner.leave_out_copies()?;
        planner.leave_out_what_was_sent()?;
        planner.guard_undos()?;
        planner.deal_with_late_events()?;
        Ok(planner.plan)
    }

    pub fn to_send(&self) -> usize {
        self.left_out.count_zeroes(..)
    }
}

impl Planner<'_> {
    fn is_late(&self, time: i64) -> bool {
        time < self.record.earliest && !self.options.backfill
    }

    fn is_backfilled(&self, time: i64) -> bool {
        self.options.backfill || (self.is_late(time) && self.options.late == Some(Late::Backfill))
    }

    /// Whether the board itself would take a second copy of the event for a duplicate.
    fn is_safe_to_repeat(&self, place: Place, first_left_a_mark: bool) -> bool {
        first_left_a_mark
            && match &self.signals[place.signal].kind {
                Kind::Count { dedup, .. } => dedup != "none" && !self.is_backfilled(place.time),
                // Equal times go by arrival, so a repeat could overturn an undo or another choice of the same time.
                Kind::Toggle => self.is_only_switched_on[place.signal],
                Kind::Rating { .. } => false,
            }
    }

    /// Returns how many were not left out already.
    fn leave_out(&mut self, positions: &FixedBitSet) -> usize {
        let added = positions.difference_count(&self.plan.left_out);
        self.plan.left_out.union_with(positions);
        added
    }

    fn settle(&mut self, doubt: &Doubt, problem: &str) -> Result<()> {
        let Some((events, (first, _))) = doubt.describe(self.log).zip(doubt.extent) else { return Ok(()) };
        match self.options.overlap {
            Some(Overlap::Count) => {}
            Some(Overlap::Skip) => self.plan.doubtful += self.leave_out(&doubt.positions),
            None if self.is_late(first.time) && self.options.late.is_none() => bail!(
                "{events}, {problem}. Since some are late, counting them also needs --late backfill. Nothing was sent"
            ),
            None => bail!("{events}, {problem}. Nothing was sent"),
        }
        Ok(())
    }

    fn leave_out_copies(&mut self) -> Result<()> {
        let Some(copies) = copies::find(self.log)? else { return Ok(()) };
        if copies.are_certain {
            self.plan.copies = self.leave_out(&copies.positions);
            return Ok(());
        }
        let mut doubt = Doubt::new(self.log);
        self.log.for_each(|event| {
            if copies.positions[event.place.position] && !self.is_safe_to_repeat(event.place, true) {
                doubt.note(event.place);
            }
            Ok(())
        })?;
        self.settle(
            &doubt,
            &format!(
                "are in an earlier file too, though the files differ around them{}. If they are the same events, \
                 --overlap skip counts each once; if they only look alike, as on two servers, use --overlap count",
                if self.log.segments.is_empty() { "" } else { " or in their segments" }
            ),
        )
    }

    fn leave_out_what_was_sent(&mut self) -> Result<()> {
        let (log, to_send) = (self.log, self.plan.to_send());
        let in_reach = |is_single: bool| {
            let is_wanted = |it: &&Receipt| (it.events == 1) == is_single && log.touches(it.first, it.last);
            Vec::from_iter(
                self.record.by_signal.iter().map(|all| Vec::from_iter(all.iter().filter(is_wanted).copied())),
            )
        };
        let lookalikes = singles::leave_out(log, &in_reach(true), &mut self.plan.left_out)?;
        let mut unmatched = folded::leave_out(log, in_reach(false), &mut self.plan.left_out)?;
        let altered = singles::altered(log, &self.record.by_signal, &lookalikes, &self.plan.left_out)?;
        for (unmatched, altered) in unmatched.iter_mut().zip(altered) {
            // An event in another form may have another actor, and then dedup is no help.
            let runs = BTreeSet::from_iter(altered.iter().map(|receipt| receipt.run));
            unmatched.extend(altered);
            unmatched.iter_mut().filter(|it| runs.contains(&it.run)).for_each(|it| it.flags |= Receipt::LACKS_MARKS);
        }
        let (doubt, is_in_mixed_runs) = self.doubts_about(&unmatched, &lookalikes)?;
        self.plan.sent_before = to_send - self.plan.to_send();
        if let Some(events) =
            doubt.describe(log).filter(|_| is_in_mixed_runs && self.options.overlap != Some(Overlap::Skip))
        {
            bail!(
                "{events}, overlap what many earlier replays sent, which may have included this file. Give all their \
                 files to one replay, and it will recognise them. Otherwise --overlap skip leaves these events out, \
                 and --backfill --force counts the whole log. Nothing was sent"
            );
        }
        self.settle(
            &doubt,
            "overlap what an earlier replay sent, and the board can't tell which of them it has had. If it has had \
             them all, even as read with other flags or from a half-written line, --overlap skip leaves them out; if \
             none, as with another server's log, use --overlap count. Otherwise replay all the files into a new key",
        )
    }

    /// An event is in doubt if a receipt that was not found may stand for it. A lookalike is in doubt only if the log
    /// has events of its own during that run. Otherwise the log is just a part of what was sent.
    /// It also returns whether such a receipt mixes runs. `--overlap count` would then count a log again at each repeat.
    fn doubts_about(&mut self, unmatched: &[Vec<Receipt>], lookalikes: &[Lookalikes]) -> Result<(Doubt, bool)> {
        let mut is_in_mixed_runs = false;
        let (mut doubt, mut has_own_events) = (Doubt::new(self.log), vec![false; lookalikes.len()]);
        if unmatched.iter().all(Vec::is_empty) && lookalikes.iter().all(|it| it.events.is_empty()) {
            return Ok((doubt, false));
        }
        let mut sweeps =
            Vec::from_iter(unmatched.iter().map(|all| Sweep::new(all.iter().map(|it| it.first..=it.last))));
        let spans_of_runs = |(lookalikes, all): (&Lookalikes, &Vec<Receipt>)| {
            Vec::from_iter(lookalikes.runs.iter().filter_map(|run| span_of(all.iter().filter(|it| it.run == *run))))
        };
        let runs = Vec::from_iter(lookalikes.iter().zip(&self.record.by_signal).map(spans_of_runs));
        self.log.for_each(|event| {
            let place @ Place { position, time, signal, .. } = event.place;
            if !self.plan.left_out[position] && !lookalikes[signal].events.contains_key(&position) {
                has_own_events[signal] |= runs[signal].iter().any(|span| span.contains(&time));
                let receipts = sweeps[signal].at(time).iter().map(|at| unmatched[signal][*at]);
                // Dedup is no help for an event that the board would refuse.
                let is_refused = self.is_late(time) && !self.is_backfilled(time);
                for receipt in receipts.filter(|it| is_refused || !self.is_safe_to_repeat(place, !it.lacks_marks())) {
                    is_in_mixed_runs |= receipt.mixes_runs();
                    doubt.note(place);
                }
            }
            Ok(())
        })?;
        for &place in lookalikes.iter().flat_map(|it| it.events.values()) {
            // Where a repeat would not count anyway, it makes no difference which event this is.
            if has_own_events[place.signal]
                && !self.plan.left_out[place.position]
                && !self.is_safe_to_repeat(place, true)
            {
                doubt.note(place);
            } else {
                self.plan.left_out.insert(place.position);
            }
        }
        Ok((doubt, is_in_mixed_runs))
    }

    /// The board forgets an undo after its lateness, so an older log could bring back what a newer one has undone.
    fn guard_undos(&mut self) -> Result<()> {
        let last_undo = |all: &Vec<Receipt>| all.iter().filter(|it| it.has_undo()).map(|it| it.last).max();
        // An undo of one toggle of a group may stand where its switch-on had displaced another.
        let in_group_of = |signal: usize| {
            let group = &self.signals[signal].group;
            let is_mate = |other: &usize| *other == signal || (group.is_some() && self.signals[*other].group == *group);
            (0..self.signals.len()).filter(is_mate).filter_map(|mate| last_undo(&self.record.by_signal[mate])).max()
        };
        let last_undos = Vec::from_iter((0..self.signals.len()).map(in_group_of));
        let first = self.log.times().map(|times| *times.start());
        if !first.is_some_and(|first| self.is_backfilled(first) && last_undos.iter().any(|undo| *undo > Some(first))) {
            return Ok(());
        }
        let mut doubt = Doubt::new(self.log);
        self.log.for_each(|event| {
            let Place { position, time, signal, .. } = event.place;
            if !self.plan.left_out[position]
                && self.is_backfilled(time)
                && !event.is_undo()
                && last_undos[signal] > Some(time)
            {
                doubt.note(event.place);
            }
            Ok(())
        })?;
        self.settle(
            &doubt,
            "set toggles or ratings, and an earlier replay sent later undos that the board no longer remembers. \
             Replay all the files together into a new key; or set them anyway with --overlap count, or leave them \
             out with --overlap skip",
        )
    }

    fn deal_with_late_events(&mut self) -> Result<()> {
        if self.options.backfill {
            self.plan.backfilled = self.plan.to_send();
        }
        if !self.log.times().is_some_and(|times| self.is_late(*times.start())) {
            return Ok(());
        }
        let mut late = Doubt::new(self.log);
        self.log.for_each(|event| {
            if self.is_late(event.place.time) && !self.plan.left_out[event.place.position] {
                late.note(event.place);
            }
            Ok(())
        })?;
        match (self.options.late, late.describe(self.log)) {
            (_, None) => {}
            (Some(Late::Skip), _) => self.plan.late = self.leave_out(&late.positions),
            (Some(Late::Backfill), _) => self.plan.backfilled = late.positions.count_ones(..),
            (None, Some(events)) => bail!(
                "{events}, are late: the board's lateness of {} allows none before {}. Replay all the files together \
                 into a new key; or, if nothing else has counted them, add them without dedup by --late backfill, or the \
                 whole log by --backfill; or use --late skip. Nothing was sent",
                self.rules.lateness,
                text::time(self.record.earliest)
            ),
        }
        Ok(())
    }
}
