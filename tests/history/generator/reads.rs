//! Reads, with every option.

use jiff::ToSpan;

use super::definitions::WINDOWS;
use super::{Dice, History, Shape};
use crate::history::definition::{Definition, Name, Period, Span};
use crate::history::request::{Form, List, Pick, Request, Top};
use crate::history::{Bytes, Model};

impl History {
    pub fn read(&mut self, model: &Model) -> Request {
        let json = self.rng.one_in(4);
        let viewer = self.rng.bool().then(|| self.ids.actor(&mut self.rng));
        let item = if self.rng.one_in(20) { "unseen".into() } else { self.ids.item(&mut self.rng) };
        match self.rng.u8(..40) {
            0..15 => Request::Top(self.top(model)),
            15..21 => self.btop(model),
            21..26 => Request::Get { item, list: self.list(model), json, viewer },
            26..30 => Request::Mget { items: self.ids.items(&mut self.rng, 8), list: self.list(model), json, viewer },
            30..33 => Request::Card(self.list(model)),
            33..38 => Request::History { item, window: self.list(model).window, json },
            38 => Request::Scan { count: self.rng.maybe(2, |rng| rng.pick(&[1, 3, 100, 10_000])) },
            _ => Request::Info { json },
        }
    }

    /// Reads that between them show nearly all of the board.
    pub fn survey(&mut self, model: &Model) -> Vec<Request> {
        let mut reads = vec![Request::Info { json: false }, Request::Scan { count: Some(100) }];
        for (&name, window) in model.board.iter().flat_map(|board| &board.definition.windows) {
            let past = if let Span::Calendar { keep, .. } = window.span { keep.min(2) } else { 0 };
            for pick in (1..=past).map(|ago| Some(Pick::Ago(ago))).chain([None]) {
                let list = List { window: Some(name), pick, tags: Vec::new() };
                reads.push(Request::Top(Top {
                    count: 10_000,
                    list: list.clone(),
                    form: Form::WithScores,
                    ..Top::default()
                }));
                let viewer = Some(self.ids.actor(&mut self.rng));
                reads.push(Request::Mget { items: self.ids.items(&mut self.rng, 16), list, json: false, viewer });
            }
        }
        reads
    }

    fn btop(&mut self, model: &Model) -> Request {
        if self.watched.len() < 2 || self.rng.one_in(10) {
            let top = self.top(model);
            self.watched.insert(0, top);
            self.watched.truncate(2);
        }
        let top = self.rng.pick(&self.watched);
        let etag = model.etags.latest(&top).filter(|_| !self.rng.one_in(4));
        Request::Btop { etag: etag.unwrap_or("0".into()), top }
    }

    fn top(&mut self, model: &Model) -> Top {
        let mut top = Top {
            count: self.rng.pick(&[0, 1, 2, 3, 5, 20, 20, 20, 200]),
            list: self.list(model),
            form: self.rng.pick(&[Form::Plain, Form::WithScores, Form::WithScores, Form::Details, Form::Json]),
            ..Top::default()
        };
        if top.form != Form::WithScores && self.rng.one_in(3) {
            top.viewer = Some(self.ids.actor(&mut self.rng));
        }
        let deepest = match self.shape {
            Shape::Large => 3000,
            Shape::Medium => 150,
            _ => 5,
        };
        match self.rng.u8(..6) {
            0 => top.offset = Some(self.rng.usize(..deepest)),
            1 => top.after = Some(self.place(model, &top.list)),
            _ => {}
        }
        top
    }

    /// A place in the order: an item's own, or one beside it.
    fn place(&mut self, model: &Model, list: &List) -> (f64, Bytes) {
        let list = model.board.as_ref().and_then(|board| board.list(list, model.now()).ok());
        let row = list.and_then(|list| self.rng.choice(&list.rows).map(|row| (row.score.value, row.item.to_vec())));
        let (score, item) = row.unwrap_or((1.0, "a".into()));
        match self.rng.u8(..6) {
            0 => (score, self.ids.item(&mut self.rng)),
            1 => (score + self.rng.pick(&[-0.25, 0.25]), item),
            _ => (score, item),
        }
    }

    pub(super) fn list(&mut self, model: &Model) -> List {
        let Some(board) = &model.board else { return List::default() };
        let window = self.window(&board.definition);
        let span = board.definition.windows.get(window.unwrap_or(board.definition.default_window)).map(|it| it.span);
        let pick = match (span, self.rng.u8(..60)) {
            (Some(Span::Calendar { keep, .. }), 0..20) => Some(Pick::Ago(self.rng.usize(..=keep.min(4) + 1))),
            (Some(Span::Calendar { period, .. }), 20..30) => {
                let days = if matches!(period, Period::Week | Period::Month) { 40 } else { 3 };
                Some(Pick::Date(board.calendar.date(model.now()) - self.rng.i64(-1..days).days()))
            }
            (_, 59) => Some(Pick::Ago(0)),
            _ => None,
        };
        List { window, pick, tags: if self.rng.one_in(3) { self.ids.tags(&mut self.rng, 2) } else { Vec::new() } }
    }

    pub(super) fn window(&mut self, definition: &Definition) -> Option<Name> {
        match self.rng.u8(..60) {
            0 => Some(self.rng.pick(WINDOWS)),
            1..12 => None,
            _ => self.rng.choice(definition.windows.keys().copied()),
        }
    }
}
