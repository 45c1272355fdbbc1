//! What the server must do after a command.

use std::ffi::CStr;

use smallvec::SmallVec;

use super::wait::{Progress, Wait};
use crate::board::clock::Zone;
use crate::board::definition::{ClockKind, Definition};
use crate::board::drain::{Audience, EpochId};
use crate::board::snapshot::VERSION;
use crate::board::{Board, Plan};

/// The form in which the command itself is replicated, after the log.
#[derive(Default)]
pub enum OwnForm {
    #[default]
    Nothing,
    Verbatim,
    /// `HOT.SYNC key name packed`.
    TimedEvent {
        name: &'static CStr,
        packed: Packed,
    },
}

pub type Packed = SmallVec<[u8; 128]>;

#[derive(Default)]
pub struct Effects {
    /// Commands to replicate.
    pub log: Vec<Vec<Vec<u8>>>,
    /// A time that replicas must get after those, and that is not in the log yet.
    pub(super) new_time: Option<i64>,
    pub own_form: OwnForm,
    /// Whether to tell `WATCH`, caches and keyspace listeners.
    pub changed: bool,
    /// What keyspace listeners are told, if not the command's name.
    pub event: Option<&'static CStr>,
    /// Whether the board has given way to one that is about to be loaded.
    pub is_replaced: bool,
    /// Set if it has not replied.
    pub wait: Option<Wait>,
    /// A read that waits leaves this, and the caller puts it back here for the next run.
    pub progress: Option<Box<Progress>>,
    /// How a read got its list.
    pub plan: Option<Plan>,
    /// Roughly, the units of work that writing a read's reply takes.
    pub units_of_reply: usize,
}

impl Effects {
    /// For the next run of a read that has waited.
    pub fn with_progress(progress: Option<Box<Progress>>) -> Self {
        Self { progress, ..Self::default() }
    }

    #[cold]
    pub(super) fn sync(&mut self, key: &[u8], message: Sync<'_>) {
        self.log_new_time(key);
        self.log.push(message.into_command(key));
    }

    #[inline(always)]
    pub(super) fn log_new_time(&mut self, key: &[u8]) {
        if let Some(time) = self.new_time.take() {
            self.log.push(Sync::Now { time, changes_replies: false }.into_command(key));
        }
    }

    /// Tells replicas what they need to repeat a write that found the stored time at `before`.
    pub(super) fn sync_before_write(&mut self, key: &[u8], board: &mut Board, before: i64) {
        if board.adopt_current_rules() {
            self.sync(key, Sync::Format);
        }
        if let Some(zone) = board.take_zone_news() {
            self.sync(key, Sync::Zone(zone));
        }
        if let Some(epoch) = board.take_epoch_news() {
            self.sync(key, Sync::Epoch(epoch));
        }
        let time = board.clock().stored_time();
        // On the event clock, the write itself says what time it is.
        if time > before && board.definition().clock == ClockKind::Wall {
            self.log_new_time(key);
            self.new_time = Some(time);
        }
    }
}

/// What a primary decided by its clock, its configs, its time-zone data or the order of its tables.
pub enum Sync<'a> {
    Now {
        time: i64,
        changes_replies: bool,
    },
    Zone(&'a Zone),
    Define {
        definition: &'a Definition,
        zone: &'a Zone,
        now: i64,
        is_defined: bool,
    },
    /// The writes that follow go by the rules of this release.
    Format,
    Batch {
        id: i64,
        rows: usize,
        audience: Audience,
    },
    Epoch(EpochId),
    /// The drain's rows up to this position have been applied.
    Applied(i64),
    /// The signal is empty for all.
    Retract {
        actor: &'a [u8],
        signal: &'a [u8],
        items: Vec<Vec<u8>>,
    },
}

impl Sync<'_> {
    #[cold]
    pub fn into_command(self, key: &[u8]) -> Vec<Vec<u8>> {
        let number = |number: i64| number.to_string().into_bytes();
        let (subject, values) = match self {
            Self::Now { time, changes_replies } => (if changes_replies { "TICK" } else { "NOW" }, vec![number(time)]),
            Self::Zone(zone) => ("ZONE", vec![zone.to_json().into()]),
            Self::Define { definition, zone, now, is_defined } => {
                let (definition, zone) = (definition.to_json().into(), zone.to_json().into());
                ("DEFINE", vec![definition, zone, number(now), number(is_defined.into())])
            }
            Self::Format => ("FORMAT", vec![number(VERSION as i64)]),
            Self::Batch { id, rows, audience } => {
                let for_tables = (audience == Audience::Tables).then(|| "TABLES".into());
                ("BATCH", [number(id), number(rows as i64)].into_iter().chain(for_tables).collect())
            }
            Self::Epoch(EpochId { began, random }) => ("EPOCH", vec![number(began), number(random)]),
            Self::Applied(position) => ("APPLIED", vec![number(position)]),
            Self::Retract { actor, signal, items } => {
                ("RETRACT", [actor.into(), signal.into()].into_iter().chain(items).collect())
            }
        };
        [b"HOT.SYNC", key, subject.as_bytes()].map(Vec::from).into_iter().chain(values).collect()
    }
}
