//! A backfill is never late, and its tokens last only for `lateness`. So a key beside the board remembers it for longer.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use redis::cmd;
use serde::{Deserialize, Serialize};

use crate::board::{Key, Rules};
use crate::server::Server;
use crate::text;

const SECONDS_KEPT: u64 = 30 * 86_400;

#[derive(Deserialize, Serialize)]
pub struct Receipt {
    #[serde(skip)]
    key: Vec<u8>,
    /// Of the tokens.
    pub seed: u64,
    /// By the board's clock.
    started: i64,
    is_finished: bool,
}

impl Receipt {
    /// `None` if this log has been sent whole.
    pub fn open(
        server: &mut Server,
        board: &Key,
        digest: u64,
        now: i64,
        rules: &Rules,
        is_forced: bool,
    ) -> Result<Option<Self>> {
        let key = [board.bytes(), format!(":backfill:{digest:016x}").as_bytes()].concat();
        let stored: Option<Vec<u8>> = server.call(cmd("GET").arg(&key)).with_context(|| no_access(&key))?;
        let receipt = match stored.filter(|_| !is_forced) {
            Some(stored) => Self { key, ..serde_json::from_slice(&stored)? },
            None => Self { key, seed: Timestamp::now().as_nanosecond() as u64, started: now, is_finished: false },
        };
        if receipt.is_finished {
            return Ok(None);
        }
        // The other half is for a second run that is slower than the first.
        ensure!(
            now - receipt.started <= rules.lateness_ms()? / 2,
            "a backfill of this log began at {} and did not finish. The board forgets what it was sent after its \
             lateness of {}, so going on could count some events twice; --force sends them all anyway",
            text::time(receipt.started),
            rules.lateness
        );
        receipt.store(server)?;
        // In a cluster, this finds the way back to the board.
        board.board(server).map(|_| Some(receipt))
    }

    pub fn close(self, server: &mut Server) -> Result<()> {
        Self { is_finished: true, ..self }.store(server)
    }

    fn store(&self, server: &mut Server) -> Result<()> {
        let stored = serde_json::to_string(self)?;
        server
            .call(cmd("SET").arg(&self.key).arg(stored).arg("EX").arg(SECONDS_KEPT))
            .with_context(|| no_access(&self.key))
    }
}

fn no_access(key: &[u8]) -> String {
    format!("can't use the key {}, which guards against counting a backfill twice", text::quoted(key))
}
