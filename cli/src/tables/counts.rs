//! `hot_counts`: the totals of counts and toggles.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rust_decimal::Decimal;

use super::{Action, Change, CountAction, ROWS_PER_STATEMENT, Tables};
use crate::database::{Dialect, Value};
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
            let keys = Vec::from_iter(rows.iter().map(|(key, _)| key_of(*key)));
            let condition = format!("{} {}", dialect.is_among(KEY, &keys), dialect.for_update());
            let stored = parse(self.database.query_rows(&select(dialect, &condition), &keys)?)?;
            let stored = BTreeMap::from_iter(stored.iter().map(|(signal, item, count)| ((&**signal, &**item), *count)));
            let mut values = Vec::new();
            for (key, actions) in rows {
                let mut count = stored.get(key).copied().unwrap_or_default();
                actions.iter().for_each(|(action, amount)| count.apply(*action, *amount));
                let [board, signal, item] = key_of(*key);
                let [total, imported, adjustment] = [count.total, count.imported, count.adjustment].map(Value::Amount);
                values.push([board, signal, item, total, imported, adjustment]);
            }
            let (columns, or_replace) = ([KEY, SUMS].concat().join(", "), dialect.or_replace(&KEY, &SUMS));
            let insert = format!("INSERT INTO hot_counts ({columns}) {} {or_replace}", dialect.rows(&values));
            self.database.execute_rows(&insert, &values)?;
        }
        Ok(())
    }

    /// The next items of a signal, in the order of their bytes.
    pub fn counts_after(&mut self, board: &str, signal: &str, item: &[u8]) -> Result<Vec<(Vec<u8>, Count)>> {
        let condition = format!(r#"board = ? AND "signal" = ? AND item > ? ORDER BY item LIMIT {ROWS_PER_STATEMENT}"#);
        let values = [Value::Text(board), Value::Text(signal), Value::Bytes(item)];
        let rows = parse(self.database.query(&select(self.database.dialect, &condition), &values)?)?;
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

type Selected = (String, Vec<u8>, String, String, String);

fn select(dialect: Dialect, condition: &str) -> String {
    let (signal, sums) = (dialect.as_text(KEY[1]), SUMS.map(|sum| dialect.as_text(sum)).join(", "));
    format!("SELECT {signal}, item, {sums} FROM hot_counts WHERE {condition}")
}

/// Each row's signal, item and count.
fn parse(rows: Vec<Selected>) -> Result<Vec<(String, Vec<u8>, Count)>> {
    let read = |(signal, item, total, imported, adjustment): Selected| {
        let number = |text: String| {
            Decimal::from_str_exact(&text)
                .with_context(|| format!("hot_counts has {} for item {}", quoted(&text), quoted(&item)))
        };
        let count = Count { total: number(total)?, imported: number(imported)?, adjustment: number(adjustment)? };
        Ok((signal, item, count))
    };
    rows.into_iter().map(read).collect()
}
