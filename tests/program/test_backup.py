"""`redis-hot backup` and `restore`."""

import re
import signal
from pathlib import Path

import pytest

from program import Program, define
from redis_servers import HOST, free_port, wait_until

DEFINITION = {
    "drain": True,
    "journal": "7d",
    "signals": {"view": {"kind": "count", "dedup": "forever"}, "like": {"kind": "toggle"}},
    "clock": "event",
}


def digest(server, key):
    [value] = server.call("DEBUG", "DIGEST-VALUE", key)
    return value


@pytest.fixture
def saved(server, hot, tmp_path):
    """The backup of a board of several chunks."""
    define(server, "shop", **DEFINITION)
    pairs = [part for number in range(10_000) for part in (number % 100, f"user:{number}")]
    for name in ["view", "like"]:
        server.call("HOT.MADD", "shop", name, 10_000, *pairs, "AT", "2024-03-14T12:00:00Z")
    assert "Wrote 'shop'" in hot.run("backup", "shop", tmp_path / "shop.backup")
    assert (tmp_path / "shop.backup").stat().st_size > 200_000
    return tmp_path / "shop.backup"


def test_a_board_comes_back_whole(server, hot, saved):
    assert "with 100 items" in hot.run("restore", "copy", saved)
    assert digest(server, "copy") == digest(server, "shop")
    assert server.call("HOT.VIEW", "copy", 1, "user:1") == 0
    assert server.call("HOT.RETRACT", "copy", "user:1")[:2] == ["events", 2]
    assert (server.call("TTL", "copy"), server.call("DBSIZE")) == (-1, 2)
    # It says who did what.
    assert saved.stat().st_mode & 0o077 == 0


def test_an_existing_key_needs_replace(server, hot, saved):
    server.call("SET", "taken", "text", "EX", 1_000)
    assert "--replace" in hot.refuses("restore", "taken", saved)
    assert server.call("GET", "taken") == "text"
    hot.run("restore", "taken", saved, "--replace")
    assert (digest(server, "taken"), server.call("TTL", "taken")) == (digest(server, "shop"), -1)


def test_a_cut_or_damaged_file_is_refused_and_changes_nothing(server, hot, saved):
    whole, before = saved.read_bytes(), server.call("DEBUG", "DIGEST")
    flipped = whole[:100_000] + bytes([whole[100_000] ^ 1]) + whole[100_001:]
    for damaged in [b"", whole[:10], whole[:70_000], whole[:-1], whole + b"\n", flipped]:
        saved.write_bytes(damaged)
        assert "cut short or damaged" in hot.refuses("restore", "copy", saved)
        assert "cut short or damaged" in hot.refuses("restore", "shop", saved, "--replace")
    saved.write_text("item,views\n")
    assert "not a file that redis-hot backup wrote" in hot.refuses("restore", "copy", saved)
    assert server.call("DEBUG", "DIGEST") == before


def test_a_server_that_fills_up_on_the_way_is_left_as_it_was(server, hot, saved):
    server.call("UNLINK", "shop")
    server.call("HOT.VIEW", "shop", "mug", "ann")
    wait_until(lambda: server.call("INFO", "hot")["hot_boards"] == 1, "the board to be freed")
    server.call("CONFIG", "SET", "maxmemory", server.call("INFO")["used_memory"] + 200_000)
    assert "OOM" in hot.refuses("restore", "shop", saved, "--replace")
    assert (server.call("KEYS", "*"), server.call("HOT.TOP", "shop", 9)) == (["shop"], ["mug"])


def test_a_failed_backup_leaves_the_last_one(server, hot, saved):
    whole = saved.read_bytes()
    assert "there is no board 'blog'" in hot.refuses("backup", "blog", saved)
    define(server, "blog:0", shard={"index": 0, "of": 2})
    assert "each of its 2 keys" in hot.refuses("backup", "blog", saved)
    assert "not a plain file" in hot.refuses("backup", "shop", saved.parent)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (whole, [saved])


def test_a_replica_gives_a_backup_and_gets_a_restore(server, replica, hot, saved):
    assert server.call("WAIT", 1, 30_000) == 1
    hot.run("--url", replica.url, "backup", "shop", saved)
    hot.run("restore", "copy", saved)
    wait_until(lambda: digest(replica, "copy") == digest(server, "shop"), "the replica")


def test_any_key_of_a_cluster_can_be_restored(cluster, saved):
    keys = ["shop", "{shop}:copy", "a}b{", "{}"]
    for key in keys:
        assert "with 100 items" in Program(cluster.url).run("restore", key, saved)
    assert sorted(key for node in cluster.nodes for key in node.call("KEYS", "*")) == sorted(keys)


def test_a_clusters_replica_gives_the_backup_itself(cluster, start_server, saved):
    # The slot of this key is the last node's.
    primary, bus_port = cluster.nodes[2], free_port()
    Program(cluster.url).run("restore", "a", saved)
    replica = start_server("--cluster-enabled", "yes", "--cluster-port", str(bus_port))
    primary.call("CLUSTER", "MEET", HOST, replica.port, bus_port)
    wait_until(lambda: "cluster_state:ok" in replica.call("CLUSTER", "INFO"), "the node to join")
    replica.call("CLUSTER", "REPLICATE", primary.call("CLUSTER", "MYID"))
    wait_until(lambda: replica.call("DBSIZE"), "the replica to have the board")
    assert f"from {HOST}:{replica.port}" in Program(replica.url).run("backup", "a", saved)


def test_a_restore_that_is_refused_or_interrupted_leaves_no_key(server, saved):
    server.call("ACL", "SETUSER", "loader", "on", "nopass", "~*", "+@all", "-expire")
    loader = Program(f"redis://loader:any@{HOST}:{server.port}")
    assert "NOPERM" in loader.refuses("restore", "copy", saved)
    server.call("CLIENT", "PAUSE", 60_000, "WRITE")
    process = Program(server.url).start("restore", "copy", saved)
    first_write = re.compile(r"flags=b .* cmd=expire user=default")
    wait_until(lambda: first_write.search(server.call("CLIENT", "LIST")), "its first write")
    process.send_signal(signal.SIGINT)
    # Another thread takes the signal. On a busy machine, the restore could end before it runs.
    status = Path(f"/proc/{process.pid}/status")
    handled = re.compile(r"State:\s+S.*ShdPnd:\s+0+\n", re.DOTALL)
    wait_until(lambda: handled.search(status.read_text()), "the signal to be handled")
    server.call("CLIENT", "UNPAUSE")
    output, errors = process.communicate()
    assert b"the key is as it was" in errors, (process.returncode, output)
    assert server.call("KEYS", "*") == ["shop"]
