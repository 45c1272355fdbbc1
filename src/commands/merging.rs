//! This file builds the reply to a `MERGEABLE` read: the usual reply, and all that a client needs to merge it with
//! other shards'.

use super::list_options::ListOptions;
use super::place::{spell_place, spell_place_of};
use super::reply::{Compose, Reply, hex};
use crate::board::definition::{ClockKind, WindowKind};
use crate::board::{Board, GroupBy, GroupValue, Item, LONGEST_ID, List, MAX_TAGS, Need, key_of_score};
use crate::refusal::{Refusable, Refusal, invalid};

/// This many bytes fit the longest text, both in hexadecimal and unchanged, with its framing.
const LARGEST_VALUE: usize = 4 * LONGEST_ID;

pub struct Envelope<'a, 'b> {
    options: &'a ListOptions<'b>,
    now: i64,
    /// The rule says what the client must do if another shard has answered as of a later time.
    rule: &'static str,
    group_by: Option<GroupBy>,
}

impl<'a, 'b> Envelope<'a, 'b> {
    pub fn new(options: &'a ListOptions<'b>, board: &Board, time: i64) -> Refusable<Self> {
        let (definition, now) = (board.definition(), board.clock().read_time());
        let fills = options.extras.iter().flat_map(|extras| &extras.fills).map(|name| Some(*name));
        let mut windows = fills.chain([options.window]).filter_map(|name| definition.find_window(name).ok());
        let is_decay = windows.any(|window| matches!(definition.windows[window].kind, WindowKind::Decay { .. }));
        let (now, rule) = match definition.clock {
            ClockKind::Event => (now, "tick"),
            ClockKind::Wall if is_decay => (board.instant_near(time), "read"),
            ClockKind::Wall => (now, "none"),
        };
        let group_by = options.extras.as_ref().and_then(|extras| extras.group_by);
        let group_by = group_by.map(|name| board.find_grouping(name)).transpose()?;
        if let Some(GroupBy::Segment(_)) = group_by {
            return Err(invalid!(
                "a split board can't group by segment under a CAP, since each segment's cap spans all shards"
            ));
        }
        Ok(Self { options, now, rule, group_by })
    }

    /// Returns the most bytes that the envelope adds to a reply of this many items.
    pub fn largest(&self, items: usize) -> usize {
        (1 + items + self.options.above.len()) * LARGEST_VALUE * if self.group_by.is_some() { 3 + MAX_TAGS } else { 3 }
    }

    fn begin(&self, reply: &mut dyn Reply) {
        reply.array(5);
        reply.integer(self.now);
        reply.bytes(self.rule.as_bytes());
    }

    /// A shard that is behind the others may refuse only because it is behind, so the client gets the time with the
    /// refusal.
    pub fn refuse(&self, reply: &mut dyn Reply, refusal: &Refusal) {
        self.begin(reply);
        reply.bytes(refusal.to_string().as_bytes());
        reply.array(0);
        reply.nil();
    }

    /// Writes all that comes before the usual reply.
    pub fn open(&self, reply: &mut dyn Reply, list: &List<'_>, need: Need<'_>) {
        self.begin(reply);
        reply.nil();
        match need {
            Need::Page { .. } | Need::Around { .. } => {
                let page = list.page(need);
                reply.array(page.len());
                list.for_each(page, |item| self.describe_row(reply, list, item));
            }
            Need::Ranks(names) => {
                reply.array(names.len());
                names.iter().for_each(|name| self.describe_row(reply, list, list.find(name)));
            }
            Need::Totals(_) => reply.array(0),
            _ if self.options.above.is_empty() => describe_groups(reply, list),
            _ => {
                reply.array(self.options.above.len());
                self.options.above.iter().for_each(|(key, name)| reply.count(list.count_above(*key, name)));
            }
        }
    }

    fn describe_row(&self, reply: &mut dyn Reply, list: &List<'_>, item: Item<'_>) {
        if item.rank.is_none() {
            return reply.nil();
        }
        let place = spell_place_of(item);
        reply.array(5);
        reply.bytes(place.as_bytes());
        reply.bytes(if list.shares_ranks() { spell_place(item.key, b"") } else { place }.as_bytes());
        match list.cap_value(item) {
            Some(value) => reply.bytes(spell_order(value).as_bytes()),
            None => reply.nil(),
        }
        let is_before_start = self.options.after.is_some_and(|(key, name)| (key, item.name) <= (item.key, name));
        reply.integer(is_before_start.into());
        let groups = self.group_by.map(|by| list.group_values(item, by)).unwrap_or_default();
        reply.array(groups.len());
        for value in groups {
            reply.array(3);
            reply.bytes(spell_order(value).as_bytes());
            reply.group_value(value);
            reply.double(list.unrounded_score(item));
        }
    }
}

fn describe_groups(reply: &mut dyn Reply, list: &List<'_>) {
    let groups = list.groups();
    reply.array(groups.len());
    for group in groups {
        reply.array(3);
        reply.bytes(spell_order(group.value).as_bytes());
        reply.double(group.unrounded);
        reply.array(group.top.len());
        group.top.iter().for_each(|(name, key)| reply.bytes(spell_place(*key, name).as_bytes()));
    }
}

/// Returns a text that sorts as the values of groups do. The text is never empty.
fn spell_order(value: GroupValue<'_>) -> String {
    match value {
        GroupValue::Text(text) => format!("t{}", hex(text)),
        GroupValue::Number(number) => format!("n{:016x}", key_of_score(number)),
    }
}
