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
            let before = lookalikes.events.len();
            lookalikes.events.extend(run.iter().filter_map(&mut claim).map(|place| (place.position, place)));
            lookalikes.runs.extend((lookalikes.events.len() > before).then_some(run[0].run));
        }
        lookalikes
    };
    Ok(receipts.iter().enumerate().map(&mut match_runs).collect())
}

pub fn span_of<'a>(receipts: impl Iterator<Item = &'a Receipt> + Clone) -> Option<RangeInclusive<i64>> {
    Some(receipts.clone().map(|receipt| receipt.first).min()?..=receipts.map(|receipt| receipt.last).max()?)
}
