//! What the topics share: boards to test on, and ways to drive and watch them.

mod boards;
mod protocols;
mod storing;
mod traffic;
mod waiter;

pub use boards::*;
pub use protocols::Protocols;
pub use storing::{WAYS_OF_STORING, assert_each_write_propagates};
pub use traffic::Traffic;
pub use waiter::Waiter;
