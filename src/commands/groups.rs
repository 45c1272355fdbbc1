//! Rolling a list up by a field, or by tag.

use super::arguments::{Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{Access, Argument, Command, JSON, Risk};
use super::list_options::{LIST, ListOptions, OFFSET, PageStart, list_keywords};
use super::reply::{Compose, Reply};
use crate::board::{GroupValue, List, Need, Start};
use crate::refusal::{Refusable, invalid};

/// As JSON, a group or one of its items can be as large as so many of a page's entries.
const ENTRIES_PER_PART: usize = 4;

pub const GROUPS: Command = Command {
    name: c"hot.groups",
    since: "2.0.0",
    summary: "Returns the highest-ranked groups of a list's items, by a field or by tag.",
    complexity: "O(log N + count k)",
    access: Access::Read,
    risk: Risk::None,
    is_fast: false,
    arity: -4,
    arguments: &[
        &[
            Argument::text("field"),
            Argument::integer("count"),
            OFFSET.optional(),
            Argument::integer("k").after("TOP").optional(),
            JSON.optional(),
        ],
        LIST,
    ],
    run: groups,
};

fn groups(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, mut options) = (Arguments::new(call.args), ListOptions::default());
    options.extras.get_or_insert_default().rollup = Some((args.next("field")?, 0));
    let count = args.integer("count", 0..=MAX_ELEMENTS)? as usize;
    options.parse(args, list_keywords!("OFFSET", "TOP", "JSON"))?;
    let top = options.extras.as_ref().and_then(|extras| extras.rollup).map_or(0, |(_, top)| top);
    if count * top > MAX_ELEMENTS as usize {
        return Err(invalid!("count times TOP is {}; the limit is {MAX_ELEMENTS}", count * top));
    }
    let offset = if let Some(PageStart::At(Start::Offset(offset))) = options.start { offset } else { 0 };
    options.extras.get_or_insert_default().groups_shown = offset..offset + count;
    options.answer(call, Need::WHOLE, count * (1 + top) * ENTRIES_PER_PART, describe)
}

fn describe(reply: &mut dyn Reply, list: Option<&List<'_>>) {
    let groups = list.map(List::groups).unwrap_or_default();
    reply.array(groups.len());
    for group in groups {
        reply.map(4);
        match group.value {
            GroupValue::Text(text) => reply.field("group").bytes(text),
            GroupValue::Number(number) => reply.field("group").double(number),
        }
        reply.field("score").double(group.score);
        reply.field("items").count(group.items);
        reply.field("top").strings(&group.top);
    }
}
