/// A mistake says what is wrong with an expression, and where.
#[derive(Debug)]
pub struct Mistake {
    /// The offset is in bytes, from 0.
    offset: usize,
    problem: String,
}

pub type Checked<T> = Result<T, Mistake>;

impl Mistake {
    #[cold]
    pub(super) fn new(offset: usize, problem: impl Into<String>) -> Self {
        Self { offset, problem: problem.into() }
    }

    /// `text` is the expression. The position counts its characters, from 1.
    pub fn describe(&self, text: &[u8]) -> String {
        let before = String::from_utf8_lossy(&text[..self.offset]);
        format!("at position {}: {}", before.chars().count() + 1, self.problem)
    }
}
