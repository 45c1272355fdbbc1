//! The rows of `HOT.EXPORT`, written to sheets.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{BLOCKS, Extent, HEX, IMPORTS, ITEMS, RECEIPTS, SEEN, STATES, Sheet, VALUES, row_hash};
use crate::cell::{encode, encode_list};
use crate::receipts::Receipt;
use crate::text;

pub const FILES: [&str; 7] =
    [ITEMS.file, VALUES.file, IMPORTS.file, STATES.file, BLOCKS.file, SEEN.file, RECEIPTS.file];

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
    rows: u64,
    last_row: u64,
}

impl<const N: usize> Writer<N> {
    fn create(directory: &Path, sheet: &Sheet<N>) -> Result<Self> {
        let mut file = File::create(directory.join(sheet.file))?;
        writeln!(file, "{}", sheet.columns.join(","))?;
        Ok(Self { file: sheet.file, csv: csv::Writer::from_writer(file), rows: 0, last_row: 0 })
    }

    fn write(&mut self, cells: [&str; N]) -> Result<()> {
        (self.rows, self.last_row) = (self.rows + 1, row_hash(&cells));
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
    states: Writer<5>,
    blocks: Writer<1>,
    seen: Writer<4>,
    receipts: Writer<8>,
    /// Every shard has every block.
    blocked: HashSet<String>,
}

impl Sheets {
    pub fn create(directory: &Path) -> Result<Self> {
        Ok(Self {
            items: Writer::create(directory, &ITEMS)?,
            values: Writer::create(directory, &VALUES)?,
            imports: Writer::create(directory, &IMPORTS)?,
            states: Writer::create(directory, &STATES)?,
            blocks: Writer::create(directory, &BLOCKS)?,
            seen: Writer::create(directory, &SEEN)?,
            receipts: Writer::create(directory, &RECEIPTS)?,
            blocked: HashSet::new(),
        })
    }

    pub fn write(&mut self, shard: usize, json: &str) -> Result<()> {
        let row: Row<'_> = serde_json::from_str(json)?;
        let (item, actor) = (encode(id(&row.item, row.item_hex)?), encode(id(&row.actor, row.actor_hex)?));
        match row.r#type {
            "item" => self.write_item(&item, &row),
            "state" => self.states.write([&item, &actor, &encode(row.signal), raw(row.state), &time(row.at)]),
            "block" if self.blocked.insert(actor.clone()) => self.blocks.write([&actor]),
            "block" => Ok(()),
            "seen" => self.seen.write([&shard.to_string(), &encode(row.window), &encode(row.signal), &time(row.since)]),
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
        for (window, periods) in &row.values {
            for Period { start, values } in periods {
                for (signal, value) in values {
                    self.values.write([item, &encode(window), &time(*start), &encode(signal), value.get()])?;
                }
            }
        }
        Ok(())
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
        let Self { items, values, imports, states, blocks, seen, receipts, .. } = self;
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
