"""A log as people save it gives the board of a clean one. A bad one changes nothing."""

import gzip
import itertools
import json
import random
import shlex
import struct
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from program import DAY, HOUR, NOON, as_csv, define, info, top, values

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
    "no header": as_csv(EVENTS, separator="::").split("\n", 1)[1],
    "quoted colons": '"'
    + as_csv([[*row, "a::b"] for row in EVENTS], ",".join([*HEADER, "note"]), '"::"', '"\n"')[:-1],
    "serial dates": as_csv(changed(0, lambda ms: f"{(ms + HOUR) / DAY + 25569:.6f}")),
    "floats": as_csv(
        changed(4, lambda one: one and struct.unpack("f", struct.pack("f", float(one)))[0])
    ),
    "nested": "".join(json.dumps({"Event": json.loads(line)}) + "\n" for line in json_lines()),
}
FLAGS = {
    "no header": "--no-header --delimiter :: --time 1 --signal 2 --item 3 --actor 4 --value 5",
    "quoted colons": "--delimiter ::",
    "serial dates": "--dates excel",
    "floats": "--round 2",
    "nested": " ".join(f"--{name} event.{name}" for name in HEADER),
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
    output = hot.run("replay", "replayed", file, *FLAGS.get(name, "").split())
    assert lists(server, "replayed") == lists(server, "expected")
    assert f" {info(server, 'expected')['counted']}  counted\n" in output


GOOD = f"time,signal,item,actor,value\r\n\r\n{NOON},view,mug,ann,\r\n"
AGENT = r"Mozilla/5.0 (X11; \"Linux\")"
ACCESS_LOG = "".join(
    f'{address} - - [14/Mar/2024:13:00:0{second} +0100] "{request}" {status} 512 "-" "{agent}"\n'
    for second, (address, request, status, agent) in enumerate(
        [
            ("192.0.2.1", "GET /mug HTTP/1.1", 200, AGENT),
            ("192.0.2.1", "GET /mug?from=mail HTTP/1.1", 200, AGENT),
            ("192.0.2.1", "GET /mug HTTP/2.0", 304, "x" * 600),
            ("shop.example:443 2001:db8::1", "GET /jug HTTP/1.1", 200, AGENT),
            ("192.0.2.2", "GET /gone HTTP/1.1", 404, AGENT),
            ("192.0.2.2", "GET /moved HTTP/1.1", 301, AGENT),
            ("192.0.2.2", "POST /cart HTTP/1.1", 200, AGENT),
            ("192.0.2.3", r"\x16\x03\x01", 400, "-"),
        ]
    )
)
NEXT_YEAR = datetime.now(UTC).year + 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("03/04/2024,view,mug,ann", "may be 2024-04-03 or 2024-03-04; say which with --dates"),
        ("2024-10-27 02:30,view,mug,ann", "repeats it in Europe/Berlin"),
        ("1.71042E+12,view,mug,ann", "rounded by a spreadsheet"),
        ("45365.6,view,mug,ann", "say --dates excel"),
        ("noon,view,mug,ann", "'noon' is not a time"),
        (",view,mug,ann", "the time is empty"),
        (f"{NEXT_YEAR}-01-01,view,mug,ann", "in the future"),
        ("1970-01-01,view,mug,ann", "before March 1973"),
        (f"{NOON},\x1b[2J,mug,ann", r"no signal '\u{1b}[2J', only like, rating, sale, view"),
        (f"{NOON},view,,ann", "the item is empty"),
        (f"{NOON},view,{'x' * 513},ann", "longer than 512 bytes"),
        (f"{NOON},view,mug", "there is no actor"),
        (
            f"{NOON},sale,mug,ann,1.005",
            "1.005 does not fit 'sale', which takes 2 decimals; --round 2",
        ),
        (f"{NOON},sale,mug,ann,NULL", "the amount is empty"),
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
            as_csv([[NOON, "sale", "mug", "", one] for one in ["1.200", "950"]], separator=";"),
            "line 2: the value '1.200' is ambiguous: it is 1.200 with --decimal point, and 1200",
        ),
        (
            as_csv([NOON, "sale", "mug", "", one] for one in ["", "950"]),
            "line 2: the amount is empty, and 'sale' has amounts",
        ),
        (
            as_csv([NOON, "sale", "mug", "", one] for one in ["950", "NULL"]),
            "line 3: the amount is empty, and 'sale' has amounts",
        ),
        (
            as_csv([date, "view", "mug"] for date in ["13/04/2025", "04/14/2025"]),
            "line 3: the date in '04/14/2025' has its day and month in another order",
        ),
        (FILES["no header"], "the header is missing"),
        (FILES["no header"], "--delimiter"),
        (CLEAN.split("\n", 1)[1], "use --no-header"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (FILES["nested"], "only 'Event.Time', 'Event.actor'"),
        ('{"time": 1710417600, "signal": "star", "item": {"name": "a"}}', "'item.name'"),
        (ACCESS_LOG, "--format access-log"),
        ("# events\n" + FILES["json lines"], "--format jsonl --skip-invalid"),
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


@pytest.mark.parametrize("direction", [1, -1])
def test_equal_times_go_from_the_oldest_end_of_the_file(server, hot, direction):
    rows = []
    for item, signals in {"off": ["like", "unlike"], "on": ["unlike", "like"]}.items():
        rows += [[NOON, signal, item, "ann"] for signal in signals]
    rows += [[NOON + 1, "like", "late", "ann"]]
    define(server, "defined", **BOARD)
    for key in ("defined", "new"):
        hot.run("replay", key, given=as_csv(rows[::direction]))
        assert values(server, key).keys() == {"late", "on"}


@pytest.mark.parametrize(
    ("amounts", "flags", "total"),
    [
        (["1.200", "950"], "--decimal comma", 2150),
        (["1.200", "950"], "--decimal point", 951.2),
        (["1.200", "0,5"], "", 1200.5),
        (["261,96", "22,368"], "", 284.328),
        (["22,368", "261,96"], "", 284.328),
        (["1\u00a0250,5", "2"], "", 1252.5),
        (["3.7699999809265137", "0.005"], "--round 2", 3.78),
    ],
)
def test_the_file_or_a_flag_settles_the_amounts(server, hot, amounts, flags, total):
    log = as_csv(([NOON, "sale", "mug", "", amount] for amount in amounts), separator=";")
    hot.run("replay", "shop", *flags.split(), given=log)
    assert values(server, "shop") == {"mug": {"sale": total}}


@pytest.mark.parametrize(("other", "first"), [("13/04/2025", "04-03"), ("04/13/2025", "03-04")])
def test_one_date_settles_the_others(hot, other, first):
    log = as_csv([date, "view", "mug", "ann"] for date in ["03/04/2025", other])
    assert f"2 events, from 2025-{first}T00:00:00Z to 2025-04-13" in hot.run(
        "replay", "shop", given=log
    )


@pytest.mark.parametrize(("encoding", "item"), [("windows-1252", "Café"), ("cp949", "주전자")])
def test_another_encoding_is_refused_until_it_is_named(server, hot, encoding, item):
    log = as_csv([[NOON, "view", item, "ann"]]).encode(encoding)
    error = hot.refuses("replay", "shop", "--skip-invalid", given=log)
    assert "line 2: " in error
    assert "--encoding" in error
    hot.run("replay", "shop", "--encoding", encoding, given=log)
    assert values(server, "shop").keys() == {item}
    assert "is not in Shift_JIS" in hot.refuses(
        "replay", "shop", "--encoding", "cp932", given=log.replace(b",ann", b"\xff,ann")
    )


def test_an_access_log_has_views_of_paths_by_address_and_agent(server, hot):
    common = '192.0.2.9 - ann [14/Mar/2024:12:00:09 +0000] "GET /jug HTTP/1.0" 200 -\n'
    output = hot.run("replay", "site", "--format", "access-log", given=ACCESS_LOG + common)
    assert "9 events, from 2024-03-14T12:00:00Z" in output
    assert " 4  skipped: requests other than a successful GET" in output
    assert values(server, "site") == {"/mug": {"view": 2}, "/jug": {"view": 2}}
    for actor in ("192.0.2.9", f"2001:db8::1 {AGENT}"):
        assert server.call("HOT.VIEW", "site", "/jug", actor) == 0


@pytest.mark.parametrize("is_defined", [True, False])
def test_invalid_rows_can_be_counted_and_passed_over(server, hot, is_defined):
    if is_defined:
        define(server, "shop", **BOARD)
    bad = [
        f"{NOON},sale,jug,,",
        f"{NOON},view,,ann",
        f"{NOON},view,{'x' * 513},ann",
        "x" * 3_000_000,
    ]
    bad += [
        f"{NOON},view,jug,",
        "noon,view,jug,ann",
        f'{NOON},view,"a"b,ann',
        f"{NOON},view,jug,ann,1,2",
    ]
    log = GOOD + "\n".join([*bad, f"{NOON},sale,mug,,2.5", "oops"]) + "\n"
    assert "--skip-invalid" in hot.refuses("replay", "shop", given=log)
    output = hot.run("replay", "shop", "--skip-invalid", given=log)
    assert " 9  skipped: invalid rows" in output
    assert [line.split()[2] for line in output.splitlines() if " -: line " in line] == [
        "4:",
        "5:",
        "6:",
        "7",
        "8:",
    ]
    assert {item: (row["view"], row["sale"]) for item, row in values(server, "shop").items()} == {
        "mug": (1, 2.5)
    }
    for row, cause in [
        ("03/04/2024,view,a,ann", "ambiguous"),
        (f'{NOON},view,"a\nb,c', "never closes"),
    ]:
        assert cause in hot.refuses("replay", "shop", "--skip-invalid", given=f"{GOOD}{row}\n")


@pytest.mark.parametrize(
    ("header", "row", "flags"),
    [
        (
            "timestamp,user_id,product_id",
            "ann,mug",
            "--time timestamp --as view --item product_id --actor user_id",
        ),
        ("Event Time,event_type,item", "view,mug", "--time 'Event Time' --signal event_type"),
        (
            "ts,userId,movieId,rating",
            "1,mug,4",
            "--time ts --as rating --item movieId --actor userId --value rating",
        ),
    ],
)
def test_obvious_columns_get_flags_that_are_ready_to_paste(server, hot, header, row, flags):
    log = f"{header}\n{NOON},{row}\n"
    assert hot.refuses("replay", "shop", given=log).endswith(f"; try {flags}\n")
    hot.run("replay", "shop", *shlex.split(flags), given=log)
    assert values(server, "shop").keys() == {"mug"}


def test_flags_name_the_columns_and_settle_what_is_ambiguous(server, hot):
    log = b"When;SKU;Customer;Paid;Value\n03/04/2024 09:00;\xff\xfe1;ann;19,99;x\n"
    columns = ["--time", "when", "--item", "sku", "--actor", "customer", "--value", "paid"]
    hints = ["--as", "Sale", "--dates", "dmy", "--timezone", "Asia/Seoul", "--encoding", "bytes"]
    assert r"\xff\xfe1" in hot.run("replay", "shop", "-", *columns, *hints, given=log)
    assert info(server, "shop")["now"] == datetime(2024, 4, 3, tzinfo=UTC).timestamp() * 1000
    [item, score] = server.client().execute_command("HOT.TOP", "shop", 5, "WITHSCORES")
    assert (item, float(score)) == (b"\xff\xfe1", 19.99)
    assert "--as is for a log" in hot.refuses("replay", "shop", "--as", "sale", given=CLEAN)


def test_any_object_may_be_the_first_to_have_a_named_column(server, hot):
    rows = [{"signal": "view"}, {"signal": "sale", "paid": 5}]
    log = "\n".join(json.dumps({"time": NOON, "item": "mug"} | row) for row in rows)
    assert "no column is named 'piad'" in hot.refuses(
        "replay", "shop", "--value", "piad", given=log
    )
    hot.run("replay", "shop", "--value", "paid", given=log)
    assert values(server, "shop") == {"mug": {"sale": 5, "view": 1}}
