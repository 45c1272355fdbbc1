//! Sending many commands without waiting for each reply.

use std::mem;

use anyhow::Result;
use redis::{Cmd, RedisResult, Value};

use super::{Server, redirection};

const COMMANDS_PER_BATCH: usize = 1_000;
const BYTES_PER_BATCH: usize = 1 << 20;

/// It keeps its commands, since a cluster may redirect them.
struct Batch<T> {
    bytes: Vec<u8>,
    /// Each command's tag, and where the command ends in `bytes`.
    commands: Vec<(T, usize)>,
}

/// Keeps one batch at the server while the next is made.
pub struct Pipeline<'a, T, F> {
    server: &'a mut Server,
    on_reply: F,
    queued: Batch<T>,
    in_flight: Batch<T>,
    unanswered: usize,
}

impl<'a, T, F: FnMut(T, RedisResult<Value>) -> Result<()>> Pipeline<'a, T, F> {
    pub(super) fn new(server: &'a mut Server, on_reply: F) -> Self {
        let empty = || Batch { bytes: Vec::new(), commands: Vec::new() };
        Self { server, on_reply, queued: empty(), in_flight: empty(), unanswered: 0 }
    }

    pub fn push(&mut self, tag: T, command: &Cmd) -> Result<()> {
        let Batch { bytes, commands } = &mut self.queued;
        command.write_packed_command(bytes);
        commands.push((tag, bytes.len()));
        if commands.len() >= COMMANDS_PER_BATCH || bytes.len() >= BYTES_PER_BATCH {
            self.turn()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.turn().and_then(|()| self.turn())
    }

    fn turn(&mut self) -> Result<()> {
        // It stays 0 if the connection fails, so that nothing waits on it again.
        self.unanswered = 0;
        self.server.node.send(&self.queued.bytes)?;
        let replies = self.receive(self.in_flight.commands.len())?;
        // A redirected command is sent again by itself, so the connection must have no replies on their way.
        let is_redirected = replies.iter().any(|reply| redirection(reply).is_some());
        let later_replies = self.receive(if is_redirected { self.queued.commands.len() } else { 0 })?;
        self.unanswered = self.queued.commands.len() - later_replies.len();
        self.hand_over(replies)?;
        mem::swap(&mut self.queued, &mut self.in_flight);
        if is_redirected { self.hand_over(later_replies) } else { Ok(()) }
    }

    fn receive(&mut self, count: usize) -> Result<Vec<RedisResult<Value>>> {
        (0..count).map(|_| self.server.node.receive()).collect()
    }

    /// Gives `on_reply` the replies to the batch in flight, and empties that batch.
    fn hand_over(&mut self, replies: Vec<RedisResult<Value>>) -> Result<()> {
        let (Batch { bytes, commands }, mut start) = (&mut self.in_flight, 0);
        for ((tag, end), mut reply) in commands.drain(..).zip(replies) {
            if redirection(&reply).is_some() {
                reply = self.server.attempt_packed(&bytes[start..end])?;
            }
            (self.on_reply)(tag, reply)?;
            start = end;
        }
        bytes.clear();
        Ok(())
    }
}

impl<T, F> Drop for Pipeline<'_, T, F> {
    /// After an error, lets the server finish what it was sent, so that the connection can be used to clean up.
    fn drop(&mut self) {
        _ = (0..self.unanswered).try_for_each(|_| self.server.node.receive().map(drop));
    }
}
