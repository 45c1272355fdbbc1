//! The console's connections to the server, which are kept between requests.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::lock::locked;
use crate::server::{Outage, Route, Server};

/// The server or a firewall may close a connection that is idle for longer, and the next request would then fail.
const LONGEST_IDLE: Duration = Duration::from_secs(10);

pub struct Connections {
    route: Arc<Route>,
    idle: Mutex<Vec<(Server, Instant)>>,
}

impl Connections {
    pub fn new(route: Arc<Route>) -> Self {
        Self { route, idle: Mutex::default() }
    }

    /// Uses any connection. In a cluster it follows the redirections to a key's node.
    pub fn with_server<T>(&self, work: impl FnOnce(&mut Server) -> Result<T>) -> Result<T> {
        let server = self.take_idle(|_| true).map_or_else(|| Server::open(self.route.clone()), Ok)?;
        self.lend(server, work)
    }

    /// Finds the primary anew. After a failover, the old one takes writes for a while, and then discards them.
    pub fn with_primary<T>(&self, work: impl FnOnce(&mut Server) -> Result<T>) -> Result<T> {
        let server = Server::open(self.route.clone())?;
        // The next reads must go where the write went, to show its effect.
        locked(&self.idle).clear();
        self.lend(server, work)
    }

    /// Uses the cluster's node at this address, or with no address the only server.
    pub fn with_node<T>(&self, address: Option<&str>, work: impl FnOnce(&mut Server) -> Result<T>) -> Result<T> {
        let Some(address) = address else { return self.with_server(work) };
        let server = match self.take_idle(|server| server.name() == address) {
            Some(server) => server,
            // One node's outage says nothing of the connection that is asked for the way to it.
            None => self.with_server(|server| Ok(server.node(address)))??,
        };
        self.lend(server, work)
    }

    fn take_idle(&self, suits: impl Fn(&Server) -> bool) -> Option<Server> {
        let mut idle = locked(&self.idle);
        idle.retain(|(_, since)| since.elapsed() < LONGEST_IDLE);
        let at = idle.iter().rposition(|(server, _)| suits(server))?;
        Some(idle.remove(at).0)
    }

    fn lend<T>(&self, mut server: Server, work: impl FnOnce(&mut Server) -> Result<T>) -> Result<T> {
        let outcome = work(&mut server);
        match &outcome {
            // The other connections to that server are broken too, or lead to a primary that has been replaced.
            Err(error) if error.is::<Outage>() => locked(&self.idle).retain(|(other, _)| other.name() != server.name()),
            _ => locked(&self.idle).push((server, Instant::now())),
        }
        outcome
    }
}
