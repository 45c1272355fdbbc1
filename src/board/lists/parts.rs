use std::any::Any;
use std::ops::RangeInclusive;

use crate::board::catalog::{Catalog, TagIds};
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

/// All that decides which items are on a list, and in what order.
#[derive(Clone)]
pub struct ListId {
    pub window: usize,
    pub period: i64,
    pub is_current: bool,
    pub tags: TagIds,
}

impl ListId {
    pub fn own(window: usize, parts: Parts<'_>) -> Self {
        Self { window, period: *parts.periods(window).end(), is_current: true, tags: TagIds::new() }
    }

    /// Whether it is its window's own list, which is kept outside the cache.
    pub fn is_own(&self) -> bool {
        self.is_current && self.tags.is_empty()
    }

    pub fn untagged(&self) -> Self {
        Self { tags: TagIds::new(), ..*self }
    }
}
