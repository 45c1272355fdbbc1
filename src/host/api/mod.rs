//! This folder has safe wrappers around the server's C functions. They know nothing of boards.
//!
//! Each callback wraps its context in a `Server`, and runs its work inside `contained`, so that no panic reaches C.

mod allocator;
pub mod panics;
mod resp;
mod server;
mod text;

pub use allocator::{defragmenting, metered};
pub use panics::contained;
pub use resp::Resp;
pub use server::{Server, used_share_of_maxmemory, wake_event_loop, warn};
pub use text::{OwnedText, Text};
