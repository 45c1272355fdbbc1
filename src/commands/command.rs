//! One description of each command, from which come its registration, its help and its dispatch.

use std::ffi::CStr;

use super::call::Call;
use crate::refusal::Refusable;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// A read that waits for a change.
    Wait,
    /// A write that is refused at `maxmemory`.
    Grow,
    /// A write that is refused there only if its arguments call for more memory.
    MayGrow,
    /// A write that is not.
    Write,
}

/// Why an operator may want to refuse a command to most users.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Risk {
    None,
    /// It shows or changes what individual people did.
    Personal,
    /// The module or the program sends it, and it bypasses the checks on events.
    Internal,
}

/// What replicas and the AOF get of a command that has written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Replicated {
    /// The command itself, in its plain form.
    AsSent,
    /// Only the `HOT.SYNC` commands that it adds to the log, because another server could decide differently.
    AsDecided,
}

pub struct Command {
    /// In lower case.
    pub name: &'static CStr,
    /// The release that added it.
    pub since: &'static str,
    pub summary: &'static str,
    pub complexity: &'static str,
    pub access: Access,
    pub risk: Risk,
    /// Whether it takes constant or logarithmic time.
    pub is_fast: bool,
    /// As Redis counts: with the name, and negative for "at least".
    pub arity: i32,
    /// What must follow the key.
    pub arguments: &'static [Argument],
    /// The help of the table of options that `run` reads.
    pub options: fn() -> Vec<Argument>,
    pub(super) replicated: Replicated,
    pub(super) run: fn(&mut Call<'_>) -> Refusable<()>,
}

impl Command {
    pub fn takes(&self, count: usize) -> bool {
        let stated = self.arity.unsigned_abs() as usize;
        count == stated || (self.arity < 0 && count > stated)
    }

    pub fn writes(&self) -> bool {
        matches!(self.access, Access::Grow | Access::MayGrow | Access::Write)
    }
}

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Integer,
    Double,
    /// A keyword alone.
    Flag,
    OneOf(&'static [Argument]),
    Block(&'static [Argument]),
}

#[derive(Clone, Copy)]
pub struct Argument {
    pub name: &'static str,
    pub shape: Shape,
    pub keyword: Option<&'static str>,
    pub is_optional: bool,
    /// With its keyword, if it has one.
    pub repeats: bool,
}

impl Argument {
    pub const fn new(name: &'static str, shape: Shape) -> Self {
        Self { name, shape, keyword: None, is_optional: false, repeats: false }
    }

    pub const fn text(name: &'static str) -> Self {
        Self::new(name, Shape::Text)
    }

    pub const fn integer(name: &'static str) -> Self {
        Self::new(name, Shape::Integer)
    }

    pub const fn after(self, keyword: &'static str) -> Self {
        Self { keyword: Some(keyword), ..self }
    }

    pub const fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    pub const fn repeated(self) -> Self {
        Self { repeats: true, ..self }
    }
}

pub const ITEM: Argument = Argument::text("item");
pub const ACTOR: Argument = Argument::text("actor");
pub const SIGNAL: Argument = Argument::text("signal");
