//! Events that are in more than one of the files. Equal rows within one file are so many events.

use anyhow::Result;
use fixedbitset::FixedBitSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::replay::log::{Log, Place};
use crate::replay::sorted::Sorter;

/// The time, the signal and the fingerprint. A key has those, and then the position.
type Identity = (i64, u8, u64);

pub struct Copies {
    /// The events that an earlier file has too.
    pub positions: FixedBitSet,
    /// Whether the files agree wherever their times overlap, as exports of the same events do. They must agree
    /// on the events' segments too.
    pub are_certain: bool,
}

/// The rows of one identity, which come in the order of their files.
#[derive(Default)]
struct Group {
    identity: Identity,
    rows: usize,
    file: usize,
    rows_in_file: usize,
    most_in_an_earlier_file: usize,
    /// The sum of the hashes of the rows' segments, in this file and in the one before it.
    segments_in_file: u64,
    segments_in_last_file: Option<u64>,
}

impl Group {
    fn files_agree_on_segments(&self) -> bool {
        self.segments_in_last_file.is_none_or(|last| last == self.segments_in_file)
    }
}

/// The times of the files that have one signal, each list in ascending order.
struct Cover {
    starts: Vec<i64>,
    ends: Vec<i64>,
}

impl Cover {
    fn of(log: &Log, signal: usize) -> Self {
        let times = log.files.iter().filter(|file| file.has(signal)).filter_map(|file| file.times.clone());
        let (mut starts, mut ends): (Vec<_>, Vec<_>) = times.map(|times| times.into_inner()).unzip();
        starts.sort_unstable();
        ends.sort_unstable();
        Self { starts, ends }
    }

    fn files_at(&self, time: i64) -> usize {
        self.starts.partition_point(|start| *start <= time) - self.ends.partition_point(|end| *end < time)
    }
}

/// `None` if there are none.
pub fn find(log: &Log) -> Result<Option<Copies>> {
    let covers = Vec::from_iter((0..log.signals.len()).map(|signal| Cover::of(log, signal)));
    if covers.iter().all(|cover| cover.starts.iter().all(|start| cover.files_at(*start) == 1)) {
        return Ok(None);
    }

    let mut sorter = Sorter::new();
    log.for_each(|event| {
        let Place { position, time, file, signal, .. } = event.place;
        if covers[signal].files_at(time) == 1 {
            return Ok(());
        }
        let key =
            [&time.to_be_bytes()[..], &[signal as u8], &event.fingerprint().to_be_bytes(), &position.to_be_bytes()];
        sorter
            .insert(&key.concat(), [(file as u64).to_be_bytes(), xxh3_64(event.segments).to_be_bytes()].as_flattened())
    })?;

    let is_in_every_file = |group: &Group| {
        let (time, signal, _) = group.identity;
        let files = covers[usize::from(signal)].files_at(time);
        group.rows == files * group.rows_in_file.max(group.most_in_an_earlier_file) && group.files_agree_on_segments()
    };
    let (mut copies, mut group) =
        (Copies { positions: FixedBitSet::with_capacity(log.events), are_certain: true }, Group::default());
    sorter.finish()?.for_each(|key, value| {
        let identity = (i64::from_be_bytes(key[..8].try_into()?), key[8], u64::from_be_bytes(key[9..17].try_into()?));
        let (position, file) =
            (usize::from_be_bytes(key[17..].try_into()?), u64::from_be_bytes(value[..8].try_into()?) as usize);
        if identity != group.identity {
            copies.are_certain &= is_in_every_file(&group);
            group = Group { identity, file, ..Group::default() };
        } else if file != group.file {
            copies.are_certain &= group.files_agree_on_segments();
            group.segments_in_last_file = Some(std::mem::take(&mut group.segments_in_file));
            let most_in_an_earlier_file = group.most_in_an_earlier_file.max(group.rows_in_file);
            group = Group { file, rows_in_file: 0, most_in_an_earlier_file, ..group };
        }
        (group.rows, group.rows_in_file) = (group.rows + 1, group.rows_in_file + 1);
        group.segments_in_file = group.segments_in_file.wrapping_add(u64::from_be_bytes(value[8..].try_into()?));
        if group.rows_in_file <= group.most_in_an_earlier_file {
            copies.positions.insert(position);
        }
        Ok(())
    })?;
    copies.are_certain &= is_in_every_file(&group);
    Ok((!copies.positions.is_clear()).then_some(copies))
}
