//! The rows of `HOT.EXPORT`, written to sheets.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{BLOCKS, Extent, HEX, IMPORTS, ITEMS, PEOPLE, RECEIPTS, SEEN, SEGMENTS, STATES, Sheet, VALUES, row_hash};
use crate::cell::{encode, encode_list};
use crate::receipts::Receipt;
use crate::text;

/// Every export has these.
pub const FILES: [&str; 7] =
    [ITEMS.file, VALUES.file, IMPORTS.file, STATES.file, BLOCKS.file, SEEN.file, RECEIPTS.file];

const REDEFINED: &str = "the definition changed meanwhile; export again, with --force";

/// A row of any type. Numbers and `DATA` stay as they were spelled.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Row<'a> {
    r#type: &'a str,
    item: String,
    item_hex: Option<&'a str>,
    actor: String,
    actor_hex: Option<&'a str>,
    tags: Vec<String>,
    tags_hex: Vec<&'a str>,
    data: Option<&'a RawValue>,
    available: u8,
    hidden: u8,
    from: Option<i64>,
    until: Option<i64>,
    version: Option<&'a RawValue>,
    feeds: BTreeMap<&'a str, &'a RawValue>,
    imported: BTreeMap<&'a str, &'a RawValue>,
    values: BTreeMap<&'a str, Vec<Period<'a>>>,
    signal: &'a str,
    state: Option<&'a RawValue>,
    at: Option<i64>,
    window: &'a str,
    since: Option<i64>,
    segment: &'a str,
    value: String,
    value_hex: Option<&'a str>,
    segments: Vec<Remembered<'a>>,
    people: &'a str,
}

impl Row<'_> {
    /// Hands `each` the cells of every value: its window, start, signal and amount.
    fn for_each_value(&self, mut each: impl FnMut([&str; 4]) -> Result<()>) -> Result<()> {
        for (window, periods) in &self.values {
            for Period { start, values } in periods {
                for (signal, value) in values {
                    each([&encode(window), &time(*start), &encode(signal), value.get()])?;
                }
            }
        }
        Ok(())
    }
}

/// A segment that a toggle's switch-on went to.
#[derive(Deserialize)]
struct Remembered<'a> {
    segment: &'a str,
    value: String,
    value_hex: Option<&'a str>,
}

#[derive(Deserialize)]
struct Period<'a> {
    start: Option<i64>,
    #[serde(borrow)]
    values: BTreeMap<&'a str, &'a RawValue>,
}

struct Writer<const N: usize> {
    file: &'static str,
    csv: csv::Writer<File>,
    /// The cells past these columns are not written.
    width: usize,
    rows: u64,
    last_row: u64,
}

impl<const N: usize> Writer<N> {
    fn create(directory: &Path, sheet: &Sheet<N>, has_segments: bool) -> Result<Self> {
        let (mut file, width) = (File::create(directory.join(sheet.file))?, sheet.width(has_segments));
        writeln!(file, "{}", sheet.columns[..width].join(","))?;
        Ok(Self { file: sheet.file, csv: csv::Writer::from_writer(file), width, rows: 0, last_row: 0 })
    }

    fn write(&mut self, cells: [&str; N]) -> Result<()> {
        let cells = &cells[..self.width];
        (self.rows, self.last_row) = (self.rows + 1, row_hash(cells));
        Ok(self.csv.write_record(cells)?)
    }

    fn finish(self) -> Result<(String, Extent)> {
        self.csv.into_inner()?.sync_all()?;
        Ok((self.file.into(), Extent { rows: self.rows, last_row: format!("{:x}", self.last_row) }))
    }
}

pub struct Sheets {
    items: Writer<9>,
    values: Writer<5>,
    imports: Writer<3>,
    states: Writer<6>,
    blocks: Writer<1>,
    seen: Writer<5>,
    receipts: Writer<8>,
    /// `None` for a board without segments.
    segments: Option<Writer<7>>,
    /// `None` for a board without people.
    people: Option<Writer<4>>,
    /// Every shard has every block.
    blocked: HashSet<String>,
}

impl Sheets {
    pub fn create(directory: &Path, optional_files: &[&str]) -> Result<Self> {
        let [has_segments, has_people] = [SEGMENTS.file, PEOPLE.file].map(|file| optional_files.contains(&file));
        Ok(Self {
            items: Writer::create(directory, &ITEMS, has_segments)?,
            values: Writer::create(directory, &VALUES, has_segments)?,
            imports: Writer::create(directory, &IMPORTS, has_segments)?,
            states: Writer::create(directory, &STATES, has_segments)?,
            blocks: Writer::create(directory, &BLOCKS, has_segments)?,
            seen: Writer::create(directory, &SEEN, has_segments)?,
            receipts: Writer::create(directory, &RECEIPTS, has_segments)?,
            segments: has_segments.then(|| Writer::create(directory, &SEGMENTS, true)).transpose()?,
            people: has_people.then(|| Writer::create(directory, &PEOPLE, has_segments)).transpose()?,
            blocked: HashSet::new(),
        })
    }

    pub fn write(&mut self, shard: usize, json: &str) -> Result<()> {
        let row: Row<'_> = serde_json::from_str(json)?;
        let (item, actor) = (encode(id(&row.item, row.item_hex)?), encode(id(&row.actor, row.actor_hex)?));
        match row.r#type {
            "item" => self.write_item(&item, &row),
            "state" => self.write_state(&item, &actor, &row),
            "segment" => self.write_segment(&item, &row),
            "person" => {
                self.people.as_mut().context(REDEFINED)?.write([&item, &actor, &encode(row.people), &time(row.at)])
            }
            "block" if self.blocked.insert(actor.clone()) => self.blocks.write([&actor]),
            "block" => Ok(()),
            "seen" => self.seen.write([
                &shard.to_string(),
                &encode(row.window),
                &encode(row.signal),
                &time(row.since),
                &encode(row.segment),
            ]),
            other => bail!("the server exports rows of type {}; use a newer redis-hot", text::quoted(other)),
        }
    }

    fn write_item(&mut self, item: &str, row: &Row<'_>) -> Result<()> {
        let tags = row.tags.iter().enumerate().map(|(at, tag)| id(tag, row.tags_hex.get(at).copied()));
        self.items.write([
            item,
            &encode_list(tags.collect::<Result<Vec<_>>>()?),
            &encode(raw(row.data)),
            &row.available.to_string(),
            &row.hidden.to_string(),
            &time(row.from),
            &time(row.until),
            raw(row.version),
            &encode_list(row.feeds.iter().map(|(feed, version)| format!("{feed}={version}"))),
        ])?;
        for (signal, value) in &row.imported {
            self.imports.write([item, &encode(signal), value.get()])?;
        }
        row.for_each_value(|[window, start, signal, value]| self.values.write([item, window, start, signal, value]))
    }

    fn write_state(&mut self, item: &str, actor: &str, row: &Row<'_>) -> Result<()> {
        let spell = |it: &Remembered<'_>| Ok([it.segment.as_bytes(), &id(&it.value, it.value_hex)?].join(&b'='));
        let segments = encode_list(row.segments.iter().map(spell).collect::<Result<Vec<_>>>()?);
        self.states.write([item, actor, &encode(row.signal), raw(row.state), &time(row.at), &segments])
    }

    fn write_segment(&mut self, item: &str, row: &Row<'_>) -> Result<()> {
        let sheet = self.segments.as_mut().context(REDEFINED)?;
        let (segment, segment_value) = (encode(row.segment), encode(id(&row.value, row.value_hex)?));
        row.for_each_value(|[window, start, signal, value]| {
            sheet.write([item, &segment, &segment_value, window, start, signal, value])
        })
    }

    pub fn write_receipt(&mut self, shard: usize, signal: &str, receipt: &Receipt) -> Result<()> {
        let Receipt { run, first, last, events, digest, flags } = *receipt;
        self.receipts.write([
            &shard.to_string(),
            &encode(signal),
            &run.to_string(),
            &text::time(first),
            &text::time(last),
            &events.to_string(),
            &format!("{HEX}{digest:016x}"),
            &flags.to_string(),
        ])
    }

    /// Gives their extents, by file.
    pub fn finish(self) -> Result<BTreeMap<String, Extent>> {
        let Self { items, values, imports, states, blocks, seen, receipts, segments, people, .. } = self;
        [
            items.finish(),
            values.finish(),
            imports.finish(),
            states.finish(),
            blocks.finish(),
            seen.finish(),
            receipts.finish(),
        ]
        .into_iter()
        .chain(segments.map(Writer::finish))
        .chain(people.map(Writer::finish))
        .collect()
    }
}

fn id(text: &str, hex: Option<&str>) -> Result<Vec<u8>> {
    Ok(hex.map_or(Ok(text.into()), hex::decode)?)
}

fn raw(json: Option<&RawValue>) -> &str {
    json.map_or("", RawValue::get)
}

fn time(time: Option<i64>) -> String {
    time.map(text::time).unwrap_or_default()
}
