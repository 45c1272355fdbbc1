//! This file has the options of the commands that read a list.

use smallvec::SmallVec;

use super::arguments::{self, Arguments, MAX_ELEMENTS, exclusive};
use super::call::Call;
use super::command::{ACTOR, Argument, ITEM, SEGMENT, Shape};
use super::options::{self, Opt, OptionTable, set};
use super::place::{ListPlace, parse_filled_place, parse_place};
use super::spelling;
use crate::board::definition::LATEST_MS;
use crate::board::{ActorKey, Extras, MAX_TAGS, Need, PeriodChoice, Start, key_of_score};
use crate::expression::Syntax;
use crate::refusal::{Refusable, invalid};

const MAX_FILLS: usize = 3;
const SCORE_AND_ITEM: Shape = Shape::Block(&[Argument::new("score", Shape::Double), ITEM]);
const NAME_AND_JSON: Shape = Shape::Block(&[Argument::text("name"), Argument::text("json")]);
const FIELD_AND_NUMBER: Shape = Shape::Block(&[Argument::text("field"), Argument::integer("n")]);

#[derive(Default)]
pub struct ListOptions<'a> {
    pub window: Option<&'a [u8]>,
    pub period: Option<PeriodChoice>,
    pub tags: SmallVec<[&'a [u8]; 2]>,
    /// The segment is a name and a value.
    pub segment: Option<[&'a [u8]; 2]>,
    /// Each parameter is a name and its JSON. The JSON can be large, so it is parsed in slices.
    pub params: Vec<[&'a [u8]; 2]>,
    /// The extras are boxed, so that a plain read has little to set up and drop.
    pub extras: Option<Box<Extras<'a>>>,
    pub count: usize,
    pub offset: usize,
    /// The page starts after this key and item.
    pub after: Option<(u64, &'a [u8])>,
    pub around: Option<&'a [u8]>,
    /// `HOT.TOTALS` sums only this item.
    pub item: Option<&'a [u8]>,
    past: Option<ListPlace>,
    pub above: Vec<ListPlace>,
    pub needs_defined_board: bool,
    pub with_scores: bool,
    pub with_details: bool,
    pub as_json: bool,
    pub viewer: Option<(&'a [u8], ActorKey)>,
}

impl<'a> ListOptions<'a> {
    pub const WINDOW: Opt<'a, Self> =
        Opt::new(Argument::text("name").after("WINDOW"), |to, args, _| set(&mut to.window, Some(args.value()?)));
    pub const IN: Opt<'a, Self> =
        Opt::new(SEGMENT.after("IN"), |to, args, _| set(&mut to.segment, Some(args.segment()?)));

    pub const TAG: Opt<'a, Self> = Opt::new(Argument::text("tag").after("TAG").repeated(), |to, args, _| {
        if to.tags.len() == MAX_TAGS {
            return Err(invalid!("TAG may be given {MAX_TAGS} times at most"));
        }
        to.tags.push(arguments::name(args.value()?, "tag")?);
        Ok(())
    });

    pub const FILTER: Opt<'a, Self> = Opt::new(Argument::text("expression").after("FILTER"), |to, args, _| {
        set(&mut to.extras().filter, Some(expression(args)?))
    });
    pub const PARAM: Opt<'a, Self> =
        Opt::new(Argument::new("param", NAME_AND_JSON).after("PARAM").repeated(), |to, args, _| {
            to.params.push([args.next("PARAM's name")?, args.next("PARAM's JSON")?]);
            Ok(())
        });
    /// These options choose a list.
    pub const LIST: &'a [Opt<'a, Self>] = &[
        Self::WINDOW,
        Opt::<Self>::new(Argument::integer("n").after("AGO"), |to, args, _| set(&mut to.period, Some(args.ago()?)))
            .one_of("period"),
        Opt::<Self>::new(Argument::text("date").after("DATE"), |to, args, _| set(&mut to.period, Some(args.date()?)))
            .one_of("period"),
        Opt::new(Argument::integer("n").after("SPAN"), |to, args, _| {
            set(&mut to.extras().span, Some(positive(args, "SPAN")?))
        }),
        Self::IN,
        Opt::new(Argument::text("expression").after("BY"), |to, args, _| {
            set(&mut to.extras().by, Some(expression(args)?))
        }),
        Opt::flag("all", "ALL", |to, _, _| set(&mut to.extras().all, true)),
        Self::INVISIBLE,
        Self::TAG,
        Self::FILTER,
        Self::PARAM,
        Opt::new(Argument::new("cap", FIELD_AND_NUMBER).after("CAP"), |to, args, _| {
            set(&mut to.extras().cap, Some((args.next("CAP's field")?, positive(args, "CAP's number")? as usize)))
        }),
        Opt::new(ACTOR.after("FOR"), |to, args, _| {
            let actor = arguments::id(args.value()?, "actor")?;
            set(&mut to.viewer, Some((actor, ActorKey::new(actor))))
        }),
    ];
    pub const OFFSET: Opt<'a, Self> =
        Opt::<Self>::new(Argument::integer("n").after("OFFSET"), |to, args, _| set(&mut to.offset, args.offset()?))
            .one_of("start");
    pub const DETAILS: Opt<'a, Self> =
        Opt::<Self>::flag("details", "DETAILS", |to, _, _| set(&mut to.with_details, true)).one_of("reply");
    pub const JSON: Opt<'a, Self> =
        Opt::<Self>::flag("json", "JSON", |to, _, _| set(&mut to.as_json, true)).one_of("reply");
    pub const MOVES: Opt<'a, Self> = Opt::flag("moves", "MOVES", |to, _, _| set(&mut to.extras().moves, true));
    /// These options choose a page of a list, and its form.
    pub const PAGE: &'a [Opt<'a, Self>] = &[
        Self::OFFSET,
        Opt::<Self>::new(Argument::new("after", SCORE_AND_ITEM).after("AFTER"), |to, args, _| {
            set(&mut to.after, Some((key_of_score(spelling::number(args.value()?, "AFTER's score")?), args.item()?)))
        })
        .one_of("start"),
        Opt::<Self>::new(ITEM.after("AROUND"), |to, args, _| set(&mut to.around, Some(args.item()?))).one_of("start"),
        Opt::<Self>::flag("withscores", "WITHSCORES", |to, _, _| set(&mut to.with_scores, true)).one_of("reply"),
        Self::DETAILS,
        Self::JSON,
        Self::MOVES,
        Opt::new(Argument::text("window").after("FILL").repeated(), |to, args, _| {
            if to.extras().fills.len() == MAX_FILLS {
                return Err(invalid!("FILL may be given {MAX_FILLS} times at most"));
            }
            to.extras().fills.push(args.value()?);
            Ok(())
        }),
    ];
    pub const INVISIBLE: Opt<'a, Self> =
        Opt::flag("invisible", "INVISIBLE", |to, _, _| set(&mut to.extras().with_invisible, true));
    pub const TOP: Opt<'a, Self> = Opt::new(Argument::integer("k").after("TOP"), |to, args, _| {
        let top = args.integer("TOP", 0..=MAX_ELEMENTS)? as usize;
        to.extras().rollup.iter_mut().for_each(|(_, first)| *first = top);
        Ok(())
    });
    pub const MERGEABLE: &'a [Opt<'a, Self>] = &[
        Opt::new(Argument::integer("time").after("MERGEABLE"), |to, args, _| {
            set(&mut to.extras().mergeable_at, Some(args.integer("MERGEABLE", 0..=LATEST_MS)?))
        }),
        Opt::flag("nomkboard", "NOMKBOARD", |to, _, _| set(&mut to.needs_defined_board, true)),
    ];
    pub const PAST: Opt<'a, Self> = Opt::new(Argument::text("place").after("PAST"), |to, args, _| {
        let (fill, place) = parse_filled_place(args.value()?)?;
        to.extras().start_fill = fill;
        set(&mut to.past, Some(place))
    });
    pub const GROUPBY: Opt<'a, Self> = Opt::new(Argument::text("field").after("GROUPBY"), |to, args, _| {
        set(&mut to.extras().group_by, Some(args.value()?))
    });
    pub const ABOVE: Opt<'a, Self> = Opt::new(Argument::text("place").after("ABOVE").repeated(), |to, args, _| {
        if to.above.len() == MAX_ELEMENTS as usize {
            return Err(invalid!("ABOVE may be given {MAX_ELEMENTS} times at most"));
        }
        to.above.push(parse_place(args.value()?)?);
        Ok(())
    });

    pub fn extras(&mut self) -> &mut Extras<'a> {
        self.extras.get_or_insert_default()
    }

    pub fn mergeable_at(&self) -> Option<i64> {
        self.extras.as_ref()?.mergeable_at
    }

    #[inline(always)]
    pub fn parse(
        &mut self,
        table: OptionTable<'a, Self>,
        mut args: Arguments<'a>,
        call: &mut Call<'_>,
    ) -> Refusable<()> {
        options::parse(table, self, &mut args, call)?;
        let (has_moves, has_group_by) =
            self.extras.as_ref().map_or((false, false), |it| (it.moves, it.group_by.is_some()));
        match self.mergeable_at() {
            None if self.past.is_some() || has_group_by || !self.above.is_empty() || self.needs_defined_board => {
                Err(invalid!("NOMKBOARD, PAST, GROUPBY and ABOVE need MERGEABLE"))
            }
            Some(_) if self.around.is_some() || has_moves => Err(invalid!("a split board has no AROUND or MOVES")),
            Some(_) if self.past.is_some() && self.offset > 0 => Err(exclusive("OFFSET", "PAST")),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub fn parse_page(
        &mut self,
        count: usize,
        table: OptionTable<'a, Self>,
        args: Arguments<'a>,
        call: &mut Call<'_>,
    ) -> Refusable<()> {
        self.count = count;
        self.parse(table, args, call)?;
        let has_moves = self.extras.as_ref().is_some_and(|extras| extras.moves);
        self.with_details |= self.as_json || self.viewer.is_some() || has_moves;
        if self.with_scores && self.with_details {
            return Err(exclusive("WITHSCORES", if has_moves { "MOVES" } else { "FOR" }));
        }
        self.extras
            .as_deref()
            .filter(|extras| !extras.fills.is_empty())
            .map_or(Ok(()), |extras| self.check_fill(extras))
    }

    fn check_fill(&self, extras: &Extras<'_>) -> Refusable<()> {
        let others = [
            ("AFTER", self.after.is_some()),
            ("AROUND", self.around.is_some()),
            ("MOVES", extras.moves),
            ("WITHSCORES", self.with_scores),
            ("GROUPBY", extras.group_by.is_some()),
        ];
        if let Some((other, _)) = others.into_iter().find(|(_, is_given)| *is_given) {
            return Err(exclusive("FILL", other));
        }
        // All the rows before the page are combined in one go.
        if self.offset > MAX_ELEMENTS as usize {
            return Err(invalid!("with FILL, OFFSET may be {MAX_ELEMENTS} at most"));
        }
        Ok(())
    }

    /// Returns true if the read asks for the first names or scores of a current list, chosen only by window, tags and
    /// segment.
    pub fn is_plain_first_page(&self) -> bool {
        let is_first = self.offset == 0 && self.after.is_none() && self.around.is_none();
        is_first && self.extras.is_none() && self.period.is_none() && self.params.is_empty() && !self.with_details
    }

    #[inline(always)]
    pub fn page_need(&self) -> Need<'_> {
        // Whether a cap admits an item depends on all the items above it, on every shard.
        let is_merged_under_cap = self.extras.as_ref().is_some_and(|it| it.mergeable_at.is_some() && it.cap.is_some());
        let start = match (&self.past, self.after, self.around) {
            (.., Some(item)) => return Need::Around { item, count: self.count },
            (Some((key, item)), ..) => Start::After { key: *key, item },
            (_, Some((key, item)), _) if !is_merged_under_cap => Start::After { key, item },
            _ => Start::Offset(self.offset),
        };
        Need::Page { start, count: self.count }
    }
}

fn expression<'a>(args: &mut Arguments<'a>) -> Refusable<Syntax<'a>> {
    let text = args.value()?;
    Syntax::parse(text).map_err(|mistake| invalid!("{}, {}", args.keyword, mistake.describe(text)))
}

/// No board has more periods or items than a `u32` counts.
fn positive(args: &mut Arguments<'_>, what: &str) -> Refusable<i64> {
    args.integer(what, 1..=i64::MAX).map(|number| number.min(u32::MAX.into()))
}
