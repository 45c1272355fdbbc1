//! Locking what threads share.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Whatever this program shares is whole after each single change, so a panic elsewhere does not spoil it.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
