//! Plays a history on the model, a primary and a replica, with cleanup and reloads at random moments.

use std::collections::BTreeSet;
use std::mem;

use fastrand::Rng;
use redis_hot::board::Eviction;
use redis_hot::commands::{Role, Slot};

use crate::history::coverage::{reach, reach_if};
use crate::history::definition::Span;
use crate::history::request::{Form, List, Top};
use crate::history::{Answer, Expected, History, Model, Request, Shape, Step, show};
use crate::node::{KEY, KEY_MEMORY, Node, Pair};
use crate::trial::Trial;
use crate::verdict::{answer, verify};
use crate::waiters::Waiters;

/// A step, and the seed for all else that is random while it is played.
pub type Move = (Step, u64);

pub struct Simulation {
    trial: Trial,
    pub model: Model,
    pub pair: Pair,
    /// All that was replicated since the key was last deleted.
    log: Vec<Vec<Vec<u8>>>,
    rng: Rng,
    /// One step in this many runs the timer, so that some histories clean up eagerly and some hardly ever.
    cron_odds: u32,
    waiters: Waiters,
    pub transcript: Vec<String>,
}

impl Simulation {
    pub fn new(trial: Trial) -> Self {
        let (_, model) = History::new(trial.seed, trial.shape);
        let mut pair = Pair::new(model.clock);
        pair.primary.settings.timezone = model.timezone;
        pair.primary.settings.auto_create = model.auto_create;
        let opening = format!("# clock {}, {}, auto-create {}", model.clock, model.timezone, model.auto_create);
        let cron_odds = [2, 10, 100][trial.seed as usize % 3];
        Self {
            trial,
            model,
            pair,
            log: Vec::new(),
            rng: Rng::with_seed(0),
            cron_odds,
            waiters: Waiters::default(),
            transcript: vec![opening],
        }
    }

    pub fn play_all(&mut self, moves: &[Move]) {
        moves.iter().for_each(|step| self.play(step));
        self.finish();
    }

    pub fn play(&mut self, (step, seed): &Move) {
        self.rng.seed(*seed);
        let small = self.trial.shape == Shape::Small;
        self.pair.audit = small
            || self.one_in(match self.trial.shape {
                Shape::Shop | Shape::Medium => 10,
                Shape::Bots => 50,
                _ => 1000,
            });
        self.pair.primary.settings.slice = [1, 10, 2_000][self.rng.usize(..3)];
        self.pair.replica.settings.slice = self.pair.primary.settings.slice;
        match step {
            Step::Request(request) => self.request(request),
            Step::Clock(time) => {
                if let Some(anchor) =
                    self.model.anchor().filter(|_| *time < self.model.clock && !self.trial.clock_slips)
                {
                    self.request(&anchor);
                }
                self.transcript.push(format!("# clock {time}"));
                (self.model.clock, self.pair.primary.clock_ms) = (*time, *time);
            }
            Step::DeleteKey => {
                self.transcript.push("DEL board".into());
                self.model.delete_key();
                self.waiters.forget_the_board();
                (self.pair.primary.slot, self.pair.replica.slot, self.log) = (Slot::Empty, Slot::Empty, Vec::new());
            }
        }

        if self.one_in(if self.trial.shape == Shape::Shop { 200 } else { 15 }) {
            self.transcript.push("# lists are evicted".into());
            let eviction = [Eviction::Cached, Eviction::Unpinned, Eviction::Emergency][self.transcript.len() % 3];
            self.pair.primary.evict_lists(eviction, 2, 5);
        }
        if self.one_in(10) {
            self.transcript.push("# the primary defragments".into());
            self.pair.primary.defrag(self.rng.usize(..200));
        }
        if !self.trial.clock_slips && (self.trial.shape != Shape::Large || self.one_in(20)) {
            self.waiters.run_again(&mut self.pair.primary, &mut self.model, &mut self.transcript);
        }
        let units = [1, 5, 50, 100_000][self.rng.usize(..if small { 4 } else { 3 })];
        if self.one_in(self.cron_odds) {
            self.transcript.push(format!("# the primary's timer, {units} units"));
            let log = self.pair.primary_cron(units).log.unwrap_or_default();
            self.follow_expiry(&log);
            self.log.extend(log);
            if small && !self.trial.clock_slips {
                self.check_that_the_replica_has_the_time();
            }
        }
        if self.one_in(20) {
            self.transcript.push(format!("# the replica's timer, {units} units"));
            self.pair.replica_cron(units);
        }
        let is_rare = matches!(step, Step::Request(Request::Define { .. } | Request::Forget(..)));
        if self.one_in(if small { 40 } else { 3000 }) || (is_rare && self.trial.shape == Shape::Overflowing) {
            let (name, node) =
                if self.rng.bool() { ("primary", &mut self.pair.primary) } else { ("replica", &mut self.pair.replica) };
            self.transcript.push(format!("# the {name} reloads"));
            node.reload();
            if name == "primary" {
                self.model.reload();
            }
            self.waiters.forget_the_board();
            reach("reload");
        }
        if self.one_in(if small { 20 } else { 300 }) {
            self.let_the_replica_lead(units);
        }
    }

    /// A replica may have been a primary, whose clock was ahead while a failover paused its writes.
    fn let_the_replica_lead(&mut self, units: usize) {
        let time = self.model.clock + (1 << self.rng.u32(10..30));
        self.transcript.push(format!("# the replica was a paused primary at {time}"));
        let replica = &mut self.pair.replica;
        let clock_ms = mem::replace(&mut replica.clock_ms, time);
        replica.role = Role::Paused;
        for window in self.model.board.iter().flat_map(|board| board.definition.windows.keys()) {
            if self.rng.bool() {
                replica.run(&[b"HOT.TOP", KEY, b"5", b"WINDOW", window.as_bytes()]);
            }
        }
        assert!(replica.cron(units).log.is_none(), "a paused primary wrote");
        (replica.role, replica.clock_ms) = (Role::Replica, clock_ms);
        reach("former primary");
    }

    fn request(&mut self, request: &Request) {
        if !self.trial.clock_slips && self.one_in(4) {
            self.waiters.admit(request, &mut self.rng);
            // Totals that have just been read would leave the waiter no work.
            if matches!(request, Request::Totals { .. }) {
                return;
            }
        }
        let mut logged_and_signalled = (false, false);
        let answer = request.send(KEY, &mut self.rng.fork(), |args| {
            self.transcript.push(show(args));
            let (reply, effects) = self.pair.run(args);
            assert!(!request.is_read() || (effects.log.is_none() && !effects.changed), "a read wrote");
            logged_and_signalled = (effects.log.is_some(), effects.changed);
            self.log.extend(effects.log.unwrap_or_default());
            answer(reply)
        });
        if !request.is_read() {
            *self.transcript.last_mut().unwrap() += &format!("  -> {:.100}", format!("{answer:?}"));
        }

        let comparable = self.pair.audit
            && matches!(
                request,
                Request::Event(_) | Request::Madd { .. } | Request::Define { .. } | Request::DefineIfLost(_)
            );
        let before = comparable.then(|| self.model.board.clone());
        let expected = self.model.apply(request, &answer);
        if self.trial.clock_slips {
            return;
        }
        verify(&expected, &answer);
        if let Some(mut before) = before {
            before.iter_mut().for_each(|board| board.now = board.now_at(self.model.clock));
            let changed = before != self.model.board;
            reach_if(!changed && answer == Answer::Int(0), "duplicate with no effects");
            assert_eq!(logged_and_signalled, (changed, changed), "logged, and signalled");
        }

        match request {
            Request::Forget(actor, None) => self.check_that_the_snapshot_lacks(actor),
            Request::Info { json: false } => {
                self.check_that_the_definition_is_accepted(&answer);
                check_that_memory_adds_up(&answer);
                self.check_that_windows_said_never_to_list_are_empty(&answer);
            }
            _ if request.is_read() && self.one_in(3) => self.read_on_the_replica(request),
            _ => {}
        }
    }

    /// The timer must delete the items that have expired, or the 64 that ended first. It chooses among those that tie.
    fn follow_expiry(&mut self, log: &[Vec<Vec<u8>>]) {
        let deletions = log.iter().filter(|command| command[0] == b"HOT.DEL");
        let deleted = Vec::from_iter(deletions.flat_map(|command| command[2..].iter().cloned()));
        if let Some(board) = self.model.board.as_ref().filter(|_| !self.trial.clock_slips) {
            let expired = board.expired_items(self.model.now());
            let ends = Vec::from_iter(deleted.iter().map(|item| board.item(item).settings.until));
            let first_ends = Vec::from_iter(expired.iter().take(64).map(|(until, _)| Some(*until)));
            assert_eq!(ends, first_ends, "the timer deleted {}", show(&deleted));
            assert_eq!(BTreeSet::from_iter(&deleted).len(), deleted.len(), "the timer deleted an item twice");
            reach_if(!deleted.is_empty(), "item expired");
        }
        if !deleted.is_empty() {
            self.transcript.push(format!("# it deletes {}", show(&deleted)));
            self.model.apply(&Request::Del(deleted), &Answer::Ok);
        }
    }

    fn read_on_the_replica(&mut self, request: &Request) {
        // A scan may find an item of which only expired counts are left, until they and its lists are cleared away.
        if matches!(request, Request::Scan { .. }) {
            if let Slot::Board(board) = &mut self.pair.replica.slot {
                board.drop_lists();
            }
            self.pair.replica_cron(usize::MAX);
        }
        let now = self.replica_now();
        self.transcript.push(format!("# the same on the replica, whose now is {now}"));
        let answer = request.send(KEY, &mut self.rng, |args| answer(self.pair.replica.run(args).0));
        verify(&self.model.read(request, &answer, now), &answer);
    }

    /// Once the timer has run, the replica's time may lag only by what changes no list.
    fn check_that_the_replica_has_the_time(&mut self) {
        let (theirs, ours) = (self.replica_now(), self.model.now());
        let Some(board) = &self.model.board else { return };
        assert!(theirs <= ours, "the replica is ahead");
        for (item, name) in
            board.items.values().flat_map(|item| board.definition.people.keys().map(move |it| (item, it)))
        {
            let [old, new] = [theirs, ours].map(|now| board.persons(item, name, now).count());
            assert_eq!(old, new, "the people {name} are stale at {theirs}");
        }
        let segment = self.rng.choice(board.segments());
        let lists =
            board.definition.windows.clone().into_iter().flat_map(|it| [(it.clone(), None), (it, segment.clone())]);
        for ((name, window), segment) in lists.filter(|_| theirs != ours) {
            let top = Top {
                count: 100,
                list: List { window: Some(name), segment, ..List::default() },
                form: Form::WithScores,
                ..Top::default()
            };
            let mut list_at = |now| self.model.read(&Request::Top(top.clone()), &Answer::Nil, now);
            if let Span::Decay { .. } = window.span {
                let empty = Expected::Array(Vec::new());
                assert!(
                    ours - theirs <= 1000 || (list_at(theirs) == empty && list_at(ours) == empty),
                    "{name} is stale at {theirs}"
                );
            } else {
                assert_eq!(list_at(theirs), list_at(ours), "{name} is stale at {theirs}");
            }
        }
    }

    fn check_that_the_snapshot_lacks(&self, actor: &[u8]) {
        if actor.starts_with(b"member:")
            && self.model.board.as_ref().is_some_and(|it| !it.queue.names_actor(actor) && !it.blocked.contains(actor))
        {
            let snapshot = self.pair.primary.save().concat();
            assert!(!snapshot.windows(actor.len()).any(|bytes| bytes == actor), "a forgotten actor was saved");
            reach("forgotten actor not saved");
        }
    }

    fn check_that_the_definition_is_accepted(&mut self, info: &Answer) {
        // On a board that a write created, the same definition is a change.
        if let Some(definition) = info.field("definition").filter(|_| info.field("defined") == Some(&Answer::Int(1))) {
            let (reply, effects) = self.pair.run(&[b"HOT.DEFINE", KEY, definition.bytes()]);
            assert_eq!((answer(reply), effects.log), (Answer::Ok, None), "sending back {definition:?}");
        }
    }

    fn check_that_windows_said_never_to_list_are_empty(&mut self, info: &Answer) {
        for warning in info.field("warnings").map_or(&[][..], Answer::items) {
            let warning = str::from_utf8(warning.bytes()).unwrap();
            if let Some((window, _)) = warning.strip_prefix("Window '").and_then(|rest| rest.split_once("' can never"))
            {
                let (reply, _) = self.pair.run(&[b"HOT.CARD", KEY, b"WINDOW", window.as_bytes()]);
                assert_eq!(answer(reply), Answer::Int(0), "{warning}");
                reach("window said never to list");
            }
        }
    }

    /// A replay of the whole log with no cleanup, as from an AOF, makes the same board.
    pub fn finish(&mut self) {
        self.transcript.push("# the log is replayed".into());
        self.pair.assert_mirrored();
        let mut cold = Node::replica();
        cold.replay(&self.log);
        assert_eq!(cold.digest(), self.pair.primary.digest(), "the log makes another board");
        reach_if(cold.save().len() > 1, "snapshot of several chunks");
    }

    fn replica_now(&mut self) -> i64 {
        match answer(self.pair.replica.run(&[b"HOT.INFO", KEY]).0).field("now") {
            Some(&Answer::Int(now)) => now,
            _ => self.model.clock,
        }
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }
}

fn check_that_memory_adds_up(info: &Answer) {
    if let Some(Answer::Map(parts)) = info.field("memory_by") {
        let bytes = parts.iter().map(|(_, bytes)| if let Answer::Int(bytes) = bytes { *bytes } else { -1 });
        assert_eq!(bytes.sum::<i64>(), KEY_MEMORY as i64, "{parts:?}");
        reach("memory by part");
    }
}
