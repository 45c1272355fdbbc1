//! Sums by item, signal and time. They know nothing of scores or order.
//!
//! A `Window` is one of five kinds. Each kind does the jobs that `jobs.rs` describes: it records an event, gives its
//! sums to readers, lets old sums expire, follows a new definition, and is saved. Code that needs one kind matches on
//! it. A segment's sums are in the same columns, under the ids of its segment items.

mod calendar;
mod decay;
mod history;
mod jobs;
mod period_column;
mod running;
mod steps;
mod total;

pub use decay::{Decay, Scaled};
pub use jobs::{ALL_TIME, Cell, Changed, Increment};
pub use period_column::PeriodColumn;
pub use steps::Rising;

use std::ops::{Deref, DerefMut};

use calendar::PeriodSums;
use jobs::{Accumulate, Expire, Jobs};
use steps::Sliding;
use total::TotalSums;

use super::clock::Clock;
use super::definition::WindowKind;
use super::items::{Items, LazyFree};
use crate::collections::{Defrag, Footprint, Id};

/// The larger kinds are boxed, so that the default board stays small.
pub enum Window {
    Calendar(PeriodSums),
    Sliding(Box<Sliding>),
    Rising(Box<Rising>),
    Decay(Box<Decay>),
    Total(TotalSums),
}

/// Runs the same code on whichever kind the window is.
macro_rules! on_kind {
    ($window:expr, |$kind:ident| $code:expr) => {
        match $window {
            Window::Calendar($kind) => $code,
            Window::Sliding($kind) => $code,
            Window::Rising($kind) => $code,
            Window::Decay($kind) => $code,
            Window::Total($kind) => $code,
        }
    };
}

/// Every event does these jobs, so they are called directly. All others go through `Deref`.
impl Window {
    #[inline(always)]
    pub fn add(&mut self, increment: Increment, clock: &Clock, items: &mut Items) {
        on_kind!(self, |kind| kind.add(increment, clock, items))
    }

    #[inline(always)]
    pub fn prefetch(&self, signal: usize, id: Id) {
        on_kind!(self, |kind| kind.prefetch(signal, id))
    }

    #[inline(always)]
    pub fn unlink_expired(&mut self, clock: &Clock, lazy_free: &mut LazyFree) {
        on_kind!(self, |kind| kind.unlink_expired(clock, lazy_free))
    }
}

impl Window {
    pub fn new(kind: WindowKind, signals: usize) -> Self {
        let mut window = match kind {
            WindowKind::Calendar { period, keep } => Self::Calendar(PeriodSums::new(period, keep)),
            WindowKind::Sliding { length, step } => Self::Sliding(Sliding::new(step.ms(), [length.ms()]).into()),
            WindowKind::Rising { length, baseline, step } => {
                Self::Rising(Rising::new(step.ms(), [length.ms(), length.ms() + baseline.ms()]).into())
            }
            WindowKind::Decay { half_life } => Self::Decay(Decay::new(half_life.ms()).into()),
            WindowKind::Total => Self::Total(TotalSums::default()),
        };
        window.rearrange(&vec![None; signals], &mut LazyFree::default());
        window
    }

    pub fn as_decay(&self) -> Option<&Decay> {
        if let Self::Decay(decay) = self { Some(decay) } else { None }
    }

    pub fn as_decay_mut(&mut self) -> Option<&mut Decay> {
        if let Self::Decay(decay) = self { Some(decay) } else { None }
    }
}

impl Deref for Window {
    type Target = dyn Jobs;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        match self {
            Self::Calendar(window) => window,
            Self::Sliding(window) => &**window,
            Self::Rising(window) => &**window,
            Self::Decay(window) => &**window,
            Self::Total(window) => window,
        }
    }
}

impl DerefMut for Window {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            Self::Calendar(window) => window,
            Self::Sliding(window) => &mut **window,
            Self::Rising(window) => &mut **window,
            Self::Decay(window) => &mut **window,
            Self::Total(window) => window,
        }
    }
}

impl Footprint for Window {
    fn estimate(&self, samples: usize) -> usize {
        size_of_val(&**self) + (**self).estimate(samples)
    }

    fn defrag(&mut self, pass: &mut Defrag<'_>) -> Option<()> {
        (**self).defrag(pass)
    }
}
