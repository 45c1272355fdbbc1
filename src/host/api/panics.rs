//! This file keeps a bug in the module from ending the server.

use std::panic::{self, AssertUnwindSafe};

use super::server::warn;
use crate::host::counters::PANICS;

/// Without this hook, panic messages would go to standard error, which a daemon has closed.
pub fn send_to_log() {
    panic::set_hook(Box::new(|panic| {
        PANICS.add_from_any_thread(1);
        warn(&panic.to_string());
    }));
}

/// Returns `None` if `work` panicked.
pub fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}
