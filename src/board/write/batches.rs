//! Handing the drain's rows out in batches.

use crate::board::Board;
use crate::board::definition::SignalKind;
use crate::board::drain::{Audience, BatchRow, Cursor, Drain, EpochId, RowKind};
use crate::refusal::{Refusable, Refusal, invalid};

/// What a cursor has acknowledged.
#[derive(Clone, Copy)]
pub struct Acknowledged {
    /// There is no position if the cursor acknowledged nothing new.
    pub position: Option<i64>,
    /// This is false if the cursor covers more rows than one command removes.
    pub is_all: bool,
}

impl Board {
    pub fn drain(&self) -> Refusable<&Drain> {
        self.drain.as_deref().ok_or_else(does_not_drain)
    }

    pub fn drain_mut(&mut self) -> Refusable<&mut Drain> {
        self.drain.as_deref_mut().ok_or_else(does_not_drain)
    }

    /// A primary calls this before each write.
    #[inline(always)]
    pub fn offer_epoch(&mut self, clock_ms: i64, random: impl FnOnce() -> u64) {
        if let Some(drain) = &mut self.drain {
            drain.offer_epoch(clock_ms, random);
        }
    }

    /// Returns the epoch that the write in hand has begun.
    pub fn take_epoch_news(&mut self) -> Option<EpochId> {
        self.drain.as_mut()?.take_epoch_news()
    }

    /// Returns the id of the open batch, or of the last one.
    pub fn last_batch(&self) -> i64 {
        self.last_batch
    }

    /// Does nothing if a batch is open or no row waits.
    pub fn open_batch(&mut self, id: i64, max_rows: usize, audience: Audience) -> Refusable<()> {
        let drain = self.drain_mut()?;
        if let Some(end) = drain.next_batch_end(audience, max_rows) {
            drain.open_batch(end);
            self.last_batch = id;
            self.commit();
        }
        Ok(())
    }

    /// Returns whether that batch was the open one.
    pub fn close_batch(&mut self, id: i64) -> Refusable<bool> {
        let drain = self.drain.as_mut().ok_or_else(does_not_drain)?;
        let is_open = id == self.last_batch && drain.batch(Audience::Events).next().is_some();
        if is_open {
            drain.close_batch(self.clock.write_time(), &mut self.lazy_free);
            self.commit();
        }
        Ok(is_open)
    }

    pub fn acknowledge_cursor(&mut self, cursor: &Cursor) -> Refusable<Acknowledged> {
        let drain = self.drain_mut()?;
        drain.check_cursor(cursor)?;
        if drain.has_unnamed_rows() {
            drain.name_former_rows();
            self.commit();
        }
        let drain = self.drain()?;
        let covered = drain.covered_by(cursor);
        let position = drain.next_acknowledgement(covered);
        position.map(|position| self.acknowledge(position)).transpose()?;
        Ok(Acknowledged { position, is_all: position.is_none_or(|position| position == covered) })
    }

    pub fn acknowledge(&mut self, position: i64) -> Refusable<()> {
        let now = self.clock.write_time();
        self.drain_mut()?.acknowledge(position, now);
        self.commit();
        Ok(())
    }

    /// Returns the open batch without the deltas of toggles, since tables count a toggle's states themselves.
    pub fn batch_for_tables(&self) -> Refusable<impl Iterator<Item = BatchRow<'_>>> {
        // An earlier release did not say which of its rows are a toggle's.
        let is_toggle = |name: &[u8]| {
            self.definition
                .signals
                .iter()
                .any(|it| it.name.as_bytes() == name && matches!(it.kind, SignalKind::Toggle(_)))
        };
        let rows = self.drain()?.batch(Audience::Tables);
        Ok(rows.filter(move |row| {
            row.subject.kind == RowKind::State || !(row.is_of_toggle || is_toggle(row.subject.signal))
        }))
    }
}

fn does_not_drain() -> Refusal {
    invalid!("this board does not drain; define it with \"drain\": true")
}
