//! A set that holds only some bits of each member's hash, and so may claim a stranger, though no more often than it was
//! told to.
//!
//! The hash's low bits choose a bucket, which keeps the next few. A split uses up one of those, so older fingerprints
//! are shorter, and each doubling adds the same small chance of a mistake. The layout is part of the stored format.

use super::Budget;
use super::buckets::{Buckets, parent};
use super::footprint::footprint;
use super::memory::{prefetch, reserve_snugly};

/// The chance of a mistake after 32 doublings, in units of a full first bucket's. Each doubling adds three quarters.
const GROWTH_IN_MISTAKES: f64 = 25.0;
const FEWEST_PER_BUCKET: usize = 32;
const MOST_PER_BUCKET: usize = 256;
const FIRST_BYTES: usize = 256;

/// From the top: eight or more bits of the hash, a 1, then zeros.
type Fingerprint = u32;

/// The 1 of a fingerprint that has only its first byte left.
const SHORTEST: Fingerprint = 1 << 23;

#[derive(Clone, Copy)]
pub struct Precision {
    /// A fingerprint's bytes.
    width: u8,
    per_bucket: u16,
}

impl Precision {
    /// Chooses a precision that makes at most this share of mistakes. The share is at least 10^-6.
    pub fn new(share: f64) -> Self {
        let per_bucket = |width: usize| (share * f64::from(1u32 << (8 * width - 1)) / GROWTH_IN_MISTAKES) as usize;
        let width = (2..4).find(|width| per_bucket(*width) >= FEWEST_PER_BUCKET).unwrap_or(4);
        Self { width: width as u8, per_bucket: per_bucket(width).min(MOST_PER_BUCKET) as u16 }
    }

    fn width(self) -> usize {
        self.width.into()
    }
}

fn from_bytes(first: u8, rest: &[u8]) -> Fingerprint {
    rest.iter().fold(first.into(), |bits: u32, byte| bits << 8 | u32::from(*byte)) << (24 - 8 * rest.len())
}

/// Fingerprints in ascending order, which lets their first bytes take two bits or so.
#[derive(Default)]
struct Bucket {
    /// For each value of a first byte in turn, a 1 for each fingerprint that has it, then a 0.
    firsts: Vec<u64>,
    rests: Vec<u8>,
}

impl Bucket {
    fn new(sorted: &[Fingerprint], width: usize) -> Self {
        let mut firsts = vec![0; (FIRST_BYTES + sorted.len()).div_ceil(64)];
        let mut rests = Vec::with_capacity(sorted.len() * (width - 1));
        for (position, bytes) in sorted.iter().map(|held| held.to_be_bytes()).enumerate() {
            let bit = position + usize::from(bytes[0]);
            firsts[bit / 64] |= 1 << (bit % 64);
            rests.extend_from_slice(&bytes[1..width]);
        }
        Self { firsts, rests }
    }

    fn is_set(&self, bit: usize) -> bool {
        self.firsts.get(bit / 64).is_some_and(|word| word >> (bit % 64) & 1 == 1)
    }

    fn get(&self, position: usize, first: usize, width: usize) -> Fingerprint {
        from_bytes(first as u8, &self.rests[position * (width - 1)..][..width - 1])
    }

    fn iter(&self, width: usize) -> impl Iterator<Item = Fingerprint> {
        let bits = (0..self.firsts.len() * 64).filter(|bit| self.is_set(*bit));
        bits.enumerate().map(move |(position, bit)| self.get(position, bit - position, width))
    }

    /// Returns how many fingerprints have a lower first byte.
    fn count_below(&self, first: usize) -> usize {
        let (mut zeros, mut ones) = (first as u32, 0);
        for word in self.firsts.iter().take_while(|_| first > 0) {
            if zeros <= word.count_zeros() {
                let last_zero = (1..zeros).fold(!word, |left, _| left & (left - 1)).trailing_zeros();
                return (ones + last_zero + 1 - zeros) as usize;
            }
            (zeros, ones) = (zeros - word.count_zeros(), ones + word.count_ones());
        }
        0
    }

    /// Returns where the fingerprint would go, or `None` if one that is there matches it.
    fn vacancy(&self, new: Fingerprint, width: usize) -> Option<usize> {
        prefetch(&self.rests);
        let first = new as usize >> 24;
        let start = self.count_below(first);
        let mut alike = (start..).take_while(|at| self.is_set(at + first)).map(|at| self.get(at, first, width));
        alike.try_fold(start, |at, held| {
            ((held ^ new) >> held.trailing_zeros() > 1).then(|| at + usize::from(held < new))
        })
    }

    fn insert(&mut self, position: usize, new: Fingerprint, width: usize) {
        reserve_snugly(&mut self.rests, width - 1);
        let (bytes, at) = (new.to_be_bytes(), position * (width - 1));
        self.rests.splice(at..at, bytes[1..width].iter().copied());
        let more_words = (FIRST_BYTES + self.rests.len() / (width - 1)).div_ceil(64) - self.firsts.len();
        reserve_snugly(&mut self.firsts, more_words);
        self.firsts.resize(self.firsts.len() + more_words, 0);
        let bit = position + usize::from(bytes[0]);
        let (mut carry, mut staying) = (1 << (bit % 64), (1 << (bit % 64)) - 1);
        for word in &mut self.firsts[bit / 64..] {
            (*word, carry, staying) = (*word & staying | (*word & !staying) << 1 | carry, *word >> 63, 0);
        }
    }
}

pub struct Fingerprints {
    buckets: Buckets<Bucket>,
    len: usize,
    precision: Precision,
}

footprint!(Fingerprints: buckets);
footprint!(Bucket: firsts, rests);

impl Fingerprints {
    pub fn new(precision: Precision) -> Self {
        Self { buckets: Buckets::default(), len: 0, precision }
    }

    /// Returns the hash's bucket, and its fingerprint there.
    fn place(&self, hash: u64) -> (usize, Fingerprint) {
        let (index, end) = (self.buckets.index_by_low_bits(hash as usize), 1 << (32 - 8 * self.precision.width()));
        (index, ((hash >> self.buckets.bits_of(index)) as u32).reverse_bits() & !(end - 1) | end)
    }

    pub fn has(&self, hash: u64) -> bool {
        let (index, new) = self.place(hash);
        self.buckets.get(index).is_some_and(|bucket| bucket.vacancy(new, self.precision.width()).is_none())
    }

    /// Returns whether it seemed new.
    pub fn insert(&mut self, hash: u64) -> bool {
        let ((index, new), width) = (self.place(hash), self.precision.width());
        let bucket = self.buckets.get_mut(index);
        let Some(position) = bucket.vacancy(new, width) else { return false };
        bucket.insert(position, new, width);
        self.len += 1;
        if self.len > self.buckets.len() * usize::from(self.precision.per_bucket) {
            self.split();
        }
        true
    }

    fn split(&mut self) {
        let (old, width) = (self.buckets.split(), self.precision.width());
        let (mut halves, last) = ([Vec::new(), Vec::new()], self.buckets.len() - 1);
        for held in old.iter(width) {
            let half = &mut halves[held as usize >> 31];
            // With no bit left to fill its first byte again, it stands for both.
            if held.trailing_zeros() == SHORTEST.trailing_zeros() {
                half.extend([(held ^ SHORTEST) << 1 | SHORTEST, held << 1 | SHORTEST]);
                self.len += 1;
            } else {
                half.push(held << 1);
            }
        }
        for (index, mut half) in [parent(last), last].into_iter().zip(halves) {
            // They are in order already, unless a snapshot had some that match each other.
            half.sort_unstable();
            *self.buckets.get_mut(index) = Bucket::new(&half, width);
        }
    }

    /// Returns each bucket's fingerprints, end to end.
    pub fn buckets(&self) -> impl Iterator<Item = Vec<u8>> {
        let width = self.precision.width();
        let bytes_of = move |held: Fingerprint| held.to_be_bytes().into_iter().take(width);
        self.buckets.iter().map(move |bucket| bucket.iter(width).flat_map(bytes_of).collect())
    }

    /// Returns `None` unless this is the next bucket, and these are a bucket's bytes.
    pub fn restore(&mut self, index: usize, bytes: &[u8]) -> Option<()> {
        let width = self.precision.width();
        let held = Vec::from_iter(bytes.chunks_exact(width).map(|bytes| from_bytes(bytes[0], &bytes[1..])));
        let are_valid = held.iter().all(|held| held << 8 != 0) && held.is_sorted();
        (index == self.buckets.len() && bytes.len() == held.len() * width && are_valid).then(|| {
            self.buckets.push(Bucket::new(&held, width));
            self.len += held.len();
        })
    }

    /// Frees part of a set that will not be used again, and returns whether little is left.
    pub fn free(&mut self, budget: &mut Budget) -> bool {
        while self.buckets.merge().is_some() && budget.take() {}
        self.buckets.len() < 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first bucket splits after 32 to 256 members. At 0.05, the oldest fingerprints come to their last byte.
    #[test]
    fn it_knows_every_member_and_claims_no_more_strangers_than_promised_at_any_size() {
        const STRANGERS: usize = 100_000;
        for share in [0.05, 0.001, 1e-6] {
            let (mut set, mut mistakes) = (Fingerprints::new(Precision::new(share)), 0);
            let mut strangers = fastrand::Rng::with_seed(2);
            for size in [1, 10, 100, 1_000].map(|times| times * usize::from(set.precision.per_bucket)) {
                let [mut members, mut again] = [1, 1].map(fastrand::Rng::with_seed);
                (0..size).for_each(|_| _ = set.insert(members.u64(..)));
                assert!((0..size).all(|_| set.has(again.u64(..))));
                mistakes = (0..STRANGERS).filter(|_| set.has(strangers.u64(..))).count();
                assert!(mistakes as f64 <= share * STRANGERS as f64, "{mistakes} mistakes at {share}, of {size}");
            }
            // Far fewer would mean that it takes more memory than it needs.
            assert!(mistakes >= (share * STRANGERS as f64 / 10.0) as usize, "only {mistakes} mistakes at {share}");
        }
    }
}
