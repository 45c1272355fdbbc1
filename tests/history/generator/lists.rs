//! Which list to read, with any mix of options.

use jiff::ToSpan;

use super::data::FIELDS;
use super::definitions::WINDOWS;
use super::{Dice, History, Shape, Vocabulary};
use crate::history::Model;
use crate::history::definition::{Definition, FieldType, Kind, Name, Period, Span};
use crate::history::expression::Variable::{Field, Member, Word};
use crate::history::request::{List, Pick};

const FAVOURITES: usize = 3;

impl History {
    /// Often one that was read before, so that what is kept of it has to catch up.
    pub(super) fn list(&mut self, model: &Model) -> List {
        if !self.favourites.is_empty() && self.rng.one_in(3) {
            return self.rng.pick(&self.favourites);
        }
        let mut list = self.plain_list(model);
        list.viewer = self.rng.one_in(3).then(|| self.ids.actor(&mut self.rng));
        if let Some(board) = model.board.as_ref().filter(|_| self.rng.bool()) {
            self.refine(&mut list, &board.definition);
            if self.rng.one_in(4) && board.list(&list, model.now()).is_ok_and(|list| !list.rows.is_empty()) {
                self.favourites.insert(0, list.clone());
                self.favourites.truncate(FAVOURITES);
            }
        }
        list
    }

    pub(super) fn plain_list(&mut self, model: &Model) -> List {
        let Some(board) = &model.board else { return List::default() };
        let window = self.window(&board.definition);
        let pick = match (span_of(&board.definition, window), self.rng.u8(..60)) {
            (Span::Calendar { keep, .. }, 0..20) => Some(Pick::Ago(self.rng.usize(..=keep.min(4) + 1))),
            (Span::Calendar { period, .. }, 20..30) => {
                let days = [3, 3, 40, 40, 800][period as usize];
                Some(Pick::Date(board.calendar.date(model.now()) - self.rng.i64(-1..days).days()))
            }
            (_, 59) => Some(Pick::Ago(0)),
            _ => None,
        };
        let tags = if self.rng.one_in(3) { self.ids.tags(&mut self.rng, 2) } else { Vec::new() };
        List {
            window,
            pick,
            segment: self.segment_to_read(board),
            tags,
            invisible: self.rng.one_in(5),
            ..List::default()
        }
    }

    pub(super) fn window(&mut self, definition: &Definition) -> Option<Name> {
        match self.rng.u8(..60) {
            0 => Some(self.rng.pick(WINDOWS)),
            1..12 => None,
            _ => self.rng.choice(definition.windows.keys().copied()),
        }
    }

    pub(super) fn field(&mut self, definition: &Definition) -> Option<Name> {
        if self.rng.one_in(40) {
            Some(self.rng.pick(FIELDS).0)
        } else {
            self.rng.choice(definition.fields.keys().copied())
        }
    }

    pub(super) fn refine(&mut self, list: &mut List, definition: &Definition) {
        // Now and then an option that the window doesn't take.
        let span = if self.rng.one_in(30) {
            Span::Calendar { period: Period::Day, keep: 1 }
        } else {
            span_of(definition, list.window)
        };
        let (rng, decays) = (&mut self.rng, matches!(span, Span::Decay { .. }));
        let mut vocabulary = vocabulary(definition, decays);
        let has_overall = if decays { rng.one_in(30) } else { list.segment.is_some() || rng.one_in(4) };
        vocabulary
            .numbers
            .extend(definition.signals.keys().filter(|_| has_overall).map(|name| Member("overall", name)));
        if let Span::Calendar { keep, .. } = span {
            list.pick = list.pick.filter(|_| rng.bool());
            list.span = rng.maybe(2, |rng| rng.usize(1..=(keep + 1).min(4)));
            list.moves = rng.one_in(if 2 * list.span.unwrap_or(1) <= keep + 1 { 2 } else { 20 });
        }
        if !decays && !matches!(span, Span::Rising { .. }) {
            list.by = rng.maybe(3, |rng| vocabulary.score(rng, rng.clone().u8(..3)));
        }
        list.all = !decays && rng.one_in(3);
        vocabulary.numbers.extend([Word("score"), Word("tier"), Word("tier")].into_iter().filter(|_| !decays));
        vocabulary
            .numbers
            .extend(definition.signals.keys().filter(|_| list.viewer.is_some()).map(|name| Member("mine", name)));
        list.filter = rng.maybe(2, |rng| vocabulary.filter(rng, rng.clone().u8(..3)));
        list.cap = self
            .field(definition)
            .filter(|_| self.rng.one_in(if self.shape == Shape::Shop { 2 } else { 3 }))
            .map(|field| (field, self.rng.pick(&[1, 1, 2, 3, 40])));
    }
}

fn span_of(definition: &Definition, window: Option<Name>) -> Span {
    definition.windows.get(window.unwrap_or(definition.default_window)).map_or(Span::Total, |window| window.span)
}

pub fn vocabulary(definition: &Definition, decays: bool) -> Vocabulary {
    let (mut numbers, mut texts) = (vec![Word("visible")], vec![Word("item")]);
    for (name, signal) in &definition.signals {
        numbers.extend((!decays).then_some([Member("values", name); 2]).into_iter().flatten());
        numbers.extend((!matches!(signal.kind, Kind::Count(_))).then_some(Member("standing", name)));
        numbers.extend(matches!(signal.kind, Kind::Rating { .. }).then_some(Member("means", name)));
    }
    numbers.extend(definition.people.keys().flat_map(|name| [Member("people", name); 2]));
    for (name, kind) in &definition.fields {
        if *kind == FieldType::Text { &mut texts } else { &mut numbers }.push(Field(name));
        numbers.extend((*kind == FieldType::Time).then_some(Word("now")));
    }
    Vocabulary { numbers, texts }
}
