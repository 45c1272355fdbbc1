"""Who may use `redis-hot web`, and what it may do to the server."""

import re
import socket

import pytest

from program import Program, define, info, top
from redis_servers import HOST, ROOT

PASSWORD = "a long pässword"
ROUTES = (ROOT / "cli/src/web/routes.rs").read_text()
VIEWS = re.findall(r'"(/api/[\w-]+)", (?:view|get)', ROUTES)
ACTIONS = re.findall(r'"(/api/[\w-]+)", action', ROUTES)
EVERYTHING = {"board": "shop", "item": "kettle", "actor": "ann"}


@pytest.fixture
def console(start_console, server):
    define(server, "shop", journal="1d")
    server.call("HOT.VIEW", "shop", "kettle", "ann")
    return start_console(server.url)


def test_it_prints_a_loopback_url_with_a_new_secret(console, start_console, server):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?key=[0-9a-f]{32}", console.url)
    assert start_console(server.url).secret != console.secret
    # The port would be taken on this address too if the console listened on all of them.
    with socket.socket() as other:
        other.bind(("127.0.0.2", console.port))


def test_no_data_comes_without_the_secret(console):
    assert "/api/list" in VIEWS
    for secret in ["", "Bearer ", f"Bearer {console.secret[:-1]}", console.secret]:
        for path in VIEWS:
            assert console.request(f"{path}?board=shop", Authorization=secret)[0] == 401, path
        for path in ACTIONS:
            assert console.request(path, EVERYTHING, Authorization=secret)[0] == 401, path
    assert console.request("/api/sign-in", {"password": ""})[0] == 401
    status, page = console.request("/list?board=shop", Authorization="")
    assert status == 200
    assert console.secret not in page


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Host": "HOT.example.com", "Origin": "https://hot.example.com"}, 200),
        ({"Origin": "https://hot.example.com"}, 200),
        ({"Host": "other.example.com"}, 403),
        ({"Host": "localhost.example.com"}, 403),
        ({"Origin": "http://other.example.com"}, 403),
        ({"Origin": f"http://{HOST}:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(start_console, server, headers, status):
    console = start_console(server.url, "--allow-host", "hot.example.com")
    assert [console.request(path, **headers)[0] for path in ["/", "/api/rights"]] == [status] * 2


def test_it_is_read_only_by_default(console, server):
    before = server.call("DEBUG", "DIGEST")
    change = {"base": info(server, "shop")["definition"], "definition": '{"journal": "2d"}'}
    statuses = {path: console.request(path, EVERYTHING | change)[0] for path in ACTIONS}
    assert statuses == dict.fromkeys(ACTIONS, 403) | {"/api/review": 200}
    assert len(statuses) == 7
    assert server.call("DEBUG", "DIGEST") == before


def test_a_password_replaces_the_secret_in_the_url(start_console, server):
    console = start_console(server.url, "--bind", HOST, password=PASSWORD)
    assert console.url == f"{console.address}/"
    assert console.ask("rights")[1]["field"] == "password"
    assert console.request("/api/sign-in", {"password": PASSWORD[:-1]})[0] == 401
    console.secret = console.act("sign-in", password=PASSWORD)["key"]
    assert console.view("rights") == {"writes": False}


@pytest.mark.parametrize(
    ("options", "password", "cause"),
    [
        (["--bind", "0.0.0.0"], "", "needs a password; put one in HOT_WEB_PASSWORD"),
        (["--bind", "::"], "", "needs a password"),
        ([], "short", "at least 8 characters"),
        (["--allow-host", "https://hot.example.com"], "", "takes a name such as"),
    ],
)
def test_an_unsafe_or_mistaken_start_is_refused(hot, options, password, cause):
    hot.environment["HOT_WEB_PASSWORD"] = password
    assert cause in hot.refuses("web", *options)


def test_a_port_in_use_is_named(hot, server):
    assert f"can't serve on port {server.port}" in hot.refuses("web", f"--port={server.port}")


@pytest.mark.parametrize(("user", "cause"), [("", "wants a password"), (":wrong@", "assword")])
def test_the_servers_password_is_checked_at_the_start(server, user, cause):
    server.call("CONFIG", "SET", "requirepass", "right")
    assert cause in Program(server.url.replace("//", f"//{user}")).refuses("web")


def test_the_manuals_users_can_do_all_that_they_should(start_console, server):
    page = (ROOT / "docs/reference/console.md").read_text()
    reading, writing = re.findall(r"ACL SETUSER (console .*)", page)
    server.call("ACL", "SETUSER", *reading.split())
    client = server.client(db=2)
    client.execute_command("HOT.DEFINE", "shop", '{"journal": "1d", "segments": ["country"]}')
    client.execute_command("HOT.VIEW", "shop", "kettle", "ann", "IN", "country", "KR")
    url = server.url.replace("//", "//console:console-secret@")
    console, target = start_console(url, "--allow-writes"), EVERYTHING | {"db": "2"}
    assert [board["problems"] for board in console.boards()["boards"]] == [[]]
    for path in VIEWS:
        console.view(path.removeprefix("/api/"), **target, signal="view", segment="country")
    assert "NOPERM" in console.request("/api/hide", target)[1]["message"]

    server.call("ACL", "SETUSER", *writing.split())
    base = console.view("board", **target)["info"]["definition"]
    change = {"base": base, "definition": '{"journal": "2d", "segments": ["country"]}'}
    for path in sorted(ACTIONS, reverse=True):
        console.act(path.removeprefix("/api/"), **target, **change)
    assert top(server, "shop") == []
    assert b'"journal":"2d"' in client.execute_command("HOT.INFO", "shop", "JSON")
