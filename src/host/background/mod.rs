//! This folder does the work that the module does between commands.
//!
//! Each time the server is about to sleep, `events` has `timer` set by the scheduler's deadlines. When the timer fires,
//! `turn` gives a short share of time to each kind of work: boards' crons, the search for renamed boards, eviction,
//! readers and waiters.

mod board_cron;
pub mod events;
mod eviction;
mod search;
pub mod timer;
mod turn;
