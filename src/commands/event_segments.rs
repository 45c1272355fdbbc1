//! This file has the segments that an event names.

use smallvec::SmallVec;

use super::arguments::{Arguments, exclusive};
use crate::board::SegmentValue;
use crate::board::definition::{Definition, MAX_SEGMENTS};
use crate::refusal::{Refusable, invalid, quoted};

pub type SegmentValues<'a> = SmallVec<[SegmentValue<'a>; MAX_SEGMENTS]>;

/// The segments as the command gives them, before a board has been asked about their names.
#[derive(Default)]
pub struct GivenSegments<'a> {
    /// Each segment is a name and a value.
    given: SmallVec<[[&'a [u8]; 2]; 4]>,
    /// This is `IN` or `STANDSIN`, once a segment is given.
    pub keyword: Option<&'static str>,
}

impl<'a> GivenSegments<'a> {
    pub fn read(&mut self, args: &mut Arguments<'a>) -> Refusable<()> {
        if let Some(other) = self.keyword.replace(args.keyword).filter(|other| *other != args.keyword) {
            return Err(exclusive(other, args.keyword));
        }
        let [name, value] = args.segment()?;
        check_new_name(name, self.given.iter().map(|[name, _]| *name))?;
        self.given.push([name, value]);
        Ok(())
    }

    pub fn has_values(&self) -> bool {
        self.given.iter().any(|[_, value]| !value.is_empty())
    }

    /// Checks every name, and adds the segments whose values are not empty to `values`.
    #[inline(always)]
    pub fn resolve(&self, definition: &Definition, values: &mut SegmentValues<'a>) -> Refusable<()> {
        for &[name, value] in &self.given {
            let name = definition.find_segment(name)?;
            if !value.is_empty() {
                values.push(SegmentValue { name, value });
            }
        }
        Ok(())
    }
}

/// Refuses a segment name that a command has given already, or one more than any board has.
pub fn check_new_name<'a>(name: &[u8], mut earlier: impl ExactSizeIterator<Item = &'a [u8]>) -> Refusable<()> {
    let is_full = earlier.len() == MAX_SEGMENTS;
    if earlier.any(|other| other == name) {
        return Err(invalid!("the segment {} is given twice", quoted(name)));
    }
    if is_full { Err(invalid!("more than {MAX_SEGMENTS} segments are given")) } else { Ok(()) }
}
