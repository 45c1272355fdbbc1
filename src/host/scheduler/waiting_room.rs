//! This file keeps the clients that are blocked, grouped by what they asked, so that a list is worked out once for all
//! who wait on it.
//!
//! Groups that wait for a change are looked at in rounds. Writes therefore cost nothing extra, and no way for a key to
//! change or vanish needs a hook of its own. Groups whose lists need work take turns in queues of their own.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::c_int;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::{Duration, Instant};

use redis_module::raw::RedisModuleBlockedClient;

use super::read_state::{Finding, ReadState};
use crate::commands::{Access, Command, WaitFor};
use crate::host::api::OwnedText;
use crate::host::counters::WAITING_CLIENTS;

/// Each answer makes the round longer, so that a crowd leaves the server at least half its time.
const SHORTEST_ROUND: Duration = Duration::from_millis(20);
const LONGEST_ROUND: Duration = Duration::from_millis(66);
const ROUND_PER_ANSWER: Duration = Duration::from_micros(50);
/// After this many answers in a round, clients that ask again must wait for the next round.
const CROWD: u32 = 128;

/// The pointer is valid until the server says that the client is leaving.
#[derive(Clone, Copy)]
pub struct BlockedClient(pub NonNull<RedisModuleBlockedClient>);

// SAFETY: the pointer is used only with the server's lock held.
unsafe impl Send for BlockedClient {}

/// An id is never 0, since it is passed to the server as a pointer.
pub type WaiterId = usize;
/// A group has the id of its first member, so older groups have lower ids.
pub type GroupId = usize;

pub struct Question {
    pub db: c_int,
    pub command: &'static Command,
    pub args: Vec<OwnedText>,
    /// This secret digest of the other fields avoids comparing arguments that may be megabytes long.
    pub digest: u128,
}

#[derive(Clone, Copy)]
pub enum WaiterQueue {
    /// This queue has the reads whose lists need work, or that have more clients to call.
    Reads,
    /// `HOT.BTOP` has a queue of its own, because its clients can have work for ever.
    Watches,
    /// Every other group is checked once in each round.
    Round,
}

struct WaiterGroup {
    question: Arc<Question>,
    members: BTreeSet<WaiterId>,
    state: ReadState,
    has_work: bool,
}

struct Waiter {
    group: GroupId,
    client: BlockedClient,
    is_called: bool,
}

pub struct WaitingRoom {
    waiters: BTreeMap<WaiterId, Waiter>,
    groups: BTreeMap<GroupId, WaiterGroup>,
    by_digest: BTreeMap<u128, GroupId>,
    /// The array is indexed by `WaiterQueue`.
    work: [VecDeque<GroupId>; 2],
    /// The current round has yet to check these groups.
    round: Range<GroupId>,
    round_start: Option<Instant>,
    answers_in_round: u32,
    last_id: WaiterId,
}

impl WaitingRoom {
    pub(super) const fn new() -> Self {
        Self {
            waiters: BTreeMap::new(),
            groups: BTreeMap::new(),
            by_digest: BTreeMap::new(),
            work: [VecDeque::new(), VecDeque::new()],
            round: 0..0,
            round_start: None,
            answers_in_round: 0,
            last_id: 0,
        }
    }

    pub fn new_id(&mut self) -> WaiterId {
        self.last_id += 1;
        self.last_id
    }

    /// A client that joins a group takes on the group's state.
    pub fn enter(&mut self, id: WaiterId, question: Question, client: BlockedClient, state: ReadState) -> GroupId {
        let group = *self.by_digest.entry(question.digest).or_insert(id);
        let new = || WaiterGroup { question: Arc::new(question), members: BTreeSet::new(), state, has_work: false };
        self.groups.entry(group).or_insert_with(new).members.insert(id);
        self.waiters.insert(id, Waiter { group, client, is_called: false });
        self.round_start.get_or_insert_with(Instant::now);
        WAITING_CLIENTS.add(1);
        group
    }

    pub fn leave(&mut self, id: WaiterId) {
        let Some(Waiter { group: group_id, .. }) = self.waiters.remove(&id) else { return };
        WAITING_CLIENTS.add(-1);
        let Some(group) = self.groups.get_mut(&group_id) else { return };
        group.members.remove(&id);
        if group.members.is_empty() {
            self.by_digest.remove(&group.question.digest);
            self.groups.remove(&group_id);
        }
    }

    /// Returns a waiter's group, and whether the waiter was called since the last check. Returns `None` if it has left.
    pub fn take_call(&mut self, id: WaiterId) -> Option<(GroupId, bool)> {
        self.waiters.get_mut(&id).map(|waiter| (waiter.group, std::mem::take(&mut waiter.is_called)))
    }

    /// Lends the group's state for one run of its command. `put_back` must follow.
    pub fn take_state(&mut self, group: GroupId) -> Option<(Arc<Question>, ReadState)> {
        self.groups.get_mut(&group).map(|group| (group.question.clone(), std::mem::take(&mut group.state)))
    }

    pub fn put_back(&mut self, group: GroupId, state: ReadState) {
        if matches!(state.finding, Finding::Waits(WaitFor::List(_), _)) {
            self.add_work(group);
        }
        self.groups.entry(group).and_modify(|group| group.state = state);
    }

    pub fn add_work(&mut self, id: GroupId) {
        if let Some(group) = self.groups.get_mut(&id)
            && !std::mem::replace(&mut group.has_work, true)
        {
            let queue =
                if group.question.command.access == Access::Wait { WaiterQueue::Watches } else { WaiterQueue::Reads };
            self.work[queue as usize].push_back(id);
        }
    }

    /// Returns true if a read that came before this group is making progress, and so will release its memory later.
    pub fn has_older_at_work(&self, group: GroupId) -> bool {
        let mut older = self.work[WaiterQueue::Reads as usize]
            .iter()
            .filter(|other| **other < group)
            .filter_map(|other| self.groups.get(other));
        older.any(|other| matches!(other.state.finding, Finding::Waits(WaitFor::WORK, _)))
    }

    /// Calls the group's first members. A group with more members is queued again.
    pub fn call(&mut self, id: GroupId, max_calls: usize) -> Vec<BlockedClient> {
        let Some(group) = self.groups.get(&id) else { return Vec::new() };
        let clients = Vec::from_iter(group.members.iter().take(max_calls).filter_map(|id| {
            let waiter = self.waiters.get_mut(id)?;
            waiter.is_called = true;
            Some(waiter.client)
        }));
        if group.members.len() > max_calls {
            self.add_work(id);
        }
        clients
    }

    /// This must be called when the server is about to ask every waiter whether it is ready.
    pub fn call_everyone(&mut self) {
        self.waiters.values_mut().for_each(|waiter| waiter.is_called = true);
    }

    pub fn note_answer(&mut self) {
        self.answers_in_round = self.answers_in_round.saturating_add(1);
    }

    pub fn is_crowded(&mut self) -> bool {
        self.start_round_if_due();
        self.answers_in_round >= CROWD
    }

    fn is_round_unfinished(&self) -> bool {
        self.groups.range(self.round.clone()).next().is_some()
    }

    fn end_of_round(&self) -> Option<Instant> {
        Some(self.round_start? + (SHORTEST_ROUND + ROUND_PER_ANSWER * self.answers_in_round).min(LONGEST_ROUND))
    }

    /// A round starts with the groups that have waited longest.
    pub fn start_round_if_due(&mut self) {
        let now = Instant::now();
        if self.end_of_round().is_none_or(|end| end <= now) && !self.is_round_unfinished() {
            (self.round, self.round_start, self.answers_in_round) = (0..self.last_id + 1, Some(now), 0);
        }
    }

    pub fn next_in(&mut self, queue: WaiterQueue) -> Option<GroupId> {
        match queue {
            WaiterQueue::Reads | WaiterQueue::Watches => loop {
                let id = self.work[queue as usize].pop_front()?;
                if let Some(group) = self.groups.get_mut(&id) {
                    group.has_work = false;
                    return Some(id);
                }
            },
            WaiterQueue::Round => {
                let next = self.groups.range(self.round.clone()).find(|(_, group)| !group.has_work).map(|(id, _)| *id);
                self.round.start = next.map_or(self.round.end, |id| id + 1);
                next
            }
        }
    }

    pub(super) fn has_work(&self) -> bool {
        self.work.iter().any(|queue| !queue.is_empty()) || self.is_round_unfinished()
    }

    /// Returns `None` if nobody waits.
    pub(super) fn next_round(&self) -> Option<Instant> {
        if self.groups.is_empty() { None } else { self.end_of_round() }
    }
}
