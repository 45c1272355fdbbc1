//! Being told to stop, for a command that must finish a step or clean up first.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

#[derive(Clone)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// From now on, the first SIGTERM or SIGINT only asks the process to stop. The second ends it.
    pub fn on_signals() -> Result<Self> {
        let is_asked = Arc::new(AtomicBool::new(false));
        for signal in [SIGTERM, SIGINT] {
            signal_hook::flag::register_conditional_shutdown(signal, 1, is_asked.clone())?;
            signal_hook::flag::register(signal, is_asked.clone())?;
        }
        Ok(Self(is_asked))
    }

    /// For a process that must always clean up, however often it is signalled, and when its terminal closes.
    pub fn on_any_signal() -> Result<Self> {
        let is_asked = Arc::new(AtomicBool::new(false));
        for signal in [SIGTERM, SIGINT, SIGHUP] {
            signal_hook::flag::register(signal, is_asked.clone())?;
        }
        Ok(Self(is_asked))
    }

    pub fn ask(&self) {
        self.0.store(true, Relaxed);
    }

    pub fn is_asked(&self) -> bool {
        self.0.load(Relaxed)
    }
}
