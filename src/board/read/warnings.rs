//! This file finds what looks wrong with a board, in sentences for `HOT.INFO`.

use crate::board::Board;
use crate::board::definition::{Definition, HOUR_MS, SignalKind, SignalRules, Term, WindowKind, WindowRules};

/// With fewer items, those that have ended take too little memory to matter.
const MANY_ITEMS: usize = 10_000;

impl Board {
    /// `clock_ms` is the server's time.
    pub fn note_ignored_definition(&mut self, clock_ms: i64) {
        self.local_notes.get_or_insert_default().ignored_definition_at = Some(clock_ms);
    }

    pub fn warnings(&self, clock_ms: i64) -> Vec<String> {
        let (definition, mut warnings) = (&self.definition, Vec::new());
        for window @ WindowRules { name, .. } in &definition.windows {
            if never_lists(window, definition) {
                warnings.push(format!(
                    "Window '{name}' can never list anything, since no signal can lift its score above 0."
                ));
            }
            if let Some(journal) = definition.journal.filter(|journal| journal.ms() < length_ms(window.kind)) {
                warnings.push(format!(
                    "The journal ({journal}) is shorter than window '{name}', so HOT.RETRACT may leave events in it."
                ));
            }
        }
        let (items, ended) = (self.items.count(), self.catalog.visibility.count_ended(self.clock.read_time()));
        if definition.expire_items.is_none() && items >= MANY_ITEMS && 2 * ended > items {
            warnings.push(
                "Over half of the items are past their UNTIL, and still take memory; \"expire_items\" deletes them."
                    .into(),
            );
        }
        let ignored_at = self.local_notes.as_ref().and_then(|notes| notes.ignored_definition_at);
        if ignored_at.is_some_and(|time| clock_ms - time < HOUR_MS) {
            warnings.push(format!(
                "A HOT.DEFINE was ignored in the last hour, since its version was below {}.",
                definition.version
            ));
        }
        if self.drain.as_ref().is_some_and(|drain| drain.neglected_ms(self.clock.read_time()) > HOUR_MS) {
            warnings.push("Rows have waited for over an hour with no batch acknowledged; check redis-hot sync, or whatever calls HOT.DRAIN.".into());
        }
        warnings
    }
}

/// A true result is certain, but a false result may be wrong.
fn never_lists(window: &WindowRules, definition: &Definition) -> bool {
    let can_lift = |(signal, term): (&SignalRules, &Term)| {
        let weight = term.weight.unwrap_or(signal.weight).0;
        let has_values = window.kind == WindowKind::Total || !matches!(signal.kind, SignalKind::Rating { .. });
        has_values && (weight > 0.0 || (weight < 0.0 && !signal.floor))
    };
    window.score.is_none() && !window.all && !definition.signals.iter().zip(&window.terms).any(can_lift)
}

/// Returns how long an event affects the current list.
/// A `total` window gives 0, since it outlasts every journal and that deserves no warning.
fn length_ms(kind: WindowKind) -> i64 {
    match kind {
        WindowKind::Calendar { period, .. } => period.longest_ms(),
        WindowKind::Sliding { length, .. } => length.ms(),
        WindowKind::Rising { length, baseline, .. } => length.ms() + baseline.ms(),
        WindowKind::Decay { half_life } => half_life.ms(),
        WindowKind::Total => 0,
    }
}
