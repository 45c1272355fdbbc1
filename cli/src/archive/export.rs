//! `redis-hot export`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::Value;

use super::writer::{FILES, Sheets};
use super::{
    BLOCKS, DEFINITION, EXTENDED_FORMAT, ITEMS, MANIFEST, Manifest, OPTIONAL_FILES, PEOPLE, PLAIN_FORMAT, SEGMENTS,
    STATES,
};
use crate::board::{Key, Rules};
use crate::receipts::Record;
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

pub fn run(server: &mut Server, Options { key, directory, force }: &Options, out: &mut impl Write) -> Result<()> {
    let (shards, place) = (key.shards(server)?, text::path(directory));
    let is_split = shards[0].bytes() != key.bytes();
    let (definition, _) = definition_and_time(server, &shards, is_split)?;
    let rules = Rules::of(&definition)?;
    let needs = [(SEGMENTS.file, !rules.segments.is_empty()), (PEOPLE.file, !rules.people.is_empty())];
    let optional_files = Vec::from_iter(needs.into_iter().filter_map(|(file, is_needed)| is_needed.then_some(file)));
    let mut files = [DEFINITION, MANIFEST].into_iter().chain(FILES).chain(optional_files.iter().copied());
    if let Some(file) = files.find(|file| directory.join(file).exists()) {
        ensure!(*force, "{place} has a {file} already; --force writes over an export");
    }
    fs::create_dir_all(directory).context(place.clone())?;
    retire_earlier_export(directory).context(place.clone())?;

    let mut sheets = Sheets::create(directory, &optional_files).context(place.clone())?;
    let progress = text::progress("Exporting", None);
    for (index, shard) in shards.iter().enumerate() {
        let mut cursor = 0_u64;
        loop {
            let rows: Vec<String>;
            (cursor, rows) = server.call(shard.command("HOT.EXPORT").arg((cursor, "COUNT", ROWS_PER_CALL, "STEPS")))?;
            rows.iter().try_for_each(|row| sheets.write(index, row)).with_context(|| place.clone())?;
            progress.tick();
            if cursor == 0 {
                break;
            }
        }
        for (signal, receipts) in
            rules.signals.keys().zip(Record::fetch(server, shard, rules.signals.keys())?.by_signal)
        {
            receipts
                .iter()
                .try_for_each(|receipt| sheets.write_receipt(index, signal, receipt))
                .context(place.clone())?;
        }
    }
    drop(progress);
    let (latest_definition, now) = definition_and_time(server, &shards, is_split)?;
    ensure!(latest_definition == definition, "the definition changed meanwhile; export again, with --force");

    let sheets = sheets.finish().context(place.clone())?;
    let format = if optional_files.is_empty() { PLAIN_FORMAT } else { EXTENDED_FORMAT };
    let manifest = Manifest { format, now, shards: is_split.then_some(shards.len() as u64), sheets };
    fs::write(directory.join(DEFINITION), format!("{definition:#}\n"))?;
    fs::write(directory.join(MANIFEST), serde_json::to_string_pretty(&manifest)? + "\n")?;
    let [items, states, blocks] = [(ITEMS.file, "item"), (STATES.file, "state"), (BLOCKS.file, "block")]
        .map(|(file, noun)| counted(manifest.sheets[file].rows, noun));
    let origin = manifest.shards.map(|shards| format!(" of {}", counted(shards, "shard"))).unwrap_or_default();
    Ok(writeln!(out, "Wrote {items}, {states} and {blocks}{origin} to {place}.")?)
}

/// Removes its manifest, and those of its sheets that the next export may not write over.
fn retire_earlier_export(directory: &Path) -> Result<()> {
    let path = directory.join(MANIFEST);
    if !path.exists() {
        return Ok(());
    }
    let manifest = serde_json::from_slice::<Manifest>(&fs::read(&path)?).ok();
    fs::remove_file(path)?;
    let own = OPTIONAL_FILES.into_iter().filter(|file| manifest.as_ref().is_some_and(|it| it.has(file)));
    Ok(own.map(|file| directory.join(file)).filter(|path| path.exists()).try_for_each(fs::remove_file)?)
}

/// What the shards have in common, and the latest of their times.
fn definition_and_time(server: &mut Server, shards: &[Key], is_split: bool) -> Result<(Value, i64)> {
    let (mut common, mut now) = (None, 0);
    for (index, shard) in shards.iter().enumerate() {
        let mut board = shard.board(server)?;
        if is_split {
            let place = board.definition.as_object_mut().and_then(|fields| fields.remove("shard")).unwrap_or_default();
            ensure!(
                place["index"] == index && place["of"] == shards.len(),
                "{} is not defined as shard {index} of {}",
                shard.quoted(),
                shards.len()
            );
        }
        ensure!(
            *common.get_or_insert_with(|| board.definition.clone()) == board.definition,
            "{} and {} have different definitions; define the split board again",
            shards[0].quoted(),
            shard.quoted()
        );
        now = now.max(board.now);
    }
    Ok((common.unwrap_or_default(), now))
}
