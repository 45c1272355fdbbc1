//! This file reads arguments from left to right, so that an id is never mistaken for a keyword.

use std::ops::RangeInclusive;

use jiff::civil::Date;

use super::context::{Context, Role};
use super::plain_form::PlainForm;
use super::spelling::{self, integer, parse};
use crate::board::{LONGEST_ID, PeriodChoice};
use crate::refusal::{Refusable, Refusal, invalid, quoted};

pub const MAX_ELEMENTS: i64 = 10_000;
const FURTHEST_AHEAD_MS: i64 = 5 * 60_000;

/// This reads the arguments that follow the key.
pub struct Arguments<'a> {
    rest: &'a [&'a [u8]],
    /// This counts the arguments of the whole command.
    count: usize,
    /// This is the keyword of the option that is being read.
    pub keyword: &'static str,
}

impl<'a> Arguments<'a> {
    pub fn new(args: &'a [&'a [u8]]) -> Self {
        Self { rest: &args[2..], count: args.len(), keyword: "" }
    }

    pub fn rest(&self) -> &'a [&'a [u8]] {
        self.rest
    }

    pub fn next(&mut self, what: &str) -> Refusable<&'a [u8]> {
        self.rest.split_off_first().copied().ok_or_else(|| invalid!("the value of {what} is missing"))
    }

    /// Reads this many arguments, if there are so many.
    pub fn take(&mut self, count: usize) -> Option<&'a [&'a [u8]]> {
        self.rest.split_off(..count)
    }

    /// Reads a number called `what`, and then that many groups of `width` arguments.
    pub fn counted(&mut self, what: &str, range: RangeInclusive<i64>, width: usize) -> Refusable<&'a [&'a [u8]]> {
        let count = self.integer(what, range)?;
        let (needed, left) = (count as usize * width, self.rest.len());
        self.take(needed).ok_or_else(|| invalid!("{what} is {count}, which needs {needed} more arguments, not {left}"))
    }

    #[inline(always)]
    pub fn integer(&mut self, what: &str, range: RangeInclusive<i64>) -> Refusable<i64> {
        integer(self.next(what)?, what, range)
    }

    pub fn item(&mut self) -> Refusable<&'a [u8]> {
        name(self.next("item")?, "item")
    }

    /// Reads a number that `read` accepts in several spellings, and records its plain spelling for replicas.
    pub fn plain_number(
        &mut self,
        what: &str,
        plain: &mut PlainForm,
        read: impl FnOnce(&[u8], &str) -> Refusable<i64>,
    ) -> Refusable<i64> {
        let (position, text) = (self.position(), self.next(what)?);
        read(text, what).inspect(|number| plain.respell(position, text, *number))
    }

    /// Returns the position, in the whole command, of the argument that comes next.
    pub fn position(&self) -> usize {
        self.count - self.rest.len()
    }

    /// Reads the time of an event or a tick.
    pub fn moment(&mut self, what: &str, context: &Context<'_>, plain: &mut PlainForm) -> Refusable<i64> {
        let time = self.plain_number(what, plain, spelling::time)?;
        if context.role != Role::Replay && time > context.clock_ms + FURTHEST_AHEAD_MS {
            return Err(invalid!("{what} {time} is more than 5 minutes past the server's clock, {}", context.clock_ms));
        }
        Ok(time)
    }

    #[inline(always)]
    pub fn word(&mut self) -> Option<&'a [u8]> {
        self.rest.split_off_first().copied()
    }

    /// Reads the value of the option that is being read.
    #[inline(always)]
    pub fn value(&mut self) -> Refusable<&'a [u8]> {
        self.next(self.keyword)
    }

    /// Reads a segment's name and its value, which may be empty.
    pub fn segment(&mut self) -> Refusable<[&'a [u8]; 2]> {
        let Some(&[name, value]) = self.take(2) else {
            return Err(invalid!("{} needs a segment's name and a value", self.keyword));
        };
        Ok([name, id(value, "segment's value")?])
    }

    pub fn offset(&mut self) -> Refusable<usize> {
        self.integer("OFFSET", 0..=i64::MAX).map(|offset| offset as usize)
    }

    pub fn ago(&mut self) -> Refusable<PeriodChoice> {
        self.integer("AGO", 0..=i64::MAX).map(PeriodChoice::Ago)
    }

    pub fn date(&mut self) -> Refusable<PeriodChoice> {
        let text = self.next("DATE")?;
        let date = parse::<Date>(text).filter(|date| date.to_string().as_bytes() == text);
        date.map(PeriodChoice::Date).ok_or_else(|| invalid!("DATE must be a date as yyyy-mm-dd, not {}", quoted(text)))
    }
}

/// Checks an id that may be empty.
pub fn id<'a>(id: &'a [u8], what: &str) -> Refusable<&'a [u8]> {
    if id.len() > LONGEST_ID {
        Err(invalid!("the {what} is {} bytes long; the limit is {LONGEST_ID}", id.len()))
    } else {
        Ok(id)
    }
}

/// Checks an id that must not be empty.
pub fn name<'a>(name: &'a [u8], what: &str) -> Refusable<&'a [u8]> {
    if name.is_empty() { Err(invalid!("the {what} is empty")) } else { id(name, what) }
}

pub fn names<'a>(all: &'a [&'a [u8]], what: &str) -> Refusable<&'a [&'a [u8]]> {
    all.iter().try_for_each(|one| name(one, what).map(drop)).map(|()| all)
}

pub fn exclusive(one: &str, other: &str) -> Refusal {
    invalid!("{one} and {other} can't be used together")
}
