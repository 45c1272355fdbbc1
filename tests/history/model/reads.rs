//! The commands that change nothing.

use std::collections::BTreeSet;

use super::board::{Board, Item, Settings};
use super::windows::View;
use super::{Model, Outcome, Refusal, require};
use crate::history::coverage::reach_if;
use crate::history::request::{Form, Request, Top};
use crate::history::{Answer, Bytes, Expected};

/// A reply of `TOP`.
#[derive(Clone)]
pub struct Page {
    pub reply: Expected,
    pub items: Vec<Answer>,
    pub decays: bool,
}

impl Model {
    /// `now` is the board's time on the server that answered, which lags on a replica.
    pub fn read(&mut self, request: &Request, answer: &Answer, now: i64) -> Expected {
        let outcome = match (request, &self.board) {
            (Request::Top(top), _) => self.top(top, &listed_items(top, answer), now).map(|page| page.reply),
            (Request::Btop { etag, top }, _) => self.btop(etag, top, answer, now),
            (Request::Scan { .. }, _) => Ok(self.scan(answer, now)),
            (Request::Export { steps, .. }, Some(board)) => Ok(board.export(*steps, answer, now)),
            (Request::Receipts(signal), Some(board)) => board.read_receipts(signal, now),
            (Request::Export { .. }, None) => Ok(Expected::Array(Vec::new())),
            (_, Some(board)) => board.read(request, now),
            (Request::Get { json, .. }, None) => Ok(Expected::Nil.in_json_if(*json)),
            (Request::Mget { items, json, .. }, None) => {
                Ok(Expected::Array(vec![Expected::Nil; items.len()]).in_json_if(*json))
            }
            (Request::Groups(groups), None) => Ok(Expected::Array(Vec::new()).in_json_if(groups.json)),
            (Request::Items(_, top), None) => Ok(Expected::Array(Vec::new()).in_json_if(top.form == Form::Json)),
            (Request::Actors { json, .. }, None) => Ok(Expected::Array(Vec::new()).in_json_if(*json)),
            (Request::Card(_), None) => Ok(Expected::Int(0)),
            (_, None) => Err("NOBOARD"),
        };
        outcome.unwrap_or_else(Expected::Error)
    }

    pub(super) fn top(&self, top: &Top, offered: &[Answer], now: i64) -> Result<Page, Refusal> {
        let finish = |replies| Expected::Array(replies).in_json_if(top.form == Form::Json);
        let Some(board) = &self.board else {
            return Ok(Page { reply: finish(Vec::new()), items: Vec::new(), decays: false });
        };
        if !top.fills.is_empty() {
            return board.filled_page(top, offered, now);
        }
        let list = board.list(&top.list, now)?;
        let decays = list.view.is_decay();
        require(!(decays && top.after.is_some()))?;
        let rows = list.page(top, offered);
        let replies = rows.iter().flat_map(|row| match top.form {
            Form::Plain if top.list.viewer.is_none() && !top.list.moves => vec![Expected::text(row.item)],
            Form::WithScores => vec![Expected::text(row.item), row.score.reply()],
            _ => vec![Expected::Map(list.details(row.item))],
        });
        let items = rows.iter().map(|row| Answer::Text(row.item.to_vec())).collect();
        Ok(Page { reply: finish(replies.collect()), items, decays })
    }

    fn scan(&self, answer: &Answer, now: i64) -> Expected {
        let found: BTreeSet<Bytes> = answer.items().iter().map(|item| item.bytes().to_vec()).collect();
        let held: BTreeSet<Bytes> = self.board.iter().flat_map(|board| board.held_items(now)).collect();
        let may_linger = |item: &Bytes| self.has_been_replica && self.expired_before_deleted.contains(item);
        reach_if(held.len() > 3, "scan of several items");
        if let Some(missed) = held.difference(&found).next() {
            Expected::Broken(format!("the scan missed {}", missed.escape_ascii()))
        } else if let Some(stray) = found.difference(&self.named).find(|item| !may_linger(item)) {
            Expected::Broken(format!("the scan found {}", stray.escape_ascii()))
        } else {
            Expected::Array(vec![Expected::Anything; answer.items().len()])
        }
    }
}

impl Board {
    fn read(&self, request: &Request, now: i64) -> Outcome {
        Ok(match request {
            Request::Get { item, list, json } => Expected::Map(self.list(list, now)?.details(item)).in_json_if(*json),
            Request::Mget { items, list, json } => {
                let list = self.list(list, now)?;
                let details = items.iter().map(|item| Expected::Map(list.details(item)));
                Expected::Array(details.collect()).in_json_if(*json)
            }
            Request::Explain { item, list, json } => self.list(list, now)?.explanation(item).in_json_if(*json),
            Request::Groups(groups) => self.groups(groups, now)?,
            Request::Items(signal, top) => self.items_of(signal, top, now)?,
            Request::Actors { signal, item, count, offset, since, json } => {
                let page =
                    self.actors_of(signal, item, *since, now)?.into_iter().skip(offset.unwrap_or(0)).take(*count);
                Expected::Array(page.collect()).in_json_if(*json)
            }
            Request::Totals { item, list, json } => self.totals(item.as_ref(), list, now)?.in_json_if(*json),
            Request::Card(list) => self.list(list, now)?.length(),
            Request::History { item, window, segment, json } => {
                let cells = self.view(*window, None, now)?.within(segment)?.history()?;
                let scores: Vec<_> =
                    cells.iter().map(|cell| cell.score(item, None).map_or(0.0, |score| score.value)).collect();
                reach_if(scores.iter().filter(|score| **score != 0.0).count() > 1, "history of several points");
                reach_if(
                    cells[0].audience.is_some() && scores.iter().any(|score| *score != 0.0),
                    "history in a segment",
                );
                let points = cells
                    .iter()
                    .zip(scores)
                    .map(|(cell, score)| vec![Expected::Int(cell.times.start), Expected::Double(score, 0.0)]);
                Expected::Array(points.map(Expected::Array).collect()).in_json_if(*json)
            }
            Request::Info { json } => {
                let mut definition = vec![
                    ("version", Expected::Int(self.definition.version)),
                    ("timezone", Expected::text(self.definition.timezone.unwrap())),
                    ("default_window", Expected::text(self.definition.default_window)),
                ];
                let segments = Vec::from_iter(self.definition.segments.iter().map(Expected::text));
                definition.extend((!segments.is_empty()).then_some(("segments", Expected::Array(segments))));
                let mut fields = vec![
                    ("definition", Expected::MapWith(definition).in_json_if(!json)),
                    ("now", Expected::Int(now)),
                    ("pending", Expected::count(self.queue.pending())),
                    (
                        "pending_imports",
                        if self.queue.has_imports() { Expected::Between(1, i64::MAX) } else { Expected::Int(0) },
                    ),
                    ("defined", Expected::flag(self.is_defined)),
                    ("blocked_actors", Expected::count(self.blocked.len())),
                ];
                let own = ["items", "actors", "memory", "counted", "duplicates", "limited"];
                fields.extend(own.map(|name| (name, Expected::Between(0, i64::MAX))));
                Expected::MapWith(fields).in_json_if(*json)
            }
            _ => unreachable!("not a read"),
        })
    }

    /// Whether a read can still find something on an item.
    pub(super) fn held_test(&self, now: i64) -> impl Fn(&Item) -> bool {
        let views: Vec<_> =
            self.definition.windows.keys().map(|name| self.view(Some(name), None, now).unwrap()).collect();
        move |item| {
            item.settings != Settings::default()
                || self.has_people(item, now)
                || item.imported.values().any(|&count| count != 0)
                || item.traces.values().any(|trace| trace.state.is_some())
                || item.entries.keys().any(|audience| {
                    let mut views = views.iter().map(|view| View { audience, times: view.times.clone(), ..*view });
                    views.any(|view| view.signals().any(|signal| view.value(item, signal).abs() >= 0.001))
                })
        }
    }

    pub(super) fn held_items(&self, now: i64) -> Vec<Bytes> {
        let is_held = self.held_test(now);
        let held = self.items.iter().filter(|(_, item)| is_held(item));
        held.map(|(name, _)| name).chain(&self.hidden).cloned().collect()
    }
}

/// The ids in a reply of `TOP`.
pub fn listed_items(top: &Top, answer: &Answer) -> Vec<Answer> {
    let answer = answer.decoded();
    let rows = answer.items().iter().step_by(if top.form == Form::WithScores { 2 } else { 1 });
    rows.map(|row| row.field("item").unwrap_or(row).clone()).collect()
}
