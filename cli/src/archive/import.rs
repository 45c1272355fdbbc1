//! `redis-hot import`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use jiff::civil::Time;
use serde_json::{Value, json};

use super::contents::Contents;
use super::targets::Targets;
use super::{DEFINITION, EXTENDED_FORMAT, MANIFEST, Manifest};
use crate::board::{EARLIEST_TIME, Key, Rules};
use crate::input::time::{self, Times};
use crate::input::{self, Spelling};
use crate::server::Server;
use crate::text::{counted, quoted};

const LARGEST_RATING: f64 = 1e12;
/// A cluster has no more slots.
const MOST_SHARDS: u64 = 16_384;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    key: Key,
    /// What `export` wrote
    directory: PathBuf,
    /// Make a split board, with the keys KEY:0 to KEY:N-1 [default: as many as were exported]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MOST_SHARDS))]
    shards: Option<u64>,
    /// Make one board of a split one
    #[arg(long, conflicts_with = "shards")]
    no_shards: bool,
    #[command(flatten, next_help_heading = "Sheets that were saved again")]
    spelling: Spelling,
}

pub fn run(server: &mut Server, options: &Options, out: &mut impl Write) -> Result<()> {
    let Options { key, directory, spelling, .. } = options;
    let manifest = input::read(&directory.join(MANIFEST)).context("this is not a finished export")?;
    let manifest: Manifest = serde_json::from_slice(&manifest).context(MANIFEST)?;
    ensure!(manifest.format <= EXTENDED_FORMAT, "this export is in format {}; use a newer redis-hot", manifest.format);
    let shards = options.shards.or(manifest.shards).filter(|_| !options.no_shards);
    ensure!(
        shards.is_none_or(|shards| (1..=MOST_SHARDS).contains(&shards)),
        "{MANIFEST} has no valid number of shards"
    );
    let keys = shards.map_or_else(|| vec![key.clone()], |shards| (0..shards).map(|index| key.shard(index)).collect());
    check_is_free(server, key, &keys, shards)?;

    let mut definition =
        keys[0].try_definition(server, &input::read(&directory.join(DEFINITION))?).context(DEFINITION)?.0;
    if options.no_shards {
        definition.as_object_mut().and_then(|fields| fields.remove("shard"));
    }
    let definition_of = |index: usize| {
        let mut definition = definition.clone();
        shards.inspect(|shards| definition["shard"] = json!({"index": index, "of": shards}));
        definition
    };
    keys[0].try_definition(server, definition_of(0).to_string().as_bytes()).context(DEFINITION)?;
    let rules = Rules::of(&definition)?;
    let mut times = Times::new(time::zone(&rules.timezone)?, Time::midnight(), &spelling.times);
    let mut contents = Contents::check(directory, &manifest, spelling).context("nothing was imported")?;

    let mut fill = || -> Result<()> {
        let late_segments = match &mut contents.shard_records {
            Some(records) => records.late_segments(&Targets { server, keys: &keys }, &manifest)?,
            None => vec![BTreeSet::new(); keys.len()],
        };
        for (index, (key, late)) in keys.iter().zip(&late_segments).enumerate() {
            let lenient = lenient(definition_of(index));
            server.call::<()>(key.command("HOT.DEFINE").arg(without_segments(lenient.clone(), late).to_string()))?;
            if manifest.now >= EARLIEST_TIME && rules.is_on_event_clock() {
                server.call::<i64>(key.command("HOT.TICK").arg(manifest.now))?;
            }
            // Only a name that is added to a board has a start of its own, which `seen.csv` then moves back.
            if !late.is_empty() {
                server.call::<()>(key.command("HOT.DEFINE").arg(lenient.to_string()))?;
            }
        }
        contents.send(&mut Targets { server, keys: &keys }, &rules, &manifest, &mut times)?;
        let mut keys = keys.iter().enumerate();
        keys.try_for_each(|(index, key)| server.call(key.command("HOT.DEFINE").arg(definition_of(index).to_string())))
    };
    if let Err(error) = fill() {
        return Err(match keys.iter().try_for_each(|key| server.call::<()>(&key.command("UNLINK"))) {
            Ok(()) => error.context("nothing was imported"),
            Err(_) => error.context(format!("the import stopped; delete {} before you try again", names_of(&keys))),
        });
    }
    let (items, states) = (counted(contents.items.rows, "item"), counted(contents.states.rows, "state"));
    writeln!(out, "Made {}, with {items} and {states}.", names_of(&keys))?;
    for (window, _) in rules.windows.iter().filter(|(_, window)| manifest.lacks(window)) {
        writeln!(
            out,
            "The window {} is empty, since an export of release 2.0.0 does not have its steps.",
            quoted(window)
        )?;
    }
    Ok(())
}

fn names_of(keys: &[Key]) -> String {
    match keys {
        [first, .., last] => format!("{} to {}", first.quoted(), last.quoted()),
        _ => keys[0].quoted(),
    }
}

/// A board and a split board must not share a name, and a board past the last shard would look like one more.
fn check_is_free(server: &mut Server, name: &Key, keys: &[Key], shards: Option<u64>) -> Result<()> {
    let neighbours = shards.map(|shards| [name.clone(), name.shard(shards)]);
    for key in keys.iter().chain(neighbours.iter().flatten()) {
        ensure!(
            key.find(server)?.is_none(),
            "there is a board {} already; delete it, or choose another key",
            key.quoted()
        );
    }
    ensure!(!name.names_shards(server)?, "there is a split board {} already; choose another key", name.quoted());
    Ok(())
}

fn without_segments(mut definition: Value, names: &BTreeSet<Vec<u8>>) -> Value {
    if let Some(segments) = definition.get_mut("segments").and_then(Value::as_array_mut) {
        segments.retain(|name| name.as_str().is_none_or(|name| !names.contains(name.as_bytes())));
    }
    definition
}

/// A board keeps what it took under earlier definitions: `DATA` that fits no field, ratings out of range, both of a group.
///
/// Items must not expire yet either. An item that is due would lose its settings, and later sheets would bring back the rest.
fn lenient(mut definition: Value) -> Value {
    definition.as_object_mut().and_then(|fields| fields.remove("expire_items"));
    definition["fields"] = json!({});
    for window in definition["windows"].as_object_mut().into_iter().flat_map(|windows| windows.values_mut()) {
        window.as_object_mut().and_then(|window| window.remove("score"));
    }
    let signals = definition["signals"].as_object_mut().into_iter().flat_map(|signals| signals.values_mut());
    for signal in signals.filter_map(Value::as_object_mut) {
        signal.remove("group");
        if signal["kind"] == "rating" {
            // This range would have too many bins. The histogram is counted when the true definition returns.
            signal.remove("histogram");
            signal.extend([("min".into(), json!(-LARGEST_RATING)), ("max".into(), json!(LARGEST_RATING))]);
        }
    }
    definition
}
