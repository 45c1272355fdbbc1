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

/// Returns `a == b`, with no call for the lengths that most ids have.
#[inline(always)]
pub fn are_equal(a: &[u8], b: &[u8]) -> bool {
    let ends = |id: &[u8]| Some([*id.first_chunk()?, *id.last_chunk()?].map(u64::from_ne_bytes));
    a.len() == b.len() && if (8..=16).contains(&a.len()) { ends(a) == ends(b) } else { a == b }
}
