//! `redis-hot export`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{BLOCKS, DEFINITION, FORMAT, IMPORTS, ITEMS, MANIFEST, Manifest, STATES, Sheet, VALUES};
use crate::board::Key;
use crate::cell::{encode, encode_list};
use crate::server::Server;
use crate::text::{self, counted};

const ROWS_PER_CALL: usize = 500;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    key: Key,
    /// It is made if need be
    directory: PathBuf,
    /// Write over the files of an earlier export
    #[arg(long)]
    force: bool,
}

/// A row of `HOT.EXPORT`, of any type. Numbers and `DATA` stay as they were spelled.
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
}

#[derive(Deserialize)]
struct Period<'a> {
    start: Option<i64>,
    #[serde(borrow)]
    values: BTreeMap<&'a str, &'a RawValue>,
}

struct Writer<const N: usize> {
    csv: csv::Writer<File>,
    rows: u64,
}

impl<const N: usize> Writer<N> {
    fn create(directory: &Path, sheet: &Sheet<N>) -> Result<Self> {
        let mut file = File::create(directory.join(sheet.file))?;
        writeln!(file, "{}", sheet.columns.join(","))?;
        Ok(Self { csv: csv::Writer::from_writer(file), rows: 0 })
    }

    fn write(&mut self, cells: [&str; N]) -> Result<()> {
        self.rows += 1;
        Ok(self.csv.write_record(cells)?)
    }

    fn finish(self) -> Result<u64> {
        self.csv.into_inner()?.sync_all()?;
        Ok(self.rows)
    }
}

struct Sheets {
    items: Writer<9>,
    values: Writer<5>,
    imports: Writer<3>,
    states: Writer<5>,
    blocks: Writer<1>,
}

impl Sheets {
    fn create(directory: &Path) -> Result<Self> {
        fs::create_dir_all(directory)?;
        if directory.join(MANIFEST).exists() {
            fs::remove_file(directory.join(MANIFEST))?;
        }
        Ok(Self {
            items: Writer::create(directory, &ITEMS)?,
            values: Writer::create(directory, &VALUES)?,
            imports: Writer::create(directory, &IMPORTS)?,
            states: Writer::create(directory, &STATES)?,
            blocks: Writer::create(directory, &BLOCKS)?,
        })
    }

    fn write(&mut self, row: &Row<'_>) -> Result<()> {
        let id = |text: &str, hex: Option<&str>| hex.map_or(Ok(text.into()), hex::decode);
        let (item, actor) = (encode(id(&row.item, row.item_hex)?), encode(id(&row.actor, row.actor_hex)?));
        let time = |time: Option<i64>| time.map(text::time).unwrap_or_default();
        match row.r#type {
            "item" => {}
            "state" => return self.states.write([&item, &actor, &encode(row.signal), raw(row.state), &time(row.at)]),
            "block" => return self.blocks.write([&actor]),
            other => anyhow::bail!("the server exports rows of type {}; use a newer redis-hot", text::quoted(other)),
        }
        let tags = row.tags.iter().enumerate().map(|(at, tag)| id(tag, row.tags_hex.get(at).copied()));
        self.items.write([
            &item,
            &encode_list(tags.collect::<Result<Vec<_>, _>>()?),
            &encode(raw(row.data)),
            &row.available.to_string(),
            &row.hidden.to_string(),
            &time(row.from),
            &time(row.until),
            raw(row.version),
            &encode_list(row.feeds.iter().map(|(feed, version)| format!("{feed}={version}"))),
        ])?;
        for (signal, value) in &row.imported {
            self.imports.write([&item, &encode(signal), value.get()])?;
        }
        for (window, periods) in &row.values {
            for Period { start, values } in periods {
                for (signal, value) in values {
                    self.values.write([&item, &encode(window), &time(*start), &encode(signal), value.get()])?;
                }
            }
        }
        Ok(())
    }
}

fn raw(json: Option<&RawValue>) -> &str {
    json.map_or("", RawValue::get)
}

pub fn run(server: &mut Server, Options { key, directory, force }: &Options, out: &mut impl Write) -> Result<()> {
    let (before, place) = (key.board(server)?, text::path(directory));
    let files = [DEFINITION, MANIFEST, ITEMS.file, VALUES.file, IMPORTS.file, STATES.file, BLOCKS.file];
    if let Some(file) = files.iter().find(|file| directory.join(file).exists()) {
        ensure!(*force, "{place} has a {file} already; --force writes over an export");
    }
    let mut sheets = Sheets::create(directory).context(place.clone())?;
    let (progress, mut cursor) = (text::progress("Exporting", None), 0_u64);
    loop {
        let rows: Vec<String>;
        (cursor, rows) = server.call(key.command("HOT.EXPORT").arg(cursor).arg("COUNT").arg(ROWS_PER_CALL))?;
        rows.iter().try_for_each(|row| sheets.write(&serde_json::from_str(row)?)).with_context(|| place.clone())?;
        progress.tick();
        if cursor == 0 {
            break;
        }
    }
    drop(progress);
    let after = key.board(server)?;
    ensure!(after.definition == before.definition, "the definition changed meanwhile; export again, with --force");

    let Sheets { items, values, imports, states, blocks } = sheets;
    let (items, states, blocks) = (items.finish()?, states.finish()?, blocks.finish()?);
    values.finish().and(imports.finish())?;
    fs::write(directory.join(DEFINITION), format!("{:#}\n", after.definition))?;
    fs::write(directory.join(MANIFEST), serde_json::to_string(&Manifest { format: FORMAT, now: after.now })? + "\n")?;
    let [items, states, blocks] =
        [(items, "item"), (states, "state"), (blocks, "block")].map(|(rows, noun)| counted(rows, noun));
    Ok(writeln!(out, "Wrote {items}, {states} and {blocks} to {place}.")?)
}
