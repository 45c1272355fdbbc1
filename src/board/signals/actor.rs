use smallvec::SmallVec;

use crate::board::items::LONGEST_ID;
use crate::collections::word_of;

const UUID_BYTES: usize = 16;
const UUID_DASHES: [usize; 4] = [8, 13, 18, 23];
const UUID_GROUPS: [(usize, usize); 5] = [(0, 8), (9, 13), (14, 18), (19, 23), (24, 36)];
const INLINE_BYTES: usize = 64;

/// An actor's id as tables store it. A lower-case UUID, the commonest id, is packed into 16 bytes;
/// any other id of 16 bytes or more has a zero put before it, so that no two ids meet.
#[derive(Clone)]
pub struct ActorKey(SmallVec<[u8; INLINE_BYTES]>);

impl ActorKey {
    /// Each case fills a buffer of its own. Joining them keeps the compiler from using vector instructions for a UUID.
    #[inline(never)]
    pub fn new(actor: &[u8]) -> Self {
        let Some(packed) = pack_uuid(actor) else { return Self::unpacked(actor) };
        let mut bytes = [0; INLINE_BYTES];
        bytes[..UUID_BYTES].copy_from_slice(&packed);
        Self(SmallVec::from_buf_and_len(bytes, UUID_BYTES))
    }

    #[inline(never)]
    fn unpacked(actor: &[u8]) -> Self {
        let mut bytes = [0; INLINE_BYTES];
        if actor.len() < UUID_BYTES {
            let high = if actor.len() > 8 { word_of(actor, 8) } else { 0 };
            bytes[..UUID_BYTES]
                .copy_from_slice(&(u128::from(high) << 64 | u128::from(word_of(actor, 0))).to_le_bytes());
            return Self(SmallVec::from_buf_and_len(bytes, actor.len()));
        }
        let Some(id) = bytes.get_mut(1..=actor.len()) else { return Self([&[0], actor].concat().into()) };
        id.copy_from_slice(actor);
        Self(SmallVec::from_buf_and_len(bytes, 1 + actor.len()))
    }

    /// Returns the id that a stored key stands for.
    pub fn id_of(key: &[u8]) -> SmallVec<[u8; INLINE_BYTES]> {
        if key.len() != UUID_BYTES {
            return SmallVec::from_slice(&key[usize::from(key.len() > UUID_BYTES)..]);
        }
        let mut id: SmallVec<_> = key
            .iter()
            .flat_map(|byte| [byte >> 4, byte & 15])
            .map(|digit| b"0123456789abcdef"[usize::from(digit)])
            .collect();
        UUID_DASHES.into_iter().for_each(|at| id.insert(at, b'-'));
        id
    }

    pub fn is_valid(key: &[u8]) -> bool {
        (1..=UUID_BYTES).contains(&key.len()) || (key.first() == Some(&0) && key.len() <= LONGEST_ID + 1)
    }
}

impl std::ops::Deref for ActorKey {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// Works in fixed-size steps with no branches, which compile to vector instructions.
fn pack_uuid(text: &[u8]) -> Option<[u8; UUID_BYTES]> {
    let text: &[u8; 36] = text.try_into().ok()?;
    let mut digits = [0; 2 * UUID_BYTES];
    for (dashes, (start, end)) in UUID_GROUPS.into_iter().enumerate() {
        digits[start - dashes..end - dashes].copy_from_slice(&text[start..end]);
    }
    let mut all_hex = true;
    for digit in &mut digits {
        let (number, letter) = (digit.wrapping_sub(b'0'), digit.wrapping_sub(b'a'));
        all_hex &= (number < 10) | (letter < 6);
        *digit = number.min(letter.wrapping_add(10));
    }
    let packed = std::array::from_fn(|at| {
        let pair = u16::from_le_bytes([digits[2 * at], digits[2 * at + 1]]);
        (pair << 4 | pair >> 8) as u8
    });
    (all_hex && UUID_DASHES.iter().all(|at| text[*at] == b'-')).then_some(packed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packed_uuid_meets_no_other_id() {
        let uuid = b"30313233-3435-3637-3839-616263646566";
        assert_eq!(&*ActorKey::new(uuid), b"0123456789abcdef");
        assert_eq!(&*ActorKey::new(b"0123456789abcdef"), b"\x000123456789abcdef");
        for id in (0..100).map(|len| Vec::from_iter(1..=len)) {
            assert_eq!(*ActorKey::id_of(&ActorKey::new(&id)), id);
        }
        for id in [&uuid[..], b"0123456789abcdef", b"\0"] {
            assert_eq!(&*ActorKey::id_of(&ActorKey::new(id)), id);
        }
        for at in 0..uuid.len() {
            let mut other = *uuid;
            other[at] = b'A';
            assert_eq!(ActorKey::new(&other).len(), 37);
        }
    }
}
