"""Segments and FILL on a split board, beside a single one."""

import pytest

from split_pair import DAY, DEFINITION, MINUTE, NOON, SPLIT, Pair

KOREA, TOWN = ["country", "KR"], ["country", "\uff5e"]
LISTS = [
    {"segment": KOREA},
    {"segment": ["country", None]},
    {"segment": ["device", "ios"], "span": 2, "cap": ["seller", 3]},
    {"segment": KOREA, "by": "view / (overall.view + 2)"},
    {"segment": KOREA, "filter": "overall.view > view and not mine.like", "viewer": "u1"},
    {"segment": KOREA, "window": "shared"},
    {"segment": KOREA, "window": "rising"},
    {"segment": KOREA, "window": "trend"},
]
FILLED_LISTS = [
    {"segment": TOWN, "fill": ["today", "shared"]},
    {"segment": TOWN, "fill": ["rising", "trend", "shared"], "tags": ["sale"]},
    {"segment": TOWN, "fill": ["today", "shared"], "cap": ["seller", 2]},
    {"segment": KOREA, "fill": ["trend"], "cap": ["price", 9], "by": "-.price", "all": True},
    {"segment": ["country", "none"], "fill": ["shared"], "filter": "not mine.like", "viewer": "u1"},
    {"ago": 1, "fill": ["shared"]},
]


@pytest.fixture
def both(start_driver, server):
    pair = Pair(start_driver(server.port))
    pair("define", definition=DEFINITION | {"segments": ["country", "device"]})
    pair.stock()
    for at in (NOON - DAY, NOON - 45 * MINUTE, NOON):
        pair.send_events(80, at=at, segments={"country": "KR", "device": "ios"})
        pair.send_events(30, at=at, segments={"country": "\U0001f600", "device": None})
        pair.send_events(30, at=at, segments={"device": "tv"})
        pair.send_events(3, at=at, segments={"country": TOWN[1]})
    return pair


def test_a_segments_lists_equal_a_single_boards(both):
    for options in LISTS:
        both.compare(options)
    best = both("top", count=3, segment=KOREA)
    assert both("history", item=best[0], segment=KOREA)[-1]["score"] > 0
    for call, arguments in [
        ("like", {"item": "new", "actor": "u9", "imported": True, "stands_in": {"country": "KR"}}),
        (
            "import_value",
            {"window": "shared", "signal": "view", "item": "Z", "value": 70, "segment": KOREA},
        ),
        ("retract", {"actor": "u0"}),
        ("forget", {"actor": "u5"}),
        ("delete", {"items": best}),
    ]:
        before = both("top_with_scores", count=200, window="shared", segment=KOREA)
        both(call, **arguments)
        assert both("top_with_scores", count=200, window="shared", segment=KOREA) != before


@pytest.mark.parametrize("options", FILLED_LISTS, ids=range(len(FILLED_LISTS)))
def test_a_filled_list_equals_a_single_boards(both, options):
    whole = both("top_with_details", count=1000, **options)
    assert whole[-1]["filled"] > 0
    assert [row["rank"] for row in whole] == list(range(1, len(whole) + 1))
    items = [row["item"] for row in whole]
    assert len(set(items)) == len(items)
    first_filled = next(at for at, row in enumerate(whole) if row["filled"])
    for offset in {0, max(0, first_filled - 2), first_filled + 1, len(whole) - 2, len(whole)}:
        page = {"count": 5, "offset": offset, **options}
        assert both("top_with_details", **page) == whole[offset : offset + 5]
        assert both("top", **page) == items[offset : offset + 5]
        both("top_with_scores", **page)


def test_groups_by_segment_equal_a_single_boards(both):
    for options in [
        {},
        {"span": 2, "tags": ["sale"]},
        {"by": "view / overall.view", "filter": ".price < 30"},
        {"window": "shared"},
        {"window": "rising"},
        {"window": "trend"},
    ]:
        assert len(both("groups", field="country", count=9, top=3, **options)) > 1
        assert both("groups", field="device", count=1, offset=1, **options)


def test_what_a_single_board_refuses_and_a_cap_on_groups_by_segment_are_refused(both):
    capped = {"field": "country", "count": 9, "cap": ["seller", 1]}
    assert both.driver("groups", board="single", **capped)
    assert both.driver.ask("groups", **SPLIT, **capped) == {"error": "UNSUPPORTED"}
    for call, mistake in [
        ("groups", {"field": "country", "segment": KOREA}),
        ("top", {"segment": ["nope", "KR"]}),
        ("top", {"fill": ["nope"]}),
        ("top", {"fill": ["today"] * 4}),
        ("top", {"fill": ["shared"], "after": {"item": "Z", "score": 1}}),
        ("top", {"fill": ["trend"], "filter": "view > 0"}),
    ]:
        assert both.answer(call, count=5, **mistake) == {"error": "ERR"}, mistake
