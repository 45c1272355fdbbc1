//! This file says what the server must do after a command.

use std::ffi::CStr;

use smallvec::SmallVec;

use super::wait::{Progress, Wait};
use crate::board::clock::Zone;
use crate::board::definition::{ClockKind, Definition};
use crate::board::drain::{Audience, EpochId};
use crate::board::snapshot::VERSION;
use crate::board::{Board, Plan};

/// The command itself is replicated in this form, after the commands in `Effects::log`.
#[derive(Default)]
pub enum OwnForm {
    #[default]
    Nothing,
    Verbatim,
    /// The event is sent as `HOT.SYNC key name packed`.
    TimedEvent {
        name: &'static CStr,
        packed: PackedEvent,
    },
}

pub type PackedEvent = SmallVec<[u8; 128]>;

#[derive(Default)]
pub struct Effects {
    /// These commands must be replicated, in order.
    /// It is `None` while there are none, because that is quicker to drop than an empty vector.
    pub log: Option<Vec<Vec<Vec<u8>>>>,
    /// Replicas must get this time after the commands in `log`. It is not in `log` yet.
    pub(super) new_time: Option<i64>,
    pub own_form: OwnForm,
    /// If true, `WATCH`, clients' caches and keyspace listeners must be told.
    pub changed: bool,
    /// Keyspace listeners get this event name. `None` means the command's name.
    pub event: Option<&'static CStr>,
    /// If true, the board has been dropped, and its replacement is about to be loaded.
    pub is_replaced: bool,
    /// This is set if the command has not replied yet.
    pub wait: Option<Wait>,
    /// A read that waits leaves its progress here, and the caller passes that progress to the next run.
    pub progress: Option<Box<Progress>>,
    /// A read got its list by this plan.
    pub plan: Option<Plan>,
    /// Writing a read's reply takes roughly this many units of work.
    pub units_of_reply: usize,
}

impl Effects {
    /// Makes the effects for the next run of a read that has waited.
    pub fn with_progress(progress: Option<Box<Progress>>) -> Self {
        Self { progress, ..Self::default() }
    }

    #[cold]
    pub(super) fn sync(&mut self, key: &[u8], message: Sync<'_>) {
        self.log_new_time(key);
        self.log.get_or_insert_default().push(message.into_command(key));
    }

    #[inline(always)]
    pub(super) fn log_new_time(&mut self, key: &[u8]) {
        if let Some(time) = self.new_time.take() {
            self.log.get_or_insert_default().push(Sync::Now { time, changes_replies: false }.into_command(key));
        }
    }

    /// Logs what replicas need before they repeat any change to the board, even one that only moves its time.
    #[inline(always)]
    pub(super) fn sync_news(&mut self, key: &[u8], board: &mut Board) {
        if board.adopt_current_rules() {
            self.sync(key, Sync::Format);
        }
        if let Some(zone) = board.take_zone_news() {
            self.sync(key, Sync::Zone(zone));
        }
        if let Some(epoch) = board.take_epoch_news() {
            self.sync(key, Sync::Epoch(epoch));
        }
    }

    /// Logs what replicas need before they repeat a write. `before` is the board's stored time before that write.
    #[inline(always)]
    pub(super) fn sync_before_write(&mut self, key: &[u8], board: &mut Board, before: i64) {
        self.sync_news(key, board);
        let time = board.clock().stored_time();
        // On the event clock, the write itself says what time it is.
        if time > before && board.definition().clock == ClockKind::Wall {
            self.log_new_time(key);
            self.new_time = Some(time);
        }
    }
}

/// A `Sync` carries what a primary decided from its clock, its configs, its time-zone data or the order of its tables.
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
    /// An empty `signal` means all signals.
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
