//! This file finds which period of a calendar window `AGO` or `DATE` means.

use std::ops::RangeInclusive;

use jiff::civil::Date;

use super::Board;
use super::definition::WindowKind;
use crate::refusal::{Refusable, Refusal, invalid};

#[derive(Clone, Copy)]
pub enum PeriodChoice {
    Ago(i64),
    Date(Date),
}

impl Board {
    pub(super) fn choose_period(
        &self,
        window: usize,
        choice: Option<PeriodChoice>,
        kept: &RangeInclusive<i64>,
    ) -> Refusable<i64> {
        let Some(choice) = choice else { return Ok(*kept.end()) };
        let (name, kind) = (&self.definition.windows[window].name, self.definition.windows[window].kind);
        let WindowKind::Calendar { period, keep } = kind else {
            return Err(self.wrong_window(window, "AGO and DATE need a calendar window"));
        };
        let number = match choice {
            PeriodChoice::Ago(periods) => kept.end().saturating_sub(periods),
            PeriodChoice::Date(date) => self.clock.calendar().number_on(period, date),
        };
        if !kept.contains(&number) {
            return Err(invalid!(
                "that period is not held: '{name}' keeps the current {} and {keep} before it",
                period.name()
            ));
        }
        Ok(number)
    }

    pub(super) fn wrong_window(&self, window: usize, rule: &str) -> Refusal {
        let rules = &self.definition.windows[window];
        invalid!("{rule}, and '{}' is a {} window", rules.name, rules.kind.name())
    }
}
