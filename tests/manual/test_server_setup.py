"""The example configuration, and what the manual says about setting a server up."""

import re
import subprocess

import pytest

from manual_pages import DOCS, fences
from redis_servers import MODULE, ROOT
from transcripts import matches, run, steps

EXAMPLE = (ROOT / "redis.conf.example").read_text()


@pytest.fixture
def config(tmp_path):
    return tmp_path / "redis.conf"


def restart(server):
    server.stop()
    server.start()


def test_a_server_with_only_an_rdb_keeps_its_keys_under_the_example(start_server, config):
    config.touch()
    server = start_server(config=config, load_module=False)
    server.call("SET", "greeting", "hello")
    server.call("SAVE")
    config.write_text(f"loadmodule {MODULE}\n{EXAMPLE}")
    restart(server)
    assert server.call("GET", "greeting") == "hello"
    assert server.call("HOT.VIEW", "products", "kettle", "ann") == 1


def test_a_server_that_includes_the_example_starts_after_config_rewrite(start_server, config):
    assert not re.search(r"loadmodule +/", EXAMPLE)
    config.write_text(f"loadmodule {MODULE}\ninclude {ROOT / 'redis.conf.example'}\n")
    server = start_server(config=config, load_module=False)
    server.call("CONFIG", "SET", "hot.auto-create", "no")
    server.call("CONFIG", "REWRITE")
    restart(server)
    assert server.client().config_get("hot.auto-create") == {"hot.auto-create": "no"}


def test_the_example_sets_nothing_about_persistence():
    assert re.findall(r"^(?:append|aof|save|dir|dbfilename|rdb).*", EXAMPLE, re.MULTILINE) == []


def test_the_example_suits_a_server_that_is_given_the_module_as_the_image_does(
    start_server, config
):
    # The image's command adds --loadmodule after the configuration file.
    assert 'set -- "$@" --loadmodule' in (ROOT / "deploy/server-with-module").read_text()
    config.write_text(EXAMPLE)
    server = start_server(config=config)
    assert server.call("HOT.VIEW", "products", "kettle", "ann") == 1
    assert server.client().config_get("lazyfree-lazy-user-del") == {"lazyfree-lazy-user-del": "yes"}


def test_the_manuals_way_of_switching_the_aof_on_keeps_every_key(start_server, config, tmp_path):
    config.write_text(EXAMPLE)
    server = start_server(config=config)
    server.call("SET", "greeting", "hello")
    server.call("HOT.LIKE", "products", "kettle", "ann")
    server.call("SAVE")
    [fence] = (one for one in fences(DOCS / "operating/persistence.md") if "appendonly" in one.text)
    for step in steps(fence):
        status, output = run(step, server, tmp_path)
        assert status == 0
        assert matches(step.printed, output)
    config.write_text(EXAMPLE + "appendonly yes\n")
    server.call("HOT.LIKE", "products", "teapot", "ann")
    server.client().shutdown(nosave=True)
    restart(server)
    assert server.call("GET", "greeting") == "hello"
    for item in ("kettle", "teapot"):
        assert server.call("HOT.UNLIKE", "products", item, "ann") == 1


@pytest.mark.parametrize(
    ("settings", "load_module", "complaint"),
    [
        (f"loadmodule {MODULE}", True, "initialization failed"),
        ("hot.timezone UTC", False, "Module Configuration detected without loadmodule"),
    ],
    ids=["twice", "never"],
)
def test_the_manual_quotes_why_a_server_does_not_start(
    start_server, config, settings, load_module, complaint
):
    assert f"`{complaint}`" in (DOCS / "operating/install.md").read_text()
    config.write_text(settings)
    with pytest.raises(RuntimeError, match=complaint):
        start_server(config=config, load_module=load_module)


def test_the_changelog_names_a_removed_setting_that_stops_the_start(start_server, config):
    assert "Remove `hot.old-replicas`" in (ROOT / "CHANGELOG.md").read_text()
    config.write_text("hot.old-replicas no")
    with pytest.raises(RuntimeError, match="Module Configuration"):
        start_server(config=config)


def test_an_acl_rule_must_go_with_the_module(start_server, config):
    config.write_text("user site on >secret ~products +hot.view\n")
    server = start_server(config=config)
    server.load_module = False
    with pytest.raises(RuntimeError, match=r"hot\.view"):
        restart(server)


def test_an_aof_cannot_be_piped_into_a_server(start_server, server):
    source = start_server("--appendonly", "yes", "--appendfsync", "always")
    source.call("HOT.DEFINE", "products", '{"version": 7}')
    source.call("HOT.VIEW", "products", "kettle", "ann")
    [aof] = source.directory.glob("appendonlydir/*.incr.aof")
    # An event in the millisecond of the definition is logged as it came, and would create a board.
    server.call("CONFIG", "SET", "hot.auto-create", "no")
    done = subprocess.run(
        ["redis-cli", "-u", server.url, "--pipe"], input=aof.read_bytes(), capture_output=True
    )
    assert b"HOT.SYNC is internal" in done.stdout + done.stderr
    assert server.call("EXISTS", "products") == 0
