//! What boards keep in memory over time, and what they give back.

pub mod aof;
pub mod expiry;
pub mod maxmemory;
pub mod month;
pub mod small_boards;
