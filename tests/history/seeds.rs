//! Chooses the seeds of a random test.

use std::env;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// All tests of a process share the deadline, so that the limit holds for the whole run.
static DEADLINE: LazyLock<Instant> =
    LazyLock::new(|| Instant::now() + Duration::from_secs(variable("HOT_SECONDS").unwrap_or(0)));

/// The seeds to try. `HOT_SEED` goes first, and the seeds after it follow for `HOT_SECONDS`.
///
/// The usual seeds always come too, so a test's coverage floors hold in every run.
pub fn seeds(usual: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
    let (first, deadline) = (variable("HOT_SEED"), *DEADLINE);
    assert!(first.is_some() || variable("HOT_SECONDS").is_none(), "HOT_SECONDS needs a HOT_SEED to start from");
    let later = first.into_iter().flat_map(|first| first + 1..).take_while(move |_| Instant::now() < deadline);
    first.into_iter().chain(later).chain(usual)
}

fn variable(name: &str) -> Option<u64> {
    let text = env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number, not {text:?}")))
}
