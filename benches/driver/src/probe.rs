//! A second connection that asks the server something trivial all the time, and notes its longest wait.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::batch::Batch;
use crate::connection::{Connection, PATIENCE};
use crate::figure::{Figure, rounded};
use crate::server::{Info, Server};

/// The depth of a pipeline that runs beside the probe. It is small, since the probe also waits behind each batch.
pub const SHALLOW: usize = 32;

const PAUSE: Duration = Duration::from_micros(100);
/// More CPU than this between two answers is work other than answering.
const WORK_MILLIS: f64 = 0.15;
/// Background work is over after such a spell in which it took under `QUIET_MILLIS`.
pub const SPELL: Duration = Duration::from_millis(400);
const QUIET_MILLIS: f64 = 8.0;

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    ServerIsQuiet,
    /// The probe ends with the work, since other clients may keep the server busy for ever.
    WorkIsDone,
}

#[derive(Default)]
pub struct Hold {
    pub longest_millis: f64,
    /// The most of any one wait that the main thread can have spent running. The rest is the machine's scheduling.
    pub busiest_millis: f64,
    /// The part of the longest wait that is not charged to the module. It starts as the run's noise.
    pub excused_millis: f64,
}

impl From<Hold> for Figure {
    fn from(hold: Hold) -> Self {
        let [longest, busiest] = [hold.longest_millis, hold.busiest_millis].map(rounded);
        let note = format!("longest wait {longest} ms, longest run of the server {busiest} ms");
        Figure { note, ..(hold.longest_millis - hold.excused_millis).max(0.0).into() }
    }
}

/// A probe connects beforehand, so that starting it gives the server no time to do background work.
pub struct Probe {
    connection: Connection,
    /// The main thread's milliseconds at the last answer.
    cpu: f64,
    spell: Duration,
    noise_millis: f64,
}

impl Probe {
    pub fn connect(server: &Server, spell: Duration, noise_millis: f64) -> Result<Self> {
        let mut connection = server.connect(0)?;
        let cpu = main_thread_millis(&mut connection)?;
        Ok(Probe { connection, cpu, spell, noise_millis })
    }

    /// Returns the milliseconds until the last reply to `batch`, and the hold that it caused.
    pub fn time(&mut self, connection: &mut Connection, batch: &Batch) -> Result<(f64, Hold)> {
        self.during(|| connection.time(batch))
    }

    /// Probes during `work`, and after it until the server has finished what that left it to do.
    pub fn during<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<(T, Hold)> {
        self.during_until(End::ServerIsQuiet, work)
    }

    pub fn during_until<T>(&mut self, end: End, work: impl FnOnce() -> Result<T>) -> Result<(T, Hold)> {
        let (watching, finished) = (AtomicBool::new(false), AtomicBool::new(false));
        thread::scope(|scope| {
            let probe = scope.spawn(|| {
                watching.store(true, Ordering::Relaxed);
                self.watch(&finished, end)
            });
            while !watching.load(Ordering::Relaxed) {
                sleep(PAUSE);
            }
            let outcome = work();
            finished.store(true, Ordering::Relaxed);
            let hold = probe.join().expect("the probe does not panic");
            Ok((outcome?, hold?))
        })
    }

    fn watch(&mut self, finished: &AtomicBool, end: End) -> Result<Hold> {
        let mut hold = Hold { excused_millis: self.noise_millis, ..Hold::default() };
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
                hold.longest_millis = hold.longest_millis.max(wait);
                hold.busiest_millis = hold.busiest_millis.max(wait.min(ran));
                work += (ran - WORK_MILLIS).max(0.0);
                sleep(PAUSE);
            }
            match finished_at {
                Some(_) if end == End::WorkIsDone || work < QUIET_MILLIS => return Ok(hold),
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
