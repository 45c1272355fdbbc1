//! `redis-hot serve`: a throwaway server with the module, for trying things out and for tests.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail};
use clap::Args;

use crate::stop::Stop;
use crate::text;

const LIBRARY: &str = "libredis_hot.so";
/// Where the packages and the manual put it.
const INSTALLED_IN: &str = "/usr/lib/redis/modules";
const SERVERS: [&str; 2] = ["redis-server", "valkey-server"];
const POLL: Duration = Duration::from_millis(10);
/// Another process may take a free port before the server does.
const PORTS_TRIED: usize = 10;

#[derive(Args)]
pub struct Options {
    /// The server to run [default: redis-server or valkey-server, from the PATH]
    #[arg(long, value_name = "PROGRAM", env = "REDIS_SERVER")]
    server: Option<OsString>,
    /// The module to load [default: libredis_hot.so, beside this program or in /usr/lib/redis/modules]
    #[arg(long, value_name = "FILE", env = "HOT_MODULE")]
    module: Option<OsString>,
    /// Also stop when standard input closes, as it does when the process that started this one is killed
    #[arg(long)]
    until_stdin_closes: bool,
    /// Options for the server, after --
    #[arg(last = true, value_name = "SERVER OPTION")]
    server_options: Vec<OsString>,
}

/// It is killed when it is dropped, since it has nothing to save.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let stop = Stop::on_any_signal()?;
    if options.until_stdin_closes {
        let stop = stop.clone();
        thread::spawn(move || {
            _ = io::copy(&mut io::stdin(), &mut io::sink());
            stop.ask();
        });
    }
    let module = find_module(options)?;
    let directory = tempfile::Builder::new().prefix("redis-hot-").tempdir()?;
    let log = directory.path().join("server.log");
    for _ in 0..PORTS_TRIED {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        let (mut server, mut is_ready) = (start(options, &module, port, directory.path(), &log)?, false);
        let status = loop {
            if stop.is_asked() {
                return Ok(());
            } else if let Some(status) = server.0.try_wait()? {
                break status;
            }
            // The log, unlike a PING, can't be answered by another server that holds the port.
            if !is_ready && read(&log)?.contains("Ready to accept connections") {
                writeln!(out, "redis://{}:{port}", Ipv4Addr::LOCALHOST).and_then(|()| out.flush())?;
                is_ready = true;
            }
            thread::sleep(POLL);
        };
        if is_ready && status.success() {
            return Ok(());
        } else if is_ready || !read(&log)?.contains("Address already in use") {
            read(&log)?.lines().for_each(|line| eprintln!("{}", text::shown(line)));
            bail!("the server has stopped, with {status}; its log is above");
        }
    }
    bail!("found no free port")
}

fn read(log: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(log)?).into())
}

fn find_module(options: &Options) -> Result<PathBuf> {
    if let Some(module) = options.module.as_ref().filter(|module| !module.is_empty()) {
        return fs::canonicalize(module).with_context(|| text::path(module.as_ref()));
    }
    let places = [env::current_exe()?.with_file_name(LIBRARY), Path::new(INSTALLED_IN).join(LIBRARY)];
    let found = places.into_iter().find(|place| place.is_file());
    found.with_context(|| {
        format!("{LIBRARY} is neither beside this program nor in {INSTALLED_IN}; name it with --module")
    })
}

fn start(options: &Options, module: &Path, port: u16, directory: &Path, log: &Path) -> Result<Running> {
    let named = options.server.as_ref().filter(|server| !server.is_empty());
    for program in named.map_or(SERVERS.map(OsString::from).into(), |server| vec![server.clone()]) {
        let (mut command, log) = (Command::new(&program), File::create(log)?);
        command
            .args(["--save", "", "--dir"])
            .arg(directory)
            .arg("--loadmodule")
            .arg(module)
            .args(&options.server_options);
        // These come last, so that no option can hide the server from this program or open it to the network.
        command.args(["--bind", "127.0.0.1", "--port", &port.to_string()]);
        command.args(["--daemonize", "no", "--logfile", "", "--loglevel", "notice"]);
        match command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn() {
            Err(error) if error.kind() == io::ErrorKind::NotFound && named.is_none() => {}
            started => {
                return started.map(Running).with_context(|| format!("can't run {}", text::path(program.as_ref())));
            }
        }
    }
    bail!("neither redis-server nor valkey-server is on the PATH; install one, or name it with --server")
}
