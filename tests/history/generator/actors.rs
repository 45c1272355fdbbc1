//! Requests about actors.

use super::{Dice, History, Scene, Shape};
use crate::history::definition::{Definition, Kind, Name};
use crate::history::request::{Event, Form, List, Request, Top};
use crate::history::{DAY, HOUR, MINUTE, Model, SECOND};

impl History {
    pub(super) fn deal_with_an_actor(&mut self, scene: &Scene) -> Request {
        let (actor, other) = (self.ids.actor(&mut self.rng), self.ids.actor(&mut self.rng));
        let signal = self.rng.one_in(3).then(|| self.signal(scene.definition));
        let blocked = Vec::from_iter(scene.model.board.iter().flat_map(|board| board.blocked.iter().cloned()));
        // Which thousand items come first is left open, and so then is the order of their rows.
        let has_known_order = !scene.definition.drain || !matches!(self.shape, Shape::Large | Shape::Bots);
        match self.rng.u8(..10) {
            _ if !blocked.is_empty() && self.rng.bool() => Request::Unblock([blocked, vec![actor]].concat()),
            0 => Request::Block(vec![actor, other]),
            1..4 => Request::Merge { from: actor, to: other },
            4..8 if has_known_order => Request::Retract(actor, signal),
            _ => Request::Forget(actor, signal),
        }
    }

    /// One actor's events on nearly every item.
    pub(super) fn sweep(&mut self, scene: &Scene) -> Request {
        let actor = self.ids.actor(&mut self.rng);
        let items = self.ids.all_items().iter().filter(|_| !self.rng.one_in(5));
        let pairs = items.map(|item| (item.clone(), actor.clone())).collect();
        let (signal, at) = (self.rng.pick(&["like", "trade"]), self.at(scene));
        let segments = self.segments(scene.definition);
        Request::Madd { common: Event { signal, at, segments, ..Event::default() }, pairs, outcomes: false }
    }

    pub(super) fn read_activity(&mut self, model: &Model) -> Request {
        let usual = Definition::default();
        let definition = model.board.as_ref().map_or(&usual, |board| &board.definition);
        let is_bots = self.shape == Shape::Bots;
        let (count, offset) = (self.rng.pick(&[0, 1, 2, 20, 20]), self.rng.maybe(4, |rng| rng.pick(&[1, 2, 3000])));
        let signal: Name = if is_bots { self.rng.pick(&["like", "trade"]) } else { self.signal(definition) };
        let listed = definition
            .signals
            .iter()
            .filter(|(_, it)| it.actors || matches!(it.kind, Kind::Count(_)))
            .map(|(name, _)| *name);
        if let Some(signal) = self.rng.choice(listed.collect::<Vec<_>>()).or(Some(signal)).filter(|_| self.rng.bool()) {
            let odds = if definition.signals.get(signal).is_some_and(|it| it.actors) { 30 } else { 3 };
            let ages = [0, SECOND, MINUTE, HOUR, DAY, -MINUTE];
            return Request::Actors {
                signal,
                item: if self.rng.one_in(odds) { Vec::new() } else { self.ids.item(&mut self.rng) },
                since: self.rng.maybe(odds, |rng| model.clock - rng.pick(&ages)),
                count,
                offset,
                json: self.rng.one_in(4),
            };
        }
        let mut list =
            List { window: self.window(definition), viewer: Some(self.ids.actor(&mut self.rng)), ..List::default() };
        if model.board.is_some() && self.rng.one_in(3) {
            self.refine(&mut list, definition);
        }
        let list = List {
            window: list.window,
            viewer: list.viewer,
            filter: list.filter,
            invisible: self.rng.one_in(3),
            ..List::default()
        };
        let form = self.rng.pick(&[Form::Plain, Form::Plain, Form::Details, Form::Json]);
        Request::Items(signal, Top { count, offset, list, form, ..Top::default() })
    }
}
