//! A `Slot` is the contents of a key.

use super::context::Context;
use crate::board::Board;
use crate::board::snapshot::{self, Chain, Unreadable};
use crate::refusal::{Code, Refusable, Refusal, invalid, quoted};

#[derive(Default)]
pub enum Slot {
    #[default]
    Empty,
    Board(Box<Board>),
    /// The key has part of a snapshot, and the rest is still to come.
    Loading(Box<Loading>),
}

#[derive(Default)]
pub struct Loading {
    chain: Chain,
    chunks: Vec<Box<[u8]>>,
}

impl Slot {
    /// Returns `None` if the key is missing.
    #[inline(always)]
    pub(super) fn board(&mut self, context: &Context<'_>) -> Refusable<Option<&mut Board>> {
        match self {
            Self::Empty => Ok(None),
            Self::Board(board) => {
                context.role.set_time(board, context.clock_ms);
                Ok(Some(board))
            }
            Self::Loading(_) => Err(invalid!("this board is still being loaded")),
        }
    }

    #[inline(always)]
    pub(super) fn existing_board(&mut self, key: &[u8], context: &Context<'_>) -> Refusable<&mut Board> {
        self.board(context)?.ok_or_else(|| no_board(key))
    }

    /// A failure changes nothing. The slot must not contain a board.
    pub fn take_chunk(&mut self, chunk: &[u8]) -> Result<(), Unreadable> {
        let (mut chain, held) = match self {
            Self::Loading(loading) => (loading.chain, &loading.chunks[..]),
            _ => Default::default(),
        };
        chain.accept(chunk)?;
        if chain.is_complete {
            *self = Self::Board(Box::new(snapshot::load(held.iter().map(AsRef::as_ref).chain([chunk]))?));
        } else {
            let mut loading = if let Self::Loading(loading) = std::mem::take(self) { loading } else { Box::default() };
            loading.chain = chain;
            loading.chunks.push(chunk.into());
            *self = Self::Loading(loading);
        }
        Ok(())
    }

    /// Emits the chunks from which `take_chunk` can rebuild this slot.
    pub fn save(&self, emit: &mut dyn FnMut(&[u8])) {
        match self {
            Self::Empty => {}
            Self::Board(board) => snapshot::save(board, emit),
            Self::Loading(loading) => loading.chunks.iter().for_each(|chunk| emit(chunk)),
        }
    }
}

#[cold]
fn no_board(key: &[u8]) -> Refusal {
    Refusal::new(Code::NoBoard, format_args!("there is no board {}; create it with HOT.DEFINE", quoted(key)))
}
