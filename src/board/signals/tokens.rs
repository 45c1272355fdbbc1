//! The tokens by which a signal recognises an event that is sent again.

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::Signal;
use crate::board::clock::Clock;
use crate::board::records::Stamped;
use crate::collections::varint::{self, unzigzag, zigzag};

/// The text of most digests fits on the stack.
const USUAL_TEXT_BYTES: usize = 160;

pub type TokenDigest = [u8; 16];

/// What an event does. A token matches only among events that do the same.
#[derive(Clone, Copy)]
pub enum Deed {
    Add,
    Undo,
    /// A backfill matches only one of the same value, so that a refund may have its order's token.
    Backfill(i64),
}

/// Stands for an event's token without keeping the token, the item or the actor.
/// `position` is the event's place in a `HOT.MADD`, from 1, and is 0 for an event that came alone.
pub fn token_digest(token: &[u8], position: u16, item: &[u8], actor: &[u8], deed: Deed) -> TokenDigest {
    let deed = match deed {
        Deed::Add => 0,
        Deed::Undo => 1,
        Deed::Backfill(value) => 2 + zigzag(value),
    };
    let head = varint::encode(&[deed, token.len() as u64, item.len() as u64]);
    let (parts, mut buffer, mut len) = ([&head, token, item, actor], [0; USUAL_TEXT_BYTES], 0);
    let digest = |text: &[u8]| xxh3_128_with_seed(text, position.into()).to_le_bytes();
    for part in parts {
        let Some(room) = buffer.get_mut(len..len + part.len()) else { return digest(&parts.concat()) };
        room.copy_from_slice(part);
        len += part.len();
    }
    digest(&buffer[..len])
}

/// What is remembered of the event that first brought a token.
#[derive(Clone, Copy)]
pub struct FirstAttempt {
    /// The token lasts until the late bound passes this time.
    pub stamp: i64,
    /// A token from format 1 or 2 has no value.
    pub value: Option<i64>,
}

impl From<Stamped> for FirstAttempt {
    fn from(Stamped { stamp, number }: Stamped) -> Self {
        Self { stamp, value: number.checked_sub(1).map(unzigzag) }
    }
}

impl Signal {
    pub fn has_tokens(&self) -> bool {
        !self.tokens.is_empty()
    }

    pub fn prefetch_token(&self, token: &TokenDigest) {
        self.tokens.prefetch(token);
    }

    pub fn first_attempt(&self, token: &TokenDigest, late_bound: i64) -> Option<FirstAttempt> {
        self.tokens.get(token, late_bound).map(FirstAttempt::from)
    }

    pub fn add_token(&mut self, token: &[u8], FirstAttempt { stamp, value }: FirstAttempt, clock: &Clock) {
        self.tokens.set(token, Stamped { stamp, number: value.map_or(0, |value| zigzag(value) + 1) }, clock);
    }
}
