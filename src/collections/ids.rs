use std::ops::Range;

/// Ids are small and dense. 64 neighbours are a group, and 64 groups a block.
pub type Id = u32;

pub const GROUP: usize = 64;

/// Some of the ids in one group: what a scan works on at a time.
#[derive(Clone, Copy)]
pub struct Ids {
    pub group: u32,
    /// A bit for each slot of the group.
    pub mask: u64,
}

impl Ids {
    pub fn one(id: Id) -> Self {
        Self { group: id >> 6, mask: 1 << (id & 63) }
    }

    pub fn and(self, mask: u64) -> Self {
        Self { mask: self.mask & mask, ..self }
    }

    /// Returns those whose slot of `values` passes the test.
    pub fn matching<T: Copy>(self, values: &[T; GROUP], test: impl Fn(T) -> bool) -> Self {
        let values = values[self.span()].iter();
        // Most groups of a scan have none, which vector instructions tell at once.
        if !values.clone().fold(false, |any, value| any | test(*value)) {
            return self.and(0);
        }
        self.and(values.rfold(0, |mask, value| mask << 1 | u64::from(test(*value))) << self.span().start)
    }

    pub fn count(self) -> usize {
        self.mask.count_ones() as usize
    }

    /// Returns the range from the first slot in use to the last.
    pub fn span(self) -> Range<usize> {
        let end = GROUP - self.mask.leading_zeros() as usize;
        end.min(self.mask.trailing_zeros() as usize)..end
    }

    pub fn slots(self) -> impl Iterator<Item = usize> {
        let mut left = self.mask;
        std::iter::from_fn(move || {
            let slot = (left != 0).then(|| left.trailing_zeros() as usize % GROUP)?;
            left &= left - 1;
            Some(slot)
        })
    }

    pub fn id(self, slot: usize) -> Id {
        self.group << 6 | slot as Id
    }

    pub fn iter(self) -> impl Iterator<Item = Id> {
        self.slots().map(move |slot| self.id(slot))
    }
}
