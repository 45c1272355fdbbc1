//! Growing, shrinking, fetching and comparing memory.

use prefetch_index::prefetch_index;

pub const CACHE_LINE: usize = 64;

/// Returns the bytes that the server's allocator really hands out for a request: multiples of 16 up to 128, then four
/// sizes to each doubling.
pub fn size_class(bytes: usize) -> usize {
    match bytes {
        0..=8 => 8,
        _ => ((bytes - 1) | ((1 << ((bytes - 1).ilog2() - 2)).max(16) - 1)) + 1,
    }
}

/// Makes room for `extra` more elements without doubling: there are millions of these vectors.
pub fn reserve_snugly<T>(vec: &mut Vec<T>, extra: usize) {
    let needed = vec.len() + extra;
    if needed > vec.capacity() {
        let size = size_of::<T>();
        vec.reserve_exact(size_class(needed * size) / size - vec.len());
    }
}

/// Asks for all of a slice at once, so that a search of it doesn't wait for one cache line after another.
pub fn prefetch<T>(slice: &[T]) {
    let step = (CACHE_LINE / size_of::<T>()).max(1);
    let mut at = 0;
    while at < slice.len() {
        prefetch_index(slice, at);
        at += step;
    }
}

/// Gives memory back once half of it is unused.
pub fn release_slack<T>(vec: &mut Vec<T>) {
    if vec.len() * 2 < vec.capacity() {
        vec.shrink_to_fit();
    }
}

/// Returns the eight bytes from `start` on as a little-endian word, with zeros for those past the end.
#[inline(always)]
pub fn word_of(bytes: &[u8], start: usize) -> u64 {
    let (len, word) = (bytes.len(), |at: usize| u64::from(bytes[at]) << (8 * at));
    let from = start.min(len.saturating_sub(8));
    let loaded = if let Some(chunk) = bytes[from..].first_chunk() {
        u64::from_le_bytes(*chunk)
    } else if let (Some(low), Some(high)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(*low)) | u64::from(u32::from_le_bytes(*high)) << (8 * (len - 4))
    } else if len > 0 {
        word(0) | word(len / 2) | word(len - 1)
    } else {
        0
    };
    debug_assert!(start < len.max(1));
    loaded >> (8 * (start - from))
}

/// Returns `a == b`, with no call for the lengths that most ids have.
#[inline(always)]
pub fn are_equal(a: &[u8], b: &[u8]) -> bool {
    let ends = |id: &[u8]| Some([*id.first_chunk()?, *id.last_chunk()?].map(u64::from_ne_bytes));
    a.len() == b.len() && if (8..=16).contains(&a.len()) { ends(a) == ends(b) } else { are_others_equal(a, b) }
}

#[inline(never)]
fn are_others_equal(a: &[u8], b: &[u8]) -> bool {
    if a.len() < 8 && b.len() == a.len() { word_of(a, 0) == word_of(b, 0) } else { a == b }
}

/// Copies as `copy_from_slice` does, with no call for the lengths that most packed ids have.
#[inline(always)]
pub fn copy(to: &mut [u8], from: &[u8]) {
    match from.len() {
        len @ 1..=3 if to.len() == len => [0, len / 2, len - 1].into_iter().for_each(|at| to[at] = from[at]),
        _ => to.copy_from_slice(from),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_cuts_agree_with_the_plain_way_at_every_length() {
        for len in 0..20 {
            let bytes = Vec::from_iter(1..=len);
            let mut copied = vec![0; bytes.len()];
            copy(&mut copied, &bytes);
            assert!(copied == bytes && are_equal(&copied, &bytes) && !are_equal(&[&bytes[..], &[0]].concat(), &bytes));
            for at in 0..bytes.len() {
                let padded = std::array::from_fn(|nth| bytes.get(at + nth).copied().unwrap_or(0));
                assert_eq!(word_of(&bytes, at), u64::from_le_bytes(padded));
                let mut other = bytes.clone();
                other[at] = 0;
                assert!(!are_equal(&other, &bytes));
            }
        }
    }
}
