//! Work that removes or moves data: windows that slide, deleted items, and actors who are merged or forgotten.

pub mod actor;
pub mod delete;
pub mod flood;
