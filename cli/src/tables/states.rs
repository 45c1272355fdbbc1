//! `hot_states`: the toggles that are on, and the ratings that stand.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Action, Change, CountAction, ROWS_PER_STATEMENT, State, Tables};
use crate::database::{Dialect, Value};

const KEY: [&str; 4] = ["board", r#""signal""#, "item", "actor"];

pub struct StateRow {
    signal: String,
    pub item: Vec<u8>,
    pub actor: Vec<u8>,
    pub state: State,
}

impl Tables {
    /// Returns what that adds to toggles' totals. It follows from the rows, since the board may not know them all.
    pub(super) fn write_states(&mut self, board: &str, changes: &[Change]) -> Result<Vec<Change>> {
        let mut latest = BTreeMap::new();
        for Change { signal, item, action } in changes {
            if let Action::State { actor, state } = action {
                latest.insert((&**signal, &**item, &**actor), *state);
            }
        }
        let (dialect, mut toggle_changes) = (self.database.dialect, Vec::new());
        for rows in Vec::from_iter(latest).chunks(ROWS_PER_STATEMENT) {
            let key_of = |(signal, item, actor)| {
                [Value::Text(board), Value::Text(signal), Value::Bytes(item), Value::Bytes(actor)]
            };
            let keys = Vec::from_iter(rows.iter().map(|(key, _)| key_of(*key)));
            let condition = format!("{} {}", dialect.is_among(KEY, &keys), dialect.for_update());
            let stored = parse(self.database.query_rows(&select(dialect, &condition), &keys)?);
            let stored = BTreeMap::from_iter(stored.iter().map(|it| ((&*it.signal, &*it.item, &*it.actor), it.state)));
            let (mut standing, mut undone) = (Vec::new(), Vec::new());
            for &(key @ (signal, item, _), new) in rows {
                let old = stored.get(&key).copied();
                match new {
                    _ if new == old => continue,
                    None => undone.push(key_of(key)),
                    Some(state) => {
                        let [board, signal, item, actor] = key_of(key);
                        standing.push([board, signal, item, actor, Value::Real(state.rating())]);
                    }
                }
                let delta = i64::from(new == Some(State::On)) - i64::from(old == Some(State::On));
                let action = Action::Count(CountAction::Add, delta.into());
                toggle_changes.extend((delta != 0).then(|| Change {
                    signal: signal.into(),
                    item: item.into(),
                    action,
                }));
            }
            if !standing.is_empty() {
                let (key, or_replace) = (KEY.join(", "), dialect.or_replace(&KEY, &["rating"]));
                let insert = format!("INSERT INTO hot_states ({key}, rating) {} {or_replace}", dialect.rows(&standing));
                self.database.execute_rows(&insert, &standing)?;
            }
            if !undone.is_empty() {
                let condition = dialect.is_among(KEY, &undone);
                self.database.execute_rows(&format!("DELETE FROM hot_states WHERE {condition}"), &undone)?;
            }
        }
        Ok(toggle_changes)
    }

    fn read_states(&mut self, condition: &str, values: &[Value<'_>]) -> Result<Vec<StateRow>> {
        self.database.query(&select(self.database.dialect, condition), values).map(parse)
    }

    /// The next states of a signal, in the order of their items and actors.
    pub fn states_after(&mut self, board: &str, signal: &str, item: &[u8], actor: &[u8]) -> Result<Vec<StateRow>> {
        // MySQL would not use its index for one condition on both columns.
        let page = |range| {
            format!(r#"board = ? AND "signal" = ? AND {range} ORDER BY item, actor LIMIT {ROWS_PER_STATEMENT}"#)
        };
        let values = [Value::Text(board), Value::Text(signal), Value::Bytes(item), Value::Bytes(actor)];
        let rest_of_item = self.read_states(&page("item = ? AND actor > ?"), &values)?;
        if rest_of_item.is_empty() { self.read_states(&page("item > ?"), &values[..3]) } else { Ok(rest_of_item) }
    }
}

type Selected = (String, Vec<u8>, Vec<u8>, Option<f64>);

fn select(dialect: Dialect, condition: &str) -> String {
    format!("SELECT {}, item, actor, rating FROM hot_states WHERE {condition}", dialect.as_text(KEY[1]))
}

fn parse(rows: Vec<Selected>) -> Vec<StateRow> {
    let state = |rating: Option<f64>| rating.map_or(State::On, State::Rating);
    rows.into_iter()
        .map(|(signal, item, actor, rating)| StateRow { signal, item, actor, state: state(rating) })
        .collect()
}
