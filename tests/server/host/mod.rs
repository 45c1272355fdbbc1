//! The topics in which servers and their versions differ. `.ci/run` runs these on every supported server.
//!
//! A test belongs here if it depends on how the server blocks, replicates, stores, measures or guards a board.

mod access;
mod activity;
mod catching_up;
mod cluster;
mod command_table;
mod configs;
mod cursors;
mod damaged;
mod defrag;
mod ending_items;
mod failover;
mod fixtures;
mod histories;
mod keyspace;
mod list_cache;
mod list_memory;
mod list_options;
mod loading;
mod maxmemory;
mod memory;
mod notifications;
mod numbers;
mod panics;
mod persistence;
mod replication;
mod segments;
mod transactions;
mod waiting;
mod waiting_hazards;
mod wall_clock;
