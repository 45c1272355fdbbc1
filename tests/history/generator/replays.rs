//! Batches from a log, and receipts.

use super::{Dice, History, Scene};
use crate::history::request::{Event, Receipt, Replay, Request};

impl History {
    pub(super) fn replay_or_receipts(&mut self, scene: &Scene) -> Request {
        match self.rng.u8(..10) {
            0..3 => Request::Receipts(self.signal(scene.definition)),
            3 => {
                let (first, last) = (self.long_ago(scene), self.long_ago(scene));
                let receipt = Receipt { run: 1, first, last, events: 7, digest: self.rng.i64(..), flags: 3 };
                Request::AddReceipt(self.signal(scene.definition), receipt)
            }
            _ => Request::Replay(self.replay(scene)),
        }
    }

    fn replay(&mut self, scene: &Scene) -> Replay {
        let (stamp, backfill) = (scene.model.board.as_ref().map_or(0, |board| board.stamp()), self.rng.bool());
        let names = self.segments(scene.definition);
        let events = (0..self.rng.usize(1..6)).map(|_| {
            let Event { signal, item, actor, undo, value, .. } = self.event(scene);
            let at = if backfill { self.long_ago(scene) } else { self.at(scene).unwrap_or(scene.model.clock) };
            Event { signal, item, actor, undo, value: value.filter(|_| !undo), at: Some(at), ..Event::default() }
        });
        let events: Vec<_> = events.collect();
        let with_values = |(name, first)| {
            (name, [first].into_iter().chain((1..events.len()).map(|_| self.segment_value())).collect())
        };
        let segments = names.into_iter().map(with_values).collect();
        Replay { stamp: stamp ^ i64::from(self.rng.one_in(15)), run: self.rng.u32(1..4), events, segments, backfill }
    }
}
