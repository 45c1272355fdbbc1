"""Passwords, ACL users, TLS and Cluster."""

import subprocess

from program import NOON, Program, as_csv
from redis_servers import HOST, free_port

LOG = as_csv([[NOON, "view", "mug", "ann"]])


def test_an_acl_user_with_a_password_in_a_database(server):
    rights = ["~shop", "+hot.info", "+hot.define", "+hot.add", "+hot.top", "+select"]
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


def test_tls_with_a_client_certificate(start_server, tmp_path):
    def certify(name, *options):
        files = ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem"]
        request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
        subprocess.run(["openssl", *request, *files, *options], check=True, capture_output=True)
        return files[1::2]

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
        hot.run("replay", key, "--backfill", given=LOG)
        hot.run("export", key, tmp_path / key)
        hot.run("import", f"{key}:copy", tmp_path / key)
        assert hot.run("top", f"{key}:copy", "--csv") == "rank,item,score,view\n1,mug,0.6,2\n"
    assert all(node.call("INFO", "hot")["hot_boards"] for node in cluster.nodes)
    report = hot.run("doctor")
    assert "Checked 6 boards." in report
    assert all(f"{HOST}:{node.port}\n" in report for node in cluster.nodes)
