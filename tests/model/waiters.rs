//! Readers that are put aside, and run again between the steps of a history.

use fastrand::Rng;
use redis_hot::commands::{Progress, Slot, Stamp, Value, WaitFor};

use crate::history::coverage::{reach, reach_if};
use crate::history::definition::Kind;
use crate::history::{Bytes, Model, Request, show};
use crate::node::{KEY, Node};
use crate::verdict::{answer, verify};

const MAX_WAITERS: usize = 4;
/// However writes and evictions set a reader back, it is answered within so many runs of one unit.
const MAX_SLICES: u32 = 2_000;

struct Waiter {
    request: Request,
    args: Vec<Bytes>,
    cause: WaitFor,
    progress: Option<Box<Progress>>,
    /// Of the board at the last run.
    stamp: Option<Stamp>,
    slices: u32,
}

#[derive(Default)]
pub struct Waiters(Vec<Waiter>);

impl Waiters {
    /// Takes the request if it is one that can wait. A `BTOP` makes room for itself.
    pub fn admit(&mut self, request: &Request, style: &mut Rng) {
        use Request::Btop;
        if let (Btop { .. }, Some(oldest)) = (request, self.0.iter().position(|it| matches!(it.request, Btop { .. })))
            && self.0.len() == MAX_WAITERS
        {
            self.0.remove(oldest);
        }
        if self.0.len() < MAX_WAITERS && request.reads_a_list() {
            let args = request.args(KEY, style);
            self.0.push(Waiter {
                request: request.clone(),
                args,
                cause: WaitFor::Change,
                progress: None,
                stamp: None,
                slices: 0,
            });
        }
    }

    /// As a server does when another board takes the key.
    pub fn forget_the_board(&mut self) {
        self.0.iter_mut().for_each(|waiter| (waiter.progress, waiter.stamp) = (None, None));
    }

    pub fn run_again(&mut self, node: &mut Node, model: &mut Model, transcript: &mut Vec<String>) {
        self.0.retain_mut(|waiter| {
            transcript.push(format!("# waiting: {}", show(&waiter.args)));
            waiter.run_again(node, model)
        });
    }
}

impl Waiter {
    fn sums_actors(&self, model: &Model) -> bool {
        let (Request::Actors { signal, .. }, Some(board)) = (&self.request, &model.board) else { return false };
        board.definition.signals.get(signal).is_some_and(|signal| matches!(signal.kind, Kind::Count(_)))
    }

    /// Returns true if it still waits.
    fn run_again(&mut self, node: &mut Node, model: &mut Model) -> bool {
        let stamp = Some(Stamp::of(&node.slot, node.role, node.clock_ms));
        let is_passed_over = std::mem::replace(&mut self.stamp, stamp) == stamp && self.cause == WaitFor::Change;
        match node.run_or_wait(&self.args, &mut self.progress) {
            Ok((reply, _)) => {
                let is_drifting = matches!(&node.slot, Slot::Board(board) if board.is_drifting());
                assert!(!is_passed_over || is_drifting, "a list changed under an equal stamp");
                reach_if(self.slices > 1, "reader answered after slices of work");
                if let (Request::Btop { top, .. }, WaitFor::Change, 1..) = (&self.request, self.cause, self.slices) {
                    reach("waiter woken");
                    reach_if(top.list.segment.is_some(), "waiter on a segment woken");
                    reach_if(!top.fills.is_empty(), "waiter on a filled list woken");
                }
                reach_if(
                    self.slices > 1 && matches!(self.request, Request::Totals { .. }),
                    "totals after slices of work",
                );
                let answer = answer(reply);
                // The actors of a count may leave out what happened during their scan.
                if self.slices == 0 || !self.sums_actors(model) {
                    verify(&model.read(&self.request, &answer, model.now()), &answer);
                }
                return false;
            }
            Err(cause) => self.cause = cause,
        }
        self.slices = if self.cause != WaitFor::Change { self.slices + 1 } else { 1 };
        assert!(self.slices < MAX_SLICES, "a reader starves");
        if self.cause == WaitFor::Change {
            reach("waiter left waiting");
            assert_eq!(node.run(&self.args).0, Value::Nil, "a waiter missed a change");
        }
        true
    }
}
