//! Sums by item, signal and time. They know nothing of scores or order.

mod calendar;
mod decay;
mod jobs;
mod running;
mod steps;
mod total;

pub use decay::{Decay, Scaled};
pub use jobs::{ALL_TIME, Cell, Changed, Increment, Window};

use super::definition::WindowKind;
use super::items::LazyFree;

pub fn new(kind: WindowKind, signals: usize) -> Box<dyn Window> {
    let mut window: Box<dyn Window> = match kind {
        WindowKind::Calendar { period, keep } => Box::new(calendar::Calendar::new(period, keep)),
        WindowKind::Sliding { length, step } => Box::new(steps::Steps::new(step.ms(), [length.ms()])),
        WindowKind::Decay { half_life } => Box::new(Decay::new(half_life.ms())),
        WindowKind::Rising { length, baseline, step } => {
            Box::new(steps::Steps::new(step.ms(), [length.ms(), length.ms() + baseline.ms()]))
        }
        WindowKind::Total => Box::new(total::Total::default()),
    };
    window.rearrange(&vec![None; signals], &mut LazyFree::default());
    window
}
