"""Sends reads to replicas, on a cluster client that is set up for that.

redis-py does so only for the commands in its own table.
"""

from collections.abc import Sequence
from typing import Any

from redis import exceptions

from ._values import Argument

# HOT.INFO decides whether a board is lost, and a cursor belongs to one server, so those stay out.
_READS = {
    *("HOT.TOP", "HOT.GET", "HOT.MGET", "HOT.CARD", "HOT.GROUPS", "HOT.EXPLAIN"),
    *("HOT.HISTORY", "HOT.TOTALS", "HOT.ITEMS", "HOT.ACTORS"),
}
# redis-py tries no other node for a command that names one, so the caller must ask the primary.
REPLICA_FAILURES = (
    exceptions.ClusterDownError,
    exceptions.ConnectionError,
    exceptions.TimeoutError,
)


def to_replica(client: Any, arguments: Sequence[Argument]) -> dict[str, Any]:
    """The options that name the node for a command. There are none if the client must choose."""
    if arguments[0] not in _READS or not hasattr(client, "nodes_manager"):
        return {}
    strategy = getattr(client, "load_balancing_strategy", None)
    if not (strategy or client.read_from_replicas):
        return {}
    nodes, slot = client.nodes_manager, client.keyslot(arguments[1])
    if not nodes.slots_cache.get(slot):
        return {}
    # redis-py 5.2 has no strategies.
    return {"target_nodes": nodes.get_node_from_slot(slot, True, *([strategy] if strategy else []))}
