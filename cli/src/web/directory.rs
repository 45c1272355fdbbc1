//! The keys of all boards. A server may have millions of other keys, so a thread searches while pages are served.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::connections::Connections;
use crate::board;
use crate::doctor::Facts;
use crate::lock::locked;
use crate::server::Server;

const SHORTEST_REST: Duration = Duration::from_secs(2);
const REST_FOR_EACH_SEARCH: u32 = 10;

/// A node's address, or none for a server that is in no cluster.
pub type Node = Option<Arc<str>>;

#[derive(Default)]
pub struct Found {
    /// By key and database.
    pub boards: BTreeMap<(Vec<u8>, i64), Node>,
    /// Whether any search has reached its end.
    pub is_complete: bool,
    is_searching: bool,
    rests_until: Option<Instant>,
    /// Why the latest search failed.
    pub error: Option<String>,
}

pub struct Directory {
    connections: Arc<Connections>,
    found: Arc<Mutex<Found>>,
}

impl Directory {
    pub fn new(connections: Arc<Connections>) -> Self {
        Self { connections, found: Arc::default() }
    }

    /// Starts another search if one is due. So nothing is searched while nobody looks.
    pub fn look<T>(&self, at: impl FnOnce(&Found) -> T) -> T {
        let mut found = locked(&self.found);
        if !found.is_searching && found.rests_until.is_none_or(|until| until <= Instant::now()) {
            found.is_searching = true;
            let (connections, found) = (self.connections.clone(), self.found.clone());
            thread::spawn(move || search(&connections, &found));
        }
        at(&found)
    }
}

pub fn nodes(connections: &Connections) -> Result<Vec<Node>> {
    connections.with_server(|server| match server.is_in_cluster()? {
        true => Ok(server.cluster_nodes()?.into_iter().map(|address| Some(address.into())).collect()),
        false => Ok(vec![None]),
    })
}

fn search(connections: &Connections, found: &Mutex<Found>) {
    let (started, mut boards) = (Instant::now(), BTreeMap::new());
    let searched = nodes(connections).map(|nodes| {
        let searches = nodes.iter().map(|node| {
            connections.with_node(node.as_deref(), |server| {
                search_node(server, |keys| {
                    let entries = keys.into_iter().map(|key| (key, node.clone()));
                    boards.extend(entries.clone());
                    locked(found).boards.extend(entries);
                })
            })
        });
        // One node that is away must not hide the boards of the others.
        Vec::from_iter(searches.filter_map(Result::err))
    });
    let error = searched.unwrap_or_else(|error| vec![error]).first().map(|error| format!("{error:#}"));
    let took = if error.is_none() { started.elapsed() } else { Duration::ZERO };
    let mut found = locked(found);
    if error.is_none() {
        (found.boards, found.is_complete) = (boards, true);
    }
    (found.is_searching, found.error) = (false, error);
    found.rests_until = Some(Instant::now() + SHORTEST_REST.max(took * REST_FOR_EACH_SEARCH));
}

fn search_node(server: &mut Server, mut on_found: impl FnMut(Vec<(Vec<u8>, i64)>)) -> Result<()> {
    for database in Facts::read(server)?.databases_with_boards() {
        server.select(database)?;
        let mut asked = Instant::now();
        board::scan(server, |keys| {
            // The search leaves the server alone for at least half of the time.
            thread::sleep(asked.elapsed().min(SHORTEST_REST));
            on_found(keys.into_iter().map(|key| (key, database)).collect());
            asked = Instant::now();
        })?;
    }
    Ok(())
}
