//! `redis-hot define`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::Value;

use crate::board::Key;
use crate::server::Server;
use crate::{input, text};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    key: Key,
    /// The whole definition, as JSON, or - for standard input
    file: PathBuf,
    /// Show the difference, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Apply it even if data would be lost
    #[arg(long)]
    force: bool,
}

pub fn run(server: &mut Server, options: &Options, out: &mut impl Write) -> Result<()> {
    let Options { key, file, dry_run, force } = options;
    let (live, text) = (key.find(server)?.map(|board| board.definition), input::read(file)?);
    let (new, losses) = key.try_definition(server, &text).with_context(|| text::path(file))?;
    match &live {
        Some(live) if *live == new => return Ok(writeln!(out, "{} has this definition already.", key.quoted())?),
        Some(_) => writeln!(out, "Changes to {}:", key.quoted())?,
        None => writeln!(out, "A new board {}:", key.quoted())?,
    }
    for line in difference(live.as_ref(), &new) {
        writeln!(out, "  {line}")?;
    }
    let (live_version, version) = (live.and_then(|live| live["version"].as_u64()), new["version"].as_u64());
    ensure!(version >= live_version, "the board would ignore this definition for its lower \"version\"; raise that");
    for loss in &losses {
        writeln!(out, "It discards {}.", text::shown(loss))?;
    }
    if *dry_run {
        return Ok(writeln!(out, "Nothing was changed.")?);
    }
    ensure!(losses.is_empty() || *force, "nothing was changed, since data would be lost; --force accepts that");
    server.call::<()>(key.command("HOT.DEFINE").arg(text).arg(force.then_some("FORCE")))?;
    Ok(writeln!(out, "Applied.")?)
}

/// A line for each setting that is changed (`~`), removed (`-`) or added (`+`).
pub fn difference(old: Option<&Value>, new: &Value) -> Vec<String> {
    let (mut before, mut after) = (BTreeMap::new(), BTreeMap::new());
    old.iter().for_each(|old| flatten("", old, &mut before));
    flatten("", new, &mut after);
    let line = |path| match (before.get(path), after.get(path)) {
        (Some(old), Some(new)) if old != new => Some(format!("~ {path}: {old} -> {new}")),
        (Some(old), None) => Some(format!("- {path}: {old}")),
        (None, Some(new)) => Some(format!("+ {path}: {new}")),
        _ => None,
    };
    BTreeSet::from_iter(before.keys().chain(after.keys())).into_iter().filter_map(line).map(text::shown).collect()
}

fn flatten<'a>(path: &str, value: &'a Value, leaves: &mut BTreeMap<String, &'a Value>) {
    match value {
        Value::Object(fields) => {
            let dot = if path.is_empty() { "" } else { "." };
            fields.iter().for_each(|(name, value)| flatten(&format!("{path}{dot}{name}"), value, leaves));
        }
        Value::Null => {}
        _ => _ = leaves.insert(path.into(), value),
    }
}
