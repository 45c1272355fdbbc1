"""A log as people save it gives the board of a clean one. A bad one changes nothing."""

import gzip
import itertools
import json
import random
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from program import DAY, NOON, as_csv, define, info, top, values

BOARD = {
    "clock": "event",
    "timezone": "Europe/Berlin",
    "signals": {
        "view": {"kind": "count", "dedup": "day"},
        "like": {"kind": "toggle", "weight": 3},
        "sale": {"kind": "count", "dedup": "none", "decimals": 2},
        "rating": {"kind": "rating"},
    },
    "windows": {"day": {"kind": "calendar", "period": "day", "keep": 9}, "ever": {"kind": "total"}},
    "default_window": "ever",
}
HEADER = ["time", "signal", "item", "actor", "value"]


def make_events():
    rng = random.Random(1)
    for time in sorted(rng.sample(range(NOON, NOON + 5 * DAY, 1000), 400)):
        signal = rng.choice(["view", "view", "like", "unlike", "sale", "rating"])
        value = {"sale": f"{rng.randrange(1, 9999) / 100:.2f}", "rating": rng.randint(1, 5)}
        item = rng.choice(["mug", "café 東京", "007", "12345678901234567890", "big jug"])
        yield [time, signal, item, f"u{rng.randrange(9)}", value.get(signal, "")]


EVENTS = list(make_events())
CLEAN = as_csv(EVENTS)


def changed(place, change):
    return [[*row[:place], change(row[place]), *row[place + 1 :]] for row in EVENTS]


def timed(spelling, zone="Europe/Berlin", **settings):
    def spell(ms):
        return datetime.fromtimestamp(ms / 1000, ZoneInfo(zone)).strftime(spelling)

    return as_csv(changed(0, spell), **settings)


def json_lines():
    for time, signal, item, actor, value in EVENTS:
        number = int(item) if item.startswith("1") else item
        row = {"Time": time, "signal": signal, "item": number, "actor": actor, "more": {"a": [1]}}
        yield json.dumps(row | ({"value": float(value)} if value else {})) + "\n\n"


FILES = {
    "clean": CLEAN,
    "no last newline": CLEAN.rstrip(),
    "tabs": as_csv(EVENTS, separator="\t"),
    "decimal commas": as_csv(changed(4, lambda one: str(one).replace(".", ",")), separator=";"),
    "bom and crlf": "\ufeff" + as_csv(EVENTS, end="\r\n"),
    "cr": as_csv(EVENTS, end="\r"),
    "utf-16": as_csv(EVENTS, separator="\t", end="\r\n").encode("utf-16"),
    "spaces": as_csv(EVENTS, separator=" , "),
    "quotes": '"' + as_csv(EVENTS, separator='","', end='"\n"')[:-1],
    "spaced quotes": '"' + as_csv(EVENTS, separator='" , "', end='" \n "')[:-2],
    "nulls": as_csv(changed(4, lambda value: value or "NULL")),
    "short rows": as_csv([cell for cell in row if cell] for row in EVENTS),
    "notes": as_csv([[*row, '"a, ""b""\r\nc"'] for row in EVENTS], ",".join([*HEADER, "note"])),
    "empty rows": as_csv(EVENTS, end="\n\n,,,,\n  \n"),
    "title": 'sep=,\n"Events, by time\nExported today,,,\n\n' + CLEAN,
    "joined": as_csv(EVENTS[200:]) + as_csv(EVENTS[:200]),
    "capitals": as_csv(changed(1, str.upper), "Time,SIGNAL,Item,Actor,Value"),
    "other order": as_csv([row[::-1] for row in EVENTS], ",".join(HEADER[::-1])),
    "newest first": as_csv(EVENTS[::-1]),
    "shuffled": as_csv(random.Random(2).sample(EVENTS, len(EVENTS))),
    "seconds": as_csv(changed(0, lambda ms: ms // 1000)),
    "iso": timed("%Y-%m-%dT%H:%M:%S%z", "Asia/Seoul"),
    "local": timed("%Y-%m-%d %H:%M:%S"),
    "dots": timed("%d.%m.%Y %H:%M:%S", separator=";"),
    "american": timed("%m/%d/%Y %I:%M:%S %p"),
    "gzip": gzip.compress(CLEAN[:999].encode()) + gzip.compress(CLEAN[999:].encode()),
    "json lines": "".join(json_lines()),
}


def lists(server, key):
    days = [top(server, key, "WINDOW", "day", "AGO", ago, "ALL") for ago in range(7)]
    return [top(server, key, "ALL"), *days, info(server, key)["now"]]


@pytest.mark.parametrize("name", FILES)
def test_it_gives_the_board_that_the_commands_give(server, hot, tmp_path, name):
    for key in ("expected", "replayed"):
        define(server, key, **BOARD)
    for time, signal, item, actor, value in EVENTS:
        command = ("HOT.UNDO", "like") if signal == "unlike" else ("HOT.ADD", signal)
        options = ["AT", time, *(["VALUE", value] if value else [])]
        server.call(command[0], "expected", command[1], item, actor, *options)
    file, text = tmp_path / "log", FILES[name]
    file.write_bytes(text.encode() if isinstance(text, str) else text)
    output = hot.run("replay", "replayed", file)
    assert lists(server, "replayed") == lists(server, "expected")
    assert f" {info(server, 'expected')['counted']}  counted\n" in output


GOOD = f"time,signal,item,actor,value\r\n\r\n{NOON},view,mug,ann,\r\n"
NEXT_YEAR = datetime.now(UTC).year + 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("03/04/2024,view,mug,ann", "may be 2024-04-03 or 2024-03-04; say which with --dates"),
        ("2024-10-27 02:30,view,mug,ann", "repeats it in Europe/Berlin"),
        ("1.71042E+12,view,mug,ann", "rounded by a spreadsheet"),
        ("noon,view,mug,ann", "'noon' is not a time"),
        (",view,mug,ann", "the time is empty"),
        (f"{NEXT_YEAR}-01-01,view,mug,ann", "in the future"),
        ("1970-01-01,view,mug,ann", "before March 1973"),
        (f"{NOON},\x1b[2J,mug,ann", r"no signal '\u{1b}[2J', only like, rating, sale, view"),
        (f"{NOON},view,,ann", "the item is empty"),
        (f"{NOON},view,{'x' * 513},ann", "longer than 512 bytes"),
        (f"{NOON},view,mug", "there is no actor"),
        (f"{NOON},sale,mug,ann,1.005", "the value 1.005 does not fit 'sale'"),
        (f"{NOON},sale,mug,ann,1e11", "the value 100000000000 does not fit 'sale'"),
        (f'{NOON},sale,mug,ann,"1,250"', "ambiguous"),
        (f"{NOON},sale,mug,ann,19,99", "has 6 cells, and the header 5"),
        (f"{NOON},sale,mug,ann,free", "'free' is not a number"),
        (f"{NOON},like,mug,ann,2", "1 for on or 0 for off"),
        (f"{NOON},rating,mug,ann,6", "which takes 1 to 5"),
        (f"{NOON},rating,mug,ann,", "there is no value"),
        (f'{NOON},view,"mug,ann\r\n{NOON},view,mug,bob', "opens a quote that never closes"),
        (f'{NOON},view,"mug,ann\r\n{NOON},view,"jug",bob', "after its closing quote"),
        (f'{NOON},view,"12\\" mug",ann', "after its closing quote"),
        (f"{NOON},view,mug,\\N", "there is no actor"),
        ("Total,,,,5", "a row of totals"),
        ("x" * 2_000_000, "longer than 1 MiB"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_bad_line_is_named_and_nothing_is_sent(server, hot, tmp_path, line, cause):
    define(server, "shop", **BOARD)
    before, file = server.call("DEBUG", "DIGEST"), tmp_path / "log.csv"
    file.write_text(GOOD + line + "\n")
    error = hot.refuses("replay", "shop", file)
    assert error.startswith(f"redis-hot: {file}: line 4")
    assert cause in error
    assert server.call("DEBUG", "DIGEST") == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("time,signal,item\n", "it has no events"),
        ("Report\nwhen;signal;sku\n", "line 2: no column is named 'time' or 'item', only 'when'"),
        ("time,signal,item,Item\n", "two columns are named 'item'"),
        ('[{"time": 1}]', "it is a JSON array"),
        ('{"time": 1710417600, "item": "mug"}', "no column is named 'signal'"),
        (as_csv(EVENTS).rstrip()[:-9], "line 401 lacks some cells and its line break"),
        (
            as_csv([NOON, "like", "mug", actor] for actor in ["ann", ""]),
            "line 3: there is no actor",
        ),
        (
            as_csv([[NOON, "sale", "mug", "", one] for one in ["1.234", "19,90"]], separator=";"),
            "line 3: the value '1.234' is ambiguous",
        ),
        (FILES["json lines"] + '{"time": ', "line 801: not one JSON object"),
        (f"time,signal,item\n{NOON},view!,mug", "line 2: 'view!' can't name a signal"),
        (
            as_csv([NOON, f"s{one}", "mug"] for one in range(17)),
            "line 18: 's16' is one signal more",
        ),
        (f"time,signal,item,op\n{NOON},view,mug,buy", "neither add nor undo"),
        (FILES["gzip"][:-20], "-: "),
    ],
    ids=itertools.count(),
)
def test_a_bad_file_makes_no_board(server, hot, text, cause):
    assert cause in hot.refuses("replay", "shop", given=text)
    assert server.call("DBSIZE") == 0


def test_equal_times_keep_the_order_of_the_file(server, hot):
    rows = [[NOON + 1, "like", "late", "ann"]]
    for item, signals in {"off": ["like", "unlike"], "on": ["unlike", "like"]}.items():
        rows += [[NOON, signal, item, "ann"] for signal in signals]
    hot.run("replay", "shop", given=as_csv(rows))
    assert values(server, "shop") == {"late": {"like": 1}, "on": {"like": 1}}


def test_flags_name_the_columns_and_settle_what_is_ambiguous(server, hot):
    log = b"When;SKU;Customer;Paid;Value\n03/04/2024 09:00;\xff\xfe1;ann;19,99;x\n"
    columns = ["--time", "when", "--item", "sku", "--actor", "customer", "--value", "paid"]
    hints = ["--as", "Sale", "--dates", "dmy", "--timezone", "Asia/Seoul"]
    assert r"\xff\xfe1" in hot.run("replay", "shop", "-", *columns, *hints, given=log)
    assert info(server, "shop")["now"] == datetime(2024, 4, 3, tzinfo=UTC).timestamp() * 1000
    [item, score] = server.client().execute_command("HOT.TOP", "shop", 5, "WITHSCORES")
    assert (item, float(score)) == (b"\xff\xfe1", 19.99)
    assert "--as is for a log" in hot.refuses("replay", "shop", "--as", "sale", given=CLEAN)


def test_any_object_may_be_the_first_to_have_a_named_column(server, hot):
    rows = [{"time": NOON, "item": "mug"}, {"time": NOON, "item": "mug", "paid": 5}]
    log, replay = "\n".join(map(json.dumps, rows)), ["replay", "shop", "--as", "sale", "--value"]
    assert "no column is named 'piad'" in hot.refuses(*replay, "piad", given=log)
    hot.run(*replay, "paid", given=log)
    assert values(server, "shop") == {"mug": {"sale": 6}}
