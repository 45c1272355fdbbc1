//! A server under test: its own account of its CPU time and memory, and the ways to bring it to a known state.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::connection::{Connection, PATIENCE};
use crate::resp::words;

pub const MEBIBYTE: usize = 1 << 20;

pub struct Info(String);

impl Info {
    pub fn read(connection: &mut Connection, section: &str) -> Result<Self> {
        Ok(Info(connection.call(words!["INFO", section])?.text()?.into()))
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))
    }

    pub fn number(&self, field: &str) -> Result<f64> {
        Ok(self.text(field).with_context(|| format!("INFO has no {field}"))?.parse()?)
    }
}

pub struct Server {
    pub port: u16,
    pub control: Connection,
}

impl Server {
    pub fn at(port: u16) -> Result<Self> {
        let mut server = Server { port, control: Connection::open(port)? };
        // The benchmark flushes everything, and only its own servers have this command.
        server.control.call(words!["FLOOR.SEEN", "key", "item", "actor"]).context("not a server of scripts/bench")?;
        Ok(server)
    }

    /// Empties the server, and waits until it has freed what earlier clients left. That would hide a board's growth.
    pub fn reset(&mut self) -> Result<()> {
        // The old connection may have large buffers.
        self.control = Connection::open(self.port)?;
        self.flush()?;
        // The server keeps a pool of memory for blocked clients, and frees a part of it ten times a second.
        loop {
            let before = self.memory_now()?;
            sleep(Duration::from_millis(150));
            if self.memory_now()? >= before {
                return Ok(());
            }
        }
    }

    pub fn connect(&self, database: usize) -> Result<Connection> {
        let mut connection = Connection::open(self.port)?;
        connection.call(words!["SELECT", database])?;
        Ok(connection)
    }

    pub fn info(&mut self, section: &str) -> Result<Info> {
        Info::read(&mut self.control, section)
    }

    pub fn name(&mut self) -> Result<String> {
        let info = self.info("server")?;
        Ok(match info.text("valkey_version") {
            Some(version) => format!("Valkey {version}"),
            None => format!("Redis {}", info.text("redis_version").context("INFO has no version")?),
        })
    }

    /// User and system time of all its threads.
    pub fn cpu_seconds(&mut self) -> Result<f64> {
        let info = self.info("cpu")?;
        Ok(info.number("used_cpu_user")? + info.number("used_cpu_sys")?)
    }

    /// The CPU seconds that the server spends during `work`.
    pub fn cpu_of(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<f64> {
        let before = self.cpu_seconds()?;
        work(self)?;
        Ok(self.cpu_seconds()? - before)
    }

    /// The microseconds that the server has spent inside one command, whose name is given in lower case.
    pub fn micros_in(&mut self, command: &str) -> Result<f64> {
        let info = self.info("commandstats")?;
        let mut lines = info.0.lines().map(str::to_ascii_lowercase);
        let line = lines.find(|line| line.starts_with(&format!("cmdstat_{command}:"))).unwrap_or_default();
        let micros = line.split(',').find_map(|field| field.strip_prefix("usec="));
        Ok(micros.with_context(|| format!("INFO has no time for {command}"))?.parse()?)
    }

    /// The share of a core that it uses while nothing is sent to it.
    pub fn idle_share(&mut self, time: Duration) -> Result<f64> {
        let (before, started) = (self.cpu_seconds()?, Instant::now());
        sleep(time);
        Ok((self.cpu_seconds()? - before) / started.elapsed().as_secs_f64())
    }

    /// The memory in use once every other connection has closed.
    pub fn memory(&mut self) -> Result<f64> {
        self.wait_for("clients", "connected_clients", "1")?;
        self.memory_now()
    }

    /// The memory in use once it falls by less than `step` between two idle spells.
    pub fn memory_after_shrinking(&mut self, step: f64) -> Result<f64> {
        let mut before = self.memory()?;
        loop {
            self.wait_until_idle()?;
            let now = self.memory()?;
            if now > before - step {
                return Ok(now);
            }
            before = now;
        }
    }

    /// `used_memory`, less what is only on its way to a replica or the AOF.
    pub fn memory_now(&mut self) -> Result<f64> {
        let info = self.info("memory")?;
        let buffers = info.number("mem_total_replication_buffers")? + info.number("mem_aof_buffer")?;
        Ok(info.number("used_memory")? - buffers)
    }

    /// Waits for the replica, if there is one, and gives the length of the stream so far.
    pub fn replicated_bytes(&mut self) -> Result<f64> {
        let info = self.info("replication")?;
        if info.number("connected_slaves")? > 0.0 {
            // WAIT covers the stream up to this connection's own last write.
            self.control.call(words!["PUBLISH", "sync", ""])?;
            self.control.call(words!["WAIT", 1, 0])?;
        }
        info.number("master_repl_offset")
    }

    /// Waits until background work has stopped.
    pub fn wait_until_idle(&mut self) -> Result<()> {
        let started = Instant::now();
        while self.idle_share(Duration::from_millis(150))? > 0.02 {
            ensure!(started.elapsed() < PATIENCE, "the server is still busy with no client");
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.control.call(words!["FLUSHALL", "SYNC"])?;
        self.wait_for("memory", "lazyfree_pending_objects", "0")
    }

    /// Drops every cached list, so that the next read of a list is a first read.
    pub fn empty_cache(&mut self) -> Result<()> {
        self.control.call(words!["CONFIG", "SET", "hot.cache-memory", "0"])?;
        self.wait_for("hot", "hot_cache_memory", "0")?;
        self.control.call(words!["CONFIG", "SET", "hot.cache-memory", "64mb"])?;
        self.wait_until_idle()
    }

    pub fn wait_for(&mut self, section: &str, field: &str, value: &str) -> Result<()> {
        let started = Instant::now();
        while self.info(section)?.text(field) != Some(value) {
            ensure!(started.elapsed() < PATIENCE, "{field} never became {value}");
            sleep(Duration::from_millis(5));
        }
        Ok(())
    }
}
