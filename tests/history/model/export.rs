//! The rows of an export, and setting a value.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::board::{Board, Entry, Item, Settings};
use super::segments::Audience;
use super::windows::View;
use super::{Outcome, require};
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::{Kind, Name, Span};
use crate::history::request::Segment;
use crate::history::{Answer, Expected};

impl Board {
    pub fn set_value(
        &mut self,
        window: Name,
        signal: Name,
        item: &[u8],
        segment: &Option<Segment>,
        value: f64,
        at: Option<i64>,
    ) -> Outcome {
        let view = self.view(Some(window), None, self.now)?.within(segment)?;
        let (span, audience, rules) = (view.window.span, &view.audience.clone(), self.definition.signals.get(signal));
        let (rules, time) = (*rules.ok_or("ERR")?, at.unwrap_or(self.now));
        let imported = match (span, rules.kind) {
            (Span::Total, Kind::Count(_)) if audience.is_some() => 0,
            (Span::Total, Kind::Count(_)) => self.item(item).imported.get(signal).copied().unwrap_or(0),
            (Span::Total, _) | (_, Kind::Rating { .. }) => return Err("ERR"),
            _ => 0,
        };
        require((1..=512).contains(&item.len()) && (value * rules.one()).fract() == 0.0)?;
        if let Span::Decay { .. } = span {
            return self.set_decaying_value(
                window,
                item,
                audience,
                Entry { signal, time, amount: (value * rules.one()) as i64, serial: 0 },
            );
        }
        let times = self.cell(span, time, self.now);
        require(times.as_ref().map_or(time, |times| times.start) <= self.now)?;
        if let (Span::Rising { .. }, Some((name, _))) = (span, audience) {
            if let Some(start) = self.segment_starts.get_mut(name).filter(|start| time < **start) {
                reach(if value == 0.0 { "segment's start lowered by an import" } else { "segment's start left alone" });
                *start = if value == 0.0 { time } else { *start };
            }
        } else if let Span::Rising { step, .. } = span {
            reach("value set in a rising window");
            let first = self.first_steps.entry((window, signal)).or_insert(i64::MAX);
            *first = (time - time % step).min(*first);
        }
        let Some(times) = times else { return Ok(Expected::Int(0)) };
        let amount = (value * rules.one()) as i64 - imported - self.item(item).sum(audience, window, signal, &times);
        reach_if(amount != 0 && audience.is_some(), "value set in a segment");
        reach_if(amount != 0, "value set");
        self.serial += 1;
        // The value stands by itself, so no later retraction finds the events that it replaces.
        let entry = Entry { signal, time, amount: (value * rules.one()) as i64 - imported, serial: self.serial };
        let entries = self.item_mut(item).entries_mut(audience, window);
        entries.retain(|old| old.signal != signal || !times.contains(&old.time));
        entries.push(entry);
        let is_drained = span == Span::Total && audience.is_none();
        self.imported_sums.extend(is_drained.then_some(entry.serial));
        if is_drained && amount != 0 {
            self.queue_import(signal, item, None);
        }
        Ok(Expected::flag(amount != 0))
    }

    fn set_decaying_value(&mut self, window: Name, item: &[u8], audience: &Audience, entry: Entry) -> Outcome {
        require(entry.time <= self.now)?;
        reach("decaying value set");
        let worth = |board: &Self| {
            board
                .view(Some(window), None, board.now)
                .map(|view| View { audience, ..view }.value(board.item(item), entry.signal))
        };
        let before = worth(self)?;
        self.serial += 1;
        let entry = Entry { serial: self.serial, ..entry };
        let entries = self.item_mut(item).entries_mut(audience, window);
        entries.retain(|old| old.signal != entry.signal);
        entries.extend((entry.amount != 0).then_some(entry));
        Ok(Expected::Between(((worth(self)? - before).abs() > 0.001).into(), 1))
    }

    /// Decayed values are approximate, and are left out on both sides.
    pub fn export(&self, steps: bool, answer: &Answer, now: i64) -> Expected {
        let views =
            Vec::from_iter(self.definition.windows.keys().map(|name| self.view(Some(name), None, now).unwrap()));
        let mut rows =
            Vec::from_iter(self.blocked.iter().map(|actor| with_id(json!({"type": "block"}), "actor", actor)));
        for ((window, signal), first) in self.first_steps.iter().filter(|_| steps) {
            let since = kept_steps(&self.view(Some(window), None, now).unwrap()).unwrap()[0].times.start.max(*first);
            rows.push(json!({"type": "seen", "window": window, "signal": signal, "since": since}));
        }
        rows.extend(views.iter().filter(|_| steps).flat_map(|view| self.seen_rows_of_segments(view)));
        for name in BTreeSet::from_iter(self.items.keys().chain(&self.hidden)) {
            rows.push(self.item_row(name, &views, steps));
            rows.extend(self.segment_rows(name, &views, steps));
            for people in self.definition.people.keys().filter(|_| steps) {
                for (actor, at) in self.persons(self.item(name), people, now) {
                    reach("exported person");
                    let row = json!({"type": "person", "people": people, "at": at});
                    rows.push(with_id(with_id(row, "item", name), "actor", actor));
                }
            }
            for ((signal, actor), trace) in &self.item(name).traces {
                let is_rating = matches!(self.definition.signals[signal].kind, Kind::Rating { .. });
                let Some(state) = trace.state.map(|state| state as f64 / if is_rating { 1e6 } else { 1.0 }) else {
                    continue;
                };
                let mut row = json!({"type": "state", "signal": signal, "state": state, "at": trace.time});
                if !trace.segments.is_empty() {
                    reach("exported state in a segment");
                    let describe = |name| Some(with_id(json!({"segment": name}), "value", trace.segments.get(name)?));
                    row["segments"] = self.definition.segments.iter().filter_map(describe).collect();
                }
                rows.push(with_id(with_id(row, "item", name), "actor", actor));
            }
        }
        let exported = answer.items().iter().map(|row| serde_json::from_slice(row.bytes()).unwrap_or_default());
        let comparable = |mut row: Value| {
            let had_values = row["values"] != json!({});
            if let Some(values) = row.get_mut("values").and_then(Value::as_object_mut) {
                views.iter().filter(|view| view.is_decay()).for_each(|view| _ = values.remove(view.name));
            }
            let only_decays = row["type"] == "segment" && had_values && row["values"] == json!({});
            (!is_bare(&row) && !only_decays).then(|| as_doubles(row).to_string())
        };
        let [wanted, found] =
            [rows, exported.collect()].map(|rows| BTreeSet::from_iter(rows.into_iter().filter_map(comparable)));
        reach_if(wanted.len() > 5, "export of several rows");
        match (wanted.difference(&found).next(), found.difference(&wanted).next()) {
            (None, None) => Expected::Array(vec![Expected::Anything; answer.items().len()]),
            (missed, stray) => Expected::Broken(format!("the export lacks {missed:?}, and has {stray:?}")),
        }
    }

    fn seen_rows_of_segments(&self, view: &View) -> Vec<Value> {
        let (Span::Rising { baseline, .. }, Some(signal)) = (view.window.span, view.counts_and_toggles().next()) else {
            return Vec::new();
        };
        let recent = self.segment_starts.iter().filter(|(_, since)| **since > view.times.start - baseline);
        let row = |(name, since)| {
            reach("exported start of a segment");
            json!({"type": "seen", "window": view.name, "signal": signal, "since": since, "segment": name})
        };
        recent.map(row).collect()
    }

    fn segment_rows(&self, name: &[u8], views: &[View], steps: bool) -> Vec<Value> {
        let item = self.item(name);
        let row = |segment: Segment| {
            let audience = &Some(segment.clone());
            let views = Vec::from_iter(views.iter().map(|view| View { audience, times: view.times.clone(), ..*view }));
            let values = Some(values_by_window(&views, item, steps)).filter(|values| !values.is_empty())?;
            reach("exported values of a segment");
            let row = json!({"type": "segment", "segment": segment.0, "values": values});
            Some(with_id(with_id(row, "item", name), "value", &segment.1))
        };
        item.segments().into_iter().filter_map(row).collect()
    }

    fn item_row(&self, name: &[u8], views: &[View], steps: bool) -> Value {
        let item = self.item(name);
        let imported = item.imported.iter().filter(|(_, count)| **count != 0);
        let imported = imported
            .map(|(&signal, &count)| (signal.into(), json!(count as f64 / self.definition.signals[signal].one())));
        with_id(
            describe(
                &item.settings,
                self.hidden.contains(name),
                imported.collect(),
                values_by_window(views, item, steps),
            ),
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

/// In a rising window, those of the baseline too.
fn kept_steps<'a>(view: &View<'a>) -> Option<Vec<View<'a>>> {
    let (start, step) = match view.window.span {
        Span::Sliding { step, .. } => (view.times.start, step),
        Span::Rising { baseline, step, .. } => (view.times.start - baseline, step),
        _ => return None,
    };
    Some((start..view.times.end).step_by(step as usize).map(|it| View { times: it..it + step, ..*view }).collect())
}

fn values_by_window(views: &[View], item: &Item, steps: bool) -> Map<String, Value> {
    let values = views.iter().map(|view| (view.name.to_owned(), periods(view, item, steps)));
    values.filter(|(_, periods)| !periods.is_empty()).map(|(window, periods)| (window, periods.into())).collect()
}

fn periods(view: &View, item: &Item, steps: bool) -> Vec<Value> {
    let period = |view: &View, start: Option<i64>| {
        let signals: Vec<_> =
            if view.audience.is_some() { view.counts_and_toggles().collect() } else { view.signals().collect() };
        let values =
            signals.into_iter().map(|signal| (signal, view.value(item, signal))).filter(|(_, value)| *value != 0.0);
        let values = Map::from_iter(values.map(|(signal, value)| (signal.into(), value.into())));
        (!values.is_empty()).then(|| json!({"start": start, "values": values}))
    };
    let parts = match view.window.span {
        Span::Calendar { .. } => view.history().ok(),
        _ if steps => kept_steps(view),
        _ => None,
    };
    match parts {
        Some(parts) => parts.iter().filter_map(|it| period(it, Some(it.times.start))).collect(),
        None => Vec::from_iter(period(view, None)),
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
