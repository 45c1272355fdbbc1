"""Passwords, ACL users, TLS and Cluster."""

import itertools
import json
import subprocess

import pytest

from program import DAY, NOON, Program, as_csv
from redis_servers import HOST, free_port

LOG = as_csv([[NOON, "view", "mug", "ann"]])


def test_an_acl_user_with_a_password_in_a_database(server):
    rights = [
        "~shop",
        "+hot.info",
        "+hot.define",
        "+hot.replay",
        "+hot.receipts",
        "+hot.top",
        "+select",
    ]
    server.call("ACL", "SETUSER", "loader", "on", ">p@ss/1", *rights)
    server.call("CONFIG", "SET", "requirepass", "other")
    hot = Program(f"redis://loader:p%40ss%2F1@{HOST}:{server.port}/2")
    assert " mug " in hot.run("replay", "shop", given=LOG)
    assert server.call("INFO", "keyspace").keys() == {"db2"}
    assert "NOPERM" in hot.refuses("top", "blog")
    assert "wants a password" in hot.refuses("--url", server.url, "top", "shop")
    for url in (f"redis://loader:s3cret@{HOST}:{server.port}", "rdis://loader:s3cret@nowhere"):
        assert "s3cret" not in hot.refuses("--url", url, "top", "shop")
    assert "p%40ss" not in hot.run("--help")


def test_a_server_that_is_down_is_named(server, hot):
    server.stop()
    assert f"can't connect to {HOST}:{server.port}" in hot.refuses("doctor")


@pytest.fixture
def certify(tmp_path):
    def make(name, *options):
        files = ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem"]
        request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
        subprocess.run(["openssl", *request, *files, *options], check=True, capture_output=True)
        return files[1::2]

    return make


@pytest.mark.parametrize("extensions", ["", "keyUsage=digitalSignature,keyEncipherment"])
def test_a_certificate_with_only_a_common_name_is_refused_with_the_reason(
    start_server, certify, tmp_path, extensions
):
    authority_key, authority = certify("authority")
    key, certificate = certify(HOST)
    (tmp_path / "extensions").write_text(extensions)
    request = ["openssl", "req", "-new", "-key", key, "-subj", f"/CN={HOST}"]
    signing = ["openssl", "x509", "-req", "-CA", authority, "-CAkey", authority_key]
    signing += ["-out", certificate, *(["-extfile", tmp_path / "extensions"] if extensions else [])]
    subprocess.run(signing, input=subprocess.check_output(request), check=True, capture_output=True)
    port = free_port()
    start_server(
        *("--tls-port", str(port), "--tls-auth-clients", "no"),
        *("--tls-cert-file", certificate, "--tls-key-file", key),
    )
    hot = Program(f"rediss://{HOST}:{port}")
    assert "in its subjectAltName" in hot.refuses("--cacert", authority, "top", "shop")


def test_tls_with_a_client_certificate(start_server, certify):
    authority_key, authority = certify("authority")
    key, certificate = certify(
        "leaf",
        *("-CA", authority, "-CAkey", authority_key),
        *("-addext", f"subjectAltName=IP:{HOST}", "-addext", "basicConstraints=CA:false"),
    )
    port = free_port()
    start_server(
        *("--tls-port", str(port), "--tls-ca-cert-file", authority),
        *("--tls-cert-file", certificate, "--tls-key-file", key),
    )
    hot, identity = Program(f"rediss://{HOST}:{port}"), ["--cert", certificate, "--key", key]
    many = as_csv([NOON, "view", "mug", actor] for actor in range(20_000))
    output = hot.run("--cacert", authority, *identity, "replay", "shop", given=many)
    assert "20,000  counted" in output
    assert "UnknownIssuer" in hot.refuses(*identity, "top", "shop")
    hot.refuses("--cacert", authority, "top", "shop")


def test_any_node_of_a_cluster_will_do(cluster, tmp_path):
    hot = Program(cluster.url)
    for key in ("a", "b", "c"):
        hot.run("replay", key, given=LOG)
        hot.run("replay", key, "--backfill", "--overlap", "count", given=LOG.replace("ann", "bob"))
        hot.run("export", key, tmp_path / key)
        hot.run("import", f"{key}:copy", tmp_path / key)
        assert hot.run("top", f"{key}:copy", "--csv") == "rank,item,score,view\n1,mug,0.6,2\n"
    assert all(node.call("INFO", "hot")["hot_boards"] for node in cluster.nodes)
    report = hot.run("doctor")
    assert "Checked 6 boards." in report
    assert all(f"{HOST}:{node.port}\n" in report for node in cluster.nodes)


def test_a_slot_that_is_moving_is_followed(cluster):
    hot = Program(cluster.url)
    definition = {"clock": "event", "windows": {"ever": {"kind": "total"}}}
    hot.run("define", "shop", "-", given=json.dumps(definition))
    hot.run("replay", "shop", given=LOG)
    days = itertools.count(1)

    def replay_a_day():
        day = next(days)
        # Only in order do the likes and unlikes leave nothing.
        signals = ["view", "like", "unlike"]
        rows = [[NOON + day * DAY + n, signals[n % 3], "mug", n // 3] for n in range(3_300)]
        assert "3,300  counted" in hot.run("replay", "shop", given=as_csv(rows))
        [row] = json.loads(hot.run("top", "shop", "--json"))
        assert row["values"] == {"like": 0, "view": 1 + 1_100 * day}

    cluster.move_slot("shop", meanwhile=replay_a_day)
    assert next(days) == 4


def test_of_several_servers_the_primary_is_used(server, replica):
    hot = Program(f"redis://{HOST}:{free_port()} {replica.url} {server.url}")
    assert "1  counted" in hot.run("replay", "shop", given=LOG)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--url", "redis://ann:4321/s3cret@127.0.0.1", "doctor"],
        ["--url", "redis://127.0.0.1:4321#s3cret@127.0.0.1", "doctor"],
        ["--url", "redis://127.0.0.1:4321?s3cret@127.0.0.1", "doctor"],
        ["--url", "ann:s3cret@127.0.0.1", "doctor"],
        ["--sentinel", "redis://127.0.0.1:4321#s3cret@127.0.0.1", "doctor"],
        ["redis://ann:s3cret@127.0.0.1", "doctor"],
        ["doctor", "redis://ann:s3cret@127.0.0.1"],
        ["top", "redis://ann:s3cret@127.0.0.1"],
    ],
)
def test_no_error_shows_a_password(hot, arguments):
    process = hot.start(*arguments)
    printed = b"".join(process.communicate()).decode()
    assert process.returncode != 0
    assert "s3cret" not in printed
    assert "4321" not in printed
