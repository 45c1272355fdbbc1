use std::any::Any;
use std::ops::RangeInclusive;

use crate::board::catalog::Catalog;
use crate::board::clock::Clock;
use crate::board::definition::Definition;
use crate::board::signals::Signal;
use crate::board::windows::{Decay, Window};

/// The parts of a board that lists are worked out from, and never change.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    pub definition: &'a Definition,
    pub clock: &'a Clock,
    pub catalog: &'a Catalog,
    pub signals: &'a [Signal],
    pub windows: &'a [Box<dyn Window>],
}

impl<'a> Parts<'a> {
    /// Those that readers can choose from. The last is the current one.
    pub fn periods(&self, window: usize) -> RangeInclusive<i64> {
        self.windows[window].periods(self.clock.read_time(), self.clock)
    }

    pub fn decay(&self, window: usize) -> Option<&'a Decay> {
        (&*self.windows[window] as &dyn Any).downcast_ref()
    }
}
