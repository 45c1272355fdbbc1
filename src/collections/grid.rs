use super::{Budget, GROUP, Id};

/// A value for every id, in whole groups that are made when first written. Quicker than an `IdMap`, and larger where ids are few.
pub struct Grid<T> {
    groups: Vec<Option<Box<[T; GROUP]>>>,
    made: usize,
}

impl<T> Default for Grid<T> {
    fn default() -> Self {
        Self { groups: Vec::new(), made: 0 }
    }
}

impl<T: Copy + Default> Grid<T> {
    pub fn get(&self, id: Id) -> T {
        let group = self.groups.get(id as usize / GROUP).and_then(Option::as_deref);
        group.map(|values| values[id as usize % GROUP]).unwrap_or_default()
    }

    pub fn set(&mut self, id: Id, value: T) {
        if self.groups.len() <= id as usize / GROUP {
            self.groups.resize_with(id as usize / GROUP + 1, || None);
        }
        let values = self.groups[id as usize / GROUP].get_or_insert_with(|| {
            self.made += 1;
            Box::new([T::default(); GROUP])
        });
        values[id as usize % GROUP] = value;
    }

    /// At least what it has allocated.
    pub fn bytes(&self) -> usize {
        self.made * size_of::<[T; GROUP]>() + self.groups.capacity() * size_of::<usize>() * 5 / 4
    }

    /// Frees part of a grid that will not be used again, and says whether it is done.
    pub fn free(&mut self, budget: &mut Budget) -> bool {
        while self.groups.pop().is_some_and(|group| group.is_none() || budget.take()) {}
        self.groups.is_empty()
    }
}
