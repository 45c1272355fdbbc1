//! What the names in an expression stand for.

use super::board::Board;
use super::data;
use super::windows::{View, rounded};
use crate::history::coverage::reach_if;
use crate::history::definition::{Definition, FieldType, Kind, Name, Span};
use crate::history::expression::Variable::{self, Field, Member, Word};
use crate::history::expression::{Formula, Scalar, Type};
use crate::history::{Bytes, MINUTE};

impl Board {
    pub fn field(&self, item: &[u8], name: Name) -> Scalar {
        let data = self.item(item).settings.data.as_deref();
        data.and_then(|data| data::field(data, name, self.definition.fields[name])).unwrap_or(Scalar::Null)
    }

    pub fn mean(&self, item: &[u8], signal: Name) -> Option<f64> {
        let ratings = self.item(item).standing(signal);
        (!ratings.is_empty()).then(|| rounded(ratings.iter().sum::<i64>() as f64 / 1e6 / ratings.len() as f64))
    }
}

impl Definition {
    pub fn allows(&self, formula: &Formula, span: Span, is_filter: bool, viewer: Option<&Bytes>) -> bool {
        formula.0.is_valid(&self.types(span, is_filter, viewer))
    }

    pub fn allows_in_totals(&self, filter: &Formula) -> bool {
        let type_of = self.types(Span::Total, false, None);
        filter.0.is_valid(&|variable| type_of(variable).filter(|_| !matches!(variable, Member(..))))
    }

    fn types(&self, span: Span, is_filter: bool, viewer: Option<&Bytes>) -> impl Fn(Variable) -> Option<Type> {
        let decays = matches!(span, Span::Decay { .. });
        move |variable| {
            let is_number = match variable {
                Word("item") => return Some(Type::Text),
                Field(name) if self.fields.get(name) == Some(&FieldType::Text) => return Some(Type::Text),
                Field(name) => self.fields.contains_key(name),
                Word("now") => self.fields.values().any(|kind| *kind == FieldType::Time),
                Word("score" | "tier") => is_filter && !decays,
                Word(_) => true,
                Member("people", name) => self.people.contains_key(name),
                Member(family, signal) => match (family, self.signals.get(signal)?.kind) {
                    ("values" | "overall", _) => !decays,
                    ("mine", _) => is_filter && viewer.is_some(),
                    (_, Kind::Rating { .. }) | ("standing", Kind::Toggle { .. }) => true,
                    _ => false,
                },
            };
            is_number.then_some(Type::Number)
        }
    }
}

impl View<'_> {
    /// `placing` gives the item's `score` and `tier`.
    pub fn evaluate(
        &self,
        formula: &Formula,
        name: &[u8],
        viewer: Option<&Bytes>,
        placing: &dyn Fn(Name) -> Option<f64>,
    ) -> Scalar {
        let (board, item) = (self.board, self.board.item(name));
        let value_of = |variable: Variable| {
            let number = match variable {
                Word("item") => return Scalar::Text(name.into()),
                Field(field) => return board.field(name, field),
                Word("visible") => Some(board.is_visible(name, self.now).into()),
                Word("now") => Some((self.now - self.now % MINUTE) as f64),
                Word(word) => placing(word),
                Member("values", signal) => Some(self.value(item, signal)),
                Member("overall", signal) => {
                    let overall = View { audience: &None, times: self.times.clone(), ..*self }.value(item, signal);
                    reach_if(overall != self.value(item, signal), "overall differs from a segment's value");
                    Some(overall)
                }
                Member("people", people) => {
                    let count = board.persons(item, people, self.now).count();
                    reach_if(
                        count > 0,
                        if self.is_decay() { "people in a decay window's filter" } else { "people in an expression" },
                    );
                    Some(count as f64)
                }
                Member("standing", signal) => Some(item.standing(signal).len() as f64),
                Member("means", signal) => board.mean(name, signal),
                Member(_, signal) => match (board.definition.signals[signal].kind, item.trace(signal, viewer.unwrap()))
                {
                    (Kind::Count(dedup), _) => {
                        Some(board.is_marked((signal, name, viewer.unwrap()), dedup, self.now).into())
                    }
                    (Kind::Toggle { .. }, trace) => Some(trace.state.is_some().into()),
                    (_, trace) => trace.state.map(|rating| rating as f64 / 1e6),
                },
            };
            number.map_or(Scalar::Null, Scalar::Number)
        };
        formula.0.evaluate(&value_of, &|tag| item.settings.tags.contains(tag))
    }
}
