//! `redis-hot import`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use jiff::civil::Time;
use redis::Cmd;
use serde_json::{Value, json};

use super::{BLOCKS, DEFINITION, FORMAT, IMPORTS, ITEMS, MANIFEST, Manifest, STATES, Sheet, VALUES};
use crate::board::{EARLIEST_TIME, Key, Kind, Rules, Window};
use crate::cell::{decode, decode_list};
use crate::input::rows::{self, Column};
use crate::input::time::{self, Hints, Times};
use crate::input::{self, number};
use crate::server::{Server, refusal};
use crate::text::{self, counted, quoted};

const LARGEST_RATING: f64 = 1e12;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    key: Key,
    /// What `export` wrote
    directory: PathBuf,
}

pub fn run(server: &mut Server, Options { key, directory }: &Options, out: &mut impl Write) -> Result<()> {
    ensure!(key.find(server)?.is_none(), "there is a board {} already; delete it, or choose another key", key.quoted());
    let manifest = input::read(&directory.join(MANIFEST)).context("this is not a finished export")?;
    let manifest: Manifest = serde_json::from_slice(&manifest).context(MANIFEST)?;
    ensure!(manifest.format == FORMAT, "this export is in format {}; use a newer redis-hot", manifest.format);
    let (definition, _) = key.try_definition(server, &input::read(&directory.join(DEFINITION))?).context(DEFINITION)?;

    server.call::<()>(key.command("HOT.DEFINE").arg(lenient(definition.clone()).to_string()))?;
    let loaded = load(server, key, directory, &Rules::of(&definition)?, manifest.now)
        .and_then(|counts| server.call(key.command("HOT.DEFINE").arg(definition.to_string())).map(|()| counts));
    match loaded {
        Ok([items, states]) => Ok(writeln!(
            out,
            "Made {}, with {} and {}.",
            key.quoted(),
            counted(items, "item"),
            counted(states, "state")
        )?),
        Err(error) => Err(match server.call::<()>(&key.command("UNLINK")) {
            Ok(()) => error.context("nothing was imported"),
            Err(_) => error.context(format!("the import stopped; delete {} before you try again", key.quoted())),
        }),
    }
}

/// A board keeps what it took under earlier definitions: `DATA` that fits no field, ratings out of range, both of a group.
fn lenient(mut definition: Value) -> Value {
    definition["fields"] = json!({});
    for window in definition["windows"].as_object_mut().into_iter().flat_map(|windows| windows.values_mut()) {
        window.as_object_mut().and_then(|window| window.remove("score"));
    }
    let signals = definition["signals"].as_object_mut().into_iter().flat_map(|signals| signals.values_mut());
    for signal in signals.filter_map(Value::as_object_mut) {
        signal.remove("group");
        if signal["kind"] == "rating" {
            signal.extend([("min".into(), json!(-LARGEST_RATING)), ("max".into(), json!(LARGEST_RATING))]);
        }
    }
    definition
}

fn load(server: &mut Server, key: &Key, directory: &Path, rules: &Rules, now: i64) -> Result<[u64; 2]> {
    if now >= EARLIEST_TIME && rules.is_on_event_clock() {
        server.call::<i64>(key.command("HOT.TICK").arg(now))?;
    }
    let mut times = Times::new(time::zone(&rules.timezone)?, Time::midnight(), &Hints::default());
    let kind = |signal: &[u8]| {
        let found = str::from_utf8(signal).ok().and_then(|name| rules.signals.get(name));
        found.map(|signal| &signal.kind).with_context(|| format!("the definition has no signal {}", quoted(signal)))
    };

    let items = send(server, directory, &ITEMS, |row| set_item(key, row, &mut times))?;
    send(server, directory, &IMPORTS, |[item, signal, value]| {
        let (item, signal, mut add) = (decode(item), decode(signal), key.command("HOT.ADD"));
        add.arg(&signal).arg(&item).arg(&["", "VALUE", &plain(value)?, "IMPORT"]);
        // A total that has no row among the values is 0.
        let totals = rules.windows.iter().filter(|(_, window)| **window == Window::Total);
        let zeros = totals.map(|(name, _)| key.command("HOT.IMPORT").arg(name).arg(&signal).arg(&item).arg(0).clone());
        Ok([add].into_iter().chain(zeros).collect())
    })?;
    let states = send(server, directory, &STATES, |[item, actor, signal, state, at]| {
        let (signal, mut add) = (decode(signal), key.command("HOT.ADD"));
        add.arg(&signal).arg(decode(item)).arg(decode(actor)).arg("IMPORT").arg(dated("AT", at, &mut times)?);
        Ok(match kind(&signal)? {
            Kind::Rating { .. } => vec![add.arg("VALUE").arg(plain(state)?).clone()],
            Kind::Toggle => Vec::from_iter(flag(state)?.then_some(add)),
            Kind::Count { .. } => anyhow::bail!("{} is a count, which has no states", quoted(signal)),
        })
    })?;
    // After the imported counts, which these totals include.
    send(server, directory, &VALUES, |[item, window, start, signal, value]| {
        let (window, signal, mut set) = (String::from_utf8(decode(window))?, decode(signal), key.command("HOT.IMPORT"));
        let span =
            rules.windows.get(&window).with_context(|| format!("the definition has no window {}", quoted(&window)))?;
        if !matches!((span, kind(&signal)?), (Window::Calendar, _) | (Window::Total, Kind::Count { .. })) {
            return Ok(Vec::new());
        }
        set.arg(window).arg(signal).arg(decode(item)).arg(plain(value)?).arg(dated("AT", start, &mut times)?);
        Ok(vec![set])
    })?;
    send(server, directory, &BLOCKS, |[actor]| Ok(vec![key.command("HOT.BLOCK").arg(decode(actor)).clone()]))?;
    Ok([items, states])
}

fn set_item(key: &Key, row: [&[u8]; 9], times: &mut Times) -> Result<Vec<Cmd>> {
    let [item, tags, data, available, hidden, from, until, version, feeds] = row;
    let (item, tags, mut set) = (decode(item), decode_list(tags), key.command("HOT.SET"));
    set.arg(&item).arg("TAGS").arg(tags.len()).arg(&tags);
    set.arg((!data.is_empty()).then(|| ("DATA", decode(data))));
    set.arg("AVAILABLE").arg(available.is_empty() || flag(available)?);
    set.arg(dated("FROM", from, times)?).arg(dated("UNTIL", until, times)?);
    set.arg((!version.is_empty()).then_some(("VERSION", version)));
    let mut commands = vec![set];
    for feed in decode_list(feeds) {
        let (name, version) = str::from_utf8(&feed)?.split_once('=').context("a feed should be like stock=7")?;
        commands.push(key.command("HOT.SET").arg(&item).arg(&["VERSION", version, "FEED", name]).clone());
    }
    commands.extend((!hidden.is_empty() && flag(hidden)?).then(|| key.command("HOT.HIDE").arg(&item).clone()));
    Ok(commands)
}

/// An event clock that never moved is at a time that no command takes. Leaving the option out means the same.
fn dated(option: &'static str, cell: &[u8], times: &mut Times) -> Result<Option<(&'static str, i64)>> {
    let time = (!cell.is_empty()).then(|| times.parse(cell)).transpose()?;
    Ok(time.filter(|time| *time >= EARLIEST_TIME).map(|time| (option, time)))
}

/// Returns the number of rows.
fn send<const N: usize>(
    server: &mut Server,
    directory: &Path,
    sheet: &Sheet<N>,
    mut commands: impl FnMut([&[u8]; N]) -> Result<Vec<Cmd>>,
) -> Result<u64> {
    let (path, mut count) = (directory.join(sheet.file), 0);
    let mut pipeline =
        server.pipeline(|line: u64, reply| reply.map(drop).map_err(refusal).with_context(|| rows::Line(line)));
    let columns = sheet.columns.map(|name| Column { name, is_required: true });
    let progress = text::progress(sheet.file, path.metadata().ok().map(|file| file.len()));
    let read = input::open(&path, &progress).and_then(|source| {
        rows::read(source, &columns, |cells, line| {
            count += 1;
            commands(cells)?.iter().try_for_each(|command| pipeline.push(line, command))
        })
    });
    read.and_then(|()| pipeline.finish()).with_context(|| text::path(&path)).map(|()| count)
}

fn plain(cell: &[u8]) -> Result<String> {
    number::parse(cell).map(|number| number.to_string())
}

fn flag(cell: &[u8]) -> Result<bool> {
    let number = plain(cell)?;
    ensure!(number == "0" || number == "1", "{} should be 1 or 0", quoted(cell));
    Ok(number == "1")
}
