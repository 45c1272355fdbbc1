//! What an event costs the server, against the ways to count it with no module.

pub mod clients;
pub mod durable;
pub mod ids;
pub mod real;
pub mod standard;
