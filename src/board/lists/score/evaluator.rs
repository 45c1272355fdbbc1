//! This file runs a formula on some items of one group.

use std::cell::RefCell;

use super::values::{UNKNOWN, Values, mine};
use crate::board::definition::Variable;
use crate::board::items::Items;
use crate::board::lists::request::Formula;
use crate::board::signals::{ActorKey, Marks};
use crate::collections::{Id, Ids};
use crate::expression::{BLOCK, Block, Inputs, NULL, Program};

/// These costs are in nanoseconds per row.
const COST_OF_LOOKUP: usize = 50;
const COST_OF_COLUMN: usize = 2;

/// A batch is some items of one group, with access to their names.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub ids: Ids,
    items: &'a Items,
    unknown_name: &'a [u8],
}

impl<'a> Batch<'a> {
    pub fn new(ids: Ids, items: &'a Items) -> Self {
        Self { ids, items, unknown_name: &[] }
    }

    /// The id may be `UNKNOWN`.
    pub fn one(id: Id, name: &'a [u8], items: &'a Items) -> Self {
        Self { ids: Ids::one(id), items, unknown_name: name }
    }

    pub fn only(self, ids: Ids) -> Self {
        Self { ids, ..self }
    }
}

pub struct Evaluator<'a> {
    program: &'a Program<Variable>,
    now: i64,
    viewer: Option<&'a ActorKey>,
    scratch: RefCell<Vec<Block>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(program: &'a Program<Variable>, now: i64) -> Self {
        Self { program, now, viewer: None, scratch: RefCell::default() }
    }

    pub fn of(formula: &'a Formula) -> Self {
        Self { viewer: formula.viewer.as_ref(), ..Self::new(&formula.program, formula.now()) }
    }

    /// Estimates the nanoseconds per row, assuming that each value comes from one period.
    pub fn cost(&self) -> usize {
        let cost = |variable: &Variable| match variable {
            Variable::Mine(_) | Variable::Mean(_) | Variable::Tier => COST_OF_LOOKUP,
            _ => COST_OF_COLUMN,
        };
        self.program.cost() + self.program.variables().iter().map(cost).sum::<usize>()
    }

    /// Counts the signals whose values the formula reads.
    pub fn values_read(&self) -> usize {
        self.program
            .variables()
            .iter()
            .filter(|variable| matches!(variable, Variable::Value(_) | Variable::Overall(_)))
            .count()
    }

    /// Passes the results to `take`, indexed by slot.
    /// `placing` gives an item's `score` or `tier`, if the formula uses them.
    pub fn run<T>(
        &self,
        values: &Values<'_>,
        batch: Batch<'_>,
        placing: &dyn Fn(Variable, Id) -> f64,
        take: impl FnOnce(&Block) -> T,
    ) -> T {
        let inputs = BatchInputs { evaluator: self, values, batch, placing };
        take(self.program.run(&inputs, batch.ids.span(), &mut self.scratch.borrow_mut()))
    }

    /// Runs the formula on at most a block of known items from any groups. The results are in the order of `ids`.
    pub fn run_on_each<T>(
        &self,
        values: &Values<'_>,
        ids: &[Id],
        items: &Items,
        placing: &dyn Fn(Variable, Id) -> f64,
        take: impl FnOnce(&Block) -> T,
    ) -> T {
        let shared = BatchInputs { evaluator: self, values, batch: Batch::new(Ids::one(UNKNOWN), items), placing };
        take(self.program.run(&ScatteredInputs { shared, ids }, 0..ids.len(), &mut self.scratch.borrow_mut()))
    }
}

struct BatchInputs<'a> {
    evaluator: &'a Evaluator<'a>,
    values: &'a Values<'a>,
    batch: Batch<'a>,
    placing: &'a dyn Fn(Variable, Id) -> f64,
}

/// Loads a variable that has no column. The slots between the items get null.
fn one_by_one(ids: Ids, into: &mut Block, value_of: impl Fn(Id) -> Option<f64>) {
    into[ids.span()].fill(NULL);
    ids.slots().for_each(|slot| into[slot] = value_of(ids.id(slot)).unwrap_or(NULL));
}

impl BatchInputs<'_> {
    fn marks_of(&self, signal: usize) -> Marks<'_> {
        self.values.marks_of(signal, self.evaluator.viewer.expect("a formula with mine has a viewer"))
    }
}

impl Inputs<Variable> for BatchInputs<'_> {
    fn load(&self, variable: Variable, into: &mut Block) {
        let (values, parts, ids) = (self.values, self.values.parts, self.batch.ids);
        match variable {
            Variable::Field(field) => parts.catalog.fields.column(field).gather(ids, into),
            Variable::Value(signal) if values.gather(signal, ids, into) => {}
            Variable::Overall(signal) if values.overall().gather(signal, ids, into) => {}
            Variable::Value(_) | Variable::Overall(_) | Variable::Tags => into[ids.span()].fill(0.0),
            Variable::Standing(signal) => parts.signals[signal].tally().gather(ids, into, |states| states as f64),
            Variable::People(at) => parts.people.counts(at).gather(ids, into, |people| people as f64),
            Variable::Now => into[ids.span()].fill(self.evaluator.now as f64),
            Variable::Visible => {
                let visible = parts.keep_visible(ids);
                ids.span().for_each(|slot| into[slot] = (visible.mask >> slot & 1) as f64);
            }
            Variable::Item => one_by_one(ids, into, |id| Some(id.into())),
            Variable::Mean(signal) => one_by_one(ids, into, |id| values.mean(signal, id)),
            Variable::Mine(signal) => {
                let marks = self.marks_of(signal);
                one_by_one(ids, into, |id| mine(&marks, id, || self.text(Variable::Item, id)).map(f64::from));
            }
            Variable::Score | Variable::Tier => one_by_one(ids, into, |id| Some((self.placing)(variable, id))),
        }
    }

    fn text(&self, variable: Variable, number: u32) -> &[u8] {
        match variable {
            Variable::Field(field) => self.values.parts.catalog.fields.column(field).text(number),
            _ if number == UNKNOWN => self.batch.unknown_name,
            _ => self.batch.items.name(number),
        }
    }

    fn holders(&self, _: Variable, tag: &[u8]) -> u64 {
        self.values.parts.catalog.tags.members_named(tag).map_or(0, |members| members.mask(self.batch.ids.group))
    }

    fn holders_of_any(&self, _: Variable, is_wanted: &dyn Fn(&[u8]) -> bool) -> u64 {
        let tags = &self.values.parts.catalog.tags;
        self.batch.ids.iter().filter(|id| tags.has_any(*id, is_wanted)).map(|id| Ids::one(id).mask).sum()
    }
}

struct ScatteredInputs<'a> {
    /// The batch of these inputs is only a placeholder, since the items are in `ids`.
    shared: BatchInputs<'a>,
    ids: &'a [Id],
}

impl Inputs<Variable> for ScatteredInputs<'_> {
    fn load(&self, variable: Variable, into: &mut Block) {
        let rows = into.iter_mut().zip(self.ids);
        match variable {
            Variable::Field(field) => {
                let column = self.shared.values.parts.catalog.fields.column(field);
                rows.for_each(|(row, id)| *row = column.get(*id).unwrap_or(NULL));
            }
            Variable::Mine(signal) => {
                let marks = self.shared.marks_of(signal);
                rows.for_each(|(row, id)| {
                    *row = mine(&marks, *id, || self.text(Variable::Item, *id)).map_or(NULL, f64::from)
                });
            }
            _ => {
                let mut block = [0.0; BLOCK];
                for (row, id) in rows {
                    let batch = self.shared.batch.only(Ids::one(*id));
                    BatchInputs { batch, ..self.shared }.load(variable, &mut block);
                    *row = block[batch.ids.span().start];
                }
            }
        }
    }

    fn text(&self, variable: Variable, number: u32) -> &[u8] {
        self.shared.text(variable, number)
    }

    fn holders(&self, _: Variable, tag: &[u8]) -> u64 {
        let tags = &self.shared.values.parts.catalog.tags;
        let Some(members) = tags.members_named(tag) else { return 0 };
        self.ids.iter().rfold(0, |mask, id| mask << 1 | u64::from(members.get(*id).is_some()))
    }

    fn holders_of_any(&self, _: Variable, is_wanted: &dyn Fn(&[u8]) -> bool) -> u64 {
        let tags = &self.shared.values.parts.catalog.tags;
        self.ids.iter().rfold(0, |mask, id| mask << 1 | u64::from(tags.has_any(*id, is_wanted)))
    }
}
