//! Events that have a receipt of their own.
//!
//! An equal event need not be the same one: two servers may each have had a guest view an item in the same second. It
//! is taken for the same if the log has all that its run sent during the log's times.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::RangeInclusive;

use anyhow::Result;
use fixedbitset::FixedBitSet;

use crate::receipts::Receipt;
use crate::replay::log::{Log, Place};

/// Events of one signal that are equal to some that a run sent, although the log lacks others of that run.
#[derive(Default)]
pub struct Lookalikes {
    /// By position.
    pub events: BTreeMap<usize, Place>,
    pub runs: Vec<u32>,
    /// The receipts for which the log has no event, by run.
    pub missing: Vec<Vec<Receipt>>,
}

/// The log's first events with one fingerprint, up to as many as have receipts.
#[derive(Default)]
struct Equals {
    receipts: usize,
    found: VecDeque<Place>,
}

/// Takes the receipts by signal, and gives the lookalikes by signal.
pub fn leave_out(log: &Log, receipts: &[Vec<Receipt>], left_out: &mut FixedBitSet) -> Result<Vec<Lookalikes>> {
    let mut equals = HashMap::<_, Equals>::new();
    for (signal, receipts) in receipts.iter().enumerate() {
        receipts.iter().for_each(|receipt| equals.entry((signal, receipt.digest)).or_default().receipts += 1);
    }
    if let Some(times) = span_of(receipts.iter().flatten()) {
        log.for_each(|event| {
            if times.contains(&event.place.time)
                && !left_out[event.place.position]
                && let Some(Equals { receipts, found }) = equals.get_mut(&(event.place.signal, event.fingerprint()))
                && found.len() < *receipts
            {
                found.push_back(event.place);
            }
            Ok(())
        })?;
    }

    let mut match_runs = |(signal, receipts): (usize, &Vec<Receipt>)| {
        let is_in_log = |run: &&[Receipt]| {
            let mut needed = HashMap::<_, usize>::new();
            run.iter().for_each(|receipt| *needed.entry(receipt.digest).or_default() += 1);
            needed.into_iter().all(|(digest, needed)| equals[&(signal, digest)].found.len() >= needed)
        };
        let (whole, partial): (Vec<_>, Vec<_>) =
            receipts.chunk_by(|one, next| one.run == next.run).partition(is_in_log);
        let mut claim = |receipt: &Receipt| equals.get_mut(&(signal, receipt.digest))?.found.pop_front();
        left_out.extend(whole.into_iter().flatten().filter_map(&mut claim).map(|place| place.position));
        let mut lookalikes = Lookalikes::default();
        for run in partial {
            let mut missing = Vec::new();
            for receipt in run {
                match claim(receipt) {
                    Some(place) => _ = lookalikes.events.insert(place.position, place),
                    None => missing.push(*receipt),
                }
            }
            lookalikes.runs.extend((missing.len() < run.len()).then_some(run[0].run));
            lookalikes.missing.push(missing);
        }
        lookalikes
    };
    Ok(receipts.iter().enumerate().map(&mut match_runs).collect())
}

/// The receipts of runs that may have sent the log's new events in another form: the file was read with other flags, or
/// its last line was half written. The sign of that is a new event at the time of each receipt that is missing.
pub fn altered(
    log: &Log,
    all_receipts: &[Vec<Receipt>],
    lookalikes: &[Lookalikes],
    left_out: &FixedBitSet,
) -> Result<Vec<Vec<Receipt>>> {
    let mut new_at = HashMap::new();
    for (signal, it) in lookalikes.iter().enumerate() {
        new_at.extend(it.missing.iter().flatten().map(|receipt| ((signal, receipt.first), 0)));
    }
    if !new_at.is_empty() {
        log.for_each(|event| {
            let Place { position, time, signal, .. } = event.place;
            if !left_out[position] && !lookalikes[signal].events.contains_key(&position) {
                new_at.entry((signal, time)).and_modify(|count| *count += 1);
            }
            Ok(())
        })?;
    }
    let of_signal = |(signal, it): (usize, &Lookalikes)| {
        let is_altered = |run: &&Vec<Receipt>| {
            run.chunk_by(|one, next| one.first == next.first).all(|tied| new_at[&(signal, tied[0].first)] >= tied.len())
        };
        // A rotated log often begins in the second in which the one before it ended.
        let only_meets_the_log = |run: &[Receipt]| {
            run.first().is_some_and(|&Receipt { run: number, first: time, .. }| {
                let is_elsewhere = |other: &Receipt| other.run == number && (other.first, other.last) != (time, time);
                !it.runs.contains(&number)
                    && run.iter().all(|receipt| receipt.first == time)
                    && all_receipts[signal].iter().any(is_elsewhere)
            })
        };
        it.missing.iter().filter(is_altered).filter(|run| !only_meets_the_log(run)).flatten().copied().collect()
    };
    Ok(lookalikes.iter().enumerate().map(of_signal).collect())
}

pub fn span_of<'a>(receipts: impl Iterator<Item = &'a Receipt> + Clone) -> Option<RangeInclusive<i64>> {
    Some(receipts.clone().map(|receipt| receipt.first).min()?..=receipts.map(|receipt| receipt.last).max()?)
}
