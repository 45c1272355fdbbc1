//! This file has the options of the commands that have only a few. Each command's table chooses among them.

use super::arguments::{Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{Argument, SEGMENT};
use super::options::{self, Opt, OptionTable, set};
use super::spelling;
use crate::board::PeriodChoice;
use crate::board::drain::Cursor;
use crate::refusal::Refusable;

#[derive(Default)]
pub struct SimpleOptions<'a> {
    pub signal: Option<&'a [u8]>,
    pub window: Option<&'a [u8]>,
    pub period: Option<PeriodChoice>,
    pub segment: Option<[&'a [u8]; 2]>,
    pub count: Option<usize>,
    pub offset: usize,
    pub at: Option<i64>,
    pub since: Option<i64>,
    pub after: Option<Cursor>,
    pub as_json: bool,
    pub for_tables: bool,
    pub with_marks: bool,
    pub with_steps: bool,

    pub is_forced: bool,
    pub only_if_new: bool,
    pub is_dry_run: bool,
}

impl<'a> SimpleOptions<'a> {
    pub const SIGNAL: Opt<'a, Self> =
        Opt::new(Argument::text("name").after("SIGNAL"), |to, args, _| set(&mut to.signal, Some(args.value()?)));
    pub const WINDOW: Opt<'a, Self> =
        Opt::new(Argument::text("name").after("WINDOW"), |to, args, _| set(&mut to.window, Some(args.value()?)));
    pub const IN: Opt<'a, Self> =
        Opt::new(SEGMENT.after("IN"), |to, args, _| set(&mut to.segment, Some(args.segment()?)));

    pub const AGO: Opt<'a, Self> =
        Opt::<Self>::new(Argument::integer("n").after("AGO"), |to, args, _| set(&mut to.period, Some(args.ago()?)))
            .one_of("period");
    pub const DATE: Opt<'a, Self> =
        Opt::<Self>::new(Argument::text("date").after("DATE"), |to, args, _| set(&mut to.period, Some(args.date()?)))
            .one_of("period");
    pub const COUNT: Opt<'a, Self> = Opt::new(Argument::integer("n").after("COUNT"), |to, args, _| {
        set(&mut to.count, Some(args.integer("COUNT", 1..=MAX_ELEMENTS)? as usize))
    });
    pub const OFFSET: Opt<'a, Self> =
        Opt::new(Argument::integer("n").after("OFFSET"), |to, args, _| set(&mut to.offset, args.offset()?));
    pub const AT: Opt<'a, Self> = Opt::new(Argument::text("time").after("AT"), |to, args, call| {
        set(&mut to.at, Some(args.moment("AT", call.context, &mut call.plain)?))
    });
    pub const SINCE: Opt<'a, Self> = Opt::new(Argument::text("time").after("SINCE"), |to, args, _| {
        set(&mut to.since, Some(spelling::time(args.value()?, "SINCE")?))
    });

    pub const AFTER: Opt<'a, Self> = Opt::new(Argument::text("cursor").after("AFTER"), |to, args, _| {
        set(&mut to.after, Some(Cursor::parse(args.value()?)?))
    });
    pub const JSON: Opt<'a, Self> = Opt::flag("json", "JSON", |to, _, _| set(&mut to.as_json, true));
    pub const TABLES: Opt<'a, Self> = Opt::flag("tables", "TABLES", |to, _, _| set(&mut to.for_tables, true));
    pub const MARKS: Opt<'a, Self> = Opt::flag("marks", "MARKS", |to, _, _| set(&mut to.with_marks, true));
    pub const STEPS: Opt<'a, Self> = Opt::flag("steps", "STEPS", |to, _, _| set(&mut to.with_steps, true));

    pub const FORCE: Opt<'a, Self> = Opt::flag("force", "FORCE", |to, _, _| set(&mut to.is_forced, true));
    pub const NX: Opt<'a, Self> = Opt::flag("nx", "NX", |to, _, _| set(&mut to.only_if_new, true));
    pub const DRYRUN: Opt<'a, Self> = Opt::flag("dryrun", "DRYRUN", |to, _, _| set(&mut to.is_dry_run, true));

    pub fn parse(table: OptionTable<'a, Self>, mut args: Arguments<'a>, call: &mut Call<'_>) -> Refusable<Self> {
        let mut given = Self::default();
        options::parse(table, &mut given, &mut args, call).map(|()| given)
    }
}
