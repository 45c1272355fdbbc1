//! Real servers for tests: each runs the module on a free loopback port, in a directory of its
//! own, and is killed when its handle is dropped.
//!
//! `REDIS_SERVER` names the server's binary and `HOT_MODULE` the module's library.

mod client;
mod clock;
mod cluster;
mod ports;
mod reply;
mod seal;
mod server;
mod wait;

pub use client::Client;
pub use cluster::Cluster;
pub use ports::free_port;
pub use reply::Reply;
pub use seal::seal;
pub use server::{Server, module_path};
pub use wait::wait_until;
