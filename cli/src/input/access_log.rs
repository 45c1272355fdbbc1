//! The access logs of nginx and Apache, in the common or the combined format.

use anyhow::{Context, Result};
use memchr::memmem;

use super::header::{self, Column, MissingColumns, Places};
use crate::board::LONGEST_ID;

const COLUMNS: [&str; 3] = ["time", "item", "actor"];

/// `address - user [time] "GET /path HTTP/1.1" status bytes "referrer" "agent"`
pub struct Request<'a> {
    address: &'a [u8],
    time: &'a [u8],
    request: &'a [u8],
    status: &'a [u8],
    agent: &'a [u8],
}

impl<'a> Request<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let (before, rest) = split_once(line, b" [")?;
        let (time, rest) = split_once(rest, b"] ")?;
        let (request, rest) = split_quoted(rest)?;
        let (status, rest) = split_once(rest.trim_ascii_start(), b" ")?;
        // A line that is still being written may end inside the referrer or the agent.
        let agent = if rest.contains(&b'"') { split_quoted(split_quoted(rest)?.1)?.0 } else { &[] };
        // Apache may put the virtual host first.
        let fields = || before.trim_ascii().split(|byte| *byte == b' ');
        let address =
            fields().zip(fields().skip(1)).find(|(_, next)| *next == b"-").map_or(fields().next()?, |it| it.0);
        (status.len() == 3 && status.iter().all(u8::is_ascii_digit)).then_some(Self {
            address,
            time,
            request,
            status,
            agent,
        })
    }

    /// The path, without its query, if a GET was answered with the page or with "not modified".
    fn viewed_path(&self) -> Option<&'a [u8]> {
        let target = self.request.strip_prefix(b"GET ").filter(|_| matches!(self.status, [b'2', ..] | b"304"))?;
        target.split(|byte| b" ?".contains(byte)).next()
    }
}

fn split_once<'a>(text: &'a [u8], mark: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    memmem::find(text, mark).map(|at| (&text[..at], &text[at + mark.len()..]))
}

/// The next text in quotes, where a backslash escapes, and what follows it.
fn split_quoted(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (inner, mut is_escaped) = (split_once(text, b"\"")?.1, false);
    let end = inner.iter().position(|byte| {
        let is_end = *byte == b'"' && !is_escaped;
        is_escaped = *byte == b'\\' && !is_escaped;
        is_end
    })?;
    Some((&inner[..end], &inner[end + 1..]))
}

pub(super) struct Views<const N: usize> {
    places: Places<N>,
    actor: Vec<u8>,
}

impl<const N: usize> Views<N> {
    pub fn new(columns: &[Column<'_>; N]) -> Result<Self> {
        let places = header::place(&COLUMNS, columns)?;
        MissingColumns::among(&COLUMNS, columns, &places).map_or(Ok(()), Err)?;
        Ok(Self { places, actor: Vec::new() })
    }

    /// `None` for a request that is no view.
    pub fn cells<'a>(&'a mut self, line: &'a [u8]) -> Result<Option<[&'a [u8]; N]>> {
        let request = Request::parse(line).context("it is not in the common or the combined log format")?;
        let Some(path) = request.viewed_path() else { return Ok(None) };
        self.actor = [request.address, request.agent].join(&b' ');
        // Anyone can send a long agent, and its start tells visitors apart well enough.
        self.actor.truncate(LONGEST_ID);
        let cells = [request.time, path, self.actor.trim_ascii_end()];
        Ok(Some(self.places.map(|place| place.map_or(&[][..], |place| cells[place]))))
    }
}
