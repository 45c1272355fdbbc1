//! Finding the server to talk to: by asking Sentinels, or among the addresses that are known.

use std::sync::Mutex;

use anyhow::{Context, Result};
use redis::{ConnectionAddr, ConnectionInfo, FromRedisValue, cmd};

use super::{Node, Outage, refusal};
use crate::lock::locked;
use crate::text::quoted;

pub struct Route {
    servers: Vec<ConnectionInfo>,
    /// The other nodes of a cluster, for when all of `servers` have failed.
    cluster_nodes: Mutex<Vec<ConnectionInfo>>,
    sentinels: Vec<ConnectionInfo>,
    sentinel_master: String,
}

impl Route {
    pub fn new(servers: Vec<ConnectionInfo>, sentinels: Vec<ConnectionInfo>, sentinel_master: String) -> Self {
        Self { servers, cluster_nodes: Mutex::default(), sentinels, sentinel_master }
    }

    pub(super) fn connect(&self) -> Result<Node> {
        if !self.sentinels.is_empty() {
            return first_success(&self.sentinels, |sentinel| Node::open(self.ask_sentinel(sentinel)?));
        }
        let known = [self.servers.clone(), locked(&self.cluster_nodes).clone()].concat();
        let primary = || first_success(&self.servers, open_if_primary).ok();
        let primary = if self.servers.len() > 1 { primary() } else { None };
        let mut node = primary.map_or_else(|| first_success(&known, |info| Node::open(info.clone())), Ok)?;
        self.learn_cluster(&mut node)?;
        Ok(node)
    }

    fn ask_sentinel(&self, sentinel: &ConnectionInfo) -> Result<ConnectionInfo> {
        let question = cmd("SENTINEL").arg("GET-MASTER-ADDR-BY-NAME").arg(&self.sentinel_master).get_packed_command();
        let reply = Node::open(sentinel.clone())?.request(&question)?.map_err(refusal);
        let reply = reply.with_context(|| format!("the Sentinel at {}", sentinel.addr))?;
        let (host, port) = Option::<(String, u16)>::from_owned_redis_value(reply)?.with_context(|| {
            let name = quoted(&self.sentinel_master);
            format!("the Sentinel at {} knows no primary {name}; give its name with --sentinel-master", sentinel.addr)
        })?;
        moved_to(&self.servers[0], &format!("{host}:{port}"))
    }

    /// A server that is no cluster's, or a user who may not ask, gets an error, and nothing is learnt.
    fn learn_cluster(&self, node: &mut Node) -> Result<()> {
        if let Ok(reply) = node.request(&cmd("CLUSTER").arg("NODES").get_packed_command())? {
            let nodes = String::from_owned_redis_value(reply)?;
            let others = addresses_in(&nodes);
            *locked(&self.cluster_nodes) = others.map(|it| moved_to(&node.info, it)).collect::<Result<_>>()?;
        }
        Ok(())
    }
}

/// Reads the reply to `CLUSTER NODES`.
pub fn addresses_in(nodes: &str) -> impl Iterator<Item = &str> {
    nodes.lines().filter_map(|line| line.split([' ', '@']).nth(1))
}

fn open_if_primary(info: &ConnectionInfo) -> Result<Node> {
    let mut node = Node::open(info.clone())?;
    // Unlike ROLE and INFO, HELLO is allowed to every user.
    let hello = node.request(&cmd("HELLO").get_packed_command())?.map_err(refusal)?;
    let mut fields = hello.as_map_iter().into_iter().flatten().map(|(_, value)| String::from_redis_value(value));
    if fields.any(|value| value.is_ok_and(|role| role == "master")) {
        return Ok(node);
    }
    Err(Outage(format!("{} is a replica", info.addr)).into())
}

/// If all fail, the error is the first one's.
fn first_success(infos: &[ConnectionInfo], open: impl Fn(&ConnectionInfo) -> Result<Node>) -> Result<Node> {
    open(&infos[0]).or_else(|error| infos[1..].iter().find_map(|info| open(info).ok()).ok_or(error))
}

/// The same user and TLS settings, at `host:port`. With no host, the host stays.
pub fn moved_to(info: &ConnectionInfo, address: &str) -> Result<ConnectionInfo> {
    let (new_host, new_port) = address.rsplit_once(':').context("a node's address has no port")?;
    let mut info = info.clone();
    if let ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } = &mut info.addr {
        *port = new_port.parse()?;
        if !new_host.is_empty() {
            new_host.clone_into(host);
        }
    }
    Ok(info)
}
