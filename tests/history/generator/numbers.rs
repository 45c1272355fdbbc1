//! The numbers behind a list: totals, people, limits by item, and items that end.

use super::definitions::PEOPLE;
use super::lists::vocabulary;
use super::{Dice, History, Scene};
use crate::history::Model;
use crate::history::definition::{Kind, Scope, Span};
use crate::history::expression::Variable::{Member, Word};
use crate::history::request::{Event, List, Request, Set};

impl History {
    /// Often the same as last time, so that what is kept of it has to catch up.
    pub(super) fn totals(&mut self, model: &Model) -> Request {
        if self.totals.is_none() || self.rng.one_in(3) {
            self.totals = Some(self.list_to_add_up(model));
        }
        let (mut list, item) = (self.totals.clone().unwrap(), self.rng.one_in(5).then(|| self.ids.item(&mut self.rng)));
        // On a missing key it is left open whether the mistake is noticed.
        if item.is_some() && (model.board.is_none() || !self.rng.one_in(10)) {
            (list.tags, list.filter) = (Vec::new(), None);
        }
        Request::Totals { item, list, json: self.rng.one_in(4) }
    }

    fn list_to_add_up(&mut self, model: &Model) -> List {
        let Some(board) = &model.board else { return List::default() };
        let List { window, segment, tags, .. } = self.plain_list(model);
        let windows = board.definition.windows.iter();
        let with_sums = windows.filter(|(_, it)| !matches!(it.span, Span::Decay { .. } | Span::Rising { .. }));
        let with_sums = self.rng.choice(Vec::from_iter(with_sums.map(|(name, _)| *name)));
        let mut vocabulary = vocabulary(&board.definition, false);
        if self.rng.one_in(15) {
            vocabulary.numbers.extend([Word("score"), Word("tier")]);
        } else {
            vocabulary.numbers.retain(|variable| !matches!(variable, Member(..)));
        }
        let filter = self.rng.maybe(2, |rng| vocabulary.filter(rng, rng.clone().u8(..2)));
        List { window: if self.rng.one_in(8) { window } else { with_sums }, segment, tags, filter, ..List::default() }
    }

    pub(super) fn add_person(&mut self, scene: &Scene) -> Request {
        let known = self.rng.choice(&scene.definition.people).filter(|_| !self.rng.one_in(20));
        let (people, step) = known.map_or((self.rng.pick(PEOPLE), 1), |(name, rules)| (*name, rules.step));
        let now = if scene.now == 0 { scene.model.clock } else { scene.now };
        let time = now - self.rng.pick(&[0, 0, 1, -1, step, step, 2 * step, 5 * step, -step]);
        let actor = if self.rng.one_in(30) { Vec::new() } else { self.ids.actor(&mut self.rng) };
        Request::AddPerson { people, item: self.ids.item(&mut self.rng), actor, time }
    }

    /// One actor comes back to one item, on a signal that is limited by item.
    pub(super) fn plan_repeats(&mut self, scene: &Scene) {
        let limited =
            scene.definition.signals.iter().filter(|(_, it)| it.limit.is_some_and(|it| it.scope == Scope::Item));
        let Some((&signal, rules)) = self.rng.choice(Vec::from_iter(limited)) else { return };
        let (item, actor) = (self.ids.item(&mut self.rng), self.ids.actor(&mut self.rng));
        for round in 0..self.rng.u8(3..6) {
            let undo = round % 2 == 1 && !matches!(rules.kind, Kind::Count(_));
            let value = if let (Kind::Rating { max, .. }, false) = (rules.kind, undo) { Some(max) } else { None };
            let (item, actor) = (item.clone(), actor.clone());
            self.plan(Request::Event(Event { signal, item, actor, undo, value, ..Event::default() }));
        }
    }

    /// Gives an item an `UNTIL` by which it expires about now, or soon.
    pub(super) fn end_an_item(&mut self, scene: &Scene) -> Request {
        let due = if self.rng.bool() { scene.model.clock + self.rng.i64(-1..=1) } else { self.deadline(scene) };
        let until = Some(scene.definition.expire_items.map(|delay| due - delay));
        Request::Set(Set { item: self.ids.item(&mut self.rng), until, ..Set::default() })
    }
}
