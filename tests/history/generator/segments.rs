//! Segments: their names in a definition, and their values in events and reads.

use fastrand::Rng;

use super::writes::{LARGEST_SUM, LARGEST_VALUE};
use super::{Dice, History, Scene, Shape};
use crate::history::definition::{Dedup, Definition, Kind, Name, Signal, Span};
use crate::history::model::Board;
use crate::history::request::{Event, Request, Segment};
use crate::history::{Bytes, DAY};

/// `seller` is a field on other boards.
pub const SEGMENTS: &[Name] = &["country", "country", "device", "seller", "IN", "overall", "_1", "a", "b", "c"];

/// No two are alike once JSON has replaced their invalid bytes.
const ODD_VALUES: &[&[u8]] = &[b"", b"", b"", b"kr", b"IN", b"BACKFILL", b"0", b"\xff\0", b"\"\r\n", &[b'x'; 512]];

pub fn names(rng: &mut Rng) -> Vec<Name> {
    let mut names = SEGMENTS.to_vec();
    names.dedup();
    rng.shuffle(&mut names);
    names.truncate(if rng.one_in(30) { 8 } else { rng.pick(&[0, 0, 1, 1, 1, 2, 2, 3]) });
    names
}

/// Makes room for the name, if the definition has the most that it may.
pub fn put_name(rng: &mut Rng, definition: &mut Definition, name: Name) {
    definition.segments.retain(|other| *other != name);
    definition.segments.truncate(7);
    definition.segments.insert(rng.usize(..=definition.segments.len()), name);
}

impl History {
    /// Mostly one of two, so that their lists are about as long as the board's.
    pub(super) fn segment_value(&mut self) -> Bytes {
        match self.rng.u8(..10) {
            0 => self.rng.pick(ODD_VALUES).into(),
            1 | 2 if self.shape != Shape::Small => format!("city:{}", self.rng.u8(..40)).into(),
            1..4 => "US".into(),
            _ => "KR".into(),
        }
    }

    /// For one event. Now and then they have a mistake.
    pub(super) fn segments(&mut self, definition: &Definition) -> Vec<Segment> {
        let names = Vec::from_iter(definition.segments.iter().copied().filter(|_| !self.rng.one_in(5)));
        let mut segments = Vec::from_iter(names.into_iter().map(|name| (name, self.segment_value())));
        match (self.rng.u8(..200), segments.first_mut()) {
            (0, _) => segments.push((self.rng.pick(SEGMENTS), self.segment_value())),
            (1, Some(&mut (name, _))) => segments.push((name, self.segment_value())),
            (2, Some((_, value))) => *value = vec![b'x'; 513],
            _ => {}
        }
        segments
    }

    pub(super) fn place_in_segments(&mut self, event: &mut Event, definition: &Definition) {
        let is_toggle = definition.signals.get(event.signal).is_some_and(|it| matches!(it.kind, Kind::Toggle { .. }));
        let (may_name, may_stand_in) = (!event.import, event.import && is_toggle && !event.undo);
        event.segments = if may_name || self.rng.one_in(15) { self.segments(definition) } else { Vec::new() };
        event.stands_in = if may_stand_in || self.rng.one_in(150) { self.segments(definition) } else { Vec::new() };
    }

    pub(super) fn segment_to_read(&mut self, board: &Board) -> Option<Segment> {
        let name = match self.rng.u8(..100) {
            0 => self.rng.pick(SEGMENTS),
            1..50 => *self.rng.choice(&board.definition.segments)?,
            _ => return None,
        };
        Some((name, self.segment_value()))
    }

    /// Drops a name and adds it again, while states and the journal may still remember it.
    pub(super) fn plan_segment_anew(&mut self, scene: &Scene) {
        let mut without = scene.definition.clone();
        if without.segments.pop().is_some() {
            self.plan(Request::Define { definition: without, force: true });
            self.plan(Request::Define { definition: scene.definition.clone(), force: false });
        }
        let mut rising =
            scene.definition.windows.iter().filter(|(_, window)| matches!(window.span, Span::Rising { .. }));
        // Such an import may move the name's start back.
        if let (Some((&window, _)), Some(&name)) = (rising.next_back(), scene.definition.segments.last()) {
            let (signal, item) = (self.signal(scene.definition), self.ids.item(&mut self.rng));
            let (value, at) = (self.rng.pick(&[0.0, 3.0]), Some(self.long_ago(scene)));
            self.plan(Request::Import { window, signal, item, value, at, segment: Some((name, "KR".into())) });
        }
    }

    /// Takes a count to the limit in a segment, while the board's own has room. A retraction would then pass it.
    pub(super) fn plan_overflow_in_a_segment(&mut self, scene: &Scene) {
        let mut definition = Definition { journal: Some(DAY), ..scene.definition.clone() };
        definition.signals.insert("trade", Signal::plain(Kind::Count(Dedup::None)));
        definition.windows.values_mut().for_each(|window| window.score = None);
        put_name(&mut self.rng, &mut definition, "country");
        self.plan(Request::Define { definition, force: true });

        let (item, sign) = (self.ids.item(&mut self.rng), self.rng.pick(&[1, -1]));
        let adding = |actor: &str, value: i64, country: &str| {
            let (value, segments) = (Some((sign * value) as f64), vec![("country", country.into())]);
            let (item, actor) = (item.clone(), actor.into());
            Request::Event(Event { signal: "trade", item, actor, value, segments, ..Event::default() })
        };
        self.plan(Request::Del(vec![item.clone()]));
        self.plan(adding("buyer", -LARGEST_VALUE, "KR"));
        self.plan(adding("buyer", LARGEST_VALUE, ""));
        (0..3).for_each(|_| self.plan(adding("", -LARGEST_VALUE, "US")));
        let values = std::iter::repeat_n(LARGEST_VALUE, (LARGEST_SUM / LARGEST_VALUE) as usize + 1);
        values.chain([LARGEST_SUM % LARGEST_VALUE, 1]).for_each(|value| self.plan(adding("", value, "KR")));
        self.plan(Request::Retract("buyer".into(), None));
    }
}
