//! A reader's expression that has been checked against a board, and what else its results depend on.

use super::parts::Parts;
use crate::board::definition::{Purpose, Setting, Variable};
use crate::board::signals::ActorKey;
use crate::expression::{Params, Program, Syntax};
use crate::refusal::{Refusable, invalid};

pub struct Formula {
    pub program: Program<Variable>,
    /// Only if the program depends on it, so that lists are shared where they can be.
    pub viewer: Option<ActorKey>,
    moment: Moment,
}

/// All that a program's results take from the time. What it doesn't use is 0.
#[derive(Clone, Copy, PartialEq)]
struct Moment {
    now: i64,
    /// When the viewer's marks next end by themselves.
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
    pub fn new(syntax: &Syntax<'_>, params: &Params<'_>, setting: Setting<'_>, parts: Parts<'_>) -> Refusable<Self> {
        let option = if setting.purpose == Purpose::Score { "BY" } else { "FILTER" };
        let program = syntax
            .check(&setting, Some(params))
            .map_err(|mistake| invalid!("{option}, {}", mistake.describe(syntax.text)))?;
        let is_personal = program.variables().iter().any(|variable| matches!(variable, Variable::Mine(_)));
        let viewer = setting.viewer.filter(|_| is_personal).map(ActorKey::new);
        Ok(Self { moment: Moment::of(&program, viewer.as_ref(), parts), viewer, program })
    }

    pub fn now(&self) -> i64 {
        self.moment.now
    }

    /// Whether the same expression would now make the same formula. The definition must be the one that it was made under.
    pub fn is_current(&self, parts: Parts<'_>) -> bool {
        self.moment == Moment::of(&self.program, self.viewer.as_ref(), parts)
    }

    /// Hands `put` all that its results depend on, beside the board.
    pub fn identify(&self, mut put: impl FnMut(&[u8])) {
        put(&self.moment.now.to_le_bytes());
        put(&self.moment.marks_end.to_le_bytes());
        for text in [self.viewer.as_deref().unwrap_or_default(), self.program.identity()] {
            put(&(text.len() as u32).to_le_bytes());
            put(text);
        }
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.program.bytes() + 3 * self.viewer.as_deref().map_or(0, <[u8]>::len)
    }
}
