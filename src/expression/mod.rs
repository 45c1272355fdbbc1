//! This folder is the language of `FILTER` and `BY`.
//! It knows nothing of boards: a `Scope` says what names mean, and `Inputs` gives their values.
//!
//! Text becomes `Syntax`, which is checked once into a `Program`, which runs on a block of rows at a time.

mod arithmetic;
mod check;
mod conditions;
mod digest;
mod mistake;
mod params;
mod program;
mod syntax;
mod tokens;

pub use check::{Kind, Scope};
pub use conditions::Condition;
pub use digest::secret_digest;
pub use mistake::Mistake;
pub use params::{Params, is_rounded_integer};
pub use program::{BLOCK, Block, Inputs, NULL, Program, holds};
pub use syntax::{Name, Syntax};
