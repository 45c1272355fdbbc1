"""redis-hot replay --in."""

import json
import random

import pytest

from program import DAY, NOON, as_csv, define, info, interrupt, top, values
from segmented import BOARD, WINDOWS, all_in

HEADER = "time,signal,item,actor,Country,agent"
FLAGS = ["--in", "country", "--in", "device=AGENT"]
SEGMENTS = [("country", "KR"), ("country", "NA"), ("country", "côte"), ("device", "tv")]


def log(count, gap=1000):
    rng = random.Random(1)
    return [
        [
            NOON + number * gap,
            rng.choice(["view", "like", "like", "unlike"]),
            f"i{rng.randrange(9)}",
            f"part{number * 10 // count}:{rng.randrange(30)}",
            rng.choice(["KR", "NA", "côte", ""]),
            rng.choice(["tv", "phone", ""]),
        ]
        for number in range(count)
    ]


def lists(server, key):
    return {
        (window, *segment): top(server, key, "WINDOW", window, *all_in(window), "IN", *segment)
        for window in WINDOWS
        for segment in [("country", ""), *SEGMENTS]
    }


def sent_directly(server, rows):
    define(server, "direct", **BOARD)
    pipeline = server.client().pipeline(transaction=False)
    for time, signal, item, actor, country, device in rows:
        segments = ["IN", "country", country, "IN", "device", device]
        pipeline.execute_command(f"HOT.{signal}", "direct", item, actor, "AT", time, *segments)
    pipeline.execute()
    expected = lists(server, "direct")
    assert all(expected.values())
    return expected


def sales(server, country, key="shop"):
    found = values(server, key, "IN", "country", country)
    return {item: signals["sale"] for item, signals in found.items()}


def test_shuffled_files_of_both_formats_give_the_lists_of_the_commands(server, hot, tmp_path):
    rows = log(2000)
    shuffled = random.Random(2).sample(rows, len(rows))
    (tmp_path / "a.csv").write_text(as_csv(shuffled[:1000], HEADER))
    objects = (zip(HEADER.split(","), row, strict=True) for row in shuffled[1000:])
    lines = (json.dumps({name: cell for name, cell in row if cell}) + "\n" for row in objects)
    (tmp_path / "b.jsonl").write_text("".join(lines))
    define(server, "shop", **BOARD)
    command = ["replay", "shop", tmp_path / "a.csv", tmp_path / "b.jsonl", *FLAGS]
    hot.run(*command)
    assert " 2,000  sent before" in hot.run(*command)
    assert lists(server, "shop") == sent_directly(server, rows)


def test_an_interrupted_replay_goes_on_with_the_right_values(server, hot, tmp_path):
    rows = log(30_000, gap=100)
    (tmp_path / "log.csv").write_text(as_csv(rows, HEADER))
    define(server, "shop", **BOARD)
    interrupt(server, 5, tmp_path / "log.csv", *FLAGS)
    output = hot.run("replay", "shop", tmp_path / "log.csv", *FLAGS)
    assert "sent before" in output
    assert " 0  counted" not in output
    assert lists(server, "shop") == sent_directly(server, rows)


def test_files_that_overlap_count_once_in_each_segment(server, hot, tmp_path):
    rows = log(1500)
    (tmp_path / "a.csv").write_text(as_csv(rows[:1000], HEADER))
    (tmp_path / "b.csv").write_text(as_csv(rows[600:], HEADER))
    define(server, "shop", **BOARD)
    output = hot.run("replay", "shop", tmp_path / "b.csv", tmp_path / "a.csv", *FLAGS)
    assert " 400  copies" in output
    assert lists(server, "shop") == sent_directly(server, rows)


def test_rows_that_differ_only_in_a_segment_are_not_silently_copies(server, hot, tmp_path):
    for country in ("KR", "US"):
        (tmp_path / country).write_text(f"time,item,country\n{NOON},mug,{country}\n")
    arguments = [tmp_path / "KR", tmp_path / "US", "--as", "sale", "--in", "country"]
    assert "or in their segments" in hot.refuses("replay", "shop", *arguments)
    for overlap, in_us in [("count", {"mug": 1}), ("skip", {})]:
        for _ in range(2):
            hot.run("replay", overlap, *arguments, "--overlap", overlap)
            assert (sales(server, "KR", overlap), sales(server, "US", overlap)) == (
                {"mug": 1},
                in_us,
            )


def test_a_new_board_gets_the_segments_and_can_be_split(server, hot, tmp_path):
    cells = [("mug", "KR"), ("mug", " KR "), ("jug", "KR"), ("jug", ""), ("jug", r"\N")]
    given = "".join(f"{NOON},{item},tv,{country}\n" for item, country in cells)
    flags = ["--no-header", "--time", "1", "--item", "2", "--as", "sale"]
    output = hot.run("replay", "shop", *flags, "--in", "device=3", "--in", "country=4", given=given)
    assert '"segments": ["device","country"],' in output
    assert info(server, "shop")["definition"]["segments"] == ["device", "country"]
    assert (sales(server, "KR"), sales(server, "")) == ({"mug": 2, "jug": 1}, {"mug": 2, "jug": 3})
    assert len(server.call("HOT.GROUPS", "shop", "country", 9)) == 1
    hot.run("export", "shop", tmp_path)
    hot.run("import", "split", tmp_path, "--shards", "2")
    assert sales(server, "KR", "split:0") | sales(server, "KR", "split:1") == sales(server, "KR")


def test_json_gives_values_by_a_path_and_may_leave_them_out(server, hot):
    places = [{}, {"geo": {"country": None}}, {"geo": {"Country": 82}}, {"geo": {"country": " \n"}}]
    given = "".join(json.dumps({"time": NOON, "item": "mug"} | place) + "\n" for place in places)
    command = ["replay", "shop", "--as", "sale", "--in", "country=geo.country"]
    assert "line 1: the item is empty" in hot.refuses(*command, given=given.replace("mug", "", 1))
    hot.run(*command, given=given)
    assert [sales(server, country)["mug"] for country in ("", "82", " \n")] == [4, 1, 1]


@pytest.mark.parametrize("flags", [["--backfill"], ["--late", "backfill"]])
def test_a_backfill_reaches_the_segments_and_its_likes_remember_them(server, hot, flags):
    signals = {"sale": {"kind": "count", "dedup": "none"}, "like": {"kind": "toggle"}}
    define(server, "shop", **BOARD | {"signals": signals})
    server.call("HOT.TICK", "shop", NOON + 20 * DAY)
    rows = [
        [NOON, "sale", "mug", "", "KR", ""],
        [NOON, "like", "mug", "ann", "KR", ""],
        [NOON, "like", "mug", "bob", "KR", ""],
        [NOON + 1, "unlike", "mug", "bob", "US", ""],
        [NOON + 20 * DAY, "sale", "jug", "", "US", ""],
    ]
    hot.run("replay", "shop", *FLAGS, *flags, given=as_csv(rows, HEADER))
    assert (sales(server, "KR"), sales(server, "US")) == ({"mug": 1}, {"jug": 1})
    assert values(server, "shop", "IN", "country", "KR")["mug"]["like"] == 1
    server.call("HOT.UNLIKE", "shop", "mug", "ann")
    assert values(server, "shop", "IN", "country", "KR")["mug"]["like"] == 0


def test_an_oversized_value_makes_its_row_invalid(server, hot):
    rows = [[NOON, "mug", "x" * 512], [NOON, "jug", "x" * 513]]
    command, given = ["replay", "shop", "--as", "sale"], as_csv(rows, "time,item,country")
    error = hot.refuses(*command, "--in", "country", given=given)
    assert "line 3: the country 'xxx" in error
    assert "is longer than 512 bytes (--skip-invalid" in error
    assert server.call("EXISTS", "shop") == 0
    hot.run(*command, "--in", "country", "--skip-invalid", given=given)
    assert sales(server, "") == sales(server, "x" * 512) == {"mug": 1}


@pytest.mark.parametrize(
    ("key", "flags", "cause"),
    [
        ("shop", ["city=agent"], "has no segment 'city', only country, device; add it to"),
        ("plain", ["country"], "the board 'plain' has no segment 'country'; add it to"),
        ("shop", ["country=land"], "no column is named 'land', only "),
        ("new", ["city"], "; --in city=COLUMN names the column of that segment"),
        ("shop", ["country", "country=agent"], "--in names the segment 'country' twice"),
        ("new", ["geo.country"], "'geo.country' can't name a segment, so try --in NAME="),
        ("new", [f"s{number}=agent" for number in range(9)], "a board has at most 8"),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("as_json", [False, True])
def test_a_mistake_is_named_and_changes_nothing(server, hot, key, flags, cause, as_json):
    define(server, "shop", **BOARD)
    define(server, "plain", clock="event")
    row, before = [NOON, "view", "mug", "ann", "KR", "tv"], server.call("DEBUG", "DIGEST")
    given = as_csv([row], HEADER)
    if as_json:
        given = json.dumps(dict(zip(HEADER.split(","), row, strict=True)))
    assert cause in hot.refuses("replay", key, *(f"--in={flag}" for flag in flags), given=given)
    assert server.call("DEBUG", "DIGEST") == before


@pytest.mark.parametrize("flag", ["", "country=", "=country"])
def test_a_flag_needs_a_name_and_a_column(hot, flag):
    assert "country=COLUMN" in hot.run("replay", "shop", "--in", flag, status=2)
