//! Events, settings and draining.

use super::data::data;
use super::definitions::SIGNALS;
use super::{Dice, History, Scene, Shape};
use crate::history::Bytes;
use crate::history::definition::{Dedup, Definition, Kind, Name, Signal, Span};
use crate::history::request::{Event, Form, Request, Set};

pub const LARGEST_SUM: i64 = 1 << 51;
pub const LARGEST_VALUE: i64 = 1_000_000_000_000;

impl History {
    pub(super) fn event(&mut self, scene: &Scene) -> Event {
        if !self.sent.is_empty() && self.rng.one_in(6) {
            return self.retry(scene);
        }
        let signal = self.signal(scene.definition);
        let mut event = Event {
            signal,
            item: self.ids.item(&mut self.rng),
            actor: if self.rng.one_in(40) { Vec::new() } else { self.ids.actor(&mut self.rng) },
            import: self.rng.one_in(12),
            retry: self.rng.bool(),
            nomkboard: self.rng.one_in(8),
            form: self.rng.maybe(6, |rng| rng.pick(&[Form::Details, Form::Json])).unwrap_or_default(),
            ..Event::default()
        };
        if event.form != Form::Plain {
            event.window = self.window(scene.definition);
        }
        if !event.import || self.rng.one_in(30) {
            event.at = self.at(scene);
            event.token = self.token();
        }
        if event.import && self.rng.one_in(3) {
            event.at = Some(self.long_ago(scene));
        }
        event.backfill = self.is_backfill(scene, signal) && (!event.import || self.rng.one_in(10));
        if event.backfill && !self.rng.one_in(4) {
            event.at = Some(self.long_ago(scene));
        }
        let (rng, decimals) = (&mut self.rng, scene.definition.signals.get(signal).map_or(0, |signal| signal.decimals));
        match scene.definition.signals.get(signal).map(|signal| signal.kind) {
            _ if rng.one_in(50) => match rng.bool() {
                true => event.undo = true,
                false => event.value = rng.pick(&[None, Some(0.0), Some(2.5), Some(1e12 + 1.0), Some(-11.0)]),
            },
            Some(Kind::Count(_)) if decimals > 0 && rng.bool() => {
                event.value = Some(rng.pick(&[0.1, 0.2, -0.3, 19.99, 19.99, -19.99, 0.05, 0.000001, 999_999.999_999]))
            }
            Some(Kind::Count(_)) if event.import => event.value = rng.pick(&[None, Some(0.0), Some(40.0), Some(-3.0)]),
            Some(Kind::Count(_)) if rng.one_in(100) => event.value = Some(rng.pick(&[1e12, -1e12, 3e9, 70_000.0])),
            Some(Kind::Count(_)) => {
                event.value = rng.maybe(4, |rng| rng.pick(&[2.0, 3.0, 10.0, 300.0, -1.0, -1.0, -4.0]))
            }
            Some(Kind::Rating { min, max, .. }) if !rng.one_in(4) => {
                event.value = Some(min + (max - min) * rng.pick(&[0.0, 0.25, 0.5, 0.1234567, 0.95, 1.0]));
            }
            Some(Kind::Rating { .. }) => event.undo = true,
            _ => event.undo = rng.one_in(3),
        }
        let has_shorthand = matches!(
            (signal, event.undo, event.value),
            ("view", false, None) | ("like", _, None) | ("rating", false, Some(_))
        );
        event.shorthand = has_shorthand && rng.bool();
        self.place_in_segments(&mut event, scene.definition);
        self.sent.push(event.clone());
        event
    }

    fn token(&mut self) -> Option<Bytes> {
        self.rng.maybe(4, |rng| rng.pick(&["t1", "t2", "ID", ""]).into())
    }

    /// A recent event again: as it was, at another time, the other way, or of another signal.
    fn retry(&mut self, scene: &Scene) -> Event {
        let mut event = self.rng.pick(&self.sent[self.sent.len().saturating_sub(12)..]);
        if self.rng.bool() {
            event.at = self.at(scene);
        }
        if self.rng.bool() {
            self.place_in_segments(&mut event, scene.definition);
        }
        event.import |= event.token.is_none() && self.rng.one_in(12);
        if event.value.is_none() && self.rng.one_in(8) {
            (event.undo, event.shorthand) = (!event.undo, false);
        } else if self.rng.one_in(6) {
            (event.backfill, event.value) = (true, event.value.map(|value| self.rng.pick(&[value, -value])));
        } else if event.value.is_some() && self.rng.one_in(4) {
            event.value = Some(self.rng.pick(&[1.0, 2.0]));
        } else if self.rng.one_in(4) {
            (event.signal, event.shorthand) = (self.signal(scene.definition), false);
        }
        event
    }

    pub(super) fn madd(&mut self, scene: &Scene, most: usize) -> Request {
        let import = self.rng.one_in(10);
        let (one_item, one_actor) = (self.rng.one_in(8), self.rng.one_in(5));
        let first = (self.ids.item(&mut self.rng), self.ids.actor(&mut self.rng));
        let pairs = (0..self.rng.usize(1..=most)).map(|_| {
            let item = if one_item { first.0.clone() } else { self.ids.item(&mut self.rng) };
            let actor = if one_actor { first.1.clone() } else { self.ids.actor(&mut self.rng) };
            match self.rng.u8(..90) {
                0 => (Vec::new(), actor),
                1 => (item, Vec::new()),
                2 => (item, vec![b'x'; 513]),
                _ => (item, actor),
            }
        });
        let pairs = pairs.collect();
        let (signal, outcomes) = (self.signal(scene.definition), self.rng.one_in(4));
        let backfill = !import && self.is_backfill(scene, signal);
        let at = if backfill {
            Some(self.long_ago(scene))
        } else {
            self.at(scene).filter(|_| !import || self.rng.one_in(3))
        };
        let token = self.token().filter(|_| !import || self.rng.one_in(10));
        let (retry, nomkboard) = (self.rng.bool(), self.rng.one_in(8));
        let mut common = Event { signal, at, token, retry, nomkboard, import, backfill, ..Event::default() };
        self.place_in_segments(&mut common, scene.definition);
        common.stands_in.retain(|_| self.rng.one_in(10));
        let madd = Request::Madd { common, pairs, outcomes };
        if matches!(&madd, Request::Madd { common, .. } if common.token.is_some()) && self.rng.bool() {
            self.plan(madd.clone());
        }
        madd
    }

    pub(super) fn import(&mut self, scene: &Scene) -> Request {
        let window = self.window(scene.definition).unwrap_or(scene.definition.default_window);
        let decays = scene.definition.windows.get(window).is_some_and(|it| matches!(it.span, Span::Decay { .. }));
        Request::Import {
            window,
            signal: self.signal(scene.definition),
            item: self.ids.item(&mut self.rng),
            // A decay window takes any fraction, and the model keeps whole units only.
            value: self.rng.pick(&[0.0, 1.0, 7.0, 300.0, -2.0, if decays { 2.0 } else { 0.5 }]),
            at: self.rng.bool().then(|| self.long_ago(scene)),
            segment: self.segments(scene.definition).pop().filter(|_| !self.rng.one_in(3)),
        }
    }

    fn is_backfill(&mut self, scene: &Scene, signal: Name) -> bool {
        let is_count = scene.definition.signals.get(signal).is_some_and(|signal| matches!(signal.kind, Kind::Count(_)));
        self.rng.one_in(if is_count { 8 } else { 100 })
    }

    pub(super) fn signal(&mut self, definition: &Definition) -> Name {
        if self.rng.one_in(60) {
            return self.rng.pick(SIGNALS);
        }
        self.rng.choice(definition.signals.keys().copied()).unwrap()
    }

    pub(super) fn set(&mut self, scene: &Scene) -> Set {
        let mut set = Set { item: self.ids.item(&mut self.rng), ..Set::default() };
        for _ in 0..self.rng.u8(1..3) {
            match self.rng.u8(..14) {
                10..14 => (set.data, set.is_patch) = (Some(data(&mut self.rng, scene)), self.rng.bool()),
                0..5 => set.tags = Some(self.ids.tags(&mut self.rng, 4)),
                5 | 6 => set.data = Some(data(&mut self.rng, scene)),
                7 => set.available = Some(!self.rng.one_in(3)),
                8 => set.from = Some((!self.rng.one_in(3)).then(|| self.deadline(scene))),
                _ => set.until = Some(self.rng.bool().then(|| self.deadline(scene))),
            }
        }
        set.nomkboard = self.rng.one_in(8);
        set.version = self.rng.maybe(4, |rng| rng.i64(0..8));
        set.feed = set.version.and(self.rng.maybe(2, |rng| rng.pick(&["stock", "price-2"])));
        set
    }

    /// An update that arrives after its item's deletion.
    pub(super) fn plan_delayed_update(&mut self, scene: &Scene) {
        let set = Set { version: Some(self.rng.i64(5..9)), ..self.set(scene) };
        self.plan(Request::Set(set.clone()));
        self.plan(Request::Del(vec![set.item.clone()]));
        if self.rng.bool() {
            self.plan_time(scene);
        }
        let version = Some(self.rng.i64(3..8));
        self.plan(Request::Set(Set { version, ..set }));
    }

    pub(super) fn restock(&mut self, scene: &Scene) -> Set {
        let (data, tags) = (Some(data(&mut self.rng, scene)), self.rng.maybe(2, |rng| self.ids.tags(rng, 3)));
        Set { item: self.ids.item(&mut self.rng), data, tags, available: Some(!self.rng.one_in(8)), ..Set::default() }
    }

    pub(super) fn clear(&mut self, scene: &Scene) -> Request {
        let list = self.plain_list(scene.model);
        let (signal, marks) = (self.rng.one_in(3).then(|| self.signal(scene.definition)), self.rng.one_in(3));
        Request::Clear {
            window: list.window.unwrap_or(scene.definition.default_window),
            pick: list.pick,
            signal,
            marks,
        }
    }

    pub(super) fn drain_or_ack(&mut self, scene: &Scene) -> Request {
        let open = scene.model.board.as_ref().and_then(|board| board.queue.open_batch());
        match (open, self.rng.u8(..10)) {
            (Some(batch), 0..7) => Request::Ack(batch),
            (_, 9) => Request::Ack(scene.model.last_batch + self.rng.i64(0..2)),
            _ => Request::Drain { count: self.rng.maybe(2, |rng| rng.usize(1..12)), json: self.rng.one_in(4) },
        }
    }

    /// Work on up to `most` items at once.
    pub(super) fn plan_bulk(&mut self, scene: &Scene, most: usize) {
        match self.rng.u8(..if self.shape == Shape::Large { 40 } else { 10 }) {
            0..4 => {
                let set = self.set(scene);
                for item in self.ids.items(&mut self.rng, most) {
                    let data = set.data.as_ref().map(|_| data(&mut self.rng, scene));
                    self.plan(Request::Set(Set { item, data, ..set.clone() }));
                }
            }
            4 | 5 => {
                let event = Event { form: Form::Plain, window: None, ..self.event(scene) };
                for item in self.ids.items(&mut self.rng, most) {
                    let actor = self.ids.actor(&mut self.rng);
                    self.plan(Request::Event(Event { item, actor, ..event.clone() }));
                }
            }
            choice @ 6..10 => {
                let items = self.ids.items(&mut self.rng, most);
                self.plan([Request::Hide, Request::Show, Request::Show, Request::Del][usize::from(choice) - 6](items));
            }
            _ => {
                let madd = self.madd(scene, most);
                self.plan(madd);
            }
        }
    }

    /// Takes a count to the very limit and beyond, then has a toggle of the same name inherit its queued row.
    pub(super) fn plan_overflow(&mut self, scene: &Scene) {
        if self.rng.one_in(4) {
            return self.plan_overflow_in_a_segment(scene);
        }
        let redefine = |kind| {
            let mut definition = Definition { drain: true, ..scene.definition.clone() };
            definition.signals.insert("trade", Signal::plain(kind));
            definition.people.retain(|_, people| people.of != "trade");
            definition.windows.values_mut().for_each(|window| window.score = None);
            Request::Define { definition, force: true }
        };
        let (item, sign, first) = (self.ids.item(&mut self.rng), self.rng.pick(&[1, -1]), self.rng.bool());
        let plain = Event { signal: "trade", item, actor: "whale".into(), ..Event::default() };
        let adding = |value: i64| Event { value: Some((sign * value) as f64), ..plain.clone() };
        let at = self.at(scene);

        self.plan(redefine(Kind::Count(Dedup::None)));
        let values = std::iter::repeat_n(LARGEST_VALUE, (LARGEST_SUM / LARGEST_VALUE) as usize);
        for value in values.chain([LARGEST_SUM % LARGEST_VALUE, 1, LARGEST_VALUE]) {
            self.plan(Request::Event(adding(value)));
        }
        self.plan(Request::Event(Event { at, token: Some("t1".into()), ..adding(LARGEST_VALUE) }));
        self.plan(Request::Event(Event { import: true, ..adding(LARGEST_VALUE) }));
        if self.rng.one_in(3) {
            return self.plan(Request::Retract(plain.actor, None));
        }
        self.plan(redefine(Kind::Toggle { first }));
        for import in [true, false, true] {
            self.plan(Request::Event(Event { import, ..plain.clone() }));
            self.plan(Request::Forget(plain.actor.clone(), None));
        }
    }
}
