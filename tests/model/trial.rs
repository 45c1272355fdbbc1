//! One seeded history, and how a failing one is shrunk.

use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::history::{History, Shape, Step};
use crate::simulation::{Move, Simulation};

#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub seed: u64,
    pub shape: Shape,
    pub steps: usize,
    /// Lets the clock go back past times that only reads have seen. The model can't follow that, so
    /// only the replica is compared.
    pub clock_slips: bool,
}

impl Trial {
    pub fn small(seed: u64, steps: usize) -> Self {
        Self { seed, shape: Shape::Small, steps, clock_slips: false }
    }

    /// A failure reports the fewest commands found that still fail.
    pub fn run(self) -> Simulation {
        let mut moves = Vec::new();
        attempt(|| self.generate(&mut moves)).unwrap_or_else(|first| {
            let mut simulation = Simulation::new(self);
            let shrunk = self.shrink(moves, &first);
            let failure = attempt(|| simulation.play_all(&shrunk)).err().unwrap_or(first);
            let recent = &simulation.transcript[simulation.transcript.len().saturating_sub(200)..];
            panic!("{self:?} failed:\n{}\n=> {failure}", recent.join("\n"))
        })
    }

    fn generate(self, moves: &mut Vec<Move>) -> Simulation {
        let (mut history, _) = History::new(self.seed, self.shape);
        let mut simulation = Simulation::new(self);
        let mut rng = Rng::with_seed(!self.seed);
        for index in 1..=self.steps {
            let mut steps = vec![history.next(&simulation.model)];
            if index % (self.steps / 4) == 0 {
                steps.extend(history.survey(&simulation.model).into_iter().map(Step::Request));
            }
            for step in steps {
                moves.push((step, rng.u64(..)));
                simulation.play(moves.last().unwrap());
            }
        }
        simulation.finish();
        simulation
    }

    fn shrink(self, mut moves: Vec<Move>, failure: &str) -> Vec<Move> {
        // Dropping a step can make a later one meaningless, which fails in another way.
        let is_alike = |other: String| other.split(' ').take(1).eq(failure.split(' ').take(1));
        let deadline = Instant::now() + Duration::from_secs(30);
        let mut cut = moves.len();
        while cut > 1 {
            cut = cut.div_ceil(2);
            for start in (0..moves.len()).step_by(cut).rev().take_while(|_| Instant::now() < deadline) {
                let fewer = [&moves[..start], &moves[moves.len().min(start + cut)..]].concat();
                if attempt(|| Simulation::new(self).play_all(&fewer)).is_err_and(is_alike) {
                    moves = fewer;
                }
            }
        }
        moves
    }
}

/// The error is the panic's message.
pub fn attempt<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| match panic.downcast::<String>() {
        Ok(message) => *message,
        Err(other) => other.downcast_ref::<&str>().unwrap_or(&"a panic").to_string(),
    })
}
