//! One connection to a server on loopback, used a command at a time or as a pipeline.

use std::fmt::Display;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use mio::unix::SourceFd;
use mio::{Interest, Poll, Token};

use crate::batch::{Batch, Expect};
use crate::resp::Reply;

/// Events in each write of a deep pipeline.
pub const DEEP: usize = 1000;
/// How long to wait for a server before calling it stuck.
pub const PATIENCE: Duration = Duration::from_secs(300);
/// How long to wait for a read that a faulty module might never answer. A read that takes longer misses its bound.
pub const READ_LIMIT: Duration = Duration::from_secs(20);

pub struct Connection {
    stream: TcpStream,
    buffer: Vec<u8>,
    unread: Range<usize>,
}

impl Connection {
    pub fn open(port: u16) -> Result<Self> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).context("connecting to the server")?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        Ok(Connection { stream, buffer: vec![0; 16 * 1024], unread: 0..0 })
    }

    /// Has `poll` report `token` when a reply starts to arrive.
    pub fn watch(&self, poll: &Poll, token: usize) -> Result<()> {
        Ok(poll.registry().register(&mut SourceFd(&self.stream.as_raw_fd()), Token(token), Interest::READABLE)?)
    }

    pub fn send(&mut self, bytes: &[u8]) -> Result<()> {
        self.stream.write_all(bytes).context("writing to the server")
    }

    pub fn receive(&mut self) -> Result<Reply> {
        loop {
            if let Some((reply, length)) = Reply::parse(&self.buffer[self.unread.clone()])? {
                self.unread.start += length;
                return Ok(reply);
            }
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
            if self.unread.end > self.buffer.len() / 8 {
                self.buffer.resize(self.buffer.len() * 2, 0);
            }
            let read = self.stream.read(&mut self.buffer[self.unread.end..]).context("waiting for a reply")?;
            ensure!(read > 0, "the server closed the connection");
            self.unread.end += read;
        }
    }

    /// `None` if the server sends nothing for as long as `limit`.
    pub fn receive_within(&mut self, limit: Duration) -> Result<Option<Reply>> {
        self.stream.set_read_timeout(Some(limit))?;
        let reply = self.receive();
        self.stream.set_read_timeout(Some(PATIENCE))?;
        match reply {
            Err(error) if error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::WouldBlock) => Ok(None),
            reply => reply.map(Some),
        }
    }

    /// Sends a batch of one read and checks its reply. Returns `None` if there is no reply within `READ_LIMIT`.
    pub fn read_in_time(&mut self, read: &Batch) -> Result<Option<Reply>> {
        self.send(read.bytes())?;
        let reply = self.receive_within(READ_LIMIT)?;
        reply.iter().try_for_each(|reply| read.check(0, reply))?;
        Ok(reply)
    }

    pub fn expect(&mut self, words: &[&dyn Display], expect: Expect) -> Result<Reply> {
        let batch = Batch::of(words, expect);
        self.send(batch.bytes())?;
        let reply = self.receive()?;
        batch.check(0, &reply)?;
        Ok(reply)
    }

    pub fn call(&mut self, words: &[&dyn Display]) -> Result<Reply> {
        self.expect(words, Expect::Success)
    }

    pub fn run(&mut self, batch: &Batch) -> Result<()> {
        self.send(batch.bytes())?;
        self.check_replies(batch)
    }

    /// Gives the milliseconds until the last reply.
    pub fn time(&mut self, batch: &Batch) -> Result<f64> {
        let started = Instant::now();
        self.run(batch).map(|()| started.elapsed().as_secs_f64() * 1e3)
    }

    /// Sends `events` in batches of `depth`, each before the replies to the last, so that the server never idles.
    pub fn pipeline(
        &mut self,
        events: Range<usize>,
        depth: usize,
        fill: impl Fn(Range<usize>, &mut Batch),
    ) -> Result<()> {
        let mut in_flight = Batch::default();
        for start in events.clone().step_by(depth) {
            let mut next = Batch::default();
            fill(start..events.end.min(start + depth), &mut next);
            self.send(next.bytes())?;
            self.check_replies(&in_flight)?;
            in_flight = next;
        }
        self.check_replies(&in_flight)
    }

    /// A deep pipeline of what `fill` makes of each index below `count`.
    pub fn for_each(&mut self, count: usize, fill: impl Fn(usize, &mut Batch)) -> Result<()> {
        self.pipeline(0..count, DEEP, |range, batch| range.for_each(|index| fill(index, batch)))
    }

    pub fn check_replies(&mut self, batch: &Batch) -> Result<()> {
        (0..batch.len()).try_for_each(|index| batch.check(index, &self.receive()?))
    }
}
