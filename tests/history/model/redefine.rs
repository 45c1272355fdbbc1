//! What a new definition keeps and what it loses.

use super::Outcome;
use super::board::{Board, Item};
use super::drain::Queue;
use crate::history::calendar::Calendar;
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::{Dedup, Definition, Kind, Name, Period, Signal, Span};
use crate::history::{Expected, SECOND};

#[derive(Clone, Copy)]
enum Loss {
    Signal(Name),
    Marks(Name),
    Window(Name),
    Segment(Name),
    People(Name),
    OldPeriods,
    Journal,
    Queue,
}

impl Board {
    pub fn redefine(&mut self, given: &Definition, force: bool, clock: i64) -> Outcome {
        let (timezone, shard) = (given.timezone.or(self.definition.timezone), given.shard.or(self.definition.shard));
        let new = Definition { timezone, shard, ..given.clone() };
        reach_if(new.version < self.definition.version, "older definition ignored");
        if (new == self.definition && self.is_defined) || new.version < self.definition.version {
            return Ok(Expected::Ok);
        }
        let mut with_counts = new.signals.iter().filter(|(_, signal)| !matches!(signal.kind, Kind::Rating { .. }));
        if new.drain && with_counts.any(|(name, signal)| self.queue.has_other_decimals(name, signal.decimals)) {
            reach("decimals refused for queued rows");
            return Err("ERR");
        }
        let losses = self.losses(&new);
        reach_if(losses.is_empty(), "redefined with no loss");
        if !losses.is_empty() && !force {
            reach("redefinition refused");
            return Err("ERR");
        }

        self.drop_expired_periods();
        self.drop_expired_journal();
        self.earlier_late_bound = self.late_bound(self.now);
        losses.into_iter().for_each(|loss| self.lose(loss));
        let per = |definition: &Definition, signal| definition.signals.get(signal)?.limit.map(|it| (it.per, it.scope));
        self.charges.retain(|(signal, ..), _| per(&self.definition, *signal) == per(&new, *signal));
        self.resize_cooldowns(&new);

        let is_rebinned = |(name, signal): (&Name, &Signal)| {
            let has_ratings = self.items.values().any(|item| !item.standing(name).is_empty());
            has_ratings && signal.bins().is_some() && signal.bins() != self.definition.signals[name].bins()
        };
        reach_if(new.signals.iter().any(is_rebinned), "histogram set over ratings that stand");
        reach_if(new.event_clock != self.definition.event_clock, "clock redefined");
        self.calendar = Calendar::new(new.timezone.unwrap(), &new);
        let earlier = std::mem::replace(&mut self.definition, new);
        (self.is_defined, self.now) = (true, self.now_at(clock));
        self.start_segments(&earlier.segments);
        self.drop_expired_journal();
        Ok(Expected::Ok)
    }

    fn losses(&self, new: &Definition) -> Vec<Loss> {
        let old = &self.definition;
        let moves = |period| {
            reach_if(period == Period::Week && new.week_starts != old.week_starts, "week moved");
            new.timezone != old.timezone
                || (period != Period::Hour && new.day_starts != old.day_starts)
                || (period == Period::Week && new.week_starts != old.week_starts)
        };
        let signals = old.signals.iter().filter_map(|(&name, signal)| {
            match (signal.kind, new.signals.get(name).map(|signal| signal.kind)) {
                (_, Some(_)) if signal.decimals != new.signals[name].decimals => Some(Loss::Signal(name)),
                (Kind::Count(Dedup::Per(period)), Some(Kind::Count(_))) if moves(period) => Some(Loss::Marks(name)),
                (Kind::Count(_), Some(Kind::Count(_))) if signal.approximate != new.signals[name].approximate => {
                    Some(Loss::Marks(name))
                }
                (was, Some(is)) if was == is => None,
                (Kind::Count(Dedup::Cooldown(_)), Some(Kind::Count(Dedup::Cooldown(_)))) => None,
                (Kind::Count(_), Some(Kind::Count(_))) => Some(Loss::Marks(name)),
                (Kind::Rating { .. }, Some(Kind::Rating { .. })) => None,
                _ => Some(Loss::Signal(name)),
            }
        });
        let windows = old.windows.iter().filter_map(|(&name, window)| {
            match (window.span, new.windows.get(name).map(|window| window.span)) {
                (Span::Calendar { period, keep }, Some(Span::Calendar { period: new_period, keep: new_keep }))
                    if period == new_period && !moves(period) =>
                {
                    reach_if(new_keep > keep, "keep raised");
                    (new_keep < keep).then_some(Loss::OldPeriods)
                }
                (Span::Calendar { .. }, _) => Some(Loss::Window(name)),
                (was, is) => (Some(was) != is).then_some(Loss::Window(name)),
            }
        });
        reach_if(new.timezone != old.timezone, "time zone changed");
        let queue = (!new.drain && !self.queue.is_empty()).then_some(Loss::Queue);
        let journal = (new.journal < old.journal).then_some(Loss::Journal);
        let segments = old.segments.iter().filter(|name| !new.segments.contains(name)).map(|name| Loss::Segment(name));
        let people = old.people.iter().filter(|(name, rules)| new.people.get(*name) != Some(rules));
        signals
            .chain(windows)
            .chain(people.map(|(name, _)| Loss::People(name)))
            .chain(segments)
            .chain(queue)
            .chain(journal)
            .collect()
    }

    fn lose(&mut self, loss: Loss) {
        match loss {
            Loss::Signal(name) => {
                reach("signal lost");
                self.approximate_marks.retain(|(signal, ..), _| *signal != name);
                self.first_steps.retain(|(_, signal), _| *signal != name);
                self.receipts.retain(|(signal, _)| *signal != name);
                self.tokens.retain(|token, _| token.signal != name);
                self.charges.retain(|(signal, ..), _| *signal != name);
                for item in self.items.values_mut() {
                    item.all_entries_mut().for_each(|(_, entries)| entries.retain(|entry| entry.signal != name));
                    item.traces.retain(|(signal, _), _| *signal != name);
                    item.journal.retain(|(_, entry)| entry.signal != name);
                    item.imported.remove(name);
                    item.people.retain(|(people, _), _| self.definition.people[people].of != name);
                }
            }
            Loss::Marks(name) => {
                self.receipts.iter_mut().filter(|(signal, _)| *signal == name).for_each(|(_, it)| it.flags |= 1);
                reach("marks lost");
                self.approximate_marks.retain(|(signal, ..), _| *signal != name);
                self.items.values_mut().for_each(|item| item.traces.retain(|(signal, _), _| *signal != name));
            }
            Loss::Window(name) => {
                reach("window lost");
                self.first_steps.retain(|(window, _), _| *window != name);
                for windows in self.items.values_mut().flat_map(|item| item.entries.values_mut()) {
                    windows.remove(name);
                }
            }
            Loss::People(name) => {
                reach("people lost");
                self.items.values_mut().for_each(|item| item.people.retain(|(people, _), _| *people != name));
            }
            Loss::Segment(name) => self.drop_segment(name),
            // These periods can't be read, and `drop_expired_periods` sees that they never can again.
            Loss::OldPeriods => reach("keep lowered"),
            Loss::Journal => reach("journal shortened"),
            Loss::Queue => {
                reach("queue lost");
                self.queue = Queue::default();
            }
        }
    }

    /// So that a higher `keep` revives nothing.
    fn drop_expired_periods(&mut self) {
        for (name, window) in &self.definition.windows {
            if let Span::Calendar { period, keep } = window.span {
                let oldest = self.calendar.kept(period, keep, self.now)[keep].start;
                let all = self.items.values_mut().flat_map(Item::all_entries_mut);
                for (_, entries) in all.filter(|(window, _)| window == name) {
                    entries.retain(|entry| entry.time >= oldest);
                }
            }
        }
    }

    /// A longer cooldown drops the marks that had run out.
    fn resize_cooldowns(&mut self, new: &Definition) {
        for ((signal, _), trace) in self.items.values_mut().flat_map(|item| &mut item.traces) {
            let kinds = (self.definition.signals[signal].kind, new.signals[signal].kind, trace.marks.last());
            if let (Kind::Count(Dedup::Cooldown(was)), Kind::Count(Dedup::Cooldown(is)), Some(last)) = kinds {
                let over = self.now / SECOND - last / SECOND >= was / SECOND;
                reach_if(!over && is != was, "running cooldown resized");
                if over && is > was {
                    reach("ended cooldown not revived");
                    trace.marks.clear();
                }
            }
        }
    }
}
