//! One key on one server.
//!
//! The model is shown the real answer along with each request. It looks at it only where the
//! commands leave a choice (near ties in a decay window, etags, batch ids, a scan), and then only
//! to see whether the choice was an allowed one.

mod actors;
mod board;
mod data;
mod drain;
mod etags;
mod events;
mod explain;
mod export;
mod fill;
mod groups;
mod items;
mod lists;
mod people;
mod reads;
mod redefine;
mod replay;
mod rewind;
mod segments;
mod shards;
mod states;
mod totals;
mod variables;
mod windows;

use std::collections::BTreeSet;

pub use board::Board;
use etags::Etags;

use super::coverage::{reach, reach_if};
use super::definition::{Definition, Name};
use super::request::{Request, Set};
use super::{Answer, Bytes, Expected, MINUTE};

/// An error's code.
type Refusal = &'static str;
type Outcome = Result<Expected, Refusal>;

pub struct Model {
    pub clock: i64,
    pub timezone: Name,
    pub auto_create: bool,
    pub board: Option<Board>,
    pub last_batch: i64,
    pub etags: Etags,
    /// Items that a write has named since they were last deleted: the most that a scan may find.
    named: BTreeSet<Bytes>,
    /// Deleted when all that they had might have expired. If the primary had let go of one, it had nothing to replicate.
    expired_before_deleted: BTreeSet<Bytes>,
    /// Whether the server that answers may have yet to let go of those.
    pub has_been_replica: bool,
}

impl Model {
    pub fn new(clock: i64, timezone: Name, auto_create: bool) -> Self {
        let (etags, named, expired_before_deleted) = Default::default();
        Self {
            clock,
            timezone,
            auto_create,
            board: None,
            last_batch: 0,
            etags,
            named,
            expired_before_deleted,
            has_been_replica: false,
        }
    }

    pub fn now(&self) -> i64 {
        self.board.as_ref().map_or(self.clock, |board| board.now_at(self.clock))
    }

    /// A write that is sure to change the board. The model takes now to be the latest time that the
    /// clock has shown, but a real board stores it only along with a change.
    pub fn anchor(&self) -> Option<Request> {
        let last = self.board.as_ref()?.item(b"anchor").settings.version;
        Some(Request::Set(Set { item: "anchor".into(), version: Some(last.unwrap_or(0) + 1), ..Set::default() }))
    }

    /// A new process knows no batch id but the one in each board.
    pub fn restart(&mut self) {
        self.last_batch = 0;
    }

    /// The board has been loaded, or has a new primary.
    pub fn reload(&mut self) {
        self.board.iter_mut().for_each(|board| board.queue.begin_epoch());
    }

    pub fn delete_key(&mut self) {
        self.board = None;
        self.named.clear();
        self.expired_before_deleted.clear();
    }

    pub fn apply(&mut self, request: &Request, answer: &Answer) -> Expected {
        if request.is_read() {
            return self.read(request, answer, self.now());
        }
        if let (Request::Del(items), Some(board)) = (request, &self.board) {
            let is_held = board.held_test(self.now());
            let expired = items.iter().filter(|item| self.named.contains(*item) && !is_held(board.item(item)));
            self.expired_before_deleted.extend(expired.cloned());
        }
        let existed = self.board.is_some();
        let outcome = self.write(request, answer);
        let is_error = |reply: &Expected| matches!(reply, Expected::Error(_) | Expected::ErrorText(_));
        let refused = match &outcome {
            Ok(Expected::Array(replies)) => replies.iter().all(is_error),
            other => other.is_err(),
        };
        if !refused {
            self.note_names(request);
        } else if !existed {
            self.board = None;
        }
        match outcome {
            // Which of the two is noticed first is left open.
            Err("NOBOARD") if self.is_invalid_on_a_default_board(request) => {
                Expected::Either(vec![Expected::Error("NOBOARD"), Expected::Error("ERR")])
            }
            outcome => outcome.unwrap_or_else(Expected::Error),
        }
    }

    fn write(&mut self, request: &Request, answer: &Answer) -> Outcome {
        let clock = self.clock;
        if let Request::Malformed(..) = request {
            reach("malformed command");
            return Err(if self.board.is_none() && !self.auto_create { "NOBOARD" } else { "ERR" });
        }
        require(!matches!(request, Request::Merge { from, to } if from == to))?;
        if let Request::Import { at, .. } = request {
            check_event_time(*at, clock)?;
        } else if let Request::AddPerson { time, .. } = request {
            check_event_time(Some(*time), clock)?;
        } else if let Request::DryRun(definition) = request {
            self.check_new_shard(definition, self.would_adopt(definition), answer)?;
            return self.dry_run(definition);
        }
        self.board.iter_mut().for_each(|board| board.now = board.now_at(clock));
        let is_defined = self.board.as_ref().is_some_and(|board| board.is_defined);
        if request.has_nomkboard() && !is_defined {
            reach(if self.board.is_some() { "NOMKBOARD on a default board" } else { "NOMKBOARD on a missing key" });
            return Err("NOBOARD");
        } else if let Request::Define { definition, .. } | Request::DefineIfLost(definition) = request {
            let is_skipped = is_defined && matches!(request, Request::DefineIfLost(_));
            self.check_new_shard(definition, !is_skipped && self.would_adopt(definition), answer)?;
            if is_skipped {
                return Ok(Expected::Ok);
            }
        }
        let board = match (&mut self.board, request) {
            (Some(board), _) => board,
            (None, Request::Show(_) | Request::Forget(..) | Request::Unblock(_) | Request::Merge { .. }) => {
                return Ok(Expected::Int(0));
            }
            (None, Request::Retract(..)) => return Ok(actors::retraction(0, 0)),
            (None, Request::Del(_)) => return Ok(Expected::Ok),
            (empty, Request::Define { definition, .. } | Request::DefineIfLost(definition)) => {
                *empty = Some(Board::new(definition, self.timezone, clock));
                return Ok(Expected::Ok);
            }
            (
                empty,
                Request::Event(_) | Request::Madd { .. } | Request::Set(_) | Request::Hide(_) | Request::Block(_),
            ) if self.auto_create => {
                reach("board created by a write");
                empty.insert(Board { is_defined: false, ..Board::new(&Definition::default(), self.timezone, clock) })
            }
            (None, _) => {
                reach("NOBOARD");
                return Err("NOBOARD");
            }
        };
        if !matches!(request, Request::Madd { .. } | Request::Replay(_)) {
            request.items().into_iter().try_for_each(|item| board.definition.check_shard(item))?;
        }
        match request {
            Request::DefineIfLost(definition) => {
                reach("default board replaced");
                board.redefine(definition, true, clock)
            }
            Request::Define { definition, force } => board.redefine(definition, *force, clock),
            Request::Tick { time, force } => board.tick(*time, *force, clock),
            Request::Clear { window, pick, signal, marks } => board.clear(window, *pick, *signal, *marks),
            Request::Event(event) => board.event(event, clock),
            Request::Madd { common, pairs, outcomes } => board.madd(common, pairs, *outcomes, clock),
            Request::Set(set) => board.set(set),
            Request::Hide(items) => Ok(board.hide(items)),
            Request::Show(items) => Ok(board.show(items)),
            Request::Del(items) => Ok(board.delete(items)),
            Request::Forget(actor, signal) => board.forget(actor, *signal),
            Request::Retract(actor, signal) => board.retract(actor, *signal),
            Request::Block(actors) => {
                Ok(Expected::count(actors.iter().filter(|&actor| board.blocked.insert(actor.clone())).count()))
            }
            Request::Unblock(actors) => {
                Ok(Expected::count(actors.iter().filter(|&actor| board.blocked.remove(actor)).count()))
            }
            Request::Merge { from, to } => board.merge(from, to),
            Request::Drain { count, json } => {
                board.drain(count.unwrap_or(1000), clock, &mut self.last_batch, &answer.decoded(), *json)
            }
            Request::Import { window, signal, item, value, at, segment } => {
                board.set_value(window, signal, item, segment, *value, *at)
            }
            Request::AddPerson { people, item, actor, time } => board.add_person(people, item, actor, *time),
            Request::Replay(replay) => board.replay(replay, clock),
            Request::AddReceipt(signal, receipt) => board.add_receipt(signal, *receipt, clock),
            Request::Ack(batch) => board.ack(*batch),
            _ => unreachable!("not a write"),
        }
    }

    fn would_adopt(&self, definition: &Definition) -> bool {
        self.board.as_ref().is_none_or(|board| definition.version >= board.definition.version)
    }

    /// It names losses exactly if the definition needs `FORCE`.
    fn dry_run(&self, definition: &Definition) -> Outcome {
        let attempt = |force| {
            let board = self.board.as_ref().map(|board| Board { now: board.now_at(self.clock), ..board.clone() });
            board.map_or(Ok(Expected::Ok), |mut board| board.redefine(definition, force, self.clock))
        };
        attempt(true)?;
        reach_if(attempt(false).is_err(), "dry run with losses");
        let lengths = if attempt(false).is_ok() { 0..1 } else { 1..40 };
        let losses = lengths.map(|length| Expected::Array(vec![Expected::Anything; length]));
        let version = Expected::MapWith(vec![("version", Expected::Int(definition.version))]);
        Ok(Expected::Map(vec![
            ("definition", version.in_json_if(true)),
            ("losses", Expected::Either(losses.collect())),
        ]))
    }

    fn is_invalid_on_a_default_board(&self, request: &Request) -> bool {
        let mut other = Self::new(self.clock, self.timezone, true);
        other.board = Some(Board::new(&Definition::default(), self.timezone, self.clock));
        other.write(request, &Answer::Nil) == Err("ERR")
    }

    fn note_names(&mut self, request: &Request) {
        match request {
            Request::Del(items) => {
                let hidden = |item| self.board.as_ref().is_some_and(|board| board.hidden.contains(item));
                for item in items.iter().filter(|&item| !hidden(item)) {
                    self.named.remove(item);
                }
            }
            Request::Show(_) => {}
            other => self.named.extend(other.items().into_iter().cloned()),
        }
    }
}

fn require(condition: bool) -> Result<(), Refusal> {
    if condition { Ok(()) } else { Err("ERR") }
}

fn check_milliseconds(time: i64) -> Result<(), Refusal> {
    require(time >= 100_000_000_000)
}

fn check_event_time(time: Option<i64>, clock: i64) -> Result<(), Refusal> {
    time.map_or(Ok(()), |time| check_milliseconds(time).and(require(time <= clock + 5 * MINUTE)))
}
