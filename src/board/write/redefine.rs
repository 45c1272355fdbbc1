//! Changing a board's definition.

use crate::board::Board;
use crate::board::clock::Zone;
use crate::board::definition::{Change, Definition, SignalKind, WindowKind, WindowRules};
use crate::board::drain::Drain;
use crate::board::signals::Signal;
use crate::board::windows::{ALL_TIME, Window};
use crate::refusal::{Refusable, invalid};

impl Board {
    /// Returns what moving to `new` would discard, in words.
    pub fn losses(&self, new: &Definition) -> Vec<String> {
        let mut losses = Change::between(&self.definition, new).losses;
        if !new.drain && self.drain.as_ref().is_some_and(|drain| !drain.is_empty()) {
            losses.push("the changes waiting to be drained (drain turned off)".into());
        }
        losses
    }

    /// Refuses what not even `FORCE` allows.
    pub fn check_redefinition(&self, new: &Definition) -> Refusable<()> {
        self.check_queued_rows(new).and_then(|()| self.check_new_shard(new.shard))
    }

    /// The rows of one signal may not mix two units.
    pub(in crate::board) fn check_queued_rows(&self, new: &Definition) -> Refusable<()> {
        let (Some(drain), true) = (&self.drain, new.drain) else { return Ok(()) };
        for signal in new.signals.iter().filter(|signal| !matches!(signal.kind, SignalKind::Rating { .. })) {
            if let Some(queued) = drain.decimals_of(&signal.name).filter(|queued| *queued != signal.decimals) {
                return Err(invalid!(
                    "signal '{}' can't have {} decimals while rows of it with {} wait to be drained; \
                     stop its events, and let them be drained first",
                    signal.name,
                    signal.decimals.digits(),
                    queued.digits()
                ));
            }
        }
        Ok(())
    }

    /// Returns the zone that `new` needs at `time`. Only a primary may ask.
    pub fn zone_for(&self, new: &Definition, time: i64) -> Zone {
        if new.timezone == self.definition.timezone { self.clock.zone_for(new, time) } else { Zone::fetch(new, time) }
    }

    /// Discards whatever `losses` names. The old rules must have been committed up to the write time;
    /// `time` is later than that only for a board that goes over to the wall clock.
    pub fn redefine(&mut self, new: Definition, zone: Zone, time: i64) {
        let change = Change::between(&self.definition, &new);
        self.note_wipes(&new, &change.window_sources);
        let (now, lazy_free) = (self.clock.stored_time(), &mut self.lazy_free);

        let mut old: Vec<_> = std::mem::take(&mut self.signals).into_iter().map(Some).collect();
        let signals = new.signals.iter().enumerate().map(|(at, rules)| {
            let Some(mut signal) = change.signal_sources[at].and_then(|source| old[source].take()) else {
                return Signal::new(rules, new.journal);
            };
            signal.adopt(rules, change.keeps_marks[at], new.journal, now, lazy_free);
            signal
        });
        self.signals = signals.collect();
        old.into_iter().flatten().for_each(|signal| signal.discard(lazy_free));

        let mut old: Vec<_> = std::mem::take(&mut self.windows).into_iter().map(Some).collect();
        let windows = new.windows.iter().zip(&change.window_sources).map(|(rules, source)| {
            let Some(mut window) = source.and_then(|source| old[source].take()) else {
                return Window::new(rules.kind, new.signals.len());
            };
            window.adopt(rules.kind);
            window.rearrange(&change.signal_sources, lazy_free);
            window
        });
        self.windows = windows.collect();
        old.into_iter().flatten().for_each(|mut window| window.rearrange(&[], lazy_free));

        self.catalog.fields.redeclare(&new.fields, lazy_free);
        self.people.redeclare(&new.people, &change.people_sources, lazy_free);
        self.segments.redeclare(&change.segment_sources, Some(time), lazy_free);
        if new.drain {
            self.drain.get_or_insert_with(|| Box::new(Drain::new(time, false))).advance(time);
        } else if let Some(drain) = self.drain.take() {
            lazy_free.push(*drain);
        }

        let is_unmoved = |sources: &[Option<usize>], len| sources.iter().copied().eq((0..len).map(Some));
        if !is_unmoved(&change.signal_sources, self.definition.signals.len())
            || !is_unmoved(&change.people_sources, self.definition.people.len())
        {
            self.local_notes.iter_mut().for_each(|notes| notes.cursors.end_exports());
        }
        self.deleted_versions.records.bring_forward(now);
        self.clock.redefine(&new, zone, time);
        self.drop_lists();
        (self.definition, self.is_defined) = (new, true);
        self.revision += 1;
        self.finish_reshaping();
    }

    /// Ends a write that has changed which times the windows hold.
    pub(super) fn finish_reshaping(&mut self) {
        if self.has_former_rules() {
            self.reshape_as_formerly();
        }
        self.unlink_expired();
    }

    /// Notes what each window of `new` will lack: everything if it is new, and otherwise the periods that it has let
    /// go.
    fn note_wipes(&mut self, new: &Definition, sources: &[Option<usize>]) {
        let (clock, now) = (&self.clock, self.clock.stored_time());
        let lacks = |(rules, source): (&WindowRules, &Option<usize>)| {
            let Some(source) = *source else { return ALL_TIME };
            match (self.definition.windows[source].kind, rules.kind) {
                (WindowKind::Calendar { keep: old, .. }, WindowKind::Calendar { keep, .. }) if keep > old => {
                    0..self.windows[source].held_times(now, clock).start
                }
                _ => 0..0,
            }
        };
        let lacking: Vec<_> = new.windows.iter().zip(sources).map(lacks).collect();
        self.signals.iter_mut().for_each(|signal| signal.wipes.rearrange(sources, &mut self.lazy_free));
        for (window, times) in lacking.into_iter().enumerate() {
            self.note_wipe(self.signal_range(None), window, times);
        }
    }
}
