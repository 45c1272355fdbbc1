//! This file splits a test at each `and`, so that some of the conditions can form a program of their own.

use super::arithmetic::{Binary, Unary};
use super::program::{Program, Step};

/// A condition is one operand of a program's outermost `and`s, or the whole program if it has none.
#[derive(Clone, Copy)]
pub struct Condition<'a, V> {
    program: &'a Program<V>,
    steps: &'a [Step<V>],
}

impl<V: Copy> Condition<'_, V> {
    pub fn variables(&self) -> impl Iterator<Item = V> {
        self.steps.iter().filter_map(|step| match step {
            Step::Load(at) | Step::LoadText(at) => Some(self.program.variables[*at]),
            _ => None,
        })
    }

    /// Returns true if the condition only excludes the values of a list, as `item not in $basket` does.
    pub fn is_exclusion(&self) -> bool {
        matches!(self.steps, [.., Step::InTexts(_) | Step::InNumbers(_) | Step::AnyInSet(..), Step::Unary(Unary::Not)])
    }
}

impl<V: Copy + PartialEq> Program<V> {
    /// Returns the conditions in the order in which they were written.
    pub fn conditions(&self) -> Vec<Condition<'_, V>> {
        let (mut conditions, mut unsplit) = (Vec::new(), vec![&self.steps[..]]);
        while let Some(steps) = unsplit.pop() {
            if let [operands @ .., Step::Binary(Binary::And)] = steps {
                let (left, right) = operands.split_at(start_of_last_value(operands));
                unsplit.extend([right, left]);
            } else {
                conditions.push(Condition { program: self, steps });
            }
        }
        conditions
    }

    /// Builds a program that tests all the conditions. There must be at least one condition.
    pub fn all_of(conditions: &[Condition<'_, V>]) -> Self {
        let mut all = Self::with_capacity(conditions.iter().map(|condition| condition.steps.len() + 1).sum());
        for (at, Condition { program, steps }) in conditions.iter().enumerate() {
            for step in *steps {
                let step = match step {
                    Step::Literal(at) => all.add_literal(program.literals[*at].clone()),
                    Step::Load(at) => Step::Load(all.position_of(program.variables[*at])),
                    Step::LoadText(at) => Step::LoadText(all.position_of(program.variables[*at])),
                    other => other.clone(),
                };
                all.steps.push(step);
            }
            all.steps.extend((at > 0).then_some(Step::Binary(Binary::And)));
            all.stack_size = all.stack_size.max(program.stack_size + 1);
        }
        all
    }
}

/// Returns the position of the first of the steps that compute the last value on the stack.
fn start_of_last_value<V>(steps: &[Step<V>]) -> usize {
    let mut missing = 1;
    let is_first = |step: &Step<V>| {
        missing = missing + step.operands() - 1;
        missing == 0
    };
    steps.iter().rposition(is_first).expect("the grammar gives each operator its operands")
}
