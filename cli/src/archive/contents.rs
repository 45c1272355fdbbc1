//! The sheets of an export, as the commands that bring them back.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use redis::Cmd;

use super::reader::Reader;
use super::shard_records::ShardRecords;
use super::targets::{Route, Targets};
use super::{BLOCKS, IMPORTS, ITEMS, Manifest, PEOPLE, RECEIPTS, SEEN, SEGMENTS, STATES, VALUES, dated};
use crate::board::{EARLIEST_TIME, Key, Kind, Rules, Window};
use crate::cell::{decode, decode_list};
use crate::input::Spelling;
use crate::input::number::Numbers;
use crate::input::time::Times;
use crate::text::quoted;

pub struct Contents {
    pub items: Reader<9>,
    pub states: Reader<6>,
    imports: Reader<3>,
    values: Reader<5>,
    blocks: Reader<1>,
    /// `None` in format 1.
    pub shard_records: Option<ShardRecords>,
    /// `None` for a board without segments.
    segments: Option<Reader<7>>,
    /// `None` for a board without people.
    people: Option<Reader<4>>,
}

impl Contents {
    pub fn check(directory: &Path, manifest: &Manifest, spelling: &Spelling) -> Result<Self> {
        Ok(Self {
            items: Reader::check(directory, &ITEMS, manifest, spelling)?,
            states: Reader::check(directory, &STATES, manifest, spelling)?,
            imports: Reader::check(directory, &IMPORTS, manifest, spelling)?,
            values: Reader::check(directory, &VALUES, manifest, spelling)?,
            blocks: Reader::check(directory, &BLOCKS, manifest, spelling)?,
            shard_records: match manifest.format {
                1 => None,
                _ => Some(ShardRecords {
                    seen: Reader::check(directory, &SEEN, manifest, spelling)?,
                    receipts: Reader::check(directory, &RECEIPTS, manifest, spelling)?,
                }),
            },
            segments: Reader::check_optional(directory, &SEGMENTS, manifest, spelling)?,
            people: Reader::check_optional(directory, &PEOPLE, manifest, spelling)?,
        })
    }

    pub fn send(
        &mut self,
        targets: &mut Targets<'_>,
        rules: &Rules,
        manifest: &Manifest,
        times: &mut Times,
    ) -> Result<()> {
        targets.send(&mut self.items, Route::ByItem, |(_, key), row, numbers| set_item(key, row, times, numbers))?;
        targets.send(&mut self.imports, Route::ByItem, |(_, key), [item, signal, value], numbers| {
            let (item, signal, mut add) = (decode(item), decode(signal), key.command("HOT.ADD"));
            add.arg(&signal).arg(&item).arg(&["", "VALUE", &numbers.plain(value)?, "IMPORT"]);
            // A total that has no row among the values is 0.
            let totals = rules.windows.iter().filter(|(_, window)| **window == Window::Total);
            let zeros =
                totals.map(|(name, _)| key.command("HOT.IMPORT").arg(name).arg(&signal).arg(&item).arg(0).clone());
            Ok([add].into_iter().chain(zeros).collect())
        })?;
        targets.send(&mut self.states, Route::ByItem, |(_, key), row, numbers| {
            let [item, actor, signal, state, at, segments] = row;
            let (signal, mut add) = (decode(signal), key.command("HOT.ADD"));
            add.arg(&signal).arg(decode(item)).arg(decode(actor)).arg("IMPORT").arg(dated("AT", at, times)?);
            for segment in decode_list(segments) {
                let at =
                    segment.iter().position(|byte| *byte == b'=').context("a segment should be like country=KR")?;
                add.arg("STANDSIN").arg(&segment[..at]).arg(&segment[at + 1..]);
            }
            Ok(match kind_of(&signal, rules)? {
                Kind::Rating { .. } => vec![add.arg("VALUE").arg(numbers.plain(state)?).clone()],
                Kind::Toggle => Vec::from_iter(flag(state, numbers)?.then_some(add)),
                Kind::Count { .. } => bail!("{} is a count, which has no states", quoted(signal)),
            })
        })?;
        if let Some(records) = &mut self.shard_records {
            records.send(targets, manifest, times)?;
        }
        // After the imported counts, which these totals include, and after the zeros that say what has been seen.
        self.send_values(targets, rules, manifest, times)?;
        if let Some(sheet) = &mut self.people {
            targets.send(sheet, Route::ByItem, |(_, key), [item, actor, people, at], _| {
                let mut add = key.command("HOT.ADDPERSON");
                add.arg(decode(people)).arg(decode(item)).arg(decode(actor)).arg(times.parse(at)?);
                Ok(vec![add])
            })?;
        }
        targets.send(&mut self.blocks, Route::All, |(_, key), [actor], _| {
            Ok(vec![key.command("HOT.BLOCK").arg(decode(actor)).clone()])
        })
    }

    fn send_values(
        &mut self,
        targets: &mut Targets<'_>,
        rules: &Rules,
        manifest: &Manifest,
        times: &mut Times,
    ) -> Result<()> {
        let exported_at = manifest.now.min(targets.keys[0].board(targets.server)?.now);
        let mut set_value = |key: &Key, [item, window, start, signal, value]: [&[u8]; 5], numbers: &mut Numbers| {
            let (window, signal, mut set) =
                (String::from_utf8(decode(window))?, decode(signal), key.command("HOT.IMPORT"));
            let span = rules
                .windows
                .get(&window)
                .with_context(|| format!("the definition has no window {}", quoted(&window)))?;
            let at = match (span, kind_of(&signal, rules)?) {
                // These follow from the states.
                (_, Kind::Rating { .. }) | (Window::Total, Kind::Toggle) => return Ok(None),
                _ if manifest.lacks(span) => return Ok(None),
                (Window::Decay, _) if start.is_empty() => (exported_at >= EARLIEST_TIME).then_some(("AT", exported_at)),
                _ => dated("AT", start, times)?,
            };
            set.arg(window).arg(signal).arg(decode(item)).arg(numbers.plain(value)?).arg(at);
            anyhow::Ok(Some(set))
        };
        targets.send(&mut self.values, Route::ByItem, |(_, key), row, numbers| {
            Ok(Vec::from_iter(set_value(key, row, numbers)?))
        })?;
        let Some(segments) = &mut self.segments else { return Ok(()) };
        targets.send(segments, Route::ByItem, |(_, key), row, numbers| {
            let [item, segment, segment_value, window, start, signal, value] = row;
            // The server would take an empty one for the whole board.
            ensure!(!segment_value.is_empty(), "the segment_value is empty");
            let mut set = set_value(key, [item, window, start, signal, value], numbers)?;
            set.iter_mut().for_each(|set| _ = set.arg("IN").arg(decode(segment)).arg(decode(segment_value)));
            Ok(Vec::from_iter(set))
        })
    }
}

fn kind_of<'a>(signal: &[u8], rules: &'a Rules) -> Result<&'a Kind> {
    let found = str::from_utf8(signal).ok().and_then(|name| rules.signals.get(name));
    found.map(|signal| &signal.kind).with_context(|| format!("the definition has no signal {}", quoted(signal)))
}

fn set_item(key: &Key, row: [&[u8]; 9], times: &mut Times, numbers: &mut Numbers) -> Result<Vec<Cmd>> {
    let [item, tags, data, available, hidden, from, until, version, feeds] = row;
    let (item, tags, mut set) = (decode(item), decode_list(tags), key.command("HOT.SET"));
    set.arg(&item).arg("TAGS").arg(tags.len()).arg(&tags);
    set.arg((!data.is_empty()).then(|| ("DATA", decode(data))));
    set.arg("AVAILABLE").arg(available.is_empty() || flag(available, numbers)?);
    set.arg(dated("FROM", from, times)?).arg(dated("UNTIL", until, times)?);
    set.arg((!version.is_empty()).then_some(("VERSION", version)));
    let mut commands = vec![set];
    for feed in decode_list(feeds) {
        let (name, version) = str::from_utf8(&feed)?.split_once('=').context("a feed should be like stock=7")?;
        commands.push(key.command("HOT.SET").arg(&item).arg(&["VERSION", version, "FEED", name]).clone());
    }
    commands.extend((!hidden.is_empty() && flag(hidden, numbers)?).then(|| key.command("HOT.HIDE").arg(&item).clone()));
    Ok(commands)
}

fn flag(cell: &[u8], numbers: &mut Numbers) -> Result<bool> {
    let number = numbers.parse(cell)?.to_string();
    ensure!(number == "0" || number == "1", "{} should be 1 or 0", quoted(cell));
    Ok(number == "1")
}
