//! Notes on standard error, each with the time since the run began.

use std::fmt::Display;
use std::sync::LazyLock;
use std::time::Instant;

static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);

pub fn progress(what: impl Display) {
    let seconds = STARTED.elapsed().as_secs();
    eprintln!("[{}:{:02}] {what}", seconds / 60, seconds % 60);
}
