//! This file prepares the lists of a read with `FILL`, and combines them into one page.

use super::query::{Extras, Query};
use crate::board::Board;
use crate::board::lists::{Filled, FilledRows, List, Need, Place, PreparedList, Reader, Slice, Sliced, Start, Work};
use crate::refusal::{Refusable, invalid};

/// A page that starts after an item is looked for in rows this many times as deep, again and again.
const DEEPENING: usize = 4;
/// The rows are combined in one go, so such a page must start within this many.
const DEEPEST_START: usize = 20_000;

pub(super) struct Fills {
    lists: Vec<PreparedList>,
    /// Only this many of the lists have been needed and prepared.
    prepared: usize,
    rows: FilledRows,
    is_too_deep: bool,
}

impl Fills {
    /// Refuses a page that was not found, because it starts too far down.
    pub fn check_depth(&self) -> Refusable<()> {
        if self.is_too_deep {
            Err(invalid!("with FILL, PAST reaches only the first {DEEPEST_START} rows of a shard"))
        } else {
            Ok(())
        }
    }
}

impl Board {
    pub(super) fn choose_fills(&self, query: &Query<'_>, extras: &Extras<'_>) -> Refusable<Fills> {
        let lists = extras.fills.iter().map(|window| self.choose_fill(window, query, extras));
        Ok(Fills {
            lists: lists.collect::<Refusable<_>>()?,
            prepared: 0,
            rows: FilledRows::default(),
            is_too_deep: false,
        })
    }

    pub(super) fn prepare_filled(
        &mut self,
        main: &mut PreparedList,
        fills: &mut Fills,
        query: &Query<'_>,
        reader: &mut Reader,
        slice: &mut Slice,
    ) -> Sliced<()> {
        let Need::Page { start, count } = query.need else { unreachable!("only a page can be filled") };
        let mut depth = query.need.depth().unwrap_or(count);
        loop {
            self.combine(main, fills, depth, query, reader, slice)?;
            let first = match start {
                Start::Offset(offset) => offset,
                Start::After { key, item } => {
                    let fill = query.extras.map_or(0, |extras| extras.start_fill);
                    fills.rows.position_after(fill, Place::named(item, key, &self.items))
                }
            };
            let len = fills.rows.rows.len();
            fills.rows.page = first.min(len)..(first + count).min(len);
            let is_found = fills.rows.page.len() == count || len < depth;
            fills.is_too_deep = !is_found && depth == DEEPEST_START + count;
            if is_found || fills.is_too_deep {
                break;
            }
            depth = (depth * DEEPENING).min(DEEPEST_START + count);
        }
        let (parts, lists, items) = self.parts_and_lists();
        let page = &fills.rows.rows[fills.rows.page.clone()];
        for (fill, list) in (0..).zip([main].into_iter().chain(&mut fills.lists[..fills.prepared])) {
            let ids = Vec::from_iter(page.iter().filter(|row| row.fill == fill).map(|row| row.entry.id));
            if query.with_details && list.has_costly_details(ids.len(), false, parts) {
                list.prepare_details(&ids, false, parts, lists, &mut Work { items, slice, reader })?;
            }
        }
        Ok(())
    }

    /// Finds the first `depth` rows of the combined list. A list is prepared only if those before it have ended.
    fn combine(
        &mut self,
        main: &mut PreparedList,
        fills: &mut Fills,
        depth: usize,
        query: &Query<'_>,
        reader: &mut Reader,
        slice: &mut Slice,
    ) -> Sliced<()> {
        fills.rows = FilledRows::default();
        for (fill, list) in (0..).zip([main].into_iter().chain(&mut fills.lists)) {
            self.catch_up_for(&list.id, query, &mut slice.budget)?;
            let (parts, lists, items) = self.parts_and_lists();
            let tiers = query.with_details.then_some(Need::Whole);
            list.prepare(Need::first(depth), tiers, parts, lists, &mut Work { items, slice, reader })?;
            self.list(list, None).add_to(&mut fills.rows, fill, depth);
            fills.prepared = fill.into();
            if fills.rows.rows.len() == depth {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn filled<'a>(&'a self, main: &PreparedList, fills: &'a Fills) -> Filled<'a> {
        let has_fading = fills.lists.iter().chain([main]).any(|list| self.parts().decay(list.id.window).is_some());
        let lists: Vec<List<'a>> = fills.lists[..fills.prepared].iter().map(|list| self.list(list, None)).collect();
        Filled { rows: &fills.rows, fills: lists, has_fading }
    }
}
