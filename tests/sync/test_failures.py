"""What `redis-hot sync` waits out, and what stops it."""

import re

import pytest

from boards import define, wait_until_drained
from databases import PASSWORD_IN_URL, only_on
from redis_servers import HOST, ROOT, free_port


@only_on("sqlite")
def test_a_missing_board_is_waited_for_and_holds_up_no_other(hot, client, database):
    define(client, "shop")
    worker = hot.start_sync("blog", "shop")
    worker.wait_for_log("there is no board 'blog'", times=3)
    assert re.findall(r"trying again in (\S+) s", worker.log())[:3] == ["0.1", "0.2", "0.4"]
    client.execute_command("HOT.VIEW", "shop", "mug", "ann")
    wait_until_drained(client, "shop")
    client.execute_command("HOT.VIEW", "blog", "post", "ann")
    worker.wait_for_log("does not drain")
    define(client, "blog")
    client.execute_command("HOT.VIEW", "blog", "post", "bob")
    wait_until_drained(client, "blog")
    assert database.counts("blog") == {("view", b"post"): (1, 0)}
    worker.terminate()


@only_on("sqlite")
def test_once_fails_at_once_and_makes_no_file(hot, server, database):
    assert "there is no board 'shop'" in hot.refuses("sync", "shop", "--once")
    for key in ["x" * 401, "shop ", b"\xff"]:
        assert "a key must be text" in hot.refuses("sync", key)
    server.stop()
    assert "can't connect" in hot.refuses("sync", "shop", "--once")
    assert not database.file.exists()


def test_a_database_that_has_gone_back_stops_it(hot, client, database):
    define(client, "shop")
    for actor in ["ann", "bob"]:
        cursors = database.query("SELECT drain_cursor FROM hot_cursors") if actor == "bob" else []
        client.execute_command("HOT.VIEW", "shop", "mug", actor)
        hot.sync("shop")
    database.query("UPDATE hot_cursors SET drain_cursor = %s", *cursors[0])
    client.execute_command("HOT.VIEW", "shop", "mug", "cy")
    for command in ["sync", "rebuild"]:
        assert re.search("'shop'.*: STALE .* database has gone back", hot.refuses(command, "shop"))
    assert database.counts("shop") == {("view", b"mug"): (2, 0)}

    database.query("DELETE FROM hot_cursors WHERE board = 'shop'")
    hot.sync("shop")
    assert database.counts("shop") == {("view", b"mug"): (3, 0)}


@only_on("postgresql", "mariadb")
def test_a_missing_privilege_stops_it_and_loses_nothing(hot, client, database):
    define(client, "shop")
    database.add_user("app")
    as_app = {"DATABASE_URL": database.url_for("app", database.port)}
    assert "needs the right" in hot.refuses("sync", "shop", **as_app)
    hot.sync("shop")
    client.execute_command("HOT.LIKE", "shop", "mug", "ann")
    for table in ["hot_cursors", "hot_states", "hot_counts"]:
        assert "needs SELECT, INSERT, UPDATE and DELETE" in hot.refuses("sync", "shop", **as_app)
        database.query(f"GRANT SELECT, INSERT, UPDATE, DELETE ON {table} TO app")
    hot.sync("shop", **as_app)
    assert database.counts("shop") == {("like", b"mug"): (1, 0)}


@only_on("sqlite")
def test_the_manuals_acl_rule_is_enough_and_less_stops_it(hot, server, client):
    [rule] = re.findall(r"ACL SETUSER (sync .*)", (ROOT / "docs/operating/access.md").read_text())
    server.call("ACL", "SETUSER", *rule.split())
    define(client, "products")
    server.call("HOT.VIEW", "products", "mug", "ann")
    url = f"redis://sync:sync-secret@{HOST}:{server.port}"
    assert "Wrote 1 change." in hot.sync("products", REDIS_URL=url)
    server.call("ACL", "SETUSER", "sync", "-hot.drain")
    assert "NOPERM" in hot.refuses("sync", "products", REDIS_URL=url)
    assert "can't connect" in hot.refuses(
        "sync", "products", REDIS_URL=url.replace("sync-", "s3cret")
    )


@only_on("postgresql", "mariadb")
def test_a_wrong_password_stops_it_and_an_outage_does_not(hot, client, database):
    define(client, "shop")
    wrong = database.url.replace(PASSWORD_IN_URL, "s3cret")
    assert re.search("denied|authentication", hot.refuses("sync", "shop", DATABASE_URL=wrong))
    worker = hot.start("sync", "shop", DATABASE_URL=database.url_for("hot", free_port()))
    worker.wait_for_log("can't reach the database", times=2)
    worker.terminate()


@only_on("sqlite")
@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("postgresql://app:4321/s3cret@127.0.0.1/shop", "%2F"),
        ("postgresql://app:s3cret#1@127.0.0.1/shop", "%23"),
        ("mysql://app:s3cret?@127.0.0.1/shop", "%3F"),
        ("postgresql://app:s3cret@127.0.0.1:port/shop", "malformed"),
        ("postgresql://127.0.0.1/shop?password=s3cret&sslmode=s3cret", "malformed"),
        ("postgresql+psycopg://app:s3cret@127.0.0.1/shop", "should be like"),
        ("host=127.0.0.1 user=app password=s3cret", "should be like"),
        ("jdbc:mysql://127.0.0.1/shop?user=app&password=s3cret", "JDBC"),
        ("mysql://127.0.0.1/shop?user=app&password=s3cret", "before the host"),
        ("sqlite::memory:", "not a file"),
        ("sqlite:", "not a file"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(hot, url, advice):
    assert advice in hot.refuses("sync", "shop", "--database", url)
    assert advice in hot.refuses("rebuild", "shop", DATABASE_URL=url)


@only_on("sqlite")
def test_a_url_in_the_place_of_a_key_is_not_shown(hot):
    url = f"postgresql://app:s3cret@{HOST}/{'shop' * 30}"
    assert "there is no board 'postgresql://..." in hot.refuses("sync", url, "--once")
