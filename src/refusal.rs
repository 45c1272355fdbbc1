//! Why a command was not carried out.

use std::fmt;

/// Long enough for a list of every name in a definition.
const LONGEST_MESSAGE: usize = 2_000;
const LONGEST_QUOTE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Err,
    NoBoard,
    Late,
    Limited,
    Oom,
    Stale,
}

/// Prints as one line of ASCII, whatever users' text went into it.
#[derive(Debug)]
pub struct Refusal(Box<(Code, String)>);

pub type Refusable<T> = Result<T, Refusal>;

/// A `Refusal` with the code `ERR`.
macro_rules! invalid {
    ($($message:tt)*) => {
        $crate::refusal::Refusal::new($crate::refusal::Code::Err, format_args!($($message)*))
    };
}
pub(crate) use invalid;

impl Refusal {
    #[cold]
    pub fn new(code: Code, message: impl fmt::Display) -> Self {
        Self(Box::new((code, message.to_string())))
    }

    pub fn code(&self) -> Code {
        self.0.0
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["ERR ", "NOBOARD ", "LATE ", "LIMITED ", "OOM ", "STALE "][self.code() as usize])?;
        self.0.1.chars().take(LONGEST_MESSAGE).try_for_each(|letter| match letter {
            ' '..='~' => write!(f, "{letter}"),
            _ => write!(f, "{}", letter.escape_default()),
        })
    }
}

/// A user's bytes, fit for a message.
pub fn quoted(bytes: &[u8]) -> String {
    let cut = if bytes.len() > LONGEST_QUOTE { "..." } else { "" };
    format!("'{}{cut}'", bytes[..bytes.len().min(LONGEST_QUOTE)].escape_ascii())
}
