//! This file has the options of `HOT.SET`.

use super::arguments::{self, Arguments};
use super::call::Call;
use super::command::{Argument, Shape};
use super::options::{self, Opt, OptionTable, set};
use super::plain_form::PlainForm;
use super::spelling;
use crate::board::clock::NEVER;
use crate::board::definition::is_valid_name;
use crate::board::{MAX_TAGS, Update, vet_data};
use crate::refusal::{Refusable, invalid, quoted};

const TAGS: &[Argument] = &[Argument::integer("numtags"), Argument::text("tag").repeated()];

#[derive(Default)]
pub struct SetOptions<'a> {
    pub update: Update<'a>,
    pub patch: Option<&'a [u8]>,
    pub needs_defined_board: bool,
}

impl<'a> SetOptions<'a> {
    pub const ALL: OptionTable<'a, Self> = &[&[
        Opt::new(Argument::new("tags", Shape::Block(TAGS)).after("TAGS"), |to, args, _| {
            set(&mut to.update.tags, Some(arguments::names(args.counted("numtags", 0..=MAX_TAGS as i64, 1)?, "tag")?))
        }),
        Opt::<Self>::new(Argument::text("json").after("DATA"), |to, args, _| {
            set(&mut to.update.data, Some(vet_data(args.value()?, "DATA")?))
        })
        .one_of("data"),
        Opt::<Self>::new(Argument::text("json").after("PATCH"), |to, args, _| {
            set(&mut to.patch, Some(vet_data(args.value()?, "PATCH")?.unwrap_or(b"null")))
        })
        .one_of("data"),
        Opt::new(Argument::text("0|1").after("AVAILABLE"), |to, args, call| {
            let as_number = |text: &[u8], what: &str| spelling::switch(text, what).map(i64::from);
            set(&mut to.update.is_available, Some(args.plain_number("AVAILABLE", &mut call.plain, as_number)? == 1))
        }),
        Opt::new(Argument::text("time|-").after("FROM"), |to, args, call| {
            set(&mut to.update.from, Some(time_or_dash(args, "FROM", &mut call.plain)?.unwrap_or(0)))
        }),
        Opt::new(Argument::text("time|-").after("UNTIL"), |to, args, call| {
            set(&mut to.update.until, Some(time_or_dash(args, "UNTIL", &mut call.plain)?.unwrap_or(NEVER)))
        }),
        Opt::new(Argument::integer("n").after("VERSION"), |to, args, _| {
            set(&mut to.update.version, Some(args.integer("VERSION", i64::MIN..=i64::MAX)?))
        }),
        Opt::new(Argument::text("name").after("FEED"), |to, args, _| {
            set(&mut to.update.feed, feed_name(args.value()?)?)
        }),
        Opt::flag("nomkboard", "NOMKBOARD", |to, _, _| set(&mut to.needs_defined_board, true)),
    ]];

    pub fn parse(mut args: Arguments<'a>, call: &mut Call<'_>) -> Refusable<Self> {
        let mut given = Self::default();
        options::parse(Self::ALL, &mut given, &mut args, call)?;
        if given.update.version.is_none() && !given.update.feed.is_empty() {
            Err(invalid!("FEED names whose VERSION it is, and needs one"))
        } else if given.update == Update::default() && given.patch.is_none() {
            Err(invalid!(
                "nothing to set; give one or more of TAGS, DATA, PATCH, AVAILABLE, FROM, UNTIL, VERSION, FEED"
            ))
        } else {
            Ok(given)
        }
    }
}

fn time_or_dash(args: &mut Arguments<'_>, what: &str, plain: &mut PlainForm) -> Refusable<Option<i64>> {
    match args.rest() {
        [b"-", ..] => args.next(what).map(|_| None),
        _ => args.plain_number(what, plain, spelling::time).map(Some),
    }
}

fn feed_name(name: &[u8]) -> Refusable<&str> {
    let valid = str::from_utf8(name).ok().filter(|name| is_valid_name(name));
    valid.ok_or_else(|| invalid!("FEED must be 1 to 32 of A-Z a-z 0-9 _ -, not {}", quoted(name)))
}
