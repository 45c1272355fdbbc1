//! Which segments an event goes to, and how their names come and go.

use std::collections::{BTreeMap, BTreeSet};

use super::board::{Board, Entry, Item};
use super::events::MAX_SUM;
use super::{Refusal, require};
use crate::history::Bytes;
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::{Definition, Kind, Name};
use crate::history::request::{Event, Segment};

/// One segment, or `None` for the whole board.
pub type Audience = Option<Segment>;

/// Values by name. None is empty.
pub type Segments = BTreeMap<Name, Bytes>;

pub fn audiences(segments: &Segments) -> impl Iterator<Item = Audience> {
    segments.clone().into_iter().map(Some)
}

impl Definition {
    pub fn check_segments(&self, given: &[Segment]) -> Result<Segments, Refusal> {
        let mut segments = Segments::from_iter(given.iter().cloned());
        let mistakes = [
            (given.iter().any(|(name, _)| !self.segments.contains(name)), "unknown segment"),
            (segments.len() < given.len(), "segment named twice"),
            (given.iter().any(|(_, value)| value.len() > 512), "oversized value"),
        ];
        mistakes.iter().for_each(|(is_made, mistake)| reach_if(*is_made, mistake));
        require(mistakes.iter().all(|(is_made, _)| !is_made))?;
        segments.retain(|_, value| !value.is_empty());
        Ok(segments)
    }
}

impl Board {
    /// The segments that a count goes to, or that a switch-on remembers. An undo or a rating has none.
    pub fn segments_of(&self, event: &Event) -> Result<Segments, Refusal> {
        let kind = self.definition.signals[event.signal].kind;
        let (named, stands_in) =
            (self.definition.check_segments(&event.segments)?, self.definition.check_segments(&event.stands_in)?);
        let may_stand_in = event.import && !event.undo && matches!(kind, Kind::Toggle { .. });
        reach_if(event.import && !named.is_empty(), "IN refused with IMPORT");
        reach_if(!may_stand_in && !event.stands_in.is_empty(), "STANDSIN refused");
        require((!event.import || named.is_empty()) && (may_stand_in || event.stands_in.is_empty()))?;
        // The two keywords exclude each other, even where a value is empty.
        require(event.segments.is_empty() || event.stands_in.is_empty())?;
        Ok(match kind {
            _ if event.import => stands_in,
            Kind::Count(_) | Kind::Toggle { .. } if !event.undo => named,
            _ => Segments::new(),
        })
    }

    pub fn check_segment_sums(&self, item: &[u8], audience: &Audience, entry: Entry, now: i64) -> Result<(), Refusal> {
        let is_count = matches!(self.definition.signals[entry.signal].kind, Kind::Count(_));
        let mut sums = self.definition.windows.iter().filter_map(|(name, window)| {
            Some(self.item(item).sum(audience, name, entry.signal, &self.cell(window.span, entry.time, now)?))
        });
        let is_too_great = is_count && sums.any(|sum| (sum + entry.amount).abs() > MAX_SUM);
        reach_if(is_too_great, "segment's sum too great");
        require(!is_too_great)
    }

    /// All that have ever had anything, unless that was deleted.
    pub fn segments(&self) -> BTreeSet<Segment> {
        self.items.values().flat_map(Item::segments).collect()
    }

    /// After a redefinition of a board that had the names `earlier`.
    pub fn start_segments(&mut self, earlier: &[Name]) {
        let (kept, added): (Vec<Name>, Vec<Name>) =
            self.definition.segments.iter().partition(|it| earlier.contains(it));
        reach_if(kept.len() == earlier.len() && kept != earlier, "segments reordered");
        for name in added {
            reach(if self.dropped_segments.contains(name) { "segment added again" } else { "segment added" });
            self.segment_starts.insert(name, self.now);
        }
    }

    pub fn drop_segment(&mut self, name: Name) {
        reach("segment dropped");
        self.dropped_segments.insert(name);
        self.segment_starts.remove(name);
        for item in self.items.values_mut() {
            item.entries.retain(|audience, _| audience.as_ref().is_none_or(|(own, _)| *own != name));
            item.traces.values_mut().for_each(|trace| _ = trace.segments.remove(name));
        }
    }
}

impl Item {
    pub fn segments(&self) -> BTreeSet<Segment> {
        let remembered = self.traces.values().flat_map(|trace| trace.segments.clone());
        self.entries.keys().flatten().cloned().chain(remembered).collect()
    }

    /// The segments that still have the entry in some window.
    pub fn segments_with(&self, entry: Entry) -> Vec<Audience> {
        let holders = self.entries.iter().filter(|(_, windows)| windows.values().any(|it| it.contains(&entry)));
        holders.map(|(audience, _)| audience.clone()).filter(Option::is_some).collect()
    }

    /// How many have the toggle on, and switched it on there.
    pub fn standing_among(&self, audience: &Audience, signal: Name) -> usize {
        let standing = self.traces.iter().filter(|((name, _), trace)| *name == signal && trace.state.is_some());
        standing
            .filter(|(_, trace)| audience.iter().all(|(name, value)| trace.segments.get(name) == Some(value)))
            .count()
    }
}
