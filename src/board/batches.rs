//! Handing the drain's rows out in batches.

use super::Board;
use super::definition::SignalKind;
use super::drain::{Audience, BatchRow, Cursor, Drain, EpochId, RowKind, Subject, TOGGLE_OFF, TOGGLE_ON};
use crate::refusal::{Refusable, Refusal, invalid};

/// What a cursor has acknowledged.
#[derive(Clone, Copy)]
pub struct Acknowledged {
    /// `None` if that was nothing new.
    pub position: Option<i64>,
    /// It is false if the cursor covers more rows than one command removes.
    pub is_all: bool,
}

impl Board {
    pub fn drain(&self) -> Refusable<&Drain> {
        self.drain.as_deref().ok_or_else(does_not_drain)
    }

    pub fn drain_mut(&mut self) -> Refusable<&mut Drain> {
        self.drain.as_deref_mut().ok_or_else(does_not_drain)
    }

    /// What a primary does before each write.
    #[inline(always)]
    pub fn offer_epoch(&mut self, clock_ms: i64, random: impl FnOnce() -> u64) {
        if let Some(drain) = &mut self.drain {
            drain.offer_epoch(clock_ms, random);
        }
    }

    /// The epoch that the write in hand has begun.
    pub fn take_epoch_news(&mut self) -> Option<EpochId> {
        self.drain.as_mut()?.take_epoch_news()
    }

    /// The id of the open batch, or of the last one.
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

    /// The open batch as tables need it. They count a toggle's states themselves, and may hold a state that the board
    /// has lost. So toggles' deltas are left out, and a switch-on comes with an undo of the others of its group.
    pub fn batch_for_tables(&self) -> Refusable<Vec<BatchRow<'_>>> {
        let mut rows = Vec::new();
        for row @ BatchRow { subject, .. } in self.drain()?.batch(Audience::Tables) {
            let is_toggle = |signal: &usize| matches!(self.definition.signals[*signal].kind, SignalKind::Toggle(_));
            let toggle = self.definition.signals.iter().position(|it| it.name.as_bytes() == subject.signal);
            match (subject.kind, toggle.filter(is_toggle)) {
                (RowKind::State, Some(toggle)) if row.amount == TOGGLE_ON => {
                    let rivals = self.definition.rivals_of(toggle);
                    for rival in rivals.filter(|rival| !self.has_state(*rival, subject.item, subject.actor)) {
                        let subject = Subject { signal: self.definition.signals[rival].name.as_bytes(), ..subject };
                        rows.push(BatchRow { subject, amount: TOGGLE_OFF, ..row });
                    }
                    rows.push(row);
                }
                // An earlier release did not say which of its rows are a toggle's.
                (RowKind::Count(_) | RowKind::ImportedCount(_), Some(_)) => {}
                _ => rows.extend((!row.is_of_toggle).then_some(row)),
            }
        }
        Ok(rows)
    }
}

fn does_not_drain() -> Refusal {
    invalid!("this board does not drain; define it with \"drain\": true")
}
