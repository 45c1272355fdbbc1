pub const NEVER: i64 = i64::MAX;
const SHORTEST_PAUSE_MS: i64 = 1_000;

/// When to sweep a table whose entries expire one by one: when the first has expired, twice in
/// each lifetime from then on, and when the last has.
pub struct SweepTimer {
    due: i64,
    last_expiry: i64,
}

impl Default for SweepTimer {
    fn default() -> Self {
        Self { due: NEVER, last_expiry: 0 }
    }
}

impl SweepTimer {
    pub fn due(&self) -> i64 {
        self.due
    }

    pub fn note_expiry(&mut self, time: i64) {
        self.last_expiry = self.last_expiry.max(time);
        if self.due == NEVER {
            self.due = time;
        }
    }

    /// Returns whether a sweep should start, and if so plans the next.
    pub fn start(&mut self, now: i64, lifetime_ms: i64) -> bool {
        let is_due = now >= self.due;
        if is_due {
            self.due = now + (lifetime_ms / 2).max(SHORTEST_PAUSE_MS);
            if self.last_expiry > now {
                self.due = self.due.min(self.last_expiry);
            }
        }
        is_due
    }

    /// Makes the next sweep due now, because entries may expire sooner than was noted.
    pub fn bring_forward(&mut self, now: i64) {
        if self.due != NEVER {
            self.due = now;
        }
    }
}
