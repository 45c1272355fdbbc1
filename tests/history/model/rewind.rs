//! What `TICK FORCE` loses: all that begins after its time, and decay windows. What has expired stays away.

use super::board::Board;
use crate::history::SECOND;
use crate::history::coverage::reach_if;
use crate::history::definition::{Dedup, Kind, Name, Span};

impl Board {
    pub fn rewind(&mut self, time: i64) {
        reach_if(time < self.now, "now set back");
        self.now = self.now.max(time);
        self.drop_expired_journal();
        let (old, late_bound) = (self.clone(), self.late_bound(self.now));

        for item in self.items.values_mut() {
            for (window, entries) in item.all_entries_mut() {
                let span = old.definition.windows[window].span;
                entries.retain(|entry| old.cell(span, entry.time, old.now).is_some_and(|cell| cell.start <= time));
                reach_if(time < old.now && span != Span::Total && !entries.is_empty(), "events kept by a repair");
            }
            item.people.retain(|(name, _), start| old.definition.people[name].has_step(*start, old.now));
            reach_if(item.people.values().any(|start| *start > time), "person dropped by a repair");
            item.people.retain(|_, start| *start <= time);
            for ((signal, _), trace) in &mut item.traces {
                old.rewind_marks(signal, &mut trace.marks, time);
                trace.latest.take_if(|latest| *latest <= late_bound || *latest > time);
            }
        }
        self.approximate_marks.iter_mut().for_each(|((signal, ..), marks)| old.rewind_marks(signal, marks, time));
        self.tokens.retain(|_, (since, _)| (late_bound..=time).contains(since));
        self.deleted_versions.retain(|_, (since, _)| *since >= late_bound);
        self.charges.retain(|(signal, ..), spans| {
            let (per, last) = (old.definition.signals[signal].limit.unwrap().per, *spans.iter().max().unwrap());
            last * per <= time && (last + 1) * per > late_bound
        });
        self.first_steps.retain(|(window, _), first| {
            let Span::Rising { length, baseline, step } = old.definition.windows[window].span else { unreachable!() };
            *first = (*first).max(old.now / step * step + step - length - baseline);
            *first <= time
        });
        for start in self.segment_starts.values_mut() {
            reach_if(time < *start, "segment's start set back");
            *start = time.min(*start);
        }
        (self.now, self.earlier_late_bound) = (time, i64::MIN);
    }

    fn rewind_marks(&self, signal: Name, marks: &mut Vec<i64>, time: i64) {
        let late_bound = self.late_bound(self.now);
        match self.definition.signals[signal].kind {
            Kind::Count(Dedup::Per(period)) => marks.retain(|mark| {
                let period = self.calendar.period(period, *mark);
                period.start <= time && period.end > late_bound
            }),
            Kind::Count(Dedup::Cooldown(length)) => {
                let is_kept =
                    |last: &i64| last / SECOND <= time / SECOND && last / SECOND * SECOND + length > late_bound;
                *marks = marks.last().copied().filter(is_kept).into_iter().collect();
            }
            _ => {}
        }
        reach_if(time < self.now && !marks.is_empty(), "marks kept by a repair");
    }
}
