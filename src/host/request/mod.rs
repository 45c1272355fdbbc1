//! This folder runs a client's command on its key.
//!
//! `origin` finds out whose command it is, and `access` whether that user may run it.
//! A `Request` then opens the key, runs the command, and tells `WATCH`, caches and listeners of a change.

pub mod access;
pub mod origin;
mod run;

pub use run::{Attempt, Request};
