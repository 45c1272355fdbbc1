"""Servers with replicas."""

from redis_servers import HOST, Cluster, free_port, wait_until


def waiting(server):
    return [it["id"] for it in server.client().client_list() if "b" in it["flags"]]


def start_sentinel(start_server, primary, directory, down_after_ms=2000):
    """Watches `primary`, which has one replica, under the name mymaster."""
    config = directory / "sentinel.conf"
    config.write_text(
        f"sentinel monitor mymaster {HOST} {primary.port} 1\n"
        f"sentinel down-after-milliseconds mymaster {down_after_ms}\n"
    )
    sentinel = start_server("--sentinel", config=config, load_module=False)

    def knows_the_replica():
        replicas = sentinel.client().sentinel_slaves("mymaster")
        return [
            it for it in replicas if it["flags"] == "slave" and it["master-link-status"] == "ok"
        ]

    wait_until(knows_the_replica, "the replica to be known")
    return sentinel


def start_cluster_with_replica(start_server):
    """Gives the one primary, and its replica."""
    [primary], bus_port = Cluster(start_server, size=1).nodes, free_port()
    replica = start_server("--cluster-enabled", "yes", "--cluster-port", str(bus_port))
    primary.call("CLUSTER", "MEET", HOST, replica.port, bus_port)
    name = primary.call("CLUSTER", "MYID")
    wait_until(lambda: name in replica.call("CLUSTER", "NODES"), "the nodes to meet")
    replica.call("CLUSTER", "REPLICATE", name)

    def is_listed():
        # A replica is listed only once it has received a write.
        primary.call("INCR", "writes")
        shards = [node.call("CLUSTER", "SLOTS") for node in (primary, replica)]
        is_up = "cluster_state:ok" in replica.call("CLUSTER", "INFO")
        return is_up and all(slots and len(slots[0]) == 4 for slots in shards)

    wait_until(is_listed, "the replica to be listed")
    return primary, replica
