//! What a value has allocated: about how much, and moving it all a little at a time.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;

use hashbrown::{HashMap, HashTable};
use smallvec::{Array, SmallVec};

use super::memory::size_class;

/// A larger allocation has its pages to itself.
const LARGEST_MOVED: usize = 14 << 10;
const DEEPEST: usize = 64;

/// The defaults suit a value that points to nothing.
pub trait Footprint {
    /// Estimates the bytes from about so many elements, so that it takes the same time at any size.
    fn estimate(&self, _samples: usize) -> usize {
        0
    }

    /// Copies its tables to new allocations, which the allocator places to empty its sparse pages. `None` if it had to
    /// stop.
    fn defrag(&mut self, _pass: &mut Defrag<'_>) -> Option<()> {
        Some(())
    }
}

/// Implements `Footprint` for a struct, as the sum of the fields named.
macro_rules! footprint {
    (for [$($generics:tt)*] $type:ty: $($field:tt),+) => {
        impl<$($generics)*> $crate::collections::Footprint for $type {
            fn estimate(&self, samples: usize) -> usize {
                0 $(+ $crate::collections::Footprint::estimate(&self.$field, samples))+
            }

            fn defrag(&mut self, pass: &mut $crate::collections::Defrag<'_>) -> Option<()> {
                let fields: &mut [&mut dyn $crate::collections::Footprint] = &mut [$(&mut self.$field),+];
                pass.each(fields.len(), |pass, at| fields[at].defrag(pass))
            }
        }
    };
    ($type:ty: $($field:tt),+) => {
        $crate::collections::footprint!(for [] $type: $($field),+);
    };
}
pub(crate) use footprint;

/// How far a pass has got: a position at each depth. If the value changes meanwhile, the pass only skips or repeats a
/// little.
#[derive(Clone)]
pub struct DefragCursor([usize; DEEPEST]);

impl DefragCursor {
    pub const START: Self = Self([0; DEEPEST]);

    /// Goes on until `should_stop`, which it asks after each small step. Returns whether the pass is over.
    pub fn advance(&mut self, value: &mut dyn Footprint, should_stop: &mut dyn FnMut() -> bool) -> bool {
        let is_over = value.defrag(&mut Defrag { positions: &mut self.0, should_stop }).is_some();
        if is_over {
            *self = Self::START;
        }
        is_over
    }
}

pub struct Defrag<'a> {
    /// The positions go from the present depth down.
    positions: &'a mut [usize],
    should_stop: &'a mut dyn FnMut() -> bool,
}

impl Defrag<'_> {
    /// Visits those of `len` parts that the pass has yet to finish. A `defrag` may call it once.
    pub fn each(&mut self, len: usize, mut visit: impl FnMut(&mut Defrag<'_>, usize) -> Option<()>) -> Option<()> {
        let (position, positions) = self.positions.split_first_mut().expect("nothing is nested so deep");
        while *position < len {
            visit(&mut Defrag { positions, should_stop: self.should_stop }, *position)?;
            *position += 1;
            (!(self.should_stop)()).then_some(())?;
        }
        *position = 0;
        Some(())
    }
}

fn allocated(bytes: usize) -> usize {
    if bytes == 0 { 0 } else { size_class(bytes) }
}

fn copy_if_small<T: Clone>(value: &mut T, bytes: usize) -> Option<()> {
    if (1..=LARGEST_MOVED).contains(&bytes) {
        *value = value.clone();
    }
    Some(())
}

impl Footprint for () {}
impl Footprint for u8 {}
impl Footprint for u32 {}
impl Footprint for u64 {}
impl Footprint for i64 {}
impl Footprint for i128 {}
impl Footprint for f64 {}

footprint!(for [A: Footprint, B: Footprint] (A, B): 0, 1);

/// Elements that need no drop point to nothing.
fn pointing<T>(elements: &[T]) -> usize {
    if mem::needs_drop::<T>() { elements.len() } else { 0 }
}

impl<T: Footprint> Footprint for [T] {
    fn estimate(&self, samples: usize) -> usize {
        let taken = pointing(self).min(samples);
        let sample = |nth: usize| self[(2 * nth + 1) * self.len() / (2 * taken)].estimate(samples / taken);
        (0..taken).map(sample).sum::<usize>() * self.len() / taken.max(1)
    }

    fn defrag(&mut self, pass: &mut Defrag<'_>) -> Option<()> {
        pass.each(pointing(self), |pass, at| self[at].defrag(pass))
    }
}

impl<T: Footprint, const N: usize> Footprint for [T; N] {
    fn estimate(&self, samples: usize) -> usize {
        self[..].estimate(samples)
    }

    fn defrag(&mut self, pass: &mut Defrag<'_>) -> Option<()> {
        self[..].defrag(pass)
    }
}

impl<T: Footprint> Footprint for Vec<T> {
    fn estimate(&self, samples: usize) -> usize {
        allocated(self.capacity() * size_of::<T>()) + self[..].estimate(samples)
    }

    fn defrag(&mut self, pass: &mut Defrag<'_>) -> Option<()> {
        self[..].defrag(pass)?;
        if (1..=LARGEST_MOVED).contains(&(self.capacity() * size_of::<T>())) {
            let mut old = mem::replace(self, Vec::with_capacity(self.capacity()));
            self.append(&mut old);
        }
        Some(())
    }
}

impl<T: Footprint> Footprint for Box<[T]> {
    fn estimate(&self, samples: usize) -> usize {
        allocated(size_of_val(&**self)) + self[..].estimate(samples)
    }

    fn defrag(&mut self, pass: &mut Defrag<'_>) -> Option<()> {
        self[..].defrag(pass)?;
        if (1..=LARGEST_MOVED).contains(&size_of_val(&**self)) {
            let mut old = mem::take(self).into_vec();
            let mut new = Vec::with_capacity(old.len());
            new.append(&mut old);
            *self = new.into();
        }
        Some(())
    }
}

/// The box itself stays where it is.
impl<T: Footprint> Footprint for Box<T> {
    fn estimate(&self, samples: usize) -> usize {
        allocated(size_of::<T>()) + T::estimate(self, samples)
    }

    fn defrag(&mut self, pass: &mut Defrag<'_>) -> Option<()> {
        T::defrag(self, pass)
    }
}

impl<T: Footprint> Footprint for Option<T> {
    fn estimate(&self, samples: usize) -> usize {
        self.as_ref().map_or(0, |value| value.estimate(samples))
    }

    fn defrag(&mut self, pass: &mut Defrag<'_>) -> Option<()> {
        self.as_mut().map_or(Some(()), |value| value.defrag(pass))
    }
}

/// Implements `Footprint` for a collection of values that point to nothing, given the bytes that it has allocated.
macro_rules! flat_footprint {
    ([$($generics:tt)*] $type:ty, |$collection:ident| $bytes:expr) => {
        impl<$($generics)*> Footprint for $type {
            fn estimate(&self, _: usize) -> usize {
                let $collection = self;
                allocated($bytes)
            }

            fn defrag(&mut self, _: &mut Defrag<'_>) -> Option<()> {
                copy_if_small(self, self.estimate(0))
            }
        }
    };
}

flat_footprint!([T: Copy] HashTable<T>, |table| table.allocation_size());
flat_footprint!([K: Copy + Eq + std::hash::Hash, V: Copy] HashMap<K, V>, |map| map.allocation_size());
flat_footprint!([T: Copy] VecDeque<T>, |queue| queue.capacity() * size_of::<T>());
flat_footprint!([A: Array<Item: Copy>] SmallVec<A>, |vec| usize::from(vec.spilled()) * size_of_val(&vec[..]));
// A B-tree's nodes are about half full. A large one is not moved, since that can't be done in parts.
flat_footprint!([T: Copy] BTreeSet<T>, |set| 2 * set.len() * size_of::<T>());
flat_footprint!([K: Copy, V: Copy] BTreeMap<K, V>, |map| 2 * map.len() * size_of::<(K, V)>());

#[cfg(test)]
mod tests {
    use super::*;

    type Nested = (Vec<u8>, Vec<Box<[u32]>>);

    #[test]
    fn a_pass_that_stops_at_every_step_moves_each_allocation_and_changes_nothing() {
        let make = || Vec::from_iter((1..20).map(|len| (vec![7u8; len], vec![Box::<[u32]>::from([1, 2]); len])));
        let addresses = |value: &[Nested]| {
            let inner = value.iter().flat_map(|(_, boxes)| boxes).map(|numbers| numbers.as_ptr().addr());
            Vec::from_iter(inner.chain(value.iter().map(|(bytes, _)| bytes.as_ptr().addr())))
        };
        let (mut value, mut cursor) = (make(), DefragCursor::START);
        let before = addresses(&value);
        let slices = (1..).find(|_| cursor.advance(&mut value, &mut || true));
        assert!(slices > Some(before.len()));
        assert!(before.iter().zip(addresses(&value)).all(|(before, after)| *before != after));
        assert_eq!(value, make());
    }
}
