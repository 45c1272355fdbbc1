//! A list that goes on with other windows' lists where it ends.

use std::collections::{BTreeMap, BTreeSet};

use super::board::Board;
use super::lists::List;
use super::reads::Page;
use super::{Refusal, require};
use crate::history::coverage::reach_if;
use crate::history::expression::Scalar;
use crate::history::request::{self, Form, Top};
use crate::history::{Answer, Expected};

/// An item, and the number of the list that it came from.
type Place<'a> = (&'a [u8], usize);

impl Board {
    /// Where a decay window's tolerance leaves the page open, it is taken as it was `offered`.
    pub fn filled_page(&self, top: &Top, offered: &[Answer], now: i64) -> Result<Page, Refusal> {
        let request::List { tags, filter, viewer, cap, invisible, .. } = top.list.clone();
        let shared = request::List { tags, filter, viewer, invisible, ..request::List::default() };
        let fills = top.fills.iter().map(|window| request::List { window: Some(window), ..shared.clone() });
        let options = Vec::from_iter([request::List { cap: None, ..top.list.clone() }].into_iter().chain(fills));
        let lists = options.iter().map(|options| self.list(options, now)).collect::<Result<Vec<_>, _>>()?;
        require(cap.is_none_or(|(field, _)| self.definition.fields.contains_key(field)))?;

        let (offset, decays) = (top.offset.unwrap_or(0), lists.iter().any(|list| list.view.is_decay()));
        let Some(places) = self.combine(&lists, top, offset + top.count) else {
            return Ok(Page { reply: Expected::Anything, items: offered.to_vec(), decays });
        };
        let page = places.get(offset..).unwrap_or_default();
        let sources = BTreeSet::from_iter(page.iter().map(|(_, source)| *source));
        reach_if(sources.len() > 1, "list filled");
        reach_if(
            sources.len() > 1 && sources.contains(&0) && lists[0].view.audience.is_some(),
            "segment's list filled",
        );
        reach_if(sources.range(1..).count() > 1, "list filled twice");
        reach_if(sources.range(1..).any(|source| lists[*source].view.is_decay()), "filled from a decay window");
        reach_if(offset > 0 && sources.last() > Some(&0), "filled page by OFFSET");

        let describe = |(&(item, source), rank): (&Place, usize)| {
            if top.form == Form::Plain && top.list.viewer.is_none() {
                return Expected::text(item);
            }
            let mut fields = lists[source].details(item);
            fields.retain(|(name, _)| *name != "rank");
            fields.extend([("rank", Expected::count(rank)), ("filled", Expected::count(source))]);
            Expected::Map(fields)
        };
        let reply = Expected::Array(page.iter().zip(offset + 1..).map(describe).collect());
        let items = page.iter().map(|(item, _)| Answer::Text(item.to_vec())).collect();
        Ok(Page { reply: reply.in_json_if(top.form == Form::Json), items, decays })
    }

    /// The first `length` places, or `None` if a decay window's tolerance leaves them open.
    fn combine<'a>(&self, lists: &[List<'a>], top: &Top, length: usize) -> Option<Vec<Place<'a>>> {
        let (mut places, mut listed, mut sources_by_value) =
            (Vec::new(), BTreeSet::new(), BTreeMap::<_, Vec<_>>::new());
        for (source, list) in lists.iter().enumerate() {
            let rows = Vec::from_iter(list.rows.iter().filter(|row| !listed.contains(row.item)));
            for (index, row) in rows.iter().enumerate() {
                if places.len() == length {
                    return Some(places);
                }
                let is_sure = || row.surely_listed && rows[index + 1..].iter().all(|later| row.surely_precedes(later));
                if list.view.is_decay() && !is_sure() {
                    return None;
                }
                let cap = top.list.cap.map(|(field, most)| (self.field(row.item, field), most));
                if let Some((value, most)) = cap.filter(|(value, _)| *value != Scalar::Null) {
                    let sources = sources_by_value.entry(format!("{value:?}")).or_default();
                    if sources.len() == most {
                        reach_if(sources[0] < source, "cap reached across lists");
                        continue;
                    }
                    sources.push(source);
                }
                listed.insert(row.item);
                places.push((row.item, source));
            }
        }
        Some(places)
    }
}
