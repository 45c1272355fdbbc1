//! This file rolls a list up by a field, by tag or by segment.

use super::arguments::{Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{Access, Argument, Command, Replicated, Risk};
use super::list_options::ListOptions;
use super::options::{OptionTable, help};
use super::reply::{Compose, Reply};
use crate::board::{List, Need};
use crate::refusal::{Refusable, invalid};

/// As JSON, a group or one of its items can be as large as this many of a page's entries.
const ENTRIES_PER_PART: usize = 4;

pub const GROUPS: Command = Command {
    name: c"hot.groups",
    since: "2.0.0",
    summary: "Returns the highest-ranked groups of a list's items, by a field, by tag or by segment.",
    complexity: "O(log N + count k)",
    access: Access::Read,
    risk: Risk::None,
    is_fast: false,
    arity: -4,
    arguments: &[Argument::text("field"), Argument::integer("count")],
    options: || help(ListOptions::OF_GROUPS),
    replicated: Replicated::AsSent,
    run: groups,
};

impl<'a> ListOptions<'a> {
    const OF_GROUPS: OptionTable<'a, Self> = &[&[Self::OFFSET, Self::TOP, Self::JSON], Self::LIST, Self::MERGEABLE];
}

fn groups(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, mut options) = (Arguments::new(call.args), ListOptions::default());
    options.extras().rollup = Some((args.next("field")?, 0));
    let count = args.integer("count", 0..=MAX_ELEMENTS)? as usize;
    options.parse(ListOptions::OF_GROUPS, args, call)?;
    let top = options.extras.as_ref().and_then(|extras| extras.rollup).map_or(0, |(_, top)| top);
    if count * top > MAX_ELEMENTS as usize {
        return Err(invalid!("count times TOP is {}; the limit is {MAX_ELEMENTS}", count * top));
    }
    options.extras().groups_shown = options.offset..options.offset + count;
    options.answer(call, Need::Whole, count * (1 + top) * ENTRIES_PER_PART, describe)
}

fn describe(reply: &mut dyn Reply, list: Option<&List<'_>>) {
    let groups = list.map(List::groups).unwrap_or_default();
    reply.array(groups.len());
    for group in groups {
        reply.map(4);
        reply.field("group").group_value(group.value);
        reply.field("score").double(group.score);
        reply.field("items").count(group.items);
        reply.field("top").strings(&Vec::from_iter(group.top.iter().map(|(name, _)| *name)));
    }
}
