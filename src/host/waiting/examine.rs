//! This file looks at the groups that wait, does their work, and calls the clients that can be answered.

use std::ptr;
use std::time::{Duration, Instant};

use crate::board::Pause;
use crate::commands::{Effects, Slot, Stamp, WaitFor};
use crate::host::api::{Server, contained};
use crate::host::clock::clock_ms;
use crate::host::quirks;
use crate::host::request::{Attempt, Request, origin};
use crate::host::scheduler::{Finding, GroupId, Question, ReadState, list_memory, scheduler};
use crate::host::value::{Contents, OpenKey, Stored};

/// Answering takes time too, after the timer's turn. So a turn calls only as many clients as this work can answer.
const UNITS_OF_REPLIES_A_TURN: usize = 8_192;
const LEAST_UNITS_OF_REPLY: usize = 64;
/// A cluster's replica gives the server this long to redirect the clients that wait on a key that has gone.
const TIME_TO_REDIRECT: Duration = Duration::from_millis(1_500);

pub(super) fn as_request<T>(
    server: Server,
    question: &Question,
    attempt: Attempt,
    run: impl FnOnce(&Request<'_>) -> T,
) -> T {
    let args = smallvec::SmallVec::<[_; 16]>::from_iter(question.args.iter().map(|arg| arg.text().bytes()));
    run(&Request { server, command: question.command, args: &args, key: question.args[1].text(), attempt })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Waits,
    Replies { has_board: bool, units: usize },
}

/// This is the verdict for a key about which the clients will get an error.
const REPLIES_WITH_ERROR: Verdict = Verdict::Replies { has_board: false, units: 0 };

/// Sees whether the command would reply, and does a slice of its work.
pub(super) fn examine(request: &Request<'_>, state: &mut ReadState) -> Verdict {
    let (server, clock_ms, role) = (request.server, clock_ms(), origin::role_for_client(request.server));
    let mut key = OpenKey::open_unnoticed(server, request.key);
    state.follow_board(key.awaited_board());
    let stored = match key.contents() {
        Contents::OtherType | Contents::Ours(Stored { is_damaged: true, .. }) => {
            return REPLIES_WITH_ERROR;
        }
        Contents::Ours(stored) => Some(stored),
        Contents::Missing => None,
    };
    let (has_board, stamp) =
        (stored.is_some(), Stamp::of(stored.as_ref().map_or(&Slot::Empty, |it| &it.slot), role, clock_ms));
    let last = std::mem::take(&mut state.finding);
    if matches!(last, Finding::Waits(WaitFor::Change, then) if then == stamp) {
        state.finding = last;
        return Verdict::Waits;
    }
    let mut effects = Effects::with_progress(state.progress.take());
    effects.progress.iter_mut().for_each(|progress| progress.set_refused_memory(false));
    request.rehearse(stored, role, clock_ms, &mut effects);
    drop(key);
    state.progress = effects.progress;
    state.finding = match (effects.wait, last) {
        (Some(wait), _) => Finding::Waits(wait.cause, stamp),
        _ if has_board || server.owns(request.key) => {
            return Verdict::Replies { has_board, units: effects.units_of_reply };
        }
        // A board that has migrated is not empty, and a replica can't ask whose slot it is.
        (_, Finding::Gone(since)) if !server.flags().is_primary() && since.elapsed() > TIME_TO_REDIRECT => {
            return Verdict::Replies { has_board, units: effects.units_of_reply };
        }
        (_, Finding::Gone(_)) => last,
        _ => Finding::Gone(Instant::now()),
    };
    Verdict::Waits
}

/// A `Caller` examines groups and calls their clients, for one turn of the timer.
pub struct Caller {
    server: Server,
    units_left: usize,
    is_cluster_down: Option<bool>,
}

impl Caller {
    pub fn new(server: Server) -> Self {
        Self { server, units_left: UNITS_OF_REPLIES_A_TURN, is_cluster_down: None }
    }

    pub fn has_calls_left(&self) -> bool {
        self.units_left > 0
    }

    /// `make_room` does a slice of eviction, and returns false if there was nothing to evict.
    pub fn attend_to(&mut self, group: GroupId, make_room: impl FnOnce() -> bool) {
        let Some((question, mut state)) = scheduler().waiting.take_state(group) else { return };
        self.server.select_db(question.db);
        let examined =
            contained(|| as_request(self.server, &question, Attempt::Rehearsal, |it| examine(it, &mut state)));
        // After a panic the waiters run the command themselves, and so get an error.
        let mut verdict = examined.unwrap_or(REPLIES_WITH_ERROR);
        if matches!(state.finding, Finding::Waits(WaitFor::List(Pause::Memory), _))
            && list_memory::room() == 0
            && !make_room()
            && !scheduler().waiting.has_older_at_work(group)
        {
            state.progress.iter_mut().for_each(|progress| progress.set_refused_memory(true));
            (state.finding, verdict) = (Finding::Unknown, Verdict::Replies { has_board: true, units: 0 });
        }
        scheduler().waiting.put_back(group, state);
        if let Verdict::Replies { has_board, units } = verdict {
            self.call(group, &question, has_board, units.max(LEAST_UNITS_OF_REPLY));
        }
    }

    fn call(&mut self, group: GroupId, question: &Question, has_board: bool, units_each: usize) {
        // The server ignores the signal for a missing key.
        let (server, can_signal) = (self.server, has_board && quirks::can_signal_keys());
        // An unblocked client counts as blocked for the rest of this turn, so the server's cron
        // could add a second reply, `CLUSTERDOWN`. Left alone, the client gets only that one.
        if !can_signal && *self.is_cluster_down.get_or_insert_with(|| server.is_cluster_down()) {
            return;
        }
        let clients = scheduler().waiting.call(group, self.units_left.div_ceil(units_each));
        self.units_left = self.units_left.saturating_sub(clients.len() * units_each);
        server.select_db(question.db);
        // SAFETY: the context and the key are live. So are the clients: the server calls `on_leaving`
        // only between turns of its event loop, and ignores one that it has already released.
        unsafe {
            if can_signal {
                api!(RedisModule_SignalKeyAsReady(server.raw(), question.args[1].text().raw()));
            } else {
                for client in &clients {
                    api!(RedisModule_UnblockClient(client.0.as_ptr(), ptr::null_mut()));
                }
            }
        }
    }
}
