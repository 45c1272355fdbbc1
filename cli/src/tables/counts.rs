//! `hot_counts`: the totals of counts and toggles.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rust_decimal::Decimal;

use super::{Action, Change, CountAction, ROWS_PER_STATEMENT, Tables};
use crate::database::{Value, placeholders};
use crate::text::quoted;

const KEY: [&str; 3] = ["board", r#""signal""#, "item"];
const SUMS: [&str; 3] = ["total", "imported", "adjustment"];

/// An item's whole count is `total` + `imported`.
#[derive(Clone, Copy, Default)]
pub struct Count {
    total: Decimal,
    imported: Decimal,
    /// The part of `imported` by which `HOT.IMPORT` has changed the sum of the events. A later `IMPORT` leaves it.
    adjustment: Decimal,
}

impl Count {
    /// As a board keeps it: the sum of the events, and the imported count.
    pub fn parts(self) -> [Decimal; 2] {
        [self.total + self.adjustment, self.imported - self.adjustment]
    }

    fn apply(&mut self, action: CountAction, amount: Decimal) {
        match action {
            CountAction::Add => self.total += amount,
            CountAction::Import => self.imported = amount + self.adjustment,
            CountAction::Set => {
                let ([_, imported_count], adjustment) = (self.parts(), amount - self.total);
                (self.imported, self.adjustment) = (imported_count + adjustment, adjustment);
            }
        }
    }
}

impl Tables {
    pub(super) fn write_counts<'a>(&mut self, board: &str, changes: impl Iterator<Item = &'a Change>) -> Result<()> {
        let mut by_row = BTreeMap::<_, Vec<_>>::new();
        for Change { signal, item, action } in changes {
            if let Action::Count(action, amount) = *action {
                by_row.entry((&**signal, &**item)).or_default().push((action, amount));
            }
        }
        let dialect = self.database.dialect;
        for rows in Vec::from_iter(by_row).chunks(ROWS_PER_STATEMENT) {
            let key_of = |(signal, item)| [Value::Text(board), Value::Text(signal), Value::Bytes(item)];
            let condition = format!("{} {}", dialect.is_among(&KEY, rows.len()), dialect.for_update());
            let stored =
                self.read_counts(&condition, &Vec::from_iter(rows.iter().flat_map(|(key, _)| key_of(*key))))?;
            let stored = BTreeMap::from_iter(stored.iter().map(|(signal, item, count)| ((&**signal, &**item), *count)));
            let mut values = Vec::new();
            for (key, actions) in rows {
                let mut count = stored.get(key).copied().unwrap_or_default();
                actions.iter().for_each(|(action, amount)| count.apply(*action, *amount));
                values.extend(
                    key_of(*key).into_iter().chain([count.total, count.imported, count.adjustment].map(Value::Amount)),
                );
            }
            let (columns, or_replace) = ([KEY, SUMS].concat(), dialect.or_replace(&KEY, &SUMS));
            let (names, rows) = (columns.join(", "), placeholders(columns.len(), rows.len()));
            self.database.execute(&format!("INSERT INTO hot_counts ({names}) VALUES {rows} {or_replace}"), &values)?;
        }
        Ok(())
    }

    /// Each row's signal, item and count.
    fn read_counts(&mut self, condition: &str, values: &[Value<'_>]) -> Result<Vec<(String, Vec<u8>, Count)>> {
        let dialect = self.database.dialect;
        let (signal, sums) = (dialect.as_text(KEY[1]), SUMS.map(|sum| dialect.as_text(sum)).join(", "));
        let sql = format!("SELECT {signal}, item, {sums} FROM hot_counts WHERE {condition}");
        let rows = self.database.query::<(String, Vec<u8>, String, String, String)>(&sql, values)?;
        let read = |(signal, item, total, imported, adjustment): (String, Vec<u8>, String, String, String)| {
            let number = |text: String| {
                Decimal::from_str_exact(&text)
                    .with_context(|| format!("hot_counts has {} for item {}", quoted(&text), quoted(&item)))
            };
            let count = Count { total: number(total)?, imported: number(imported)?, adjustment: number(adjustment)? };
            Ok((signal, item, count))
        };
        rows.into_iter().map(read).collect()
    }

    /// The next items of a signal, in the order of their bytes.
    pub fn counts_after(&mut self, board: &str, signal: &str, item: &[u8]) -> Result<Vec<(Vec<u8>, Count)>> {
        let condition = format!(r#"board = ? AND "signal" = ? AND item > ? ORDER BY item LIMIT {ROWS_PER_STATEMENT}"#);
        let rows = self.read_counts(&condition, &[Value::Text(board), Value::Text(signal), Value::Bytes(item)])?;
        Ok(rows.into_iter().map(|(_, item, count)| (item, count)).collect())
    }

    /// Makes each total the number of the item's rows in `hot_states`.
    pub(super) fn recount_toggle(&mut self, board: &str, signal: &str) -> Result<()> {
        let (key, values) = (KEY.join(", "), [Value::Text(board), Value::Text(signal)]);
        let reset = r#"UPDATE hot_counts SET total = 0, imported = 0, adjustment = 0 WHERE board = ? AND "signal" = ?"#;
        let count = format!(
            r#"INSERT INTO hot_counts ({key}, total) SELECT {key}, count(*) FROM hot_states
               WHERE board = ? AND "signal" = ? AND rating IS NULL GROUP BY {key} {}"#,
            self.database.dialect.or_replace(&KEY, &["total"])
        );
        self.database
            .patiently(|database| database.execute(reset, &values).and_then(|()| database.execute(&count, &values)))
    }
}
