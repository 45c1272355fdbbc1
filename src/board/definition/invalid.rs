//! This file says where a definition is wrong, and how.

#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Invalid {
    place: String,
    problem: String,
}

impl Invalid {
    pub(super) fn new(place: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { place: shortened(&place.into()), problem: shortened(&problem.into()) }
    }

    pub(super) fn within(self, outer: &str) -> Self {
        Self::new(format!("{outer}.{}", self.place), self.problem)
    }
}

/// Cuts the middle out of a message that quotes a long text, since the end says what was expected.
fn shortened(message: &str) -> String {
    const KEPT_AT_EACH_END: usize = 200;
    let letters: Vec<char> = message.chars().collect();
    if letters.len() <= 4 * KEPT_AT_EACH_END {
        return message.into();
    }
    let (start, end) = (&letters[..KEPT_AT_EACH_END], &letters[letters.len() - KEPT_AT_EACH_END..]);
    format!("{}...{}", String::from_iter(start), String::from_iter(end))
}
