//! This file finds what moving from one definition to another keeps, and what it loses.

use super::{Dedup, Definition, PeopleRules, Period, SignalKind, SignalRules, WindowKind, WindowRules};

pub struct Change {
    /// For each new signal, this is the position of the old signal whose data it keeps.
    pub signal_sources: Vec<Option<usize>>,
    /// For each new signal, this is true if the dedup marks of its source are kept too.
    pub keeps_marks: Vec<bool>,
    /// For each new window, this is the position of the old window whose data it keeps.
    pub window_sources: Vec<Option<usize>>,
    /// For each new segment name, this is its position in the old definition.
    pub segment_sources: Vec<Option<usize>>,
    /// For each new entry of `people`, this is the position of the old entry whose data it keeps.
    pub people_sources: Vec<Option<usize>>,
    /// Each text describes data that only `FORCE` may discard.
    pub losses: Vec<String>,
}

struct DefinitionDiff<'a> {
    old: &'a Definition,
    new: &'a Definition,
    losses: Vec<String>,
}

impl Change {
    pub fn between(old: &Definition, new: &Definition) -> Self {
        let mut comparison = DefinitionDiff { old, new, losses: Vec::new() };
        let (signal_sources, keeps_marks): (Vec<_>, _) =
            new.signals.iter().map(|signal| comparison.signal(signal)).unzip();
        let window_sources = new.windows.iter().map(|window| comparison.window(window)).collect();
        let people_sources = new.people.iter().map(|people| comparison.people(people, &signal_sources)).collect();
        let mut losses = comparison.losses;
        let dropped_signals =
            old.signals.iter().map(|signal| &signal.name).filter(|name| new.signal_named(name.as_bytes()).is_none());
        losses.extend(dropped_signals.map(|name| format!("all of signal '{name}' (dropped)")));
        let dropped_windows =
            old.windows.iter().map(|window| &window.name).filter(|name| new.window_named(name.as_bytes()).is_none());
        losses.extend(dropped_windows.map(|name| format!("all of window '{name}' (dropped)")));
        let segment_sources = new.segments.iter().map(|name| old.segment_named(name.as_bytes())).collect();
        let dropped_segments = old.segments.iter().filter(|name| !new.segments.contains(name));
        losses.extend(dropped_segments.map(|name| format!("all of segment '{name}' (dropped)")));
        let dropped_people =
            old.people.iter().map(|people| &people.name).filter(|name| new.find_people(name.as_bytes()).is_err());
        losses.extend(dropped_people.map(|name| format!("all of people '{name}' (dropped)")));
        match (old.journal, new.journal) {
            (Some(_), None) => losses.push("the journal (dropped)".into()),
            (Some(old), Some(new)) if new.ms() < old.ms() => {
                losses.push("the oldest events of the journal (a shorter journal)".into())
            }
            _ => {}
        }
        Self { signal_sources, keeps_marks, window_sources, segment_sources, people_sources, losses }
    }
}

impl DefinitionDiff<'_> {
    fn signal(&mut self, signal: &SignalRules) -> (Option<usize>, bool) {
        let name = &signal.name;
        let Some(source) = self.old.signal_named(name.as_bytes()) else { return (None, false) };
        let lost_marks = match (self.old.signals[source].kind, signal.kind) {
            (SignalKind::Count(_), SignalKind::Count(_)) if self.old.signals[source].decimals != signal.decimals => {
                self.losses.push(format!("all of signal '{name}' (another number of decimals)"));
                return (None, false);
            }
            (SignalKind::Count(Dedup::Cooldown(_)), SignalKind::Count(Dedup::Cooldown(_))) => None,
            (SignalKind::Count(old), SignalKind::Count(new)) if old != new => Some("another dedup rule"),
            (SignalKind::Count(_), SignalKind::Count(_))
                if self.old.signals[source].approximate != signal.approximate =>
            {
                Some("another approximate")
            }
            (SignalKind::Count(Dedup::Period(period)), SignalKind::Count(_)) => self.moved(period),
            (SignalKind::Count(_), SignalKind::Count(_)) | (SignalKind::Rating { .. }, SignalKind::Rating { .. }) => {
                None
            }
            (old, new) if old == new => None,
            (old, new) => {
                let what = if old.name() == new.name() { "timing" } else { "kind" };
                self.losses.push(format!("all of signal '{name}' (another {what})"));
                return (None, false);
            }
        };
        self.losses.extend(lost_marks.map(|why| format!("the dedup marks of signal '{name}' ({why})")));
        (Some(source), lost_marks.is_none())
    }

    fn window(&mut self, window: &WindowRules) -> Option<usize> {
        let name = &window.name;
        let source = self.old.window_named(name.as_bytes())?;
        let lost = match (self.old.windows[source].kind, window.kind) {
            (WindowKind::Calendar { period: old, keep: old_keep }, WindowKind::Calendar { period, keep })
                if old == period =>
            {
                if keep < old_keep {
                    self.losses.push(format!("the oldest periods of window '{name}' (a lower keep)"));
                }
                self.moved(period)
            }
            (old, new) if old == new => None,
            (old, new) if old.name() != new.name() => Some("another kind"),
            (WindowKind::Calendar { .. }, _) => Some("another period"),
            (WindowKind::Decay { .. }, _) => Some("another half_life"),
            (WindowKind::Rising { .. }, _) => Some("another length, baseline or step"),
            _ => Some("another length or step"),
        };
        self.losses.extend(lost.map(|why| format!("all of window '{name}' ({why})")));
        lost.is_none().then_some(source)
    }

    fn people(&mut self, people: &PeopleRules, signal_sources: &[Option<usize>]) -> Option<usize> {
        let source = self.old.find_people(people.name.as_bytes()).ok()?;
        let old = &self.old.people[source];
        let is_kept =
            signal_sources[people.signal] == Some(old.signal) && (old.length, old.step) == (people.length, people.step);
        if !is_kept {
            self.losses.push(format!("all of people '{}' (another signal, length or step)", people.name));
        }
        is_kept.then_some(source)
    }

    /// Returns the reason why periods of this kind start at other times under the new definition, if they do.
    fn moved(&self, period: Period) -> Option<&'static str> {
        if self.old.timezone != self.new.timezone {
            Some("another timezone")
        } else if period != Period::Hour && self.old.day_starts_ms != self.new.day_starts_ms {
            Some("another day_starts")
        } else {
            (period == Period::Week && self.old.week_starts != self.new.week_starts).then_some("another week_starts")
        }
    }
}
