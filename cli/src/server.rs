//! One connection, which follows a cluster's redirections to the key in hand.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, mem};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use redis::{
    Client, ClientTlsConfig, Cmd, Connection, ConnectionAddr, ConnectionInfo, ConnectionLike, ErrorKind,
    FromRedisValue, IntoConnectionInfo, ProtocolVersion, RedisError, RedisResult, TlsCertificates, Value,
};

use crate::text;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
pub const REPLY_TIMEOUT: Duration = Duration::from_secs(60);
const MOST_REDIRECTIONS: usize = 5;
const COMMANDS_PER_BATCH: usize = 1_000;
const BYTES_PER_BATCH: usize = 1 << 20;

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct Address {
    /// redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], rediss:// for TLS, or unix://PATH. Any node of a cluster will do
    #[arg(long, env = "REDIS_URL", hide_env_values = true, default_value = "redis://127.0.0.1:6379")]
    url: String,
    /// For TLS: the authority to trust, in place of the system's
    #[arg(long, value_name = "PEM")]
    cacert: Option<PathBuf>,
    /// For TLS: the client's certificate
    #[arg(long, value_name = "PEM", requires = "private_key")]
    cert: Option<PathBuf>,
    /// For TLS: that certificate's private key
    #[arg(long = "key", value_name = "PEM", requires = "cert")]
    private_key: Option<PathBuf>,
}

impl Address {
    pub fn connect(&self) -> Result<Server> {
        // The URL may hold a password, so no message repeats it.
        let mut info = self.url.as_str().into_connection_info().context("the URL should be like redis://host:6379")?;
        info.redis.protocol = ProtocolVersion::RESP2;
        let read = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| fs::read(path).with_context(|| text::path(path))).transpose()
        };
        let pair = read(&self.cert)?.zip(read(&self.private_key)?);
        let client_tls = pair.map(|(client_cert, client_key)| ClientTlsConfig { client_cert, client_key });
        Server::open(match (read(&self.cacert)?, client_tls) {
            (None, None) => Client::open(info)?,
            (root_cert, client_tls) => Client::build_with_tls(info, TlsCertificates { client_tls, root_cert })
                .context("certificates need a rediss:// URL, and files in PEM")?,
        })
    }
}

pub struct Server {
    info: ConnectionInfo,
    connection: Connection,
}

impl Server {
    fn open(client: Client) -> Result<Self> {
        let info = client.get_connection_info().clone();
        let connection = client.get_connection_with_timeout(CONNECT_TIMEOUT);
        let connection = connection.map_err(|error| anyhow!("can't connect to {}: {error}", info.addr))?;
        connection.set_read_timeout(Some(REPLY_TIMEOUT))?;
        connection.set_write_timeout(Some(REPLY_TIMEOUT))?;
        Ok(Self { info, connection })
    }

    pub fn name(&self) -> String {
        self.info.addr.to_string()
    }

    /// The node of the same cluster at `host:port`. With no host, it is on this one's.
    pub fn node(&self, address: &str) -> Result<Self> {
        let (new_host, new_port) = address.rsplit_once(':').context("a node's address has no port")?;
        let mut info = self.info.clone();
        if let ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } = &mut info.addr {
            *port = new_port.parse()?;
            if !new_host.is_empty() {
                new_host.clone_into(host);
            }
        }
        Self::open(Client::open(info)?)
    }

    /// The outer error is the connection's, and the inner one the server's reply.
    pub fn attempt(&mut self, command: &Cmd) -> Result<RedisResult<Value>> {
        for _ in 0..MOST_REDIRECTIONS {
            match self.connection.req_command(command).map_err(|error| self.lost(&error))?.extract_error() {
                Err(error) if error.kind() == ErrorKind::Moved => {
                    *self = self.node(error.redirect_node().context("a redirection names no node")?.0)?;
                }
                reply => return Ok(reply),
            }
        }
        Err(anyhow!("the cluster's nodes keep redirecting to each other"))
    }

    pub fn call<T: FromRedisValue>(&mut self, command: &Cmd) -> Result<T> {
        Ok(T::from_owned_redis_value(self.attempt(command)?.map_err(refusal)?)?)
    }

    fn lost(&self, error: &RedisError) -> anyhow::Error {
        match error.is_timeout() {
            true => anyhow!("{} has not answered for {} seconds", self.name(), REPLY_TIMEOUT.as_secs()),
            false => anyhow!("lost the connection to {}: {error}", self.name()),
        }
    }

    /// For a key that a call has already found. `on_reply` gets each command's tag and reply, in order.
    pub fn pipeline<T, F: FnMut(T, RedisResult<Value>) -> Result<()>>(&mut self, on_reply: F) -> Pipeline<'_, T, F> {
        Pipeline { server: self, on_reply, bytes: Vec::new(), queued: Vec::new(), in_flight: Vec::new(), unanswered: 0 }
    }
}

/// An error reply, in the server's words.
pub fn refusal(error: RedisError) -> anyhow::Error {
    match (error.code().unwrap_or_default(), error.detail().unwrap_or_default()) {
        ("ERR", detail) if detail.starts_with("unknown command 'HOT.") => {
            anyhow!("the server has not loaded the redis-hot module, or has an older release than this program")
        }
        ("NOAUTH", _) => anyhow!("the server wants a password: put it in the URL, as in redis://user:password@host"),
        ("ERR", detail) => anyhow!("{detail}"),
        (code, detail) => anyhow!("{code} {detail}"),
    }
}

/// Keeps one batch at the server while the next is made.
pub struct Pipeline<'a, T, F> {
    server: &'a mut Server,
    on_reply: F,
    bytes: Vec<u8>,
    queued: Vec<T>,
    in_flight: Vec<T>,
    unanswered: usize,
}

impl<T, F: FnMut(T, RedisResult<Value>) -> Result<()>> Pipeline<'_, T, F> {
    pub fn push(&mut self, tag: T, command: &Cmd) -> Result<()> {
        command.write_packed_command(&mut self.bytes);
        self.queued.push(tag);
        if self.queued.len() >= COMMANDS_PER_BATCH || self.bytes.len() >= BYTES_PER_BATCH {
            self.turn()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.turn().and_then(|()| self.turn())
    }

    fn turn(&mut self) -> Result<()> {
        let server = &mut *self.server;
        // It stays 0 if the connection fails, so that nothing waits on it again.
        let mut unanswered = mem::take(&mut self.unanswered) + self.queued.len();
        server.connection.send_packed_command(&self.bytes).map_err(|error| server.lost(&error))?;
        self.bytes.clear();
        for tag in self.in_flight.drain(..) {
            let reply = server.connection.recv_response().map_err(|error| server.lost(&error))?;
            unanswered -= 1;
            (self.on_reply)(tag, reply.extract_error()).inspect_err(|_| self.unanswered = unanswered)?;
        }
        self.unanswered = unanswered;
        mem::swap(&mut self.queued, &mut self.in_flight);
        Ok(())
    }
}

impl<T, F> Drop for Pipeline<'_, T, F> {
    /// After an error, lets the server finish what it was sent, so that the connection can be used to clean up.
    fn drop(&mut self) {
        _ = (0..self.unanswered).try_for_each(|_| self.server.connection.recv_response().map(drop));
    }
}
