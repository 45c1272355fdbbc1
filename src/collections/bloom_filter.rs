//! A set that holds no members, and so may claim a stranger, though no more often than it was told to.
//!
//! It has levels of 512-bit blocks, each level larger than the last. A member has one block in each level, and
//! sets its bits in the first that has room. No block is ever more than half set, so a stranger passes one with
//! a chance of at most 2^-bits, however many members there are. The hashes and sizes are part of the stored format.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Id, IdMap};

/// The last has 2^30 blocks, and takes members even when it has no room.
const LEVELS: u32 = 24;
const WORDS: usize = 8;
const BLOCK_BITS: u32 = 512;
const POSITIONS_PER_HASH: u32 = 7;

type Block = [u64; WORDS];

/// Blocks are made when first written, so it grows with no pause.
#[derive(Default)]
pub struct BloomFilter(IdMap<Block>);

/// How many bits each member sets.
#[derive(Clone, Copy)]
pub struct Precision(u32);

impl Precision {
    /// For at most this share of mistakes over all levels together.
    pub fn new(share: f64) -> Self {
        Self(((f64::from(LEVELS) / share).ceil() as u64).next_power_of_two().ilog2())
    }
}

pub struct Member {
    hash: [u8; 16],
    bits: Block,
    precision: Precision,
}

impl Member {
    pub fn new(hash: u128, precision: Precision) -> Self {
        let (hash, mut bits, mut positions) = (hash.to_le_bytes(), Block::default(), 0);
        for bit in 0..precision.0 {
            if bit % POSITIONS_PER_HASH == 0 {
                positions = xxh3_64_with_seed(&hash, (LEVELS + bit).into());
            }
            bits[positions as usize / 64 % WORDS] |= 1 << (positions % 64);
            positions /= u64::from(BLOCK_BITS);
        }
        Self { hash, bits, precision }
    }

    /// A level of 2^n blocks numbers them from 2^n. Small levels grow fast, so that a lookup visits few.
    fn block_in(&self, level: u32) -> Id {
        let size = 1 << (3 * level).min(level + 7);
        size | xxh3_64_with_seed(&self.hash, level.into()) as Id & (size - 1)
    }

    fn is_in(&self, block: &Block) -> bool {
        self.bits.iter().zip(block).fold(0, |missing, (wanted, set)| missing | wanted & !set) == 0
    }

    fn fits(&self, block: &Block) -> bool {
        block.iter().map(|word| word.count_ones()).sum::<u32>() + self.precision.0 <= BLOCK_BITS / 2
    }
}

impl BloomFilter {
    /// The block that would take it, or `None` if it seems to be there. A block never regains room, so it can't lie past one that has some.
    fn vacancy(&self, member: &Member) -> Option<Id> {
        for level in 0..LEVELS {
            let id = member.block_in(level);
            match self.0.get(id) {
                Some(block) if member.is_in(block) => return None,
                Some(block) if !member.fits(block) => {}
                _ => return Some(id),
            }
        }
        Some(member.block_in(LEVELS - 1))
    }

    pub fn has(&self, member: &Member) -> bool {
        self.vacancy(member).is_none()
    }

    /// Says whether it seemed new.
    pub fn insert(&mut self, member: &Member) -> bool {
        let Some(id) = self.vacancy(member) else { return false };
        let block = self.0.get_or_insert_with(id, Block::default);
        block.iter_mut().zip(member.bits).for_each(|(set, wanted)| *set |= wanted);
        true
    }

    /// Each one's number and bytes.
    pub fn blocks(&self) -> impl Iterator<Item = (Id, [[u8; 8]; WORDS])> {
        self.0.iter().map(|(id, block)| (id, block.map(u64::to_le_bytes)))
    }

    /// `None` if these are not a block's bytes, or it has that block already.
    pub fn restore(&mut self, id: Id, bytes: &[u8]) -> Option<()> {
        let (words, []) = bytes.as_chunks() else { return None };
        let words: [[u8; 8]; WORDS] = words.try_into().ok()?;
        self.0.insert_new(id, words.map(u64::from_le_bytes)).then_some(())
    }

    pub fn into_blocks(self) -> IdMap<Block> {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its first level is full after a few dozen members.
    #[test]
    fn it_knows_every_member_and_claims_no_more_strangers_than_promised_at_any_size() {
        const STRANGERS: usize = 100_000;
        for share in [0.05, 0.001, 1e-6] {
            let (mut filter, mut members, mut strangers) =
                (BloomFilter::default(), fastrand::Rng::with_seed(1), fastrand::Rng::with_seed(2));
            let draw = |rng: &mut fastrand::Rng| Member::new(rng.u128(..), Precision::new(share));
            let mut mistakes = 0;
            for added in [30, 270, 2_700, 27_000, 270_000] {
                let mut again = members.clone();
                (0..added).for_each(|_| _ = filter.insert(&draw(&mut members)));
                assert!((0..added).all(|_| !filter.insert(&draw(&mut again))));
                mistakes = (0..STRANGERS).filter(|_| filter.has(&draw(&mut strangers))).count();
                assert!(mistakes as f64 <= share * STRANGERS as f64, "{mistakes} mistakes at {share}, +{added}");
            }
            // Far fewer would mean that it takes more memory than it needs.
            assert!(mistakes >= (share * STRANGERS as f64 / 20.0) as usize, "only {mistakes} mistakes at {share}");
        }
    }
}
