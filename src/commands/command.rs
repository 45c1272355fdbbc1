//! Each command has one description, which drives its registration, its help and its dispatch.

use std::ffi::CStr;

use super::call::Call;
use crate::refusal::Refusable;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// The command is a read that waits for a change.
    Wait,
    /// The command is a write that is refused at `maxmemory`.
    Grow,
    /// The command is a write that is refused at `maxmemory` only if its arguments need more memory.
    MayGrow,
    /// The command is a write that is allowed at `maxmemory`.
    Write,
}

/// A risk is a reason why an operator may want to deny a command to most users.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Risk {
    None,
    /// The command shows or changes what individual people did.
    Personal,
    /// The command is meant for the module or the `redis-hot` program to send, and bypasses the checks on events.
    Internal,
}

/// This says what replicas and the AOF receive when a command has written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Replicated {
    /// They receive the command itself, in its plain form.
    AsSent,
    /// They receive only the `HOT.SYNC` commands that it logs, because another server could decide differently.
    AsDecided,
}

pub struct Command {
    /// The name is in lower case.
    pub name: &'static CStr,
    /// This release added the command.
    pub since: &'static str,
    pub summary: &'static str,
    pub complexity: &'static str,
    pub access: Access,
    pub risk: Risk,
    /// A fast command takes constant or logarithmic time.
    pub is_fast: bool,
    /// As in Redis, the arity includes the command's name, and a negative number means "at least".
    pub arity: i32,
    /// These arguments must follow the key.
    pub arguments: &'static [Argument],
    /// This returns the help for the table of options that `run` parses.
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
    /// A flag is a keyword with no value.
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
    /// If the argument has a keyword, the keyword is repeated too.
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
pub const SEGMENT: Argument =
    Argument::new("segment", Shape::Block(&[Argument::text("name"), Argument::text("value")]));
