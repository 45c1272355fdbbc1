//! One key on a server, and a primary with its replica, in this process.

use std::cell::{Cell, RefCell};

use fastrand::Rng;
use redis_hot::board::{Eviction, Outcome, snapshot};
use redis_hot::commands::{self, Context, Cron, Effects, Host, Progress, Role, Slot, Value, WaitFor};
use redis_hot::refusal::Code;
use redis_hot::{Budget, DefragCursor};

pub const KEY: &[u8] = b"board";
/// More than some boards are estimated at, and less than others.
pub const KEY_MEMORY: usize = 10_000;

/// What a server would tell a command.
pub struct Settings {
    pub timezone: &'static str,
    pub auto_create: bool,
    pub slice: usize,
    pub room: usize,
    /// Whether the client may be put aside.
    may_wait: bool,
    last_batch: Cell<i64>,
    /// Seeded, so that a history can be played again.
    pub rng: RefCell<Rng>,
}

impl Host for Settings {
    fn timezone(&self) -> String {
        self.timezone.into()
    }

    fn auto_create(&self) -> bool {
        self.auto_create
    }

    fn max_reply(&self) -> usize {
        usize::MAX
    }

    fn is_full(&self) -> bool {
        false
    }

    fn key_memory(&self) -> usize {
        KEY_MEMORY
    }

    fn slice(&self) -> usize {
        self.slice
    }

    fn may_wait(&self, cause: WaitFor) -> bool {
        self.may_wait && cause != WaitFor::Round
    }

    fn room(&self) -> usize {
        self.room
    }

    fn is_rehearsal(&self) -> bool {
        false
    }

    fn last_batch(&self) -> i64 {
        self.last_batch.get()
    }

    fn note_batch(&self, id: i64) {
        self.last_batch.set(self.last_batch.get().max(id));
    }

    fn random(&self) -> u64 {
        self.rng.borrow_mut().u64(..)
    }

    fn count_event(&self, _: Result<Outcome, Code>) {}
}

pub struct Node {
    pub slot: Slot,
    pub clock_ms: i64,
    pub role: Role,
    pub settings: Settings,
    defrag_cursor: DefragCursor,
}

impl Node {
    pub fn primary(clock_ms: i64) -> Self {
        let settings = Settings {
            timezone: "UTC",
            auto_create: true,
            slice: 2_000,
            room: usize::MAX,
            may_wait: false,
            last_batch: Cell::new(0),
            rng: Rng::with_seed(0).into(),
        };
        Self { slot: Slot::Empty, clock_ms, role: Role::Primary, settings, defrag_cursor: DefragCursor::START }
    }

    /// With a clock and settings that would show if it used them.
    pub fn replica() -> Self {
        let mut node = Self::primary(4_000_000_000_000);
        (node.role, node.settings.timezone, node.settings.auto_create) = (Role::Replica, "Asia/Tehran", false);
        node
    }

    pub fn run(&mut self, args: &[impl AsRef<[u8]>]) -> (Value, Effects) {
        self.run_again(args, None)
    }

    fn run_again(&mut self, args: &[impl AsRef<[u8]>], progress: Option<Box<Progress>>) -> (Value, Effects) {
        let args: Vec<_> = args.iter().map(AsRef::as_ref).collect();
        let context = Context { clock_ms: self.clock_ms, role: self.role, host: &self.settings };
        commands::run_again(&mut self.slot, &args, &context, progress)
    }

    /// Runs a read for a client that may be put aside. The error is why it was.
    pub fn run_or_wait(
        &mut self,
        args: &[impl AsRef<[u8]>],
        progress: &mut Option<Box<Progress>>,
    ) -> Result<(Value, Effects), WaitFor> {
        self.settings.may_wait = true;
        let (reply, mut effects) = self.run_again(args, progress.take());
        self.settings.may_wait = false;
        *progress = effects.wait.and(effects.progress.take());
        effects.wait.map_or(Ok((reply, effects)), |wait| Err(wait.cause))
    }

    pub fn replay(&mut self, log: &[Vec<Vec<u8>>]) {
        let role = std::mem::replace(&mut self.role, Role::Replay);
        for command in log {
            if let (Value::Error(error), _) = self.run(command) {
                panic!("replaying {}: {error}", command.join(&b' ').escape_ascii());
            }
        }
        self.role = role;
    }

    /// What the module's timer does.
    pub fn cron(&mut self, units: usize) -> Effects {
        self.run_cron(units).0
    }

    /// Returns how many runs left work for another.
    pub fn cron_until_idle(&mut self, units: usize) -> usize {
        (0..1_000_000).find(|_| self.run_cron(units).1 > self.clock_ms).expect("the timer to rest")
    }

    /// Also returns when it is next due.
    fn run_cron(&mut self, units: usize) -> (Effects, i64) {
        let cron = Cron { clock_ms: self.clock_ms, role: self.role, has_replicas: true, room: self.settings.room };
        let mut effects = Effects::default();
        let due = cron.run(&mut self.slot, KEY, Budget::new(units), &mut effects);
        (effects, due)
    }

    /// Evicts a share of the lists' memory, given as a divisor.
    pub fn evict_lists(&mut self, eviction: Eviction, share: usize, units: usize) {
        if let Slot::Board(board) = &mut self.slot {
            board.evict_lists(eviction, board.list_memory().disposable / share, &mut Budget::new(units));
        }
    }

    /// Goes on from where it last stopped, whatever has happened since.
    pub fn defrag(&mut self, steps: usize) {
        if let Slot::Board(board) = &mut self.slot {
            let mut steps = 0..steps;
            self.defrag_cursor.advance(board, &mut || steps.next().is_none());
        }
    }

    pub fn audit(&self) {
        if let Slot::Board(board) = &self.slot {
            board.audit();
        }
    }

    pub fn digest(&self) -> Option<u128> {
        if let Slot::Board(board) = &self.slot { Some(snapshot::digest(board)) } else { None }
    }

    /// The snapshot's chunks: none if there is no board.
    pub fn save(&self) -> Vec<Vec<u8>> {
        let mut chunks = Vec::new();
        if let Slot::Board(board) = &self.slot {
            snapshot::save(board, &mut |chunk: &[u8]| chunks.push(chunk.to_vec()));
        }
        chunks
    }

    pub fn load(&mut self, chunks: &[Vec<u8>]) -> Result<(), String> {
        let board = snapshot::load(chunks.iter().cloned()).map_err(|error| error.to_string())?;
        self.slot = Slot::Board(Box::new(board));
        Ok(())
    }

    pub fn reload(&mut self) {
        if let Some(digest) = self.digest() {
            self.load(&self.save()).expect("a board loads from its own snapshot");
            assert_eq!(self.digest(), Some(digest), "saving and loading changed the board");
        }
    }
}

/// Checks what must hold after any command whatever.
pub struct Pair {
    pub primary: Node,
    pub replica: Node,
    /// Whether to take digests and recount, which is slow on a large board.
    pub audit: bool,
}

impl Pair {
    pub fn new(clock_ms: i64) -> Self {
        Self { primary: Node::primary(clock_ms), replica: Node::replica(), audit: true }
    }

    pub fn run(&mut self, args: &[impl AsRef<[u8]>]) -> (Value, Effects) {
        let before = self.audit.then(|| self.primary.digest());
        let (reply, effects) = self.primary.run(args);
        if let Value::Error(error) = &reply {
            let code = error.split(' ').next().unwrap();
            assert!(["ERR", "NOBOARD", "LATE", "LIMITED", "STALE"].contains(&code), "an error with no code: {error}");
            assert!(!error.contains(char::is_control), "an unescaped error: {error:?}");
            assert!(effects.log.is_none() && !effects.changed, "an error had effects: {error}");
        }
        self.replicate(before, &effects);
        (reply, effects)
    }

    pub fn primary_cron(&mut self, units: usize) -> Effects {
        let before = self.audit.then(|| self.primary.digest());
        let effects = self.primary.cron(units);
        self.replicate(before, &effects);
        effects
    }

    pub fn replica_cron(&mut self, units: usize) {
        assert!(self.replica.cron(units).log.is_none(), "a replica wrote by itself");
        if self.audit {
            self.assert_mirrored();
        }
    }

    pub fn assert_mirrored(&self) {
        assert_eq!(self.primary.digest(), self.replica.digest(), "the replica has drifted");
    }

    fn replicate(&mut self, before: Option<Option<u128>>, effects: &Effects) {
        self.replica.replay(effects.log.as_deref().unwrap_or_default());
        if let Some(before) = before {
            self.primary.audit();
            self.replica.audit();
            let after = self.primary.digest();
            assert!(before == after || effects.log.is_some(), "a change was not logged");
            assert_eq!(after, self.replica.digest(), "the replica has drifted");
        }
    }
}
