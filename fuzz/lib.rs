//! The fuzz targets make the same checks as the seeded tests.

#[path = "../tests/model/node.rs"]
pub mod node;
#[path = "../tests/model/probes.rs"]
pub mod probes;
#[path = "../tests/support/seal.rs"]
mod seal;
