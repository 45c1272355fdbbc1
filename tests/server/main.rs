//! The module on a real server, a file for each topic.

mod common;
#[expect(dead_code, unused_imports, reason = "some of it serves only tests/model")]
#[path = "../history/mod.rs"]
mod history;
#[path = "../support/mod.rs"]
mod support;

mod approximate;
mod backfill;
mod bad_input;
mod clocks;
mod decimals;
mod definitions;
mod drain;
mod events;
mod export;
mod expressions;
mod fields;
mod fill;
mod guards;
mod host;
mod ids;
mod info;
mod items;
mod lost_boards;
mod numbers;
mod order;
mod people;
mod ratings;
mod reading;
mod replay;
mod retraction;
mod scores;
mod segments;
mod shards;
mod size_limits;
mod spellings;
mod toggle_groups;
mod tokens;
mod warnings;
mod windows;
