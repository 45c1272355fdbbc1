//! A server whose board can come back from the past, and consumers that follow the cursor protocol.

use fastrand::Rng;
use redis_hot::commands::Slot;

use crate::history::Answer;
use crate::history::coverage::reach_if;
use crate::node::Pair;
use crate::probes::CLOCK_MS;
use crate::verdict::answer;

/// A primary with its replica, whose digests are compared after every command.
pub struct Site {
    pub pair: Pair,
    definition: &'static str,
}

impl Site {
    pub fn new(seed: u64, definition: &'static str) -> Self {
        let mut site = Self { pair: Pair::new(CLOCK_MS), definition };
        site.pair.primary.settings.rng = Rng::with_seed(seed).into();
        site.lose_board();
        site
    }

    /// The line is a command without `HOT.` and its key.
    pub fn attempt(&mut self, line: &str) -> Answer {
        let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
        let name = format!("HOT.{name}");
        answer(self.pair.run(&Vec::from_iter([&name, "board"].into_iter().chain(rest.split_whitespace()))).0)
    }

    pub fn run(&mut self, line: &str) -> Answer {
        let reply = self.attempt(line);
        assert!(!matches!(reply, Answer::Error(_)), "{line}: {reply:?}");
        reply
    }

    /// The board is gone, and is defined again.
    pub fn lose_board(&mut self) {
        self.pair.primary.clock_ms += 1;
        (self.pair.primary.slot, self.pair.replica.slot) = (Slot::Empty, Slot::Empty);
        assert_eq!(answer(self.pair.run(&["HOT.DEFINE", "board", self.definition]).0), Answer::Ok);
    }

    pub fn load(&mut self, snapshot: &[Vec<u8>]) {
        self.pair.primary.clock_ms += 1;
        self.pair.primary.load(snapshot).and(self.pair.replica.load(snapshot)).unwrap();
    }

    /// The two change places, with no load.
    pub fn fail_over(&mut self) {
        self.pair.primary.clock_ms += 1;
        std::mem::swap(&mut self.pair.primary.slot, &mut self.pair.replica.slot);
    }
}

/// A batch that a consumer has drained, and has yet to commit.
pub struct InHand {
    pub read_cursor: String,
    pub batch: Answer,
}

/// The row in which a database keeps its cursor.
pub struct StoredCursor(pub String);

impl Default for StoredCursor {
    fn default() -> Self {
        Self("0".into())
    }
}

impl StoredCursor {
    /// Returns whether the batch's rows may be committed.
    pub fn replace(&mut self, InHand { read_cursor, batch }: &InHand) -> bool {
        let is_first = self.0 == *read_cursor;
        reach_if(!is_first, "commit refused");
        if is_first {
            self.0 = text(batch.field("cursor").unwrap());
            assert!(self.0.len() <= 1_024 && self.0.bytes().all(|byte| byte.is_ascii_graphic()), "{}", self.0);
        }
        is_first
    }
}

pub fn text(answer: &Answer) -> String {
    String::from_utf8(answer.bytes().into()).unwrap()
}

pub fn is_stale(answer: &Answer) -> bool {
    matches!(answer, Answer::Error(error) if error.starts_with("STALE "))
}
