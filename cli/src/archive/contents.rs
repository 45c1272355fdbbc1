//! The sheets of an export, as the commands that bring them back.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use redis::Cmd;

use super::reader::Reader;
use super::targets::{Route, Targets, shard_of};
use super::{BLOCKS, HEX, IMPORTS, ITEMS, Manifest, RECEIPTS, SEEN, STATES, Sheet, VALUES};
use crate::board::{EARLIEST_TIME, Key, Kind, Rules, Window};
use crate::cell::{decode, decode_list};
use crate::input::Spelling;
use crate::input::number::Numbers;
use crate::input::time::Times;
use crate::receipts::Receipt;
use crate::text::quoted;

pub struct Contents {
    pub items: Reader<9>,
    pub states: Reader<5>,
    imports: Reader<3>,
    values: Reader<5>,
    blocks: Reader<1>,
    /// `None` in format 1.
    seen_and_receipts: Option<(Reader<4>, Reader<8>)>,
}

impl Contents {
    pub fn check(directory: &Path, manifest: &Manifest, spelling: &Spelling) -> Result<Self> {
        fn check<const N: usize>(
            sheet: &'static Sheet<N>,
            (directory, manifest, spelling): (&Path, &Manifest, &Spelling),
        ) -> Result<Reader<N>> {
            Reader::check(directory, sheet, manifest.sheets.get(sheet.file), spelling)
        }
        let export = (directory, manifest, spelling);
        Ok(Self {
            items: check(&ITEMS, export)?,
            states: check(&STATES, export)?,
            imports: check(&IMPORTS, export)?,
            values: check(&VALUES, export)?,
            blocks: check(&BLOCKS, export)?,
            seen_and_receipts: match manifest.format {
                1 => None,
                _ => Some((check(&SEEN, export)?, check(&RECEIPTS, export)?)),
            },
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
        targets.send(&mut self.states, Route::ByItem, |(_, key), [item, actor, signal, state, at], numbers| {
            let (signal, mut add) = (decode(signal), key.command("HOT.ADD"));
            add.arg(&signal).arg(decode(item)).arg(decode(actor)).arg("IMPORT").arg(dated("AT", at, times)?);
            Ok(match kind_of(&signal, rules)? {
                Kind::Rating { .. } => vec![add.arg("VALUE").arg(numbers.plain(state)?).clone()],
                Kind::Toggle => Vec::from_iter(flag(state, numbers)?.then_some(add)),
                Kind::Count { .. } => bail!("{} is a count, which has no states", quoted(signal)),
            })
        })?;
        self.send_seen_and_receipts(targets, manifest, times)?;
        // After the imported counts, which these totals include, and after the zeros that say what has been seen.
        self.send_values(targets, rules, manifest, times)?;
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
        targets.send(&mut self.values, Route::ByItem, |(_, key), [item, window, start, signal, value], numbers| {
            let (window, signal, mut set) =
                (String::from_utf8(decode(window))?, decode(signal), key.command("HOT.IMPORT"));
            let span = rules
                .windows
                .get(&window)
                .with_context(|| format!("the definition has no window {}", quoted(&window)))?;
            let at = match (span, kind_of(&signal, rules)?) {
                // These follow from the states.
                (_, Kind::Rating { .. }) | (Window::Total, Kind::Toggle) => return Ok(Vec::new()),
                _ if manifest.lacks(span) => return Ok(Vec::new()),
                (Window::Decay, _) if start.is_empty() => (exported_at >= EARLIEST_TIME).then_some(("AT", exported_at)),
                _ => dated("AT", start, times)?,
            };
            set.arg(window).arg(signal).arg(decode(item)).arg(numbers.plain(value)?).arg(at);
            Ok(vec![set])
        })
    }

    /// These belong to a shard, not to an item. With another number of shards, each has seen what any had.
    fn send_seen_and_receipts(
        &mut self,
        targets: &mut Targets<'_>,
        manifest: &Manifest,
        times: &mut Times,
    ) -> Result<()> {
        let Some((seen, receipts)) = &mut self.seen_and_receipts else { return Ok(()) };
        let shards = targets.keys.len();
        let route_or = |other| if manifest.shards.unwrap_or(1) == shards as u64 { Route::ByNumber } else { other };
        targets.send(seen, route_or(Route::All), |(shard, key), [_, window, signal, since], _| {
            // A value of 0 stores nothing, so any item of the shard will do.
            let item =
                (0_u64..).map(|number| number.to_string()).find(|item| shard_of(item.as_bytes(), shards) == shard);
            let mut set = key.command("HOT.IMPORT");
            set.arg(decode(window)).arg(decode(signal)).arg(item).arg(0).arg(dated("AT", since, times)?);
            Ok(vec![set])
        })?;
        targets.send(
            receipts,
            route_or(Route::First),
            |(_, key), [_, signal, run, first, last, events, digest, flags], numbers| {
                let digest =
                    str::from_utf8(digest)?.strip_prefix(HEX).and_then(|hex| u64::from_str_radix(hex, 16).ok());
                let mut add = key.command("HOT.ADDRECEIPT");
                add.arg(decode(signal))
                    .arg(numbers.whole(run)?)
                    .arg(times.parse(first)?)
                    .arg(times.parse(last)?)
                    .arg(numbers.whole(events)?);
                // An export has no marks.
                let flags = numbers.whole(flags)? | u64::from(Receipt::LACKS_MARKS);
                add.arg(digest.context("the digest should be an x and 16 hexadecimal digits")? as i64).arg(flags);
                Ok(vec![add])
            },
        )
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

/// An event clock that never moved is at a time that no command takes. Leaving the option out means the same.
fn dated(option: &'static str, cell: &[u8], times: &mut Times) -> Result<Option<(&'static str, i64)>> {
    let time = (!cell.is_empty()).then(|| times.parse(cell)).transpose()?;
    Ok(time.filter(|time| *time >= EARLIEST_TIME).map(|time| (option, time)))
}

fn flag(cell: &[u8], numbers: &mut Numbers) -> Result<bool> {
    let number = numbers.parse(cell)?.to_string();
    ensure!(number == "0" || number == "1", "{} should be 1 or 0", quoted(cell));
    Ok(number == "1")
}
