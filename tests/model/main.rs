//! The engine with no server around it, against the naive model and against bad input.
//!
//! `scripts/soak model` tries more seeds, and `HOT_SEED=17 cargo test --test model` starts with that one.

#[expect(dead_code, reason = "some of it serves only tests/server")]
#[path = "../history/mod.rs"]
mod history;
#[path = "../support/seal.rs"]
mod seal;

mod bad_input;
mod consumers;
mod cursors;
mod expressions;
mod first_page;
mod histograms;
mod histories;
mod layers;
mod lifters;
mod merging;
mod mutation;
mod node;
mod passing_time;
mod plans;
mod portability;
mod probes;
mod retraction;
mod segment_costs;
mod segment_twins;
mod simulation;
mod slices;
mod tables;
mod totals;
mod trial;
mod verdict;
mod waiters;
