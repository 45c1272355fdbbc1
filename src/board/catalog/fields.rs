//! The declared fields of every item's `DATA`, in columns. They are worked out from `DATA`, and never stored.

use super::field_value::{FieldValue, find_fields};
use crate::board::definition::FieldRules;
use crate::board::items::LazyFree;
use crate::collections::{Budget, GROUP, Id, IdMap, Ids, Interner, footprint};

const BYTES_PER_UNIT: usize = 32;

/// The columns are boxed, so that a board with no fields pays for one pointer.
#[derive(Default)]
pub struct Fields(Option<Box<FieldIndex>>);

struct FieldIndex {
    rules: Box<[FieldRules]>,
    columns: Box<[FieldColumn]>,
    /// Items from this one on may lack their fields.
    unindexed: Option<Id>,
}

/// An item's `DATA` holds the item for it.
#[derive(Default)]
pub struct FieldColumn {
    /// A text is stored as its id in `texts`.
    numbers: IdMap<f64>,
    /// Each text has the number of items that have it.
    texts: Interner<u32>,
    /// Whether the column has the `DATA` from before the field was declared.
    pub is_indexed: bool,
}

footprint!(Fields: 0);
footprint!(FieldIndex: columns);
footprint!(FieldColumn: numbers, texts);

impl FieldColumn {
    /// Returns a number that is equal for two items if their values are.
    pub fn get(&self, id: Id) -> Option<f64> {
        self.numbers.get(id).copied()
    }

    /// Fills the span of `ids`, with NaN for null.
    pub fn gather(&self, ids: Ids, into: &mut [f64; GROUP]) {
        self.numbers.gather(ids, into, f64::NAN, |number| number);
    }

    pub fn text(&self, number: Id) -> &[u8] {
        self.texts.name(number)
    }

    fn set(&mut self, id: Id, value: Option<FieldValue<'_>>) {
        let old_text = if self.texts.len() > 0 { self.get(id) } else { None };
        let texts = &mut self.texts;
        let number = value.map(|value| match value {
            FieldValue::Number(number) => number,
            FieldValue::Text(text) => {
                let text = texts.find(text.as_bytes()).unwrap_or_else(|| texts.add(text.as_bytes(), 0));
                *texts.value_mut(text) += 1;
                text.into()
            }
        });
        match number {
            Some(number) => *self.numbers.get_or_insert_with(id, || number) = number,
            None => _ = self.numbers.remove(id),
        }
        if let Some(text) = old_text.map(|number| number as Id) {
            *texts.value_mut(text) -= 1;
            if *texts.value(text) == 0 {
                texts.remove(text);
            }
        }
    }
}

impl Fields {
    /// Keeps the columns of the fields that stay as they are. The others are left to `index`.
    pub fn redeclare(&mut self, rules: &[FieldRules], lazy_free: &mut LazyFree) {
        let mut old: Vec<_> =
            self.0.take().into_iter().flat_map(|index| index.rules.into_iter().zip(index.columns)).collect();
        let mut column_for =
            |field: &FieldRules| old.iter().position(|(kept, _)| kept == field).map(|at| old.swap_remove(at).1);
        let columns: Box<[FieldColumn]> = rules.iter().map(|field| column_for(field).unwrap_or_default()).collect();
        let unindexed = columns.iter().any(|column| !column.is_indexed).then_some(0);
        self.0 = (!rules.is_empty()).then(|| Box::new(FieldIndex { rules: rules.into(), columns, unindexed }));
        for (_, FieldColumn { numbers, texts, .. }) in old {
            lazy_free.push(numbers);
            lazy_free.push(texts);
        }
    }

    pub fn are_indexed(&self) -> bool {
        self.0.as_ref().is_none_or(|index| index.unindexed.is_none())
    }

    pub fn column(&self, field: usize) -> &FieldColumn {
        &self.0.as_ref().expect("the field is declared").columns[field]
    }

    /// `data` is empty for an item that has none.
    pub fn set(&mut self, id: Id, data: &[u8]) {
        let Some(FieldIndex { rules, columns, .. }) = self.0.as_deref_mut() else { return };
        for ((field, column), json) in rules.iter().zip(columns).zip(find_fields(rules, data)) {
            column.set(id, json.and_then(|json| FieldValue::read(field.kind, json)));
        }
    }

    /// Goes on reading the fields of older `DATA`, and returns whether it is done.
    pub fn index(&mut self, data: &IdMap<Box<[u8]>>, budget: &mut Budget) -> bool {
        let Some(from) = self.0.as_ref().and_then(|index| index.unindexed) else { return true };
        let mut items = data.iter_from(from).peekable();
        while let Some((id, data)) = items.next_if(|_| budget.take()) {
            budget.spend(data.len() / BYTES_PER_UNIT);
            self.set(id, data);
        }
        let unindexed = items.peek().map(|(id, _)| *id);
        if let Some(index) = &mut self.0 {
            index.unindexed = unindexed;
            index.columns.iter_mut().for_each(|column| column.is_indexed |= unindexed.is_none());
        }
        unindexed.is_none()
    }

    /// Panics unless its texts are counted right.
    pub fn audit(&self) {
        for FieldColumn { numbers, texts, .. } in self.0.iter().flat_map(|index| &index.columns) {
            let uses = |text: Id| numbers.iter().filter(|(_, number)| **number == f64::from(text)).count();
            assert!(
                texts.iter_from(0).all(|(text, _, count)| *count > 0 && *count as usize == uses(text)),
                "texts were miscounted"
            );
        }
    }
}
