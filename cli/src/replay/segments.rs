//! The segments that `--in` takes from a log, and their values on the way to the server.

use anyhow::{Result, ensure};
use redis::Cmd;

use crate::board::{Key, MOST_SEGMENTS, Rules};
use crate::text::quoted;

/// A segment's name, and the column that has its values.
#[derive(Clone)]
pub struct SegmentColumn {
    pub name: String,
    pub column: String,
}

impl SegmentColumn {
    pub fn parse(text: &str) -> Result<Self> {
        let (name, column) = text.split_once('=').unwrap_or((text, text));
        ensure!(!name.is_empty() && !column.is_empty(), "it should be like country, or country=COLUMN");
        Ok(Self { name: name.into(), column: column.into() })
    }
}

pub fn names(segments: &[SegmentColumn]) -> Vec<&str> {
    segments.iter().map(|segment| segment.name.as_str()).collect()
}

pub fn check_flags(segments: &[SegmentColumn]) -> Result<()> {
    let names = names(segments);
    for (at, name) in names.iter().enumerate() {
        ensure!(!names[..at].contains(name), "--in names the segment {} twice", quoted(name));
    }
    ensure!(
        names.len() <= MOST_SEGMENTS,
        "--in names {} segments, and a board has at most {MOST_SEGMENTS}",
        names.len()
    );
    Ok(())
}

pub fn check_board_has(segments: &[SegmentColumn], key: &Key, rules: &Rules) -> Result<()> {
    for SegmentColumn { name, .. } in segments {
        ensure!(
            rules.segments.contains(name),
            "the board {} has no segment {}{}; add it to \"segments\" in the definition. Nothing was sent",
            key.quoted(),
            quoted(name),
            if rules.segments.is_empty() { String::new() } else { format!(", only {}", rules.segments.join(", ")) }
        );
    }
    Ok(())
}

/// Appends a value after its length in two bytes.
pub fn pack(value: &[u8], packed: &mut Vec<u8>) {
    packed.extend((value.len() as u16).to_le_bytes());
    packed.extend_from_slice(value);
}

fn unpack(mut packed: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = packed.split_first_chunk()?;
        let value;
        (value, packed) = rest.split_at(u16::from_le_bytes(*length).into());
        Some(value)
    })
}

/// The values of one batch. A log has them by event, and `HOT.REPLAY` takes them by name.
pub struct BatchValues<'a> {
    packed_by_name: Vec<(&'a str, Vec<u8>)>,
}

impl<'a> BatchValues<'a> {
    pub fn new(names: &'a [String]) -> Self {
        Self { packed_by_name: names.iter().map(|name| (name.as_str(), Vec::new())).collect() }
    }

    /// Takes the packed values of one event.
    pub fn add(&mut self, of_event: &[u8]) {
        for ((_, packed), value) in self.packed_by_name.iter_mut().zip(unpack(of_event)) {
            pack(value, packed);
        }
    }

    /// Ends the command with the values, and starts the next batch.
    pub fn move_to(&mut self, command: &mut Cmd) {
        for (name, packed) in &mut self.packed_by_name {
            unpack(packed).fold(command.arg("IN").arg(*name), |command, value| command.arg(value));
            packed.clear();
        }
    }
}
