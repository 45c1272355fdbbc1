//! A time zone's offsets over the stretch of time that a board can reach.
//!
//! A board keeps its own copy, which only a primary looks up and which replicas are sent. So a
//! replica or a replay never depends on the time-zone data that it happens to have.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::board::definition::{DAY_MS, Definition, LATEST_MS, timezone};

const RENEWED_EVERY_MS: i64 = 35 * DAY_MS;
/// New data never moves the end of a day that has begun.
const FIXED_AHEAD_MS: i64 = 2 * DAY_MS;
const LARGEST_OFFSET_MS: i64 = 26 * 3_600_000;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Zone {
    /// Each time at which the offset changes, and the offset from then on. The first starts the stretch.
    offsets: Box<[(i64, i64)]>,
    until: i64,
}

/// A period that has just begun must be covered to its end.
fn needed_ahead_ms(definition: &Definition) -> i64 {
    definition.longest_period_ms() + 4 * DAY_MS
}

impl Zone {
    /// Looks up what a board needs at `now`.
    pub fn fetch(definition: &Definition, now: i64) -> Self {
        Self::fetch_between(definition, now, now, None)
    }

    /// Looks up what a board needs from `since` until `now`. `held` is the zone that the board had, and the time up to
    /// which it has relied on that zone.
    pub fn fetch_between(definition: &Definition, since: i64, now: i64, held: Option<(&Self, i64)>) -> Self {
        let (name, from) = (&definition.timezone, (since - definition.lookback_ms()).max(-LATEST_MS));
        let until = now + needed_ahead_ms(definition) + RENEWED_EVERY_MS;
        let fresh = match (Self::look_up(name, from, until), held) {
            (Some(fresh), _) => fresh,
            // A board stored by a newer release can name a zone that this one lacks.
            (None, held) => Self { offsets: [(from, held.map_or(0, |(held, _)| held.offset_at(now)))].into(), until },
        };
        let Some((held, relied_until)) = held else { return fresh };
        let start = held.offsets[0].0.clamp(from, until);
        let end = held.until.min(relied_until + FIXED_AHEAD_MS).clamp(start, until);
        let mut offsets: Vec<_> =
            fresh.between(from, start).chain(held.between(start, end)).chain(fresh.between(end, until)).collect();
        offsets.dedup_by_key(|(_, offset)| *offset);
        Self { offsets: offsets.into(), until }
    }

    fn look_up(name: &str, from: i64, until: i64) -> Option<Self> {
        let zone = timezone::find(name)?;
        let start = Timestamp::from_millisecond(from).ok()?;
        let changes = zone.following(start).map(|change| (change.timestamp().as_millisecond(), change.offset()));
        let mut offsets: Vec<_> = std::iter::once((from, zone.to_offset(start)))
            .chain(changes.take_while(|(at, _)| *at < until))
            .map(|(at, offset)| (at, i64::from(offset.seconds()) * 1_000))
            .collect();
        offsets.dedup_by_key(|(_, offset)| *offset);
        Some(Self { offsets: offsets.into(), until })
    }

    fn between(&self, from: i64, until: i64) -> impl Iterator<Item = (i64, i64)> {
        let later = self.offsets.iter().copied().filter(move |(at, _)| *at > from);
        std::iter::once((from, self.offset_at(from))).chain(later).take_while(move |(at, _)| *at < until)
    }

    /// Returns the first time for which this is too short.
    pub fn outdated_at(&self, definition: &Definition) -> i64 {
        self.until - needed_ahead_ms(definition)
    }

    pub fn offset_at(&self, time: i64) -> i64 {
        self.offsets[self.offsets.partition_point(|(at, _)| *at <= time).saturating_sub(1)].1
    }

    /// Returns the time at which clocks that run `shift(offset)` ahead of UTC show `local`. If they show it twice, that
    /// is the first time. If they skip it, the time is later by the gap.
    pub fn time_of(&self, local: i64, shift: impl Fn(i64) -> i64) -> i64 {
        let first = self.offsets.partition_point(|(at, _)| *at < local - LARGEST_OFFSET_MS).saturating_sub(1);
        let mut before = shift(self.offsets[first].1);
        for &(at, offset) in &self.offsets[first + 1..] {
            if local < at + before.max(shift(offset)) {
                break;
            }
            before = shift(offset);
        }
        local - before
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("offsets are plain data")
    }

    pub fn from_json(text: &[u8]) -> Option<Self> {
        let is_time = |time: i64| (-LATEST_MS..=2 * LATEST_MS).contains(&time);
        serde_json::from_slice(text).ok().filter(|Self { offsets, until }| {
            !offsets.is_empty()
                && is_time(*until)
                && offsets.is_sorted_by(|a, b| a.0 < b.0)
                && offsets
                    .iter()
                    .all(|(at, offset)| is_time(*at) && (-LARGEST_OFFSET_MS..=LARGEST_OFFSET_MS).contains(offset))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_data_changes_the_future_but_not_what_was_relied_on() {
        let now = 1_700_000_000_000;
        let in_zone = |name| Definition::parse(br#"{"lateness": "30d"}"#, name, None).unwrap();
        let held = Zone::fetch(&in_zone("Asia/Seoul"), now);
        let renewed = Zone::fetch_between(&in_zone("Asia/Kathmandu"), now, now + DAY_MS, Some((&held, now)));
        assert_eq!(renewed.offset_at(now - 80 * DAY_MS), 9 * 3_600_000);
        assert_eq!(renewed.offset_at(now + DAY_MS), 9 * 3_600_000);
        assert_eq!(renewed.offset_at(now + 3 * DAY_MS), 345 * 60_000);
        assert_eq!(Zone::from_json(renewed.to_json().as_bytes()), Some(renewed));
    }
}
