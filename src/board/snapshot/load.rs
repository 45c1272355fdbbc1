use super::chunks::Reader;
use super::format::{END, FIRST_ROW, KEY, SECTION, Unreadable};
use crate::board::Board;
use crate::board::clock::Zone;
use crate::board::definition::{Definition, LATEST_MS, SignalKind, WindowKind};
use crate::board::items::{FIRST_SEGMENT_ITEM, HeldPairs, LONGEST_ID, is_segment_item};
use crate::board::rows::{Row, Section, Topic, ensure, number_of_set};
use crate::board::segments::SegmentLoader;
use crate::board::signals::Tracker;
use crate::board::windows::Cell;
use crate::collections::varint::unzigzag;
use crate::collections::{Budget, Id, PairTableBuilder};

const BAD_ROW: Unreadable = Unreadable::Damaged("a row is not valid");

const HELD_TOGETHER: usize = 256;

/// Takes no chunk past the last.
pub fn load(chunks: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<Board, Unreadable> {
    let mut reader = Reader::new(chunks.into_iter())?;
    let (mut loader, mut section, mut key) = (Loader::default(), Section::of(Topic::Zone), Vec::new());
    loop {
        match reader.number()? {
            END => return reader.finish().and_then(|()| loader.finish().ok_or(BAD_ROW)),
            SECTION => {
                loader.end_section().ok_or(BAD_ROW)?;
                let topic = *Topic::ALL.get(reader.number()? as usize).ok_or(BAD_ROW)?;
                let (window, signal) = (reader.number()? as usize, reader.number()? as usize);
                section = Section { topic, window, signal, number: unzigzag(reader.number()?) };
            }
            KEY => reader.bytes(&mut key)?,
            head => {
                let (item, mut numbers) = (((head - FIRST_ROW) >> 2).checked_sub(1), [0; 3]);
                let numbers = &mut numbers[..(head - FIRST_ROW) as usize & 3];
                for number in &mut *numbers {
                    *number = unzigzag(reader.number()?);
                }
                let item = item.map(Id::try_from).transpose().map_err(|_| BAD_ROW)?;
                loader.take(Row { section, key: &key, item, numbers }).ok_or(BAD_ROW)?;
                section.topic.spend(&mut key);
            }
        }
    }
}

#[derive(Default)]
struct Loader {
    zone: Option<Zone>,
    definition: Option<Definition>,
    board: Option<Board>,
    last_item: Option<Id>,
    /// Format 2's eras are doubled, so that a later wipe has an odd one as usual.
    has_former_eras: bool,
    /// The table that the present section fills.
    pairs: Option<(Section, PairTableBuilder)>,
    /// Items of recent pairs. They are held a batch at a time, so that their cache misses overlap.
    unheld: Vec<Id>,
    segments: SegmentLoader,
}

impl Loader {
    fn take(&mut self, row: Row<'_>) -> Option<()> {
        let Some(board) = &mut self.board else { return self.take_head(row) };
        if row.section.topic == Topic::Item {
            let id = row.item.filter(|id| Some(*id) > self.last_item && *id < FIRST_SEGMENT_ITEM)?;
            ensure((1..=LONGEST_ID).contains(&row.key.len()))?;
            board.items.restore(id, row.key);
            self.last_item = Some(id);
            return Some(());
        }
        let may_be_in_segment = matches!(row.section.topic, Topic::Cell | Topic::ValueWipe);
        ensure(row.item.is_none_or(|id| board.items.has(id) && (may_be_in_segment || !is_segment_item(id))))?;
        if row.section.topic.remembers_segments() && row.section.number != 0 {
            return restore_with_segments(board, row, self.segments.set(row.section.number)?);
        }
        if row.section.topic == Topic::Pair {
            let (Board { signals, clock, items, .. }, id) = (board, row.item?);
            let number = signals.get_mut(row.section.signal)?.restore_pair(row, id, clock, items)?;
            ensure(self.pairs.get_or_insert_with(|| (row.section, Default::default())).1.push(row.key, id, number))?;
            items.prefetch(id);
            self.unheld.push(id);
            if self.unheld.len() == HELD_TOGETHER {
                self.unheld.drain(..).for_each(|id| items.hold(id));
            }
            return Some(());
        }
        if let (Topic::Imported | Topic::Cell, &[sum]) = (row.section.topic, row.numbers) {
            board.volume = board.volume.saturating_add(sum.checked_abs().unwrap_or(0));
        }
        if let (Topic::Origin, None, &[is_defined @ 0..=1, has_always_drained @ 0..=1]) =
            (row.section.topic, row.item, row.numbers)
        {
            board.drain.iter_mut().for_each(|drain| drain.is_as_old_as_board = has_always_drained == 1);
            (board.is_from_former_release, board.is_defined) = (false, is_defined == 1);
            return Some(());
        }
        let Board { definition, clock, items, catalog, deleted_versions, signals, blocked, windows, drain, .. } = board;
        match row.section.topic {
            Topic::SegmentItem | Topic::SegmentSet | Topic::SegmentAdded => {
                self.segments.take(row, &mut board.segments, items)
            }
            Topic::Visibility | Topic::Data | Topic::Tag | Topic::Feed => catalog.restore(row, items),
            Topic::DeletedVersion => deleted_versions.restore(row, clock),
            Topic::FirstStep => {
                let (None, &[step]) = (row.item, row.numbers) else { return None };
                ensure(row.section.signal < signals.len())?;
                windows.get_mut(row.section.window)?.set_first_step(row.section.signal, step)
            }
            Topic::Person => board.people.restore(row, clock, items),
            Topic::Blocked => blocked.restore(row),
            Topic::Receipt => signals.get_mut(row.section.signal)?.receipts.restore(row),
            Topic::Imported
            | Topic::LimitCounter
            | Topic::Token
            | Topic::Journal
            | Topic::LatestEvent
            | Topic::Era
            | Topic::Wipe
            | Topic::ValueWipe
            | Topic::JournalEntry
            | Topic::Fingerprints => {
                ensure(row.section.window < windows.len())?;
                let signal = signals.get_mut(row.section.signal)?;
                self.has_former_eras |= matches!((row.section.topic, row.numbers), (Topic::Journal, [_, _]));
                match (row.section.topic, row.numbers) {
                    (Topic::Wipe | Topic::JournalEntry, &[first, second, era]) if self.has_former_eras => {
                        signal.restore(Row { numbers: &[first, second, era.checked_mul(2)?], ..row }, clock, items)
                    }
                    _ => signal.restore(row, clock, items),
                }
            }
            Topic::Cell => {
                let Section { window, signal, number, .. } = row.section;
                ensure(match definition.signals.get(signal)?.kind {
                    SignalKind::Count(_) => true,
                    SignalKind::Toggle(_) => definition.windows.get(window)?.kind != WindowKind::Total,
                    SignalKind::Rating { .. } => false,
                })?;
                windows.get_mut(window)?.restore(
                    Cell { signal, number, id: row.item?, numbers: row.numbers },
                    clock,
                    items,
                )
            }
            Topic::BatchRow
            | Topic::WaitingRow
            | Topic::DrainPositions
            | Topic::Epoch
            | Topic::QueuedEvent
            | Topic::QueuedImport => drain.as_mut()?.restore(row),
            Topic::Definition
            | Topic::Zone
            | Topic::Time
            | Topic::Origin
            | Topic::Item
            | Topic::Pair
            | Topic::StateSegments => None,
        }
    }

    fn take_head(&mut self, row: Row<'_>) -> Option<()> {
        match (row.section.topic, row.numbers) {
            (Topic::Zone, []) => self.zone = Some(Zone::from_json(row.key)?),
            (Topic::Definition, []) => self.definition = Some(Definition::parse_resolved(row.key).ok()?),
            (Topic::Time, &[now @ 0..=LATEST_MS, late_bound, last_batch @ 0..=LATEST_MS]) => {
                let board = self.board.insert(Board::new(self.definition.take()?, self.zone.take()?, now));
                board.clock.restore_late_bound(late_bound)?;
                // Any board of format 3's rules says so in its next row.
                (board.last_batch, board.is_from_former_release) = (last_batch, true);
                board.drain.iter_mut().for_each(|drain| drain.is_as_old_as_board = false);
            }
            _ => return None,
        }
        Some(())
    }

    fn end_section(&mut self) -> Option<()> {
        let (Some((section, pairs)), Some(Board { signals, clock, items, .. })) = (self.pairs.take(), &mut self.board)
        else {
            return Some(());
        };
        self.unheld.drain(..).for_each(|id| items.hold(id));
        signals[section.signal].restore_table(section.number, HeldPairs::already_held(pairs.finish()?), clock)
    }

    fn finish(mut self) -> Option<Board> {
        self.end_section()?;
        let mut board = self.board?;
        self.segments.finish(&mut board.segments, &mut board.items);
        ensure(board.items.finish_restoring() && board.check_queued_rows(&board.definition).is_ok())?;
        ensure(board.drain.as_ref().is_none_or(|drain| drain.is_whole()))?;
        board.volume = board.volume.saturating_add(board.drain.as_ref().map_or(0, |drain| drain.volume()));
        if board.is_from_former_release {
            board.see_whole_baselines();
        }
        board.unlink_expired();
        board.expire(&mut Budget::unlimited());
        // A replica that this server goes on to serve may hold less of the zone than the snapshot did.
        board.clock.mark_zone_as_news();
        Some(board)
    }
}

/// Restores a journal entry that has segments, or the segments of a toggle.
fn restore_with_segments(board: &mut Board, row: Row<'_>, in_set: &[Id]) -> Option<()> {
    let Board { signals, segments, items, clock, .. } = board;
    let (signal, id, set) = (signals.get_mut(row.section.signal)?, row.item?, segments.acquire_set(in_set, items)?);
    if row.section.topic == Topic::JournalEntry {
        signal.restore(
            Row { section: Section { number: number_of_set(Some(set)), ..row.section }, ..row },
            clock,
            items,
        )?;
    } else {
        let (Tracker::States(states), []) = (&mut signal.tracker, row.numbers) else { return None };
        states.restore_segments(row.key, id, set, items)?;
        for segment in in_set {
            states.add_standing(segments.items_of(*segment).get(id)?, 1, items);
        }
    }
    items.release(set);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::snapshot::save;
    use crate::board::{Action, Event};

    #[test]
    fn the_volume_of_a_loaded_board_has_its_queued_deltas_but_not_its_queued_states() {
        let definition = Definition::parse(br#"{"drain": true}"#, "UTC", None).unwrap();
        let [like, view] = [b"like", b"view"].map(|name| definition.find_signal(name).unwrap());
        let (zone, mut chunks) = (Zone::fetch(&definition, 0), Vec::new());
        let mut board = Board::new(definition, zone, 0);
        board.record(&Event::plain(like, b"kettle", b"ann", Action::Set(0))).unwrap();
        board.record(&Event::plain(view, b"kettle", b"ann", Action::Count(-40))).unwrap();
        board.delete(b"kettle");
        save(&board, &mut |chunk| chunks.push(chunk.to_vec()));
        assert_eq!(load(chunks).unwrap().volume, 41);
    }
}
