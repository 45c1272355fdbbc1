//! This file estimates where a board's memory goes.

use crate::board::Board;
use crate::collections::{Footprint, footprint};

const SAMPLES: usize = 256;

footprint!(Board: items, segments, catalog, deleted_versions, signals, blocked, windows, people, lists, drain);

impl Board {
    /// Shares out `total` bytes, which the allocator has counted, by an estimate of each part. What is left is `other`.
    pub fn memory_by(&self, total: usize) -> Vec<(String, usize)> {
        let journals: Vec<_> = self.signals.iter().map(|signal| signal.journal.estimate(SAMPLES)).collect();
        let segment_ids = self.items.segment_ids.estimate(SAMPLES);
        let catalog = self.catalog.estimate(SAMPLES) + self.deleted_versions.estimate(SAMPLES);
        let mut parts = vec![("items".into(), self.items.estimate(SAMPLES) - segment_ids + catalog)];
        for ((rules, signal), journal) in self.definition.signals.iter().zip(&self.signals).zip(&journals) {
            parts.push((format!("signal:{}", rules.name), signal.estimate(SAMPLES).saturating_sub(*journal)));
        }
        for (rules, window) in self.definition.windows.iter().zip(&self.windows) {
            parts.push((format!("window:{}", rules.name), window.estimate(SAMPLES)));
        }
        for (rules, entry) in self.definition.people.iter().zip(self.people.all()) {
            parts.push((format!("people:{}", rules.name), entry.estimate(SAMPLES)));
        }
        if !self.definition.segments.is_empty() {
            parts.push(("segments".into(), self.segments.estimate(SAMPLES) + segment_ids));
        }
        parts.push(("journal".into(), journals.iter().sum()));
        parts.push(("drain".into(), self.drain.estimate(SAMPLES)));
        parts.push(("cached_lists".into(), self.lists.estimate(SAMPLES)));
        let sum = |parts: &[(String, usize)]| parts.iter().map(|(_, bytes)| bytes).sum::<usize>();
        let estimated = sum(&parts).max(total) as u128;
        parts.iter_mut().for_each(|(_, bytes)| *bytes = (*bytes as u128 * total as u128 / estimated) as usize);
        parts.push(("other".into(), total - sum(&parts)));
        parts
    }
}
