//! Reads, with every option.

use super::{Dice, History, Shape};
use crate::history::definition::{Definition, Span};
use crate::history::request::{Form, Groups, List, Pick, Request, Top};
use crate::history::{Bytes, Model};

impl History {
    pub fn read(&mut self, model: &Model) -> Request {
        let json = self.rng.one_in(4);
        let item = if self.rng.one_in(20) { "unseen".into() } else { self.ids.item(&mut self.rng) };
        match self.rng.u8(..67) {
            59..65 => self.totals(model),
            65 | 66 => self.read_activity(model),
            48..56 => self.read_activity(model),
            0..2 => Request::Top(Top { count: self.rng.pick(&[1, 3, 20, 200]), ..Top::default() }),
            2..15 => Request::Top(self.top(model)),
            15..21 => self.btop(model),
            21..26 => Request::Get { item, list: self.list(model), json },
            26..30 => Request::Mget { items: self.ids.items(&mut self.rng, 8), list: self.list(model), json },
            30..33 => Request::Card(List { moves: false, ..self.list(model) }),
            33..38 if self.shape != Shape::Shop => {
                let List { window, segment, .. } = self.plain_list(model);
                Request::History { item, window, segment, json }
            }
            33..38 | 40..44 => Request::Explain { item, list: List { moves: false, ..self.list(model) }, json },
            44..48 | 56..59 => Request::Groups(self.groups(model)),
            38 => Request::Scan { count: self.rng.maybe(2, |rng| rng.pick(&[1, 3, 100, 10_000])) },
            _ => Request::Info { json },
        }
    }

    /// Reads that between them show nearly all of the board.
    pub fn survey(&mut self, model: &Model) -> Vec<Request> {
        let mut reads = vec![Request::Info { json: false }, Request::Scan { count: Some(100) }];
        let segments = Vec::from_iter(model.board.iter().flat_map(|board| board.segments()));
        for (&name, window) in model.board.iter().flat_map(|board| &board.definition.windows) {
            let past = if let Span::Calendar { keep, .. } = window.span { keep.min(2) } else { 0 };
            for segment in self.rng.choice(&segments).cloned().map(Some).into_iter().chain([None]) {
                let list = List { window: Some(name), segment, ..List::default() };
                reads.push(Request::Totals { item: None, list, json: false });
            }
            for pick in (1..=past).map(|ago| Some(Pick::Ago(ago))).chain([None]) {
                let list = List { window: Some(name), pick, ..List::default() };
                let segment = self.rng.choice(&segments).cloned();
                for segment in segment.map(Some).into_iter().chain([None]) {
                    let list = List { segment, ..list.clone() };
                    reads.push(Request::Top(Top { count: 10_000, list, form: Form::WithScores, ..Top::default() }));
                }
                let list = List { viewer: Some(self.ids.actor(&mut self.rng)), ..list };
                reads.push(Request::Mget { items: self.ids.items(&mut self.rng, 16), list, json: false });
            }
        }
        reads
    }

    pub(super) fn btop(&mut self, model: &Model) -> Request {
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
        if top.form == Form::WithScores && (top.list.viewer.is_some() || top.list.moves) {
            top.form = Form::Plain;
        }
        let deepest = match self.shape {
            Shape::Large => 3000,
            Shape::Medium => 150,
            Shape::Shop => 15,
            _ => 5,
        };
        match self.rng.u8(..9) {
            7 | 8 => self.fill(&mut top, model, deepest),
            2 => top.around = Some(self.place(model, &top.list).1),
            0 => top.offset = Some(self.rng.usize(..deepest)),
            1 => top.after = Some(self.place(model, &top.list)),
            _ => {}
        }
        top
    }

    fn fill(&mut self, top: &mut Top, model: &Model, deepest: usize) {
        let usual = Definition::default();
        let definition = model.board.as_ref().map_or(&usual, |board| &board.definition);
        top.fills =
            (0..self.rng.u8(1..4)).map(|_| self.window(definition).unwrap_or(definition.default_window)).collect();
        (top.offset, top.list.moves) = (self.rng.maybe(3, |rng| rng.usize(..deepest)), false);
        if top.form == Form::WithScores {
            top.form = Form::Details;
        }
    }

    /// Mostly the same as last time, so that what is kept of it has to catch up.
    fn groups(&mut self, model: &Model) -> Groups {
        if self.groups.is_none() || self.rng.one_in(if self.shape == Shape::Shop { 8 } else { 2 }) {
            let field = model.board.as_ref().and_then(|board| self.field(&board.definition));
            let names = model.board.as_ref().map_or(&[][..], |board| &board.definition.segments);
            let name = self.rng.choice(names).copied().filter(|_| self.rng.bool());
            let mut list = List { moves: false, ..self.list(model) };
            list.segment.take_if(|_| name.is_some() && !self.rng.one_in(8));
            self.groups = Some(Groups {
                field: name.or(field.filter(|_| !self.rng.one_in(3))).unwrap_or("tags"),
                count: self.rng.pick(&[0, 1, 2, 20, 20, 20]),
                offset: self.rng.maybe(4, |rng| rng.usize(..3)),
                top: self.rng.pick(&[None, Some(0), Some(1), Some(1), Some(2), Some(30)]),
                list,
                json: self.rng.one_in(4),
            });
        }
        self.groups.clone().unwrap()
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
}
