//! What the page can do to a board. On a shard of a split board, all but hiding and showing go to every shard.

pub mod definition;
pub mod moderation;
