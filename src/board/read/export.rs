//! This file exports everything that a user needs to move a board's data elsewhere, a few rows at a time.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use crate::board::Board;
use crate::board::catalog::Settings;
use crate::board::definition::{Decimals, EARLIEST_MS, SignalKind, SignalRules, WindowKind};
use crate::board::items::FIRST_SEGMENT_ITEM;
use crate::board::lists::{ListId, Values};
use crate::board::segments::SegmentValue;
use crate::board::signals::ActorKey;
use crate::board::windows::Decay;
use crate::collections::{Budget, Id};

/// A cursor's low bits name its part: the items, the blocks, each signal's states, the segments,
/// then each entry of `people`.
const PART_BITS: u32 = 5;
const ITEMS: u64 = 0;
const BLOCKS: u64 = 1;
const FIRST_SIGNAL: u64 = 2;
const LOOKUPS_PER_UNIT: usize = 8;

/// The detail decides how the values of sliding, rising and decay windows are exported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// The values are exported as a list shows them.
    Shown,
    /// The values are exported as they are stored, so that an import can bring them back.
    Stored,
}

pub enum Exported<'a> {
    Item(&'a ExportedItem<'a>),
    State {
        signal: &'a SignalRules,
        item: &'a [u8],
        actor: &'a [u8],
        value: i64,
        at: Option<i64>,
        segments: &'a [NamedSegment<'a>],
    },
    /// These are an item's counts and toggles in one segment.
    InSegment {
        item: &'a [u8],
        segment: NamedSegment<'a>,
        windows: &'a WindowFigures<'a>,
    },
    Block(&'a [u8]),
    /// The actor is among the item's people, and was last seen in the step that starts `at` this time.
    Person {
        people: &'a str,
        item: &'a [u8],
        actor: &'a [u8],
        at: i64,
    },
    /// A rising window has data of the signal from this time on, on the whole board or in a segment name's segments.
    Seen {
        window: &'a str,
        signal: &'a str,
        since: i64,
        segment: Option<&'a str>,
    },
}

/// A segment's name and value.
pub type NamedSegment<'a> = (&'a str, &'a [u8]);

#[derive(Clone, Copy)]
pub enum Figure {
    /// The number is in the signal's smallest unit.
    Exact(i64, Decimals),
    Real(f64),
}

/// Each figure comes with its signal's name. Zeros are left out.
type Figures<'a> = Vec<(&'a str, Figure)>;
/// The time is the start of the period or step, or the instant at which decaying values were taken.
type PeriodFigures<'a> = (Option<i64>, Figures<'a>);

/// Only the windows and periods in which the item has values are included.
pub type WindowFigures<'a> = Vec<(&'a str, Vec<PeriodFigures<'a>>)>;

pub struct ExportedItem<'a> {
    pub name: &'a [u8],
    pub tags: Vec<&'a [u8]>,
    pub data: Option<&'a [u8]>,
    pub settings: Settings<'a>,
    pub imported: Figures<'a>,
    pub windows: WindowFigures<'a>,
}

impl Board {
    /// Gets the board ready for `export`. Returns false if the budget was not enough.
    pub fn prepare_export(&mut self, budget: &mut Budget) -> bool {
        (0..self.windows.len()).all(|window| self.catch_up(window, budget))
    }

    /// Exports the rows that belong to no item or actor. They are few, and go with `Detail::Stored`.
    pub fn export_seen(&self, mut each: impl FnMut(Exported<'_>)) {
        for (window, rules) in self.windows.iter().zip(&self.definition.windows) {
            let WindowKind::Rising { step, .. } = rules.kind else { continue };
            let oldest = window.held_times(self.clock.read_time(), &self.clock).start;
            for (signal, first) in window.first_steps() {
                let since = first.saturating_mul(step.ms()).max(oldest);
                each(Exported::Seen {
                    window: &rules.name,
                    signal: &self.definition.signals[signal].name,
                    since,
                    segment: None,
                });
            }
        }
        let is_summed = |rules: &&SignalRules| !matches!(rules.kind, SignalKind::Rating { .. });
        let Some(SignalRules { name: signal, .. }) = self.definition.signals.iter().find(is_summed) else { return };
        for (position, name) in self.definition.segments.iter().enumerate() {
            let Some(since) = self.segments.added_at(position) else { continue };
            for (window, rules) in self.windows.iter().zip(&self.definition.windows) {
                if matches!(rules.kind, WindowKind::Rising { .. })
                    && since > window.held_times(self.clock.read_time(), &self.clock).start
                {
                    each(Exported::Seen { window: &rules.name, signal, since, segment: Some(name) });
                }
            }
        }
    }

    /// Hands `each` a few rows or none, and returns the next position, 0 at the end.
    pub fn export(&self, cursor: u64, detail: Detail, budget: &mut Budget, mut each: impl FnMut(Exported<'_>)) -> u64 {
        let (part, position) = (cursor % (1 << PART_BITS), cursor >> PART_BITS);
        let segments_part = FIRST_SIGNAL + self.signals.len() as u64;
        let next = match part {
            ITEMS => {
                Id::try_from(position).ok().and_then(|from| self.items.iter_from(from).next()).map(|(id, name)| {
                    if let Some(item) = name.and_then(|name| self.export_item(id, name, detail, budget)) {
                        each(Exported::Item(&item));
                    }
                    u64::from(id) + 1
                })
            }
            BLOCKS => {
                let next = self.blocked.scan(position as usize, |actor| each(Exported::Block(actor)));
                (next != 0).then_some(next as u64)
            }
            _ if part == segments_part => {
                let from = Id::try_from(position).ok().and_then(|from| FIRST_SEGMENT_ITEM.checked_add(from));
                from.and_then(|from| self.items.next_segment_item(from)).map(|(id, found)| {
                    if let Some(segment) = self.segments.describe(found.segment)
                        && !self.items.is_deleted(found.item)
                        && let windows = &self.export_windows(id, detail, budget)
                        && !windows.is_empty()
                    {
                        each(Exported::InSegment { item: self.items.name(id), segment: self.named(segment), windows });
                    }
                    u64::from(id - FIRST_SEGMENT_ITEM) + 1
                })
            }
            _ if part > segments_part => {
                let entry = (part - segments_part - 1) as usize;
                let Some(rules) = self.definition.people.get(entry) else { return 0 };
                let export = |actor: &[u8], id, at| {
                    if !self.items.is_deleted(id) {
                        each(Exported::Person {
                            people: &rules.name,
                            item: self.items.name(id),
                            actor: &ActorKey::id_of(actor),
                            at,
                        });
                    }
                };
                self.people.all()[entry].scan(position.into(), self.clock.read_time(), export).map(u64::from)
            }
            _ => {
                let Some(signal) = self.definition.signals.get((part - FIRST_SIGNAL) as usize) else { return 0 };
                let export = |actor: &[u8], id, value, at, set| {
                    let segments =
                        &Vec::from_iter(self.segments.values_in_set(set).into_iter().map(|it| self.named(it)));
                    each(Exported::State { signal, item: self.items.name(id), actor, value, at, segments });
                };
                self.signals[(part - FIRST_SIGNAL) as usize]
                    .scan_states(position.into(), &self.items, export)
                    .map(u64::from)
            }
        };
        let last_part = match (detail, self.definition.people.len()) {
            (Detail::Stored, people @ 1..) => segments_part + people as u64,
            _ => segments_part - u64::from(self.definition.segments.is_empty()),
        };
        match next {
            Some(position) => position << PART_BITS | part,
            None if part >= last_part => 0,
            None => part + 1,
        }
    }

    /// Returns `None` if the item has only dedup marks or expired data left.
    fn export_item<'a>(
        &'a self,
        id: Id,
        name: &'a [u8],
        detail: Detail,
        budget: &mut Budget,
    ) -> Option<ExportedItem<'a>> {
        let is_count = |signal: usize| matches!(self.signals[signal].kind, SignalKind::Count(_));
        let tally = |signal: usize| self.signals[signal].tally().get(id);
        let item = ExportedItem {
            name,
            tags: self.catalog.tags.sorted_names(id).into_vec(),
            data: self.catalog.data(Some(id)),
            settings: self.catalog.settings(id),
            imported: self.figures(|signal, rules| {
                Figure::Exact(if is_count(signal) { tally(signal) } else { 0 }, rules.decimals)
            }),
            windows: self.export_windows(id, detail, budget),
        };
        let has_settings = !item.tags.is_empty() || item.data.is_some() || item.settings != Settings::NONE;
        let has_values = !item.windows.is_empty() || (0..self.signals.len()).any(|signal| tally(signal) != 0);
        (has_settings || has_values).then_some(item)
    }

    fn named<'a>(&'a self, SegmentValue { name, value }: SegmentValue<'a>) -> NamedSegment<'a> {
        (&self.definition.segments[name], value)
    }

    /// The id is an item's or a segment item's.
    fn export_windows(&self, id: Id, detail: Detail, budget: &mut Budget) -> WindowFigures<'_> {
        let windows = self.definition.windows.iter().enumerate().map(|(window, rules)| {
            let periods = match (detail, rules.kind, self.parts().decay(window)) {
                (Detail::Stored, _, Some(decay)) => self.export_decayed(decay, id),
                (Detail::Stored, WindowKind::Sliding { .. } | WindowKind::Rising { .. }, _) => {
                    self.export_steps(window, id, budget)
                }
                _ => self.export_periods(window, id, budget),
            };
            (&*rules.name, periods)
        });
        windows.filter(|(_, periods)| !periods.is_empty()).collect()
    }

    fn export_periods(&self, window: usize, id: Id, budget: &mut Budget) -> Vec<PeriodFigures<'_>> {
        let (parts, kind) = (self.parts(), self.definition.windows[window].kind);
        let export = |number| {
            budget.spend(1 + self.signals.len() / LOOKUPS_PER_UNIT);
            let values = Values::new(parts, &ListId::new(window, number, false, 0, SmallVec::new()));
            let figures = self.figures(|signal, rules| match values.fading.is_some() || values.is_rating(signal) {
                true => Figure::Real(values.value(signal, id).into()),
                false => Figure::Exact(values.columns(signal).map(|column| column.get(id)).sum(), rules.decimals),
            });
            let start = || match kind {
                WindowKind::Calendar { period, .. } => Some(self.clock.calendar().start(period, number)),
                _ => None,
            };
            (!figures.is_empty()).then(|| (start(), figures))
        };
        parts.periods(window).filter_map(export).collect()
    }

    fn export_steps(&self, window: usize, id: Id, budget: &mut Budget) -> Vec<PeriodFigures<'_>> {
        let mut steps = BTreeMap::<_, Figures<'_>>::new();
        for (signal, rules) in self.definition.signals.iter().enumerate() {
            for (start, sum) in self.windows[window].steps_of(signal, id, &self.clock, budget) {
                steps.entry(Some(start)).or_default().push((&rules.name, Figure::Exact(sum, rules.decimals)));
            }
        }
        steps.into_iter().collect()
    }

    /// Values are taken at a whole number of half-lives, where no rounding can separate two items that are tied.
    fn export_decayed(&self, decay: &Decay, id: Id) -> Vec<PeriodFigures<'_>> {
        let now = self.clock.read_time();
        let time = Some(now - now % decay.half_life_ms()).filter(|time| *time >= EARLIEST_MS).unwrap_or(now);
        let growth = decay.growth(time);
        let figures = self.figures(|signal, _| {
            let cell = decay.lanes()[signal].get(id);
            Figure::Real(cell.map_or(0.0, |cell| cell.at_exponent(growth.exponent) / growth.mantissa))
        });
        Vec::from_iter((!figures.is_empty() && !decay.has_faded(id, now)).then_some((Some(time), figures)))
    }

    fn figures(&self, figure_of: impl Fn(usize, &SignalRules) -> Figure) -> Figures<'_> {
        let all = self.definition.signals.iter().enumerate().map(|(at, rules)| (&*rules.name, figure_of(at, rules)));
        all.filter(|(_, figure)| !matches!(figure, Figure::Exact(0, _) | Figure::Real(0.0))).collect()
    }
}
