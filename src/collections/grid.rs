use super::footprint::{Footprint, footprint};
use super::{Budget, GROUP, Id, size_class};

/// A value for every id, in whole groups that are made when first written. Quicker than an `IdMap`, and larger where
/// ids are few.
pub struct Grid<T> {
    groups: Vec<Option<Box<[T; GROUP]>>>,
    made: usize,
}

footprint!(for [T: Footprint] Grid<T>: groups);

impl<T> Default for Grid<T> {
    fn default() -> Self {
        Self { groups: Vec::new(), made: 0 }
    }
}

impl<T: Default> Grid<T> {
    /// Returns `None` if its group has not been made.
    pub fn get(&self, id: Id) -> Option<&T> {
        Some(&self.groups.get(id as usize / GROUP)?.as_deref()?[id as usize % GROUP])
    }

    pub fn get_mut(&mut self, id: Id) -> &mut T {
        let at = id as usize / GROUP;
        if self.groups.get(at).is_none_or(Option::is_none) {
            self.make_group(at);
        }
        &mut self.groups[at].as_deref_mut().expect("it has been made")[id as usize % GROUP]
    }

    #[cold]
    fn make_group(&mut self, at: usize) {
        self.groups.resize_with(self.groups.len().max(at + 1), || None);
        self.groups[at] = Some(Box::new(std::array::from_fn(|_| T::default())));
        self.made += 1;
    }

    /// Returns an id from which on nothing has been written.
    pub fn end(&self) -> Id {
        (self.groups.len() * GROUP) as Id
    }

    /// Returns the values of the id's group, or none.
    pub fn group_at(&self, id: Id) -> &[T] {
        self.groups.get(id as usize / GROUP).and_then(Option::as_deref).map_or(&[], |values| values)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.groups.iter().flatten().flat_map(|values| values.iter())
    }

    /// Returns an upper bound on what the grid has allocated.
    pub fn bytes(&self) -> usize {
        self.made * size_class(size_of::<[T; GROUP]>()) + size_class(self.groups.capacity() * size_of::<usize>())
    }

    /// Frees part of a grid that will not be used again, each value once `free` is done with it. Returns whether it is
    /// done.
    pub fn free(&mut self, budget: &mut Budget, mut free: impl FnMut(&mut T, &mut Budget) -> bool) -> bool {
        while let Some(last) = self.groups.last_mut() {
            if last.as_mut().is_some_and(|values| !budget.take() || !values.iter_mut().all(|value| free(value, budget)))
            {
                return false;
            }
            self.groups.pop();
        }
        true
    }
}
