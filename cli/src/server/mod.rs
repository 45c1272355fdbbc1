//! One connection, which follows a cluster's redirections to the key in hand.
//!
//! `Address` is what the user typed, and becomes a `Route`: the ways to reach the primary. A `Server` keeps its route,
//! so that it can connect again after an `Outage`.

mod address;
mod pipeline;
mod route;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use redis::{Client, Cmd, Connection, ConnectionInfo, ErrorKind, FromRedisValue, RedisError, RedisResult, Value, cmd};

pub use self::address::Address;
pub use self::pipeline::Pipeline;
pub use self::route::Route;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
pub const REPLY_TIMEOUT: Duration = Duration::from_secs(60);
const MOST_REDIRECTIONS: usize = 5;
/// The errors of a server that is starting, busy or failing over.
const PASSING_ERRORS: [&str; 9] =
    ["LOADING", "BUSY", "READONLY", "MASTERDOWN", "CLUSTERDOWN", "TRYAGAIN", "NOREPLICAS", "MISCONF", "UNBLOCKED"];

/// A failure that may pass by itself, so that it is worth trying again.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Outage(pub String);

/// A password, a certificate or a command that the server will go on refusing.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Denied(String);

pub struct Server {
    route: Arc<Route>,
    node: Node,
    /// The node that a slot is moving to, once this one has said `ASK`.
    next_owner: Option<Node>,
}

impl Server {
    fn new(route: Arc<Route>, node: Node) -> Self {
        Self { route, node, next_owner: None }
    }

    pub fn open(route: Arc<Route>) -> Result<Self> {
        route.connect().map(|node| Self::new(route, node))
    }

    /// Finds the primary again, since it may be another server by now.
    pub fn reconnect(&mut self) -> Result<()> {
        Self::open(self.route.clone()).map(|server| *self = server)
    }

    pub fn name(&self) -> String {
        self.node.info.addr.to_string()
    }

    /// The node of the same cluster at `host:port`. With no host, it is on this one's.
    pub fn node(&self, address: &str) -> Result<Self> {
        Ok(Self::new(self.route.clone(), Node::open(route::moved_to(&self.node.info, address)?)?))
    }

    pub fn is_in_cluster(&mut self) -> Result<bool> {
        Ok(self.call::<redis::InfoDict>(cmd("INFO").arg("cluster"))?.get("cluster_enabled") == Some(1))
    }

    /// The addresses of all the cluster's nodes, replicas included.
    pub fn cluster_nodes(&mut self) -> Result<BTreeSet<String>> {
        let nodes: String = self.call(cmd("CLUSTER").arg("NODES"))?;
        Ok(route::addresses_in(&nodes).map(String::from).collect())
    }

    pub fn database(&self) -> i64 {
        self.node.info.redis.db
    }

    /// The choice lasts through a cluster's redirections.
    pub fn select(&mut self, database: i64) -> Result<()> {
        if database != self.database() {
            self.call::<()>(cmd("SELECT").arg(database))?;
            (self.node.info.redis.db, self.next_owner) = (database, None);
        }
        Ok(())
    }

    /// The outer error is the connection's, and the inner one the server's reply.
    pub fn attempt(&mut self, command: &Cmd) -> Result<RedisResult<Value>> {
        self.attempt_packed(&command.get_packed_command())
    }

    fn attempt_packed(&mut self, command: &[u8]) -> Result<RedisResult<Value>> {
        let mut reply = self.node.request(command)?;
        for _ in 0..MOST_REDIRECTIONS {
            let Some((kind, address)) = redirection(&reply) else { return Ok(reply) };
            if kind == ErrorKind::Moved {
                *self = self.node(&address)?;
                reply = self.node.request(command)?;
            } else {
                reply = self.ask_next_owner(&address, command)?;
            }
        }
        Err(Outage("the cluster's nodes keep redirecting to each other".into()).into())
    }

    fn ask_next_owner(&mut self, address: &str, command: &[u8]) -> Result<RedisResult<Value>> {
        let info = route::moved_to(&self.node.info, address)?;
        let known = self.next_owner.take().filter(|node| node.info.addr == info.addr);
        let node = self.next_owner.insert(known.map_or_else(|| Node::open(info), Ok)?);
        node.request(&cmd("ASKING").get_packed_command())?.map_err(refusal)?;
        node.request(command)
    }

    pub fn call<T: FromRedisValue>(&mut self, command: &Cmd) -> Result<T> {
        Ok(T::from_owned_redis_value(self.attempt(command)?.map_err(refusal)?)?)
    }

    /// `on_reply` gets each command's tag and reply, in order.
    pub fn pipeline<T, F: FnMut(T, RedisResult<Value>) -> Result<()>>(&mut self, on_reply: F) -> Pipeline<'_, T, F> {
        Pipeline::new(self, on_reply)
    }
}

/// `MOVED` or `ASK`, with the address that it gives.
fn redirection(reply: &RedisResult<Value>) -> Option<(ErrorKind, String)> {
    let error = reply.as_ref().err()?;
    error.redirect_node().map(|(address, _slot)| (error.kind(), address.into()))
}

/// An error reply, in the server's words.
pub fn refusal(error: RedisError) -> anyhow::Error {
    match (error.code().unwrap_or_default(), error.detail().unwrap_or_default()) {
        ("ERR", detail) if detail.starts_with("unknown command 'HOT.") => {
            anyhow!("the server has not loaded the redis-hot module, or has an older release than this program")
        }
        ("NOAUTH", _) => no_password(),
        ("NOPERM", detail) => Denied(format!("NOPERM {detail}")).into(),
        ("ERR", detail) => anyhow!("{detail}"),
        (code, detail) if PASSING_ERRORS.contains(&code) => Outage(format!("{code} {detail}")).into(),
        (code, detail) => anyhow!("{code} {detail}"),
    }
}

fn no_password() -> anyhow::Error {
    Denied("the server wants a password: put it in REDIS_URL, as in redis://user:password@host".into()).into()
}

/// A connection to one server.
struct Node {
    info: ConnectionInfo,
    connection: Connection,
}

impl Node {
    fn open(info: ConnectionInfo) -> Result<Self> {
        let connection = Client::open(info.clone())?.get_connection_with_timeout(CONNECT_TIMEOUT);
        let connection = connection.map_err(|error| failure(format!("can't connect to {}", info.addr), &error))?;
        connection.set_read_timeout(Some(REPLY_TIMEOUT))?;
        connection.set_write_timeout(Some(REPLY_TIMEOUT))?;
        Ok(Self { info, connection })
    }

    fn send(&mut self, commands: &[u8]) -> Result<()> {
        self.connection.send_packed_command(commands).map_err(|error| self.lost(&error))
    }

    fn receive(&mut self) -> Result<RedisResult<Value>> {
        Ok(self.connection.recv_response().map_err(|error| self.lost(&error))?.extract_error())
    }

    fn request(&mut self, command: &[u8]) -> Result<RedisResult<Value>> {
        self.send(command).and_then(|()| self.receive())
    }

    fn lost(&self, error: &RedisError) -> anyhow::Error {
        let address = &self.info.addr;
        if error.is_timeout() {
            return Outage(format!("{address} has not answered for {} seconds", REPLY_TIMEOUT.as_secs())).into();
        }
        failure(format!("lost the connection to {address}"), error)
    }
}

fn failure(what: String, error: &RedisError) -> anyhow::Error {
    // A connection in RESP3 begins with a command, so it learns at once that it needs a password.
    match error.code() {
        Some("NOAUTH") => return no_password(),
        Some("WRONGPASS") => return Denied(format!("{what}: {}", error.detail().unwrap_or_default())).into(),
        _ => {}
    }

    let message = format!("{what}: {error}");
    if message.contains("invalid peer certificate") {
        return Denied(format!("{message}{}", certificate_advice(&message))).into();
    }
    if error.kind() == ErrorKind::AuthenticationFailed { Denied(message).into() } else { Outage(message).into() }
}

/// `redis-cli` accepts certificates that rustls does not, and rustls names the cause only by a code.
fn certificate_advice(message: &str) -> &'static str {
    let has_any = |causes: &[&str]| causes.iter().any(|cause| message.contains(cause));
    if has_any(&["not valid for name", "NotValidForName", "UnsupportedCertVersion"]) {
        ". The server's certificate must be of X.509 version 3, and have the URL's host in its subjectAltName: \
         a common name is not enough. Issue it again with, for example, subjectAltName=DNS:localhost,IP:127.0.0.1"
    } else if has_any(&["CaUsedAsEndEntity"]) {
        ". The server shows an authority's own certificate. Issue one for the server, with basicConstraints=CA:false"
    } else if has_any(&["UnknownIssuer"]) {
        ". Give the authority that signed the server's certificate with --cacert"
    } else {
        ""
    }
}
