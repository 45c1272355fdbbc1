//! The options of reads, as their help gives them and as they are read.

use smallvec::SmallVec;

use super::arguments::{self, Arguments, MAX_ELEMENTS, exclusive};
use super::command::{ACTOR, Argument, DETAILS, ITEM, JSON, PERIOD, Shape, WINDOW};
use super::spelling;
use crate::board::{ActorKey, Extras, MAX_TAGS, PeriodChoice, Start};
use crate::expression::Syntax;
use crate::refusal::{Refusable, invalid};

const AFTER: Argument =
    Argument::new("after", Shape::Block(&[Argument::new("score", Shape::Double), ITEM])).after("AFTER");
pub const OFFSET: Argument = Argument::integer("n").after("OFFSET");
pub const MOVES: Argument = Argument::flag("moves", "MOVES").optional();
pub const FILTER: Argument = Argument::text("expression").after("FILTER").optional();
pub const PARAM: Argument = Argument::new("param", Shape::Block(&[Argument::text("name"), Argument::text("json")]))
    .after("PARAM")
    .optional()
    .repeated();
pub const LIST: &[Argument] = &[
    WINDOW,
    PERIOD,
    Argument::integer("n").after("SPAN").optional(),
    Argument::text("expression").after("BY").optional(),
    Argument::flag("all", "ALL").optional(),
    Argument::text("tag").after("TAG").optional().repeated(),
    FILTER,
    PARAM,
    Argument::new("cap", Shape::Block(&[Argument::text("field"), Argument::integer("n")])).after("CAP").optional(),
    ACTOR.after("FOR").optional(),
];
pub const PAGE: &[Argument] = &[
    Argument::integer("count"),
    Argument::new("start", Shape::OneOf(&[OFFSET, AFTER, ITEM.after("AROUND")])).optional(),
    Argument::new("reply", Shape::OneOf(&[Argument::flag("withscores", "WITHSCORES"), DETAILS, JSON])).optional(),
    MOVES,
];

/// A command's own keywords, then those of `LIST`.
macro_rules! list_keywords {
    ($($own:literal),*) => {
        &[$($own,)* "WINDOW", "TAG", "FOR", "AGO", "DATE", "FILTER", "PARAM", "BY", "CAP", "SPAN", "ALL"]
    };
}
pub(super) use list_keywords;

const PAGE_KEYWORDS: &[&str] = list_keywords!("WITHSCORES", "JSON", "DETAILS", "OFFSET", "AFTER", "AROUND", "MOVES");

#[derive(Clone, Copy)]
pub enum PageStart<'a> {
    At(Start<'a>),
    Around(&'a [u8]),
}

#[derive(Default)]
pub struct ListOptions<'a> {
    pub window: Option<&'a [u8]>,
    pub period: Option<PeriodChoice>,
    pub tags: SmallVec<[&'a [u8]; 2]>,
    /// Boxed, so that a plain read sets up and drops little.
    pub extras: Option<Box<Extras<'a>>>,
    pub count: usize,
    pub start: Option<PageStart<'a>>,
    pub with_scores: bool,
    pub with_details: bool,
    pub as_json: bool,
    pub viewer: Option<(&'a [u8], ActorKey)>,
}

impl<'a> ListOptions<'a> {
    pub fn parse_page(&mut self, count: usize, args: Arguments<'a>) -> Refusable<()> {
        self.count = count;
        self.parse(args, PAGE_KEYWORDS)?;
        let has_moves = self.extras.as_ref().is_some_and(|extras| extras.moves);
        self.with_details |= self.as_json || self.viewer.is_some() || has_moves;
        if self.with_scores && self.with_details {
            Err(exclusive("WITHSCORES", if has_moves { "MOVES" } else { "FOR" }))
        } else {
            Ok(())
        }
    }

    pub fn parse(&mut self, mut args: Arguments<'a>, keywords: &[&'static str]) -> Refusable<()> {
        let (mut form, mut start) = (None, None);
        let only_one = |chosen: &mut Option<_>, option| {
            chosen.replace(option).map_or(Ok(()), |other| Err(exclusive(other, option)))
        };
        while let Some(option) = args.option(keywords)? {
            match option {
                "WITHSCORES" | "DETAILS" | "JSON" => only_one(&mut form, option)?,
                "WINDOW" => self.window = Some(args.next(option)?),
                "AGO" | "DATE" => args.period(option, &mut self.period)?,
                "TAG" if self.tags.len() == MAX_TAGS => {
                    return Err(invalid!("TAG may be given {MAX_TAGS} times at most"));
                }
                "TAG" => self.tags.push(arguments::name(args.next(option)?, "tag")?),
                "FOR" => {
                    self.viewer =
                        Some(arguments::id(args.next(option)?, "actor").map(|actor| (actor, ActorKey::new(actor)))?)
                }
                "OFFSET" | "AFTER" | "AROUND" => {
                    only_one(&mut start, option)?;
                    self.start = Some(page_start(option, &mut args)?);
                }
                _ => parse_extra(option, &mut args, self.extras.get_or_insert_default())?,
            }
        }
        (self.with_scores, self.as_json) = (form == Some("WITHSCORES"), form == Some("JSON"));
        self.with_details |= form == Some("DETAILS");
        Ok(())
    }
}

fn page_start<'a>(option: &str, args: &mut Arguments<'a>) -> Refusable<PageStart<'a>> {
    Ok(match option {
        "OFFSET" => PageStart::At(Start::Offset(args.integer(option, 0..=i64::MAX)? as usize)),
        "AROUND" => PageStart::Around(args.item()?),
        _ => PageStart::At(Start::After {
            score: spelling::number(args.next(option)?, "AFTER's score")?,
            item: args.item()?,
        }),
    })
}

fn parse_extra<'a>(option: &str, args: &mut Arguments<'a>, extras: &mut Extras<'a>) -> Refusable<()> {
    let syntax = |text| Syntax::parse(text).map_err(|mistake| invalid!("{option}, {}", mistake.describe(text)));
    // No board has more periods than this, nor more items.
    let count =
        |args: &mut Arguments<'a>, what| args.integer(what, 1..=i64::MAX).map(|count| count.min(u32::MAX.into()));
    match option {
        "SPAN" => extras.span = Some(count(args, option)?),
        "BY" => extras.by = Some(syntax(args.next(option)?)?),
        "ALL" => extras.all = true,
        "FILTER" => extras.filter = Some(syntax(args.next(option)?)?),
        "PARAM" => extras
            .params
            .add(args.next("PARAM's name")?, args.next("PARAM's JSON")?)
            .map_err(|problem| invalid!("{problem}"))?,
        "CAP" => extras.cap = Some((args.next("CAP's field")?, count(args, "CAP's number")? as usize)),
        "INVISIBLE" => extras.with_invisible = true,
        "MOVES" => extras.moves = true,
        _ => {
            let top = args.integer(option, 0..=MAX_ELEMENTS)? as usize;
            extras.rollup.iter_mut().for_each(|(_, first)| *first = top);
        }
    }
    Ok(())
}
