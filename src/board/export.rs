//! All that a user would take with them, a little at a time; and the way back in for what no event can bring.

use smallvec::SmallVec;

use super::Board;
use super::catalog::Settings;
use super::definition::{Decimals, SignalKind, SignalRules, WindowKind};
use super::items::LARGEST_SUM;
use super::lists::{ListId, Values};
use super::sums::count_row;
use super::windows::{ALL_TIME, Increment};
use crate::collections::{Budget, Id};
use crate::refusal::{Refusable, invalid, quoted};

/// A cursor's low bits name its part: the items, the blocks, then each signal's states.
const PART_BITS: u32 = 5;
const ITEMS: u64 = 0;
const BLOCKS: u64 = 1;
const FIRST_SIGNAL: u64 = 2;
const LOOKUPS_PER_UNIT: usize = 8;

pub enum Exported<'a> {
    Item(&'a ExportedItem<'a>),
    State { signal: &'a SignalRules, item: &'a [u8], actor: &'a [u8], value: i64, at: Option<i64> },
    Block(&'a [u8]),
}

#[derive(Clone, Copy)]
pub enum Figure {
    /// In the signal's smallest unit.
    Exact(i64, Decimals),
    Real(f64),
}

/// By signal, without zeros.
type Figures<'a> = Vec<(&'a str, Figure)>;
/// With its start, in a calendar window.
type Period<'a> = (Option<i64>, Figures<'a>);

pub struct ExportedItem<'a> {
    pub name: &'a [u8],
    pub tags: Vec<&'a [u8]>,
    pub data: Option<&'a [u8]>,
    pub settings: Settings<'a>,
    pub imported: Figures<'a>,
    /// Only the windows and periods in which it has values.
    pub windows: Vec<(&'a str, Vec<Period<'a>>)>,
}

impl Board {
    /// Gets the board ready for `export`, and says whether the budget was enough.
    pub fn prepare_export(&mut self, budget: &mut Budget) -> bool {
        (0..self.windows.len()).all(|window| self.catch_up(window, budget))
    }

    /// Hands `each` a few rows or none, and returns the next position, 0 at the end.
    pub fn export(&self, cursor: u64, budget: &mut Budget, mut each: impl FnMut(Exported<'_>)) -> u64 {
        let (part, position) = (cursor % (1 << PART_BITS), cursor >> PART_BITS);
        let next = match part {
            ITEMS => {
                Id::try_from(position).ok().and_then(|from| self.items.iter_from(from).next()).map(|(id, name)| {
                    if let Some(item) = name.and_then(|name| self.export_item(id, name, budget)) {
                        each(Exported::Item(&item));
                    }
                    u64::from(id) + 1
                })
            }
            BLOCKS => {
                let next = self.blocked.scan(position as usize, |actor| each(Exported::Block(actor)));
                (next != 0).then_some(next as u64)
            }
            _ => {
                let Some(signal) = self.definition.signals.get((part - FIRST_SIGNAL) as usize) else { return 0 };
                let export = |actor: &[u8], id, value, at| {
                    each(Exported::State { signal, item: self.items.name(id), actor, value, at });
                };
                self.signals[(part - FIRST_SIGNAL) as usize]
                    .scan_states(position.into(), &self.items, export)
                    .map(u64::from)
            }
        };
        match next {
            Some(position) => position << PART_BITS | part,
            None if part + 1 == FIRST_SIGNAL + self.signals.len() as u64 => 0,
            None => part + 1,
        }
    }

    /// `None` if all that is left of it is marks, or what has expired.
    fn export_item<'a>(&'a self, id: Id, name: &'a [u8], budget: &mut Budget) -> Option<ExportedItem<'a>> {
        let is_count = |signal: usize| matches!(self.signals[signal].kind, SignalKind::Count(_));
        let tally = |signal: usize| self.signals[signal].tally().get(id);
        let windows = self.definition.windows.iter().enumerate();
        let windows = windows.map(|(window, rules)| (&*rules.name, self.export_periods(window, id, budget)));
        let item = ExportedItem {
            name,
            tags: self.catalog.tags.sorted_names(id).into_vec(),
            data: self.catalog.data(Some(id)),
            settings: self.catalog.settings(id),
            imported: self.figures(|signal, rules| {
                Figure::Exact(if is_count(signal) { tally(signal) } else { 0 }, rules.decimals)
            }),
            windows: windows.filter(|(_, periods)| !periods.is_empty()).collect(),
        };
        let has_settings = !item.tags.is_empty() || item.data.is_some() || item.settings != Settings::NONE;
        let has_values = !item.windows.is_empty() || (0..self.signals.len()).any(|signal| tally(signal) != 0);
        (has_settings || has_values).then_some(item)
    }

    fn export_periods(&self, window: usize, id: Id, budget: &mut Budget) -> Vec<Period<'_>> {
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

    fn figures(&self, figure_of: impl Fn(usize, &SignalRules) -> Figure) -> Figures<'_> {
        let all = self.definition.signals.iter().enumerate().map(|(at, rules)| (&*rules.name, figure_of(at, rules)));
        all.filter(|(_, figure)| !matches!(figure, Figure::Exact(0, _) | Figure::Real(0.0))).collect()
    }

    /// Sets an item's value in one window, and in the period of `at`. Says whether that changed it.
    pub fn set_value(
        &mut self,
        window: usize,
        signal: usize,
        item: &[u8],
        value: i64,
        at: Option<i64>,
    ) -> Refusable<bool> {
        let (rules, now) = (&self.definition.signals[signal], self.clock.write_time());
        let (at, is_toggle) = (at.unwrap_or(now), matches!(rules.kind, SignalKind::Toggle(_)));
        let (number, times, imported) = match (self.definition.windows[window].kind, rules.kind) {
            (WindowKind::Calendar { period, .. }, SignalKind::Count(_) | SignalKind::Toggle(_)) => {
                let (calendar, number) = (self.clock.calendar(), self.clock.calendar().number_at(period, at));
                (number, calendar.start(period, number)..calendar.start(period, number + 1), 0)
            }
            (WindowKind::Total, SignalKind::Count(_)) => (0, ALL_TIME, self.imported(signal, item)),
            (WindowKind::Calendar { .. } | WindowKind::Total, kind) => {
                let (name, kind) = (&rules.name, kind.name());
                return Err(invalid!(
                    "'{name}' is a {kind}, whose value here comes from its states; HOT.ADD with IMPORT sets those"
                ));
            }
            _ => return Err(self.wrong_window(window, "HOT.IMPORT needs a calendar or total window")),
        };
        let sums = self.items.find(item).zip(self.windows[window].sums(number, signal));
        let delta = value - imported - sums.map_or(0, |(id, sums)| sums.get(id));
        let kept = self.windows[window].periods(now, &self.clock);
        if number > *kept.end() {
            return Err(invalid!("that period has not begun; on the event clock, HOT.TICK moves the board's time"));
        } else if number < *kept.start() {
            return Ok(false);
        } else if (value - imported).abs() > LARGEST_SUM {
            return Err(invalid!("that value is more than 2^51 from the imported count of item {}", quoted(item)));
        }
        let (decimals, id) = (rules.decimals, self.items.acquire(item));
        // Even a value that is equal now stands by itself, and no longer for the events that added up to it.
        let is_wiped =
            !self.has_former_rules() && self.signals[signal].wipes.wipe_value(window, times, id, &mut self.items);
        if is_wiped || delta != 0 {
            self.commit();
            self.unlink_expired();
        }
        if delta != 0 {
            self.volume = self.volume.saturating_add(delta.abs());
            let increment = Increment { signal, is_toggle, id, delta, decimals, at };
            self.windows[window].add(increment, &self.clock, &mut self.items);
            self.lists.note_item(id);
            if let Some(drain) =
                self.drain.as_mut().filter(|_| self.definition.windows[window].kind == WindowKind::Total)
            {
                drain.note_import(count_row(&self.definition.signals[signal], item), value - imported);
            }
        }
        self.items.release(id);
        Ok(delta != 0)
    }
}
