//! The module on a real server, a file for each topic.

mod common;
#[expect(dead_code, unused_imports, reason = "some of it serves only tests/model")]
#[path = "../history/mod.rs"]
mod history;
#[path = "../support/mod.rs"]
mod support;

mod activity;
mod approximate;
mod backfill;
mod bad_input;
mod catching_up;
mod clocks;
mod cluster;
mod command_table;
mod configs;
mod damaged;
mod decimals;
mod definitions;
mod defrag;
mod drain;
mod events;
mod export;
mod expressions;
mod failover;
mod fields;
mod fixtures;
mod guards;
mod histories;
mod ids;
mod info;
mod items;
mod keyspace;
mod list_cache;
mod list_options;
mod loading;
mod maxmemory;
mod memory;
mod notifications;
mod panics;
mod people;
mod persistence;
mod ratings;
mod reading;
mod replication;
mod retraction;
mod scores;
mod size_limits;
mod spellings;
mod toggle_groups;
mod transactions;
mod upgrade;
mod waiting;
mod waiting_hazards;
mod warnings;
mod windows;
