//! This file defines what a client needs to know of one shard's list, to merge it with the lists of the other shards.

use super::list::{Item, List};
use crate::board::definition::FieldKind;
use crate::board::lists::rank::GroupValue;
use crate::board::lists::request::{GroupBy, Key, Place};
use crate::board::windows::Scaled;

impl<'a> List<'a> {
    /// Returns the item's value of the field that the list is capped by, or `None` if no cap applies to the item.
    pub fn cap_value(&self, item: Item<'_>) -> Option<GroupValue<'a>> {
        self.group_values(item, self.id.refinement().cap?.by).pop()
    }

    /// Returns the groups that the item is in.
    pub fn group_values(&self, item: Item<'_>, by: GroupBy) -> Vec<GroupValue<'a>> {
        let parts = self.parts();
        let GroupBy::Field(field) = by else { return self.tags(item).into_iter().map(GroupValue::Text).collect() };
        let column = parts.catalog.fields.column(field);
        Vec::from_iter(column.get(item.id).map(|number| match parts.definition.fields[field].kind {
            FieldKind::Text => GroupValue::Text(column.text(number as u32)),
            _ => GroupValue::Number(number + 0.0),
        }))
    }

    /// Returns what a listed item adds to the score of each of its groups.
    pub fn unrounded_score(&self, item: Item<'_>) -> f64 {
        let Some(fading) = self.scorer.values.fading else { return self.score(item) };
        let (whole, exponent) = fading.unpack(item.key);
        fading.unrounded_worth(Scaled { mantissa: whole as f64, exponent })
    }

    /// Counts the items that rank above this key and name, which may be from another shard. The list must be whole.
    pub fn count_above(&self, key: Key, name: &[u8]) -> usize {
        let Some(tree) = self.tree() else { return 0 };
        let above = if self.shares_ranks() {
            tree.count_while(|entry| entry.key > key)
        } else {
            let reached = self.count_to(Place::named(name, key, self.items));
            let own = self.find(name);
            reached - usize::from(own.rank.is_some() && own.key == key)
        };
        above.min(self.count())
    }
}
