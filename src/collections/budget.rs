/// How much work a sliced job may still do. A unit is about a quarter of a microsecond.
#[derive(Debug)]
pub struct Budget(usize);

impl Budget {
    pub fn new(units: usize) -> Self {
        Self(units)
    }

    pub fn unlimited() -> Self {
        Self(usize::MAX)
    }

    /// Takes one unit, if one is left.
    pub fn take(&mut self) -> bool {
        let left = self.0 > 0;
        self.spend(1);
        left
    }

    pub fn left(&self) -> usize {
        self.0
    }

    pub fn spend(&mut self, units: usize) {
        self.0 = self.0.saturating_sub(units);
    }
}
