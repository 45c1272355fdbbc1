//! The clients that are blocked, grouped by what they asked, so that a list is worked out once for all who wait on it.
//!
//! The groups are looked at in rounds. Writes therefore cost nothing extra, and no way for a key to
//! change or vanish needs a hook of its own.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::c_int;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use redis_module::raw::RedisModuleBlockedClient;

use super::counters::WAITING_CLIENTS;
use super::lock;
use super::schedule::Ticket;
use crate::commands::{Stamp, Wait, WaitFor};

/// Each answer makes the round longer, so that a crowd leaves the server at least half its time.
const SHORTEST_ROUND: Duration = Duration::from_millis(20);
const LONGEST_ROUND: Duration = Duration::from_millis(66);
const ROUND_PER_ANSWER: Duration = Duration::from_micros(50);
/// After so many answers in a round, those who ask again wait for the next.
const CROWD: u32 = 128;

static WAITING_ROOM: Mutex<WaitingRoom> = Mutex::new(WaitingRoom::new());

/// Never hold this while calling the server, which may call a waiter's callbacks.
pub fn waiting_room() -> MutexGuard<'static, WaitingRoom> {
    lock(&WAITING_ROOM)
}

/// Valid until the server says that the client is leaving.
#[derive(Clone, Copy)]
pub struct BlockedClient(pub NonNull<RedisModuleBlockedClient>);

// SAFETY: it is used only with the server's lock held.
unsafe impl Send for BlockedClient {}

/// Never 0, since it stands in for a pointer.
pub type WaiterId = usize;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Question {
    pub db: c_int,
    pub args: Vec<Box<[u8]>>,
}

/// What the last look at a group's list found.
#[derive(Clone, Copy, Default)]
pub enum Finding {
    #[default]
    Unknown,
    /// The key was missing, as the clients know.
    NoBoard,
    /// Why this board, as it then was, gave no reply.
    Board(Ticket, Stamp, Wait),
    /// The key has been missing since then, and may be on another node.
    Gone(Instant),
}

impl Finding {
    pub fn is_unfinished(self) -> bool {
        matches!(self, Self::Board(_, _, wait) if wait.cause == WaitFor::Work)
    }
}

#[derive(Default)]
struct Group {
    members: BTreeSet<WaiterId>,
    finding: Finding,
    is_queued: bool,
}

struct Waiter {
    question: Arc<Question>,
    client: BlockedClient,
    is_called: bool,
}

pub struct WaitingRoom {
    waiters: BTreeMap<WaiterId, Waiter>,
    groups: BTreeMap<Arc<Question>, Group>,
    /// The groups that this round has yet to look at.
    queue: VecDeque<Arc<Question>>,
    round_start: Option<Instant>,
    /// In this round.
    answers: u32,
    last_id: WaiterId,
}

impl WaitingRoom {
    const fn new() -> Self {
        Self {
            waiters: BTreeMap::new(),
            groups: BTreeMap::new(),
            queue: VecDeque::new(),
            round_start: None,
            answers: 0,
            last_id: 0,
        }
    }

    pub fn new_id(&mut self) -> WaiterId {
        self.last_id += 1;
        self.last_id
    }

    /// Returns the question as its group holds it.
    pub fn enter(&mut self, id: WaiterId, question: Question, client: BlockedClient) -> Arc<Question> {
        let group = self.groups.entry(Arc::new(question));
        let question = group.key().clone();
        group.or_default().members.insert(id);
        self.waiters.insert(id, Waiter { question: question.clone(), client, is_called: false });
        WAITING_CLIENTS.add(1);
        question
    }

    pub fn leave(&mut self, id: WaiterId) {
        let Some(Waiter { question, .. }) = self.waiters.remove(&id) else { return };
        WAITING_CLIENTS.add(-1);
        if self.groups.get_mut(&question).is_some_and(|group| group.members.remove(&id) && group.members.is_empty()) {
            self.groups.remove(&question);
        }
    }

    /// A waiter's question, and whether it has been called since this was last asked. `None` once it has left.
    pub fn take_call(&mut self, id: WaiterId) -> Option<(Arc<Question>, bool)> {
        self.waiters.get_mut(&id).map(|waiter| (waiter.question.clone(), std::mem::take(&mut waiter.is_called)))
    }

    /// Calls the group's first members. If it has more, it is looked at again in this round.
    pub fn call(&mut self, question: &Arc<Question>, max_calls: usize) -> Vec<BlockedClient> {
        let Some(group) = self.groups.get_mut(question) else { return Vec::new() };
        group.finding = Finding::Unknown;
        let clients = group.members.iter().take(max_calls).filter_map(|id| {
            let waiter = self.waiters.get_mut(id)?;
            waiter.is_called = true;
            Some(waiter.client)
        });
        let clients = clients.collect();
        if group.members.len() > max_calls {
            self.enqueue(question);
        }
        clients
    }

    /// For when the server is about to ask every waiter whether it is ready.
    pub fn call_everyone(&mut self) {
        self.waiters.values_mut().for_each(|waiter| waiter.is_called = true);
    }

    pub fn enqueue(&mut self, question: &Arc<Question>) {
        if let Some(group) = self.groups.get_mut(question).filter(|group| !group.is_queued) {
            group.is_queued = true;
            self.queue.push_back(question.clone());
        }
    }

    /// A group whose list needs more work is looked at again in this round.
    pub fn record(&mut self, question: &Arc<Question>, finding: Finding) {
        if let Some(group) = self.groups.get_mut(question) {
            group.finding = finding;
        }
        if finding.is_unfinished() {
            self.enqueue(question);
        }
    }

    pub fn note_answer(&mut self) {
        self.answers = self.answers.saturating_add(1);
    }

    pub fn is_crowded(&mut self) -> bool {
        self.start_round_if_due();
        self.answers >= CROWD
    }

    fn rest_of_round(&self) -> Duration {
        let length = (SHORTEST_ROUND + ROUND_PER_ANSWER * self.answers).min(LONGEST_ROUND);
        self.round_start.map_or(Duration::ZERO, |start| length.saturating_sub(start.elapsed()))
    }

    /// Those who have waited longest come first.
    pub fn start_round_if_due(&mut self) {
        if self.rest_of_round().is_zero() {
            (self.round_start, self.answers) = (Some(Instant::now()), 0);
            let mut groups: Vec<_> = self.groups.iter_mut().filter(|(_, group)| !group.is_queued).collect();
            groups.sort_by_cached_key(|(_, group)| group.members.first().copied());
            for (question, group) in groups {
                group.is_queued = true;
                self.queue.push_back(question.clone());
            }
        }
    }

    pub fn next_group(&mut self) -> Option<(Arc<Question>, Finding)> {
        loop {
            let question = self.queue.pop_front()?;
            if let Some(group) = self.groups.get_mut(&question) {
                group.is_queued = false;
                return Some((question, group.finding));
            }
        }
    }

    /// `None` if nobody waits.
    pub fn time_to_next_round(&self) -> Option<Duration> {
        if self.queue.is_empty() {
            (!self.groups.is_empty()).then(|| self.rest_of_round())
        } else {
            Some(Duration::ZERO)
        }
    }
}
