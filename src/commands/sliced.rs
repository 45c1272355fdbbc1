//! This file runs one slice of a read, and has the command run again if the read is not done.

use super::call::Call;
use super::reply::Reply;
use super::slot::Slot;
use super::wait::{Progress, Wait, WaitFor};
use crate::board::{Board, Pause, Reader, Slice, Sliced, no_room_for_list};
use crate::collections::Budget;
use crate::refusal::Refusable;

impl Call<'_> {
    #[inline(always)]
    pub fn in_slices(
        &mut self,
        read: impl FnOnce(&mut Self, &mut Progress, &mut Slice) -> Refusable<Sliced<()>>,
    ) -> Refusable<()> {
        let (host, mut earlier, mut fresh) = (self.context.host, self.effects.progress.take(), Progress::default());
        let progress = earlier.as_deref_mut().unwrap_or(&mut fresh);
        if progress.is_refused_memory {
            progress.reader = Reader::default();
        }
        let revision = if let Slot::Board(board) = self.slot { board.revision() } else { 0 };
        let budget = progress.reader.begin_slice(host.slice(), revision);
        let (units, mut slice) = (budget.left(), Slice { budget, clock_ms: self.context.clock_ms, room: host.room() });
        let result =
            if progress.is_refused_memory { Err(no_room_for_list()) } else { read(self, progress, &mut slice) };
        if slice.budget.left() < units {
            host.note_work(units - slice.budget.left());
        }
        if let Ok(Err(pause)) = result {
            progress.reader.note_wait(revision);
            self.effects.wait = Some(Wait { cause: WaitFor::List(pause), timeout_ms: 0 });
        }
        self.effects.progress = earlier.or_else(|| self.effects.wait.map(|_| Box::new(fresh)));
        result.map(drop)
    }

    /// Calls `prepare` until the board is ready, in slices if the client may wait. Then `answer` replies.
    pub fn once_prepared(
        &mut self,
        prepare: impl Fn(&mut Board, &mut Budget) -> bool,
        answer: impl FnOnce(&mut Board, &mut dyn Reply) -> Refusable<()>,
    ) -> Refusable<()> {
        self.in_slices(|call, _, slice| {
            let (host, board) = (call.context.host, call.slot.existing_board(call.args[1], call.context)?);
            if !prepare(board, &mut slice.budget) {
                if host.may_wait(WaitFor::WORK) {
                    return Ok(Err(Pause::Work));
                }
                prepare(board, &mut Budget::unlimited());
            }
            if host.is_rehearsal() { Ok(Ok(())) } else { answer(board, call.reply).map(Ok) }
        })
    }
}
