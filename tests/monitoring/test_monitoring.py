"""monitoring/, on the real exporter, with the rules run by promtool on what that gives."""

import contextlib
import json
import re
import subprocess
import urllib.error
import urllib.request

import pytest

from redis_servers import HOST, PROGRAM, ROOT, free_port, wait_until

SCRIPT, RULES = ROOT / "monitoring/metrics.lua", ROOT / "monitoring/rules.yml"


# What the exporter's own manual gives its user, for a server that is no Sentinel.
RECOMMENDED = """-@all +@connection +memory -readonly +strlen +config|get +xinfo +pfcount -quit
    +zcard +type +xlen -readwrite -command +client -wait +scard +llen +hlen +get +eval +slowlog
    +cluster|info +cluster|slots +cluster|nodes -hello -echo +info +latency +scan -reset -auth
    -asking"""


def scrape(server, script=SCRIPT, *options):
    text = page_of(server, script, *options)
    assert "\nredis_up 1\n" in text
    found = re.findall(r'^redis_script_values\{.*?key=(".*")\} (\S+)$', text, re.MULTILINE)
    return {json.loads(key): float(value) for key, value in found}


def page_of(server, script, *more_options):
    address = f"{HOST}:{free_port()}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def page():
        with contextlib.suppress(urllib.error.URLError):
            return opener.open(f"http://{address}/metrics").read().decode()

    options = ["--redis.addr", server.url, "--web.listen-address", address, "--script", script]
    with subprocess.Popen(["prometheus-redis-exporter", *options, *more_options]) as exporter:
        try:
            return wait_until(page, "the exporter")
        finally:
            exporter.kill()


def of_script(key):
    return f"redis_script_values{{key={json.dumps(key)}}}"


def promtool(tmp_path, series, expected):
    """`expected` has an expression's samples after two hours, by their labels."""
    case = {
        "interval": "1m",
        "input_series": [
            {"series": key if key.startswith("redis_") else of_script(key), "values": values}
            for key, values in series.items()
        ],
        "promql_expr_test": [
            {
                "expr": expression,
                "eval_time": "2h",
                "exp_samples": [{"labels": one, "value": value} for one, value in samples.items()],
            }
            for expression, samples in expected.items()
        ],
    }
    file = tmp_path / "case.yml"
    file.write_text(json.dumps({"rule_files": [str(RULES)], "tests": [case]}))
    subprocess.run(["promtool", "test", "rules", file], check=True)


FIRING = 'sum by (alertname) (ALERTS{alertstate="firing"})'


@pytest.fixture
def shop(server):
    server.call("HOT.DEFINE", "shop:eu", '{"drain": true}')
    server.call("HOT.BLOCK", "shop:eu", "bot")
    for item, actor in [("mug", "ann"), ("mug", "ann"), ("jug", "bob"), ("jug", "bot")]:
        server.call("HOT.VIEW", "shop:eu", item, actor)
    return server


def test_the_rules_are_valid():
    subprocess.run(["promtool", "check", "rules", RULES], check=True)


def test_a_healthy_board_has_labelled_metrics_and_no_alert(shop, tmp_path):
    metrics = scrape(shop)
    memory = json.loads(shop.call("HOT.INFO", "shop:eu", "JSON"))["memory"]
    labels = 'board="shop:eu", db="0"'
    outcomes = {"counted": 2, "duplicates": 1, "limited": 0, "blocked": 1}
    figures = {"items": 2, "memory_bytes": memory, "drain_pending": 2, "warnings": 0}
    expected = {
        FIRING: {},
        "0 + redis_hot_board_events_total": {
            f'{{{labels}, outcome="{outcome}"}}': count for outcome, count in outcomes.items()
        },
    } | {f"0 + redis_hot_board_{name}": {f"{{{labels}}}": one} for name, one in figures.items()}
    promtool(tmp_path, {key: f"{value}+0x120" for key, value in metrics.items()}, expected)


@pytest.mark.parametrize(
    ("key", "values", "alert"),
    [
        ("hot_panics", "0+0x110 1+0x10", "RedisHotBug"),
        ("hot_boards_damaged", "1+0x120", "RedisHotBoardDamaged"),
        ("hot_boards_ahead", "1+0x120", "RedisHotClockAhead"),
        ("hot_clock_step_ms", "0+0x119 86400000+0x1", "RedisHotClockStep"),
        ("hot_events_late", "0+5x120", "RedisHotEventsLate"),
        ("hot_board:pending:0:shop:eu", "0+500x120", "RedisHotDrainBacklog"),
        ("hot_board:pending:0:shop:eu", "900000-500x120", None),
        ("hot_board:warnings:0:shop:eu", "1+0x120", "RedisHotBoardWarnings"),
        ("hot_boards_forbidden", "1+0x120", "RedisHotBoardsForbidden"),
        ("hot_boards_unreported", "1+0x120", "RedisHotBoardsUnreported"),
    ],
)
def test_each_alert_fires_on_a_key_that_the_script_gives(shop, tmp_path, key, values, alert):
    assert key in scrape(shop)
    promtool(tmp_path, {key: values}, {FIRING: {f'{{alertname="{alert}"}}': 1} if alert else {}})


def test_the_recommended_user_needs_what_doctor_and_the_manual_add(shop):
    shop.call("ACL", "SETUSER", "exporter", "on", ">secret", *RECOMMENDED.split())
    shop.call("ACL", "SETUSER", "site", "on", ">secret", "~shop:*", "+@all", "-@dangerous")
    as_exporter = (SCRIPT, "--redis.user", "exporter", "--redis.password", "secret")
    assert scrape(shop, *as_exporter)["hot_boards_forbidden"] == 1

    def advice():
        report = subprocess.check_output([PROGRAM, "--url", shop.url, "doctor"], text=True)
        return re.findall("Run (ACL SETUSER .*)", report)

    [command] = advice()
    assert f"> {command}\n" in (ROOT / "docs/operating/monitoring.md").read_text()
    shop.call(*command.split())
    metrics = scrape(shop, *as_exporter)
    assert (metrics["hot_boards_forbidden"], metrics["hot_board:items:0:shop:eu"]) == (0, 2)
    assert advice() == []


@pytest.mark.parametrize("denied", ["-eval", "-scan", None])
def test_a_script_that_fails_raises_an_alert(shop, tmp_path, denied):
    shop.call("ACL", "SETUSER", "default", denied or "+eval")
    page = page_of(shop, SCRIPT)
    found = re.findall(
        r"^(redis_(?:script_result|exporter_last_scrape_error)\b.*) (\S+)$", page, re.MULTILINE
    )
    assert found
    expected = {'{alertname="RedisHotScriptFailing"}': 1} if denied else {}
    promtool(
        tmp_path,
        {name: f"{value}+0x120" for name, value in found},
        {f"clamp_max({FIRING}, 1)": expected},
    )


def test_any_key_in_any_database_is_text(server):
    server.client(db=3).execute_command("HOT.VIEW", b'a "b"\n\xff%', "mug", "ann")
    assert scrape(server)['hot_board:counted:3:a%20"b"%0A%FF%25'] == 1


def test_the_search_is_bounded_and_named_boards_are_always_found(server, tmp_path):
    server.call("DEBUG", "POPULATE", 300_000)
    for number in range(20):
        server.call("HOT.VIEW", f"shop:{number}", "mug", "ann")
    script = tmp_path / "metrics.lua"
    named = 'NAMED_BOARDS = {"shop:7", "missing", "key:1"}'
    script.write_text(SCRIPT.read_text().replace("NAMED_BOARDS = {}", named))
    metrics = scrape(server, script)
    found = [key for key in metrics if key.startswith("hot_board:items:")]
    assert "hot_board:items:0:shop:7" in found
    assert metrics["hot_boards_unreported"] == 20 - len(found) > 0
    assert server.call("INFO", "commandstats")["cmdstat_scan"]["calls"] == 10


def test_each_board_is_reported_by_one_node(cluster, server, replica):
    for number in range(12):
        subprocess.run(
            ["redis-cli", "-c", "-u", cluster.url, "HOT.VIEW", f"shop:{number}", "mug", "ann"],
            check=True,
        )
    found = [key for node in cluster.nodes for key in scrape(node) if ":items:" in key]
    assert sorted(found) == sorted(f"hot_board:items:0:shop:{number}" for number in range(12))

    server.call("HOT.VIEW", "shop", "mug", "ann")
    server.call("WAIT", 1, 0)
    metrics = scrape(replica)
    assert metrics["hot_boards"] == 1
    assert not any(key.startswith("hot_board:") for key in metrics)
