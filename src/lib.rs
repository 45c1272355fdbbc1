//! A Redis module that keeps exact "hot right now" lists. `docs/internals/architecture.md` is the map.

#![deny(unsafe_code)]

pub mod board;
mod collections;
pub mod commands;
pub mod expression;
#[allow(unsafe_code)]
mod host;
pub mod refusal;

pub use collections::{Budget, DefragCursor};

const RELEASE: &str = env!("CARGO_PKG_VERSION");
