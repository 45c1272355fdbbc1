use std::fmt::{self, Debug, Display, Formatter};
use std::io::{self, BufRead, ErrorKind};

/// A reply with the types that it had on the wire, which client libraries blur.
///
/// It displays as `OK`, `(error) ERR why`, `1`, `1.0`, `'text'`, `nil`, `[a, b]` or `{key: value}`.
#[derive(Clone, PartialEq)]
pub enum Reply {
    Status(String),
    Error(String),
    Int(i64),
    Double(f64),
    Bulk(Vec<u8>),
    Nil,
    Array(Vec<Reply>),
    Map(Vec<(Reply, Reply)>),
    Push(Vec<Reply>),
}

impl Reply {
    pub fn read(input: &mut impl BufRead) -> io::Result<Self> {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line)?;
        let [kind, rest @ .., b'\r', b'\n'] = line.as_slice() else {
            return Err(ErrorKind::UnexpectedEof.into());
        };
        let text = str::from_utf8(rest).expect("a status or error is UTF-8");
        let length = || text.parse::<usize>().expect("a length");
        Ok(match kind {
            b'+' => Self::Status(text.to_owned()),
            b'-' => Self::Error(text.to_owned()),
            b':' => Self::Int(text.parse().expect("an integer")),
            b',' => Self::Double(text.parse().expect("a double")),
            b'_' => Self::Nil,
            b'$' | b'*' if text == "-1" => Self::Nil,
            b'$' | b'=' => {
                let mut bytes = vec![0; length() + 2];
                input.read_exact(&mut bytes)?;
                bytes.truncate(length());
                if *kind == b'=' {
                    bytes.drain(.."txt:".len());
                }
                Self::Bulk(bytes)
            }
            b'*' | b'~' => Self::Array(Self::read_many(input, length())?),
            b'>' => Self::Push(Self::read_many(input, length())?),
            b'%' => Self::Map(
                (0..length()).map(|_| Ok((Self::read(input)?, Self::read(input)?))).collect::<io::Result<_>>()?,
            ),
            _ => panic!("not RESP: {}", line.escape_ascii()),
        })
    }

    fn read_many(input: &mut impl BufRead, count: usize) -> io::Result<Vec<Self>> {
        (0..count).map(|_| Self::read(input)).collect()
    }

    /// Asserts that this reply to `line` is no error.
    #[track_caller]
    pub fn accepted(self, line: &str) -> Self {
        assert!(!self.is_error(), "{line} -> {self}");
        self
    }

    pub fn is_error(&self) -> bool {
        matches!(self, Self::Error(_))
    }

    #[track_caller]
    pub fn int(&self) -> i64 {
        match self {
            Self::Int(number) => *number,
            other => panic!("not an integer: {other}"),
        }
    }

    #[track_caller]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Bulk(bytes) => bytes,
            Self::Status(text) => text.as_bytes(),
            other => panic!("not a string: {other}"),
        }
    }

    #[track_caller]
    pub fn text(&self) -> &str {
        str::from_utf8(self.bytes()).expect("UTF-8")
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(self.bytes()).unwrap_or_else(|error| panic!("{error} in {self}"))
    }

    #[track_caller]
    pub fn items(&self) -> &[Self] {
        match self {
            Self::Array(items) | Self::Push(items) => items,
            other => panic!("not an array: {other}"),
        }
    }

    /// The entries of a map, in either protocol.
    #[track_caller]
    pub fn entries(&self) -> Vec<(&Self, &Self)> {
        match self {
            Self::Map(entries) => entries.iter().map(|(key, value)| (key, value)).collect(),
            flat => flat.items().chunks(2).map(|pair| (&pair[0], &pair[1])).collect(),
        }
    }

    #[track_caller]
    pub fn field(&self, name: &str) -> &Self {
        match self.entries().into_iter().find(|(key, _)| key.bytes() == name.as_bytes()) {
            Some((_, value)) => value,
            None => panic!("no field {name} in {self}"),
        }
    }

    /// Displays some fields of a map: `pick("rank values.view")` might be `1 12`.
    #[track_caller]
    pub fn pick(&self, paths: &str) -> String {
        let follow = |path: &str| path.split('.').fold(self, |map, name| map.field(name)).to_string();
        paths.split(' ').map(follow).collect::<Vec<_>>().join(" ")
    }

    /// The strings of an array.
    #[track_caller]
    pub fn texts(&self) -> Vec<&str> {
        self.items().iter().map(Self::text).collect()
    }
}

impl Display for Reply {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Status(text) => write!(out, "{text}"),
            Self::Error(text) => write!(out, "(error) {text}"),
            Self::Int(number) => write!(out, "{number}"),
            Self::Double(number) => write!(out, "{number:?}"),
            Self::Bulk(bytes) => {
                write!(out, "'{}'", bytes.escape_ascii().to_string().replace("\\\"", "\""))
            }
            Self::Nil => write!(out, "nil"),
            Self::Array(items) => write!(out, "{items:?}"),
            Self::Push(items) => write!(out, "(push) {items:?}"),
            Self::Map(entries) => {
                let entries: Vec<_> = entries
                    .iter()
                    .map(|(key, value)| format!("{}: {value}", key.to_string().trim_matches('\'')))
                    .collect();
                write!(out, "{{{}}}", entries.join(", "))
            }
        }
    }
}

impl Debug for Reply {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        Display::fmt(self, out)
    }
}
