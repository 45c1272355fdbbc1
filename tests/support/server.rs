use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::{env, thread};

use tempfile::TempDir;

use super::clock::Clock;
use super::ports::free_port;
use super::{Client, Reply, wait_until};

const BASE_CONFIG: &str = r#"
bind 127.0.0.1
save ""
enable-debug-command yes
enable-module-command yes
repl-diskless-sync-delay 0
# A jump of the clock must not look like a silent peer.
repl-timeout 1000000000
# Tests watch the replication offset.
repl-ping-replica-period 100000000
"#;

/// Log lines that fail a test whatever else it checked: a crash, a caught panic, and a replica
/// or an AOF replay that could not apply a command.
const ALARMS: [&str; 3] = ["BUG REPORT", "panicked", "== CRITICAL =="];

pub fn module_path() -> PathBuf {
    let path = env::var("HOT_MODULE").unwrap_or("target/release/libredis_hot.so".into());
    fs::canonicalize(&path).unwrap_or_else(|error| panic!("no module at {path}: {error}"))
}

pub struct Server {
    port: u16,
    dir: TempDir,
    config: String,
    env: Vec<(String, String)>,
    clock: Option<Clock>,
    process: Option<Child>,
    expects_a_panic: bool,
}

/// Setting up: `Server::stopped().config("appendonly yes").started()`. Settings apply from the
/// next start.
impl Server {
    /// A running server with the module and nothing special.
    pub fn start() -> Self {
        Self::stopped().started()
    }

    pub fn stopped() -> Self {
        Self::without_module().config(&format!("loadmodule {:?}", module_path()))
    }

    pub fn without_module() -> Self {
        Self {
            port: free_port(),
            dir: TempDir::with_prefix("redis-hot-").unwrap(),
            config: BASE_CONFIG.to_owned(),
            env: Vec::new(),
            clock: None,
            process: None,
            expects_a_panic: false,
        }
    }

    /// Adds lines to the config file. The last line for a setting wins.
    pub fn config(mut self, lines: &str) -> Self {
        self.config += &format!("{lines}\n");
        self
    }

    /// Of the alarms, only a crash then fails the test.
    pub fn expecting_a_panic(mut self) -> Self {
        self.expects_a_panic = true;
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Gives the server a wall clock of its own, which `set_clock` can move while it runs.
    pub fn clock(self, now_ms: i64) -> Self {
        self.own_clock(now_ms, false)
    }

    /// Like `clock`, but the time stands still between calls of `set_clock`, and so do timeouts.
    pub fn frozen_clock(self, now_ms: i64) -> Self {
        self.own_clock(now_ms, true)
    }

    fn own_clock(mut self, now_ms: i64, frozen: bool) -> Self {
        self.clock = Some(Clock::new(self.dir(), now_ms, frozen));
        // That thread sleeps until a time of day, so it would spin on a clock that is behind.
        // A test that sets the clock means time to pass, so boards follow at once.
        self.config("jemalloc-bg-thread no\nhot.clock-settle 0")
    }

    #[track_caller]
    pub fn started(mut self) -> Self {
        self.boot();
        self
    }
}

/// Starting and stopping.
impl Server {
    /// Starts the process on whatever its directory holds.
    #[track_caller]
    pub fn boot(&mut self) {
        self.try_boot().expect("the server to start");
    }

    /// The error is how the process ended, if it did so instead of starting.
    pub fn try_boot(&mut self) -> Result<(), ExitStatus> {
        assert!(self.process.is_none(), "already running");
        let config_file = self.dir().join("redis.conf");
        fs::write(&config_file, format!("{}port {}\n", self.config, self.port)).unwrap();
        let log = File::options().create(true).append(true).open(self.dir().join("log")).unwrap();
        let earlier_log = self.log().len();

        let mut command = Command::new(env::var("REDIS_SERVER").unwrap_or("redis-server".into()));
        command.arg(config_file).arg("--dir").arg(self.dir()).envs(self.env.clone());
        command.stdout(log.try_clone().unwrap()).stderr(log);
        if let Some(clock) = &self.clock {
            clock.install(&mut command);
        }
        self.process = Some(command.spawn().expect("a server binary"));

        let mut exit = None;
        wait_until("the server is ready", || {
            exit = self.process.as_mut().unwrap().try_wait().unwrap();
            exit.is_some() || self.log()[earlier_log..].contains("Ready to accept connections")
        });
        exit.map_or(Ok(()), |status| {
            self.process = None;
            Err(status)
        })
    }

    /// Stops cleanly, writing an RDB file.
    #[track_caller]
    pub fn shut_down(&mut self) {
        let mut client = self.connect();
        client.send("SHUTDOWN SAVE");
        let process = self.process.as_mut().expect("a running server");
        wait_until("the server exits", || process.try_wait().unwrap().is_some());
        assert!(self.process.take().unwrap().wait().unwrap().success());
    }

    #[track_caller]
    pub fn restart(&mut self) {
        self.shut_down();
        self.boot();
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }
}

/// Talking to it.
impl Server {
    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    /// All that the server has logged or printed, over every start.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.dir().join("log")).unwrap_or_default()).into_owned()
    }

    /// A RESP3 connection.
    #[track_caller]
    pub fn connect(&self) -> Client {
        let mut client = self.connect_resp2();
        client.run("HELLO 3");
        client
    }

    #[track_caller]
    pub fn connect_resp2(&self) -> Client {
        Client::connect(self.port).expect("a connection")
    }

    /// Runs one command, which must not get an error, on a connection of its own.
    #[track_caller]
    pub fn run(&self, line: &str) -> Reply {
        self.connect().run(line)
    }

    /// A field of `INFO everything`, or "" if there is none.
    #[track_caller]
    pub fn info(&self, field: &str) -> String {
        let info = self.run("INFO everything");
        let value = info.text().lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        value.unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn info_number(&self, field: &str) -> i64 {
        self.info(field).parse().unwrap_or_else(|_| panic!("no number {field} in INFO"))
    }

    /// The major and minor version of Redis that the server is, or is compatible with.
    pub fn version(&self) -> (u32, u32) {
        let numbers: Vec<u32> = self.info("redis_version").split('.').map(|part| part.parse().unwrap()).collect();
        (numbers[0], numbers[1])
    }

    /// Whether the server has a command, or a subcommand written as `cluster|meet`.
    #[track_caller]
    pub fn has_command(&self, name: &str) -> bool {
        self.run(&format!("COMMAND INFO {name}")).items() != [Reply::Nil]
    }

    /// The digest of every key in every database.
    #[track_caller]
    pub fn digest(&self) -> String {
        self.run("DEBUG DIGEST").text().to_owned()
    }

    #[track_caller]
    pub fn set_clock(&self, now_ms: i64) {
        self.clock.as_ref().expect("a server set up with a clock").set(now_ms);
    }

    /// Waits for the server's periodic work, which includes the module's.
    pub fn let_timers_run(&self) {
        let mut client = self.connect();
        for _ in 0..3 {
            // An idle server notices a timeout at its next periodic run. Unlike BLPOP, this is a read.
            client.run("XREAD BLOCK 100 STREAMS nothing $");
        }
    }

    /// Rewrites the AOF and waits for the new one.
    #[track_caller]
    pub fn rewrite_aof(&self) {
        let idle = || self.info("aof_rewrite_in_progress") == "0" && self.info("aof_rewrite_scheduled") == "0";
        wait_until("no rewrite is running", idle);
        self.run("BGREWRITEAOF");
        wait_until("the rewrite ends", idle);
        assert_eq!(self.info("aof_last_bgrewrite_status"), "ok");
    }
}

/// Replication.
impl Server {
    /// A new server that has synchronised with this one.
    #[track_caller]
    pub fn replica(&self) -> Self {
        let replica = Self::start();
        replica.follow(self);
        replica
    }

    #[track_caller]
    pub fn follow(&self, primary: &Self) {
        self.run(&format!("REPLICAOF 127.0.0.1 {}", primary.port));
        self.catch_up_with(primary);
    }

    /// Makes a paused primary a replica. The pause must end before the wait, since it also holds the new stream back.
    #[track_caller]
    pub fn follow_and_unpause(&self, primary: &Self) {
        self.run(&format!("REPLICAOF 127.0.0.1 {}", primary.port));
        self.run("CLIENT UNPAUSE");
        self.catch_up_with(primary);
    }

    /// Waits until this replica has applied all that the primary has done so far.
    #[track_caller]
    pub fn catch_up_with(&self, primary: &Self) {
        wait_until("the replica is linked", || self.info("master_link_status") == "up");
        let offset = primary.info_number("master_repl_offset");
        wait_until("the replica catches up", || self.info_number("slave_repl_offset") >= offset);
    }

    /// Asserts that this replica holds what the primary does. It waits for a moment when nothing
    /// is on its way, since the primary's timer may write at any time.
    #[track_caller]
    pub fn assert_mirrors(&self, primary: &Self) {
        let mut digests = Default::default();
        wait_until("the primary is quiet", || {
            let offset = primary.info("master_repl_offset");
            self.catch_up_with(primary);
            digests = (self.digest(), primary.digest());
            primary.info("master_repl_offset") == offset
        });
        assert_eq!(digests.0, digests.1, "the replica has drifted");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        let log = self.log();
        let alarms = if self.expects_a_panic { &ALARMS[..1] } else { &ALARMS };
        let alarm = alarms.iter().find(|alarm| log.contains(*alarm));
        if thread::panicking() || alarm.is_some() {
            let head: Vec<_> = log.lines().take(150).collect();
            eprintln!("--- log of the server on port {} ---\n{}", self.port, head.join("\n"));
        }
        if !thread::panicking() {
            assert_eq!(alarm, None, "in the server's log");
        }
    }
}
