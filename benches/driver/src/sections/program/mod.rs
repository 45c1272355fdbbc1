//! The speed of the program `redis-hot`.

pub mod replay;
pub mod sync;
