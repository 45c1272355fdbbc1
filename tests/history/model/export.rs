//! The rows of an export, and setting a value.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::board::{Board, Entry, Item, Settings};
use super::windows::View;
use super::{Outcome, require};
use crate::history::coverage::reach_if;
use crate::history::definition::{Kind, Name, Span};
use crate::history::{Answer, Expected};

impl Board {
    pub fn set_value(&mut self, window: Name, signal: Name, item: &[u8], value: f64, at: Option<i64>) -> Outcome {
        let (span, rules) = (self.view(Some(window), None, self.now)?.window.span, self.definition.signals.get(signal));
        let (rules, time) = (*rules.ok_or("ERR")?, at.unwrap_or(self.now));
        let imported = match (span, rules.kind) {
            (Span::Calendar { .. }, Kind::Count(_) | Kind::Toggle { .. }) => 0,
            (Span::Total, Kind::Count(_)) => self.item(item).imported.get(signal).copied().unwrap_or(0),
            _ => return Err("ERR"),
        };
        require((1..=512).contains(&item.len()) && (value * rules.one()).fract() == 0.0)?;
        let Some(times) = self.cell(span, time, self.now) else {
            return require(time < self.now).map(|()| Expected::Int(0));
        };
        let amount = (value * rules.one()) as i64 - imported - self.item(item).sum(window, signal, &times);
        reach_if(amount != 0, "value set");
        self.serial += 1;
        // The value stands by itself, so no later retraction finds the events that it replaces.
        let entry = Entry { signal, time, amount: (value * rules.one()) as i64 - imported, serial: self.serial };
        let entries = self.item_mut(item).entries.entry(window).or_default();
        entries.retain(|old| old.signal != signal || !times.contains(&old.time));
        entries.push(entry);
        self.imported_sums.extend((span == Span::Total).then_some(entry.serial));
        if span == Span::Total && amount != 0 {
            self.queue_import(signal, item, None);
        }
        Ok(Expected::flag(amount != 0))
    }

    /// Decayed values are approximate, and are left out on both sides.
    pub fn export(&self, answer: &Answer, now: i64) -> Expected {
        let views =
            Vec::from_iter(self.definition.windows.keys().map(|name| self.view(Some(name), None, now).unwrap()));
        let mut rows =
            Vec::from_iter(self.blocked.iter().map(|actor| with_id(json!({"type": "block"}), "actor", actor)));
        for name in BTreeSet::from_iter(self.items.keys().chain(&self.hidden)) {
            rows.push(self.item_row(name, &views));
            for ((signal, actor), trace) in &self.item(name).traces {
                let is_rating = matches!(self.definition.signals[signal].kind, Kind::Rating { .. });
                let Some(state) = trace.state.map(|state| state as f64 / if is_rating { 1e6 } else { 1.0 }) else {
                    continue;
                };
                let row = json!({"type": "state", "signal": signal, "state": state, "at": trace.time});
                rows.push(with_id(with_id(row, "item", name), "actor", actor));
            }
        }
        let exported = answer.items().iter().map(|row| serde_json::from_slice(row.bytes()).unwrap_or_default());
        let comparable = |mut row: Value| {
            if let Some(values) = row.get_mut("values").and_then(Value::as_object_mut) {
                views.iter().filter(|view| view.is_decay()).for_each(|view| _ = values.remove(view.name));
            }
            (!is_bare(&row)).then(|| as_doubles(row).to_string())
        };
        let [wanted, found] =
            [rows, exported.collect()].map(|rows| BTreeSet::from_iter(rows.into_iter().filter_map(comparable)));
        reach_if(wanted.len() > 5, "export of several rows");
        match (wanted.difference(&found).next(), found.difference(&wanted).next()) {
            (None, None) => Expected::Array(vec![Expected::Anything; answer.items().len()]),
            (missed, stray) => Expected::Broken(format!("the export lacks {missed:?}, and has {stray:?}")),
        }
    }

    fn item_row(&self, name: &[u8], views: &[View]) -> Value {
        let item = self.item(name);
        let imported = item.imported.iter().filter(|(_, count)| **count != 0);
        let imported = imported
            .map(|(&signal, &count)| (signal.into(), json!(count as f64 / self.definition.signals[signal].one())));
        let values = views.iter().map(|view| (view.name.to_owned(), periods(view, item)));
        let values =
            values.filter(|(_, periods)| !periods.is_empty()).map(|(window, periods)| (window, periods.into()));
        with_id(
            describe(&item.settings, self.hidden.contains(name), imported.collect(), values.collect()),
            "item",
            name,
        )
    }
}

/// Whether it is the row of an item that has nothing but perhaps states, which have their own rows.
fn is_bare(row: &Value) -> bool {
    let bare = describe(&Settings::default(), false, Map::new(), Map::new());
    bare.as_object().unwrap().iter().all(|(field, value)| row.get(field) == Some(value))
}

fn periods(view: &View, item: &Item) -> Vec<Value> {
    let period = |view: &View, start: Option<i64>| {
        let values = view.signals().map(|signal| (signal, view.value(item, signal))).filter(|(_, value)| *value != 0.0);
        let values = Map::from_iter(values.map(|(signal, value)| (signal.into(), value.into())));
        (!values.is_empty()).then(|| json!({"start": start, "values": values}))
    };
    match view.window.span {
        Span::Calendar { .. } => {
            view.history().unwrap().iter().filter_map(|it| period(it, Some(it.times.start))).collect()
        }
        _ => Vec::from_iter(period(view, None)),
    }
}

fn describe(settings: &Settings, hidden: bool, imported: Map<String, Value>, values: Map<String, Value>) -> Value {
    let Settings { tags, data, unavailable, from, until, version, feeds } = settings;
    let mut row = json!({
        "type": "item",
        "tags": Vec::from_iter(tags.iter().map(|tag| String::from_utf8_lossy(tag))),
        "data": data.as_ref().map(|data| serde_json::from_str::<Value>(data).unwrap()),
        "available": u8::from(!unavailable), "hidden": u8::from(hidden), "from": from, "until": until,
        "version": version, "feeds": feeds, "imported": imported, "values": values,
    });
    if tags.iter().any(|tag| str::from_utf8(tag).is_err()) {
        row["tags_hex"] = tags.iter().map(|tag| hex(tag)).collect();
    }
    row
}

fn with_id(mut row: Value, field: &str, id: &[u8]) -> Value {
    row[field] = String::from_utf8_lossy(id).into();
    if str::from_utf8(id).is_err() {
        row[format!("{field}_hex")] = hex(id).into();
    }
    row
}

pub fn hex(id: &[u8]) -> String {
    Vec::from_iter(id.iter().map(|byte| format!("{byte:02x}"))).concat()
}

/// So that 1, 1.0 and 1.00 are the same.
fn as_doubles(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(as_doubles).collect(),
        Value::Object(fields) => fields.into_iter().map(|(name, value)| (name, as_doubles(value))).collect(),
        other => other,
    }
}
