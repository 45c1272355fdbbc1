//! A digest is a short substitute for a long value. Digests show that two programs are the same.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use xxhash_rust::xxh3::xxh3_128_with_secret;

/// Values come from visitors. The secret is random, so that nobody can choose two values with the same digest.
static SECRET: LazyLock<[u8; 192]> = LazyLock::new(|| {
    let random = RandomState::new();
    std::array::from_fn(|at| random.hash_one(at) as u8)
});

/// The digest differs from one process to the next, so it must never be stored or replied.
pub fn secret_digest(bytes: &[u8]) -> u128 {
    xxh3_128_with_secret(bytes, &*SECRET)
}
