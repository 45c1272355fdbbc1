//! A backfill is never late, and its tokens last only for `lateness`. So a key beside the board remembers it for longer.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use redis::cmd;
use serde::{Deserialize, Serialize};

use crate::board::{Board, Key, Rules};
use crate::server::Server;
use crate::text;

const SECONDS_KEPT: u64 = 30 * 86_400;

#[derive(Deserialize, Serialize)]
pub struct Receipt {
    #[serde(skip)]
    name: Vec<u8>,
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
        key: &Key,
        digest: u64,
        board: &Board,
        rules: &Rules,
        is_forced: bool,
    ) -> Result<Option<Self>> {
        let name = [key.bytes(), format!(":backfill:{digest:016x}").as_bytes()].concat();
        let stored: Option<Vec<u8>> = server.call(cmd("GET").arg(&name)).with_context(|| no_access(&name))?;
        // A board that was deleted and made again has nothing to count twice.
        let receipt = match stored.filter(|_| !is_forced && board.items > 0) {
            Some(stored) => Self { name, ..serde_json::from_slice(&stored)? },
            None => {
                Self { name, seed: Timestamp::now().as_nanosecond() as u64, started: board.now, is_finished: false }
            }
        };
        if receipt.is_finished {
            return Ok(None);
        }
        // The other half is for a second run that is slower than the first.
        ensure!(
            board.now - receipt.started <= rules.lateness_ms()? / 2,
            "a backfill of this log began at {} and did not finish. The board forgets what it was sent after its \
             lateness of {}, so going on could count some events twice; --force sends them all anyway",
            text::time(receipt.started),
            rules.lateness
        );
        receipt.store(server)?;
        // In a cluster, this finds the way back to the board.
        key.board(server).map(|_| Some(receipt))
    }

    pub fn close(self, server: &mut Server) -> Result<()> {
        Self { is_finished: true, ..self }.store(server)
    }

    fn store(&self, server: &mut Server) -> Result<()> {
        let stored = serde_json::to_string(self)?;
        server
            .call(cmd("SET").arg(&self.name).arg(stored).arg("EX").arg(SECONDS_KEPT))
            .with_context(|| no_access(&self.name))
    }
}

fn no_access(key: &[u8]) -> String {
    format!("can't use the key {}, which guards against counting a backfill twice", text::quoted(key))
}
