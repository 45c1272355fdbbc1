//! This file has a reader's expression that has been checked against a board, and what else its results depend on.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::parts::Parts;
use crate::board::definition::{Purpose, Setting, Variable};
use crate::board::signals::ActorKey;
use crate::expression::{Condition, Params, Program, Syntax};
use crate::refusal::{Refusable, invalid};

pub struct Formula {
    pub program: Program<Variable>,
    /// The viewer is set only if the program depends on it, so that viewers share lists where they can.
    pub viewer: Option<ActorKey>,
    moment: Moment,
}

/// A moment has every time that a program's results depend on. A time that the program does not use is 0.
#[derive(Clone, Copy, PartialEq, Hash)]
struct Moment {
    now: i64,
    /// The viewer's marks next expire at this time.
    marks_end: i64,
}

impl Moment {
    fn of(program: &Program<Variable>, viewer: Option<&ActorKey>, parts: Parts<'_>) -> Self {
        let marks_end = |variable: &Variable| match variable {
            Variable::Mine(signal) => viewer.map(|viewer| parts.signals[*signal].marks_end(viewer, parts.clock)),
            _ => None,
        };
        Self {
            now: parts.now_for(program),
            marks_end: program.variables().iter().filter_map(marks_end).min().unwrap_or(0),
        }
    }
}

impl Formula {
    pub fn new(syntax: &Syntax<'_>, params: &Params, setting: Setting<'_>, parts: Parts<'_>) -> Refusable<Self> {
        let option = if setting.purpose == Purpose::Score { "BY" } else { "FILTER" };
        let program = syntax
            .check(&setting, Some(params))
            .map_err(|mistake| invalid!("{option}, {}", mistake.describe(syntax.text)))?;
        let is_personal = program.variables().iter().any(|variable| matches!(variable, Variable::Mine(_)));
        let viewer = if is_personal { setting.viewer.map(ActorKey::new) } else { None };
        Ok(Self { moment: Moment::of(&program, viewer.as_ref(), parts), viewer, program })
    }

    pub fn now(&self) -> i64 {
        self.moment.now
    }

    /// Returns true if the same expression would make the same formula now. The definition must not have changed.
    pub fn is_current(&self, parts: Parts<'_>) -> bool {
        self.moment == Moment::of(&self.program, self.viewer.as_ref(), parts)
    }

    /// Returns the conditions of a filter that other viewers are likely to ask for too, if there are any.
    ///
    /// A viewer's own conditions are those that use `mine`, and those that leave out a list, such as a basket.
    pub fn shared_part(self: &Arc<Self>, parts: Parts<'_>) -> Option<Arc<Self>> {
        let is_personal = |condition: &Condition<'_, Variable>| {
            condition.is_exclusion() || condition.variables().any(|variable| matches!(variable, Variable::Mine(_)))
        };
        let mut conditions = self.program.conditions();
        let all = conditions.len();
        conditions.retain(|condition| !is_personal(condition));
        if conditions.len() == all {
            return Some(self.clone());
        }
        let program = (!conditions.is_empty()).then(|| Program::all_of(&conditions))?;
        Some(Arc::new(Self { moment: Moment::of(&program, None, parts), viewer: None, program }))
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.program.bytes() + 3 * self.viewer.as_deref().map_or(0, <[u8]>::len)
    }
}

/// The hash covers everything that the formula's results depend on, other than the board.
impl Hash for Formula {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.moment, self.viewer.as_deref(), &self.program).hash(hasher);
    }
}
