use super::ports::free_port;
use super::{Server, wait_until};

const SLOT_RANGES: [&str; 3] = ["0 5460", "5461 10922", "10923 16383"];

/// A Redis Cluster whose first three nodes are primaries.
pub struct Cluster {
    pub nodes: Vec<Server>,
}

impl Cluster {
    pub fn start() -> Self {
        Self::of(Server::stopped)
    }

    /// With primaries that `stopped` sets up.
    pub fn of(stopped: impl Fn() -> Server) -> Self {
        let mut cluster = Self { nodes: Vec::new() };
        for (index, range) in SLOT_RANGES.iter().enumerate() {
            let node = start_node(stopped());
            node.run(&format!("CLUSTER SET-CONFIG-EPOCH {}", index + 1));
            node.run(&format!("CLUSTER ADDSLOTSRANGE {range}"));
            cluster.join(node);
        }
        for node in &cluster.nodes {
            wait_until("the cluster is up", || node.run("CLUSTER INFO").text().contains("cluster_state:ok"));
        }
        cluster
    }

    /// Adds a synchronised replica of a node, and returns its index.
    pub fn add_replica(&mut self, primary: usize) -> usize {
        self.join(start_node(Server::stopped()));
        let index = self.nodes.len() - 1;
        self.nodes[index].run(&format!("CLUSTER REPLICATE {}", self.id(primary)));
        self.nodes[index].catch_up_with(&self.nodes[primary]);
        // Primaries vote only for a node that they know to be a replica.
        for node in &self.nodes {
            wait_until("every node knows the replica", || {
                !node.run(&format!("CLUSTER REPLICAS {}", self.id(primary))).items().is_empty()
            });
        }
        index
    }

    pub fn id(&self, node: usize) -> String {
        self.nodes[node].run("CLUSTER MYID").text().to_owned()
    }

    pub fn slot(&self, key: &str) -> i64 {
        self.nodes[0].run(&format!("CLUSTER KEYSLOT {key}")).int()
    }

    /// Moves a key's slot the classic way, with `MIGRATE`.
    pub fn migrate(&self, key: &str, from: usize, to: usize) {
        let (slot, source, target) = (self.slot(key), &self.nodes[from], &self.nodes[to]);
        target.run(&format!("CLUSTER SETSLOT {slot} IMPORTING {}", self.id(from)));
        source.run(&format!("CLUSTER SETSLOT {slot} MIGRATING {}", self.id(to)));
        source.run(&format!("MIGRATE 127.0.0.1 {} {key} 0 60000", target.port()));
        for node in [target, source] {
            node.run(&format!("CLUSTER SETSLOT {slot} NODE {}", self.id(to)));
        }
    }

    fn join(&mut self, newcomer: Server) {
        for node in &self.nodes {
            let bus = node.run("CONFIG GET cluster-port");
            let bus = bus.field("cluster-port").text();
            newcomer.run(&format!("CLUSTER MEET 127.0.0.1 {} {bus}", node.port()));
        }
        self.nodes.push(newcomer);
        let ids: Vec<_> = (0..self.nodes.len()).map(|node| self.id(node)).collect();
        for node in &self.nodes {
            wait_until("the nodes have met", || {
                let known = node.run("CLUSTER NODES");
                ids.iter().all(|id| known.text().contains(id))
            });
        }
    }
}

fn start_node(server: Server) -> Server {
    server
        .config("cluster-enabled yes\ncluster-allow-replica-migration no")
        .config(&format!("cluster-port {}", free_port()))
        .started()
}
