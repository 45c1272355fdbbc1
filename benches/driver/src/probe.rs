//! A second connection that asks the server something trivial all the time, and notes its longest wait.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::connection::{Connection, PATIENCE};
use crate::figure::Target;
use crate::server::{Info, Server};

/// The longest that the module may hold the server, in milliseconds.
pub const HOLD: Target = Target::at_most(5.0).aiming(1.0);

const PAUSE: Duration = Duration::from_micros(100);
/// More CPU than this between two answers is work other than answering.
const WORK_MILLIS: f64 = 0.15;
/// Background work is over after such a spell in which it took under `QUIET_MILLIS`.
pub const SPELL: Duration = Duration::from_millis(400);
const QUIET_MILLIS: f64 = 8.0;

#[derive(Default)]
pub struct Waits {
    pub longest_millis: f64,
    /// The most of any one wait that the main thread can have spent running. The rest is the machine's scheduling.
    pub busiest_millis: f64,
}

impl Waits {
    pub fn worst(self, other: Waits) -> Waits {
        Waits {
            longest_millis: self.longest_millis.max(other.longest_millis),
            busiest_millis: self.busiest_millis.max(other.busiest_millis),
        }
    }
}

/// Connected beforehand, so that starting it gives the server no time to get ahead with its background work.
pub struct Probe {
    connection: Connection,
    /// The main thread's milliseconds at the last answer.
    cpu: f64,
    spell: Duration,
}

impl Probe {
    pub fn connect(server: &Server, spell: Duration) -> Result<Self> {
        let mut connection = server.connect(0)?;
        let cpu = main_thread_millis(&mut connection)?;
        Ok(Probe { connection, cpu, spell })
    }

    /// Probes during `work`, and after it until the server has finished what that left it to do.
    pub fn during(&mut self, work: impl FnOnce() -> Result<()>) -> Result<Waits> {
        let (watching, finished) = (AtomicBool::new(false), AtomicBool::new(false));
        thread::scope(|scope| {
            let probe = scope.spawn(|| {
                watching.store(true, Ordering::Relaxed);
                self.watch(&finished)
            });
            while !watching.load(Ordering::Relaxed) {
                sleep(PAUSE);
            }
            let outcome = work();
            finished.store(true, Ordering::Relaxed);
            outcome.and(probe.join().expect("the probe does not panic"))
        })
    }

    fn watch(&mut self, finished: &AtomicBool) -> Result<Waits> {
        let mut waits = Waits::default();
        let mut finished_at = None;
        loop {
            if finished.load(Ordering::Relaxed) {
                finished_at.get_or_insert_with(Instant::now);
            }
            let (spell, mut work) = (Instant::now(), 0.0);
            while spell.elapsed() < self.spell {
                let asked = Instant::now();
                let now = main_thread_millis(&mut self.connection)?;
                let (wait, ran) = (asked.elapsed().as_secs_f64() * 1e3, now - self.cpu);
                self.cpu = now;
                waits.longest_millis = waits.longest_millis.max(wait);
                waits.busiest_millis = waits.busiest_millis.max(wait.min(ran));
                work += (ran - WORK_MILLIS).max(0.0);
                sleep(PAUSE);
            }
            match finished_at {
                Some(_) if work < QUIET_MILLIS => return Ok(waits),
                Some(time) => ensure!(time.elapsed() < PATIENCE, "the server's background work does not end"),
                None => {}
            }
        }
    }
}

fn main_thread_millis(connection: &mut Connection) -> Result<f64> {
    let info = Info::read(connection, "cpu")?;
    Ok((info.number("used_cpu_user_main_thread")? + info.number("used_cpu_sys_main_thread")?) * 1e3)
}
